gpuperf-gemmlib(5)

# NAME

gpuperf-gemmlib - libraries of tuned GEMM kernels, and their exports

# LIBRARIES

A library is one JSON object, which may be gzipped. It names kernels by their
parameters and holds no code, so it outlasts changes to their source. An entry
whose winner can no longer run its problem is passed over.

A kernel, type or field that this gpuperf does not know gives a warning, and the
rest of the library is used. If the kernel was a winner, the first known
runner-up takes its place, with the time that its ratio gives. *gemm-tune* and
*--merge* write such entries back as they were.

*format*, *version*
	"gpuperf-gemmlib" and 2. Version 1 has no *signature*, and is otherwise the
	same. A newer version is refused.

*device*
	What it was tuned on: *backend*, *name*, *architecture*, *driver*,
	*processors*, *memory_bytes*, *cache_bytes*, *shared_bytes_per_block*,
	*warp_size*, *clock_ghz* and *memory_gb_per_s*.

*kernels*
	Their names. Entries refer to them by position, from 0.

*entries*
	A string for each problem: _PROBLEM_ _US_ _VENDOR_US_ _KERNEL_:_RATIO_...

	_PROBLEM_ is as for *--problem*. The first kernel is the winner, which took
	_US_ microseconds. Each _RATIO_ is a kernel's time in thousandths of the
	winner's, from the search's brief timings, so it can be a little under 1000.
	A time of 0 was not measured. *gemm-tune* keeps up to 24 runners-up.

	An sgemm may have two entries: one whose winner splits f32, and one whose
	winner does not, for *--math ieee*.

*weights*
	The network that corrects the cost model, in 4096ths, 32 to a string.
	*gemm-tune* fits it when a run or a merge ends. A CPU's library has none.

*signature*
	A number that is computed from the cost model and the features that the
	weights were fitted to. If this gpuperf's differs, the weights are stale. The
	first program to open the library then fits new ones, which takes a few
	seconds at most, and keeps them in *gpuperf-cache*(5). The file is not
	changed. *gemm-tune --merge* _OLD_ *--out* _NEW_ writes a copy with fresh weights,
	for a machine that has no cache.

*shards*
	Only in the output of *gemm-tune --shard*: for each, the *job*, its *index*
	and *count*, and how many of its problems are *untuned*.

*checksum*
	A hash of what the other members say, whatever the line ends and indentation.
	It notices damage and edits; it is no defence against forgery.

```
"sgemm,NT,1024,512,1,256,beta=1 7.912 15.36 12:1000 40:1013 7:1090"
```

# EXPORTS

*gemm-select --export* writes a folder. A program needs the first three of these.
The images are code, so trust a folder as you would a shared library.

*export.json*
	*format* "gpuperf-gemm-export", *version* 1, a checksum for each of the
	*images*, and *build*, a hash of gpuperf's version and its kernels' source.
	Any other gpuperf warns, and uses *library.gemmlib* as an ordinary library,
	which needs the run-time compiler.

*library.gemmlib*
	The exported problems, with the kernels that were kept.

*kernels/*
	A cubin or AMD code object for each launch of each kernel, in each layout in
	which it is used. Eight more for each type and epilogue make up the fallback.

*sources/*
	The stand-alone source of each image, under the same name.

*launches.json*
	How to launch them without gpuperf.

# LAUNCHES

*launches.json* has *format* "gpuperf-gemm-launches", *version* 1, the *entry*
point of every image, the *nvrtc_or_hiprtc_options* that compile the sources,
and *problems*, which leaves out the complex ones. Each of those has:

*problem*, *kernel*, *workspace_bytes*
	The workspace is aligned to 256 bytes, and needs no clearing.

*launches*
	In order, on one stream: the *source*, the *image*, and the *blocks*,
	*threads*, dynamic *shared_bytes* and *cluster_blocks*, all along x. On CUDA,
	raise the function's limit of dynamic shared memory first, and allow clusters
	of non-portable size.

*arguments*
	In hexadecimal, the bytes of the one structure that each launch takes by
	value, or takes the start of. Align it to 64 bytes.

*address_offsets*
	Where in it to write the addresses *a*, *b*, *c*, *d*, *bias* and *workspace*.

*tensor_maps*
	On Hopper, the CUtensorMap to write at each *offset*, based at the address of
	the *matrix* rounded down to 16 bytes. It is tiled, of unsigned elements of
	*element_bytes*, with the sizes (*line_elements*, *lines*, 2^31, 2^29), the
	strides (*ld* elements, 16 bytes, 2^35 bytes), the box (*box_elements*,
	*box_lines*, 1, 1), a swizzle as wide as the box, and no interleaving.

# SEE ALSO

*gpuperf-gemm-select*(1), *gpuperf-gemm-tune*(1), *gpuperf-problems*(5)
