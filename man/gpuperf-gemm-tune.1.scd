gpuperf-gemm-tune(1)

# NAME

gpuperf-gemm-tune - find the fastest correct GEMM kernel for each problem

# SYNOPSIS

*gpuperf gemm-tune* [_INPUT_...] [*--out* _LIBRARY_] [_options_]

*gpuperf gemm-tune* *--merge* [_LIBRARY_...] *--out* _LIBRARY_

*gpuperf gemm-tune* _INPUT_... *--arch* _TARGET_

# DESCRIPTION

*gemm-tune* reads matrix products from Tensile configs, CSV or TOML lists, the
logs of BLAS libraries, or folders of them: see *gpuperf-problems*(5). For each
it times the likeliest kernels, checks them against a reference, and times the
winner afresh beside cuBLAS or rocBLAS. The winners go into a library for
*gpuperf-gemm-select*(1) and gpuperf's API. rocBLAS and cuBLAS cannot load it.

For a bias, an activation, tf32gemm, an f32 output or scalars on the device, the
vendor's time is that of the fastest of cuBLAS's call and cuBLASLt's first 16
suggestions, with the same epilogue. There is none for SiLU, which cuBLASLt
lacks. On AMD GPUs only an f32 output has one.

A problem that does not fit in memory is skipped with a warning. A run that is
expected to take more than ten minutes says so at its start.

Nothing here has run on an AMD GPU. The kernels compile for them, and their
source is checked on a CPU.

# OPTIONS

*--out* _LIBRARY_
	The library to write or add to. By default it is in the cache, and its name is
	printed; with no cache, as without *HOME*, this flag is required. Any other
	file, or a library of another kind of device, is refused and left as it is.

	An existing library keeps its other problems. Where it has a problem already,
	the earlier winner races the new candidates, with any *--space*. A winner that
	splits sgemm and one for *--math ieee* are kept side by side.

*--device* *cpu*|*cuda*[:_N_]|*hip*[:_N_]|*all*
	By default the first GPU, else the CPU. With *all*, or a list such as
	*cuda:0,cuda:2*, each GPU takes problems in turn. They must be of one kind.

*--preset* _NAME_|_FILE_
	*quick*, *general*, *llm*, *models*, *navi23*, or a file as in
	*gpuperf-presets*(5). Its problems come before those of _INPUT_.

*--budget* _TIME_
	Bound the run, as in *10m*. Problems go in the order of the time that the
	workload spends on them, and share the budget in that proportion. One that
	cannot fit in what is left is passed over. Work in hand gets a tenth more, or
	3 s if that is longer, and is then abandoned. The same command goes on with
	the rest. On a GPU, fitting the library's network then takes up to 7 s more.

*--space* *auto*|*config*
	*auto* searches gpuperf's own kernels, and a Tensile config's solutions where
	the cost model ranks them among those. *config* times all of a config's valid
	solutions, as kernels of the portable family, in place of gpuperf's. It says
	why the others are rejected, and needs a GPU unless given *--dry-run* or *--arch*.

*--math* *auto*|*ieee*
	With *auto*, sgemm may be emulated on the tensor cores, within the same error
	bound. With *ieee* it uses f32 multiplications and additions only.

*--data* _A_[,_B_]
	What the operands hold while kernels are timed; by default *uniform*. See
	*DATA*.

*--candidates* _N_
	How many of the cost model's best to time first; by default 12.

*--patience* _TIME_
	A candidate counts as hung after 100 times its expected time plus this; by
	default *20s*.

*--shard* _I_/_N_|*auto*
	Tune one part of the problems. See *SHARDS*.

*--merge*
	Join libraries instead of tuning. See *SHARDS*.

*--arch* _TARGET_
	Use no device, but compile the candidates for a target such as *gfx1032* or
	*sm_80*, and list their registers, spills and shared memory. One fits if it
	compiles, spills nothing and stays within the shared memory. Each is compiled
	for the first problem of each type and pair of transposes that it can run.
	With a Tensile config, *--space* defaults to *config*.

*--dry-run*
	List the distinct problems, without a device. As CSV, the list is valid as
	_INPUT_.

*--trials* _FILE_
	Also save every candidate's brief timing, or why it failed, as CSV.

*--format* *table*|*markdown*|*csv*|*json*
	What standard output carries. CSV has the problem's columns, then *kernel*,
	*us*, *vendor_us*, *check* and more.

*--results* _FILE_, *--report* _FILE.html_
	Also save the measurements for *gpuperf-compare*(1), or a page with plots.

# DATA

A kernel's speed can depend on its data, above all for sgemm on tensor cores. So
time on data like your program's:

```
gpuperf gemm-tune configs/ --data gelu
```

Our kernels and the vendor's are timed on the same data, and a sample of the
winner's result on it is checked. Every report names the data. In *--results*,
any but *uniform* is part of a case's name, so that *compare* keeps them apart.

_A_ and _B_ are each a _.npy_ file or one of these kinds. If _B_ is left out it
is *normal*, except that *uniform* and *wide* stand for both operands. A line is
a row of A or a column of B.

*uniform*, *normal*
	Uniform in [-1, 1), and standard normal.

*gelu*, *softmax*
	GELU of normal values with a deviation of 3; a sharp softmax along each line.

*row-scales*, *tiny*, *wide*
	Normal lines with scales from 1e-8 to 1e8; values near 1e-20; magnitudes whose
	natural logarithm has a deviation of 8. Problems in f16 lack the range, and
	are skipped.

*gaussian*, *dft*
	A Gaussian kernel matrix; the real part of a DFT matrix.

_FILE_*.npy*
	An array of float16, float32 or float64 from *numpy.save*, of up to 1 GiB. It
	may be gzipped. Its shape is (m, k) for A and (k, n) for B, whatever the
	problem's transposes. Any axes before those are the batch; without them, every
	entry gets the same matrix. Values are rounded to the problem's type. A problem
	is skipped if its shape differs or its type cannot hold the largest value.

PyTorch computes *x @ w* as the product of their transposes, in the opposite
order. So save *w.T* as A and *x.T* as B, and give *--data w.npy,x.npy*.

A library has no record of the data. Tuning a problem again on other data may
replace its winner, so keep a library for each kind.

# LONG RUNS

Candidates run in worker processes. One that faults, hangs or fails to compile
is named and passed over.

Each finished problem goes at once to _LIBRARY_*.journal*, and the library is
brought up to date about every ten seconds. After Ctrl-C, *kill -9* or a full
disk, the same command resumes, and loses at most the problem in hand on each
device. Timings are not reused from another build of gpuperf, compiler, kind of
device, data or search settings. The journal is removed when the run is complete, and
the same command then tunes afresh.

A second run aimed at the same library is refused while the first lives. Between
machines, that needs a file system on which *flock*(2) works.

# SHARDS

*--shard* _I_/_N_ tunes part _I_ of _N_, counted from 0. The parts have about the
same estimated cost, and depend only on the set of problems. *--out* is used as
given, so give each shard its own.

*--shard auto* takes _I_ and _N_ from a Slurm array, *srun* or *mpirun*, or from
an array whose tasks each call one of those. Each file that it writes gets the
shard in its name: *--out gpu.gemmlib* becomes _gpu.shard-2-of-8.gemmlib_.
Processes that one launcher starts on a machine take a GPU each, unless
*--device* gives a number. Shards that share a GPU spoil each other's timings.

*--merge* adds the libraries named, or else the shards named after *--out*, to
*--out*. Where several have one problem, the shortest time stays. It names the
shards that are missing or incomplete; merge them in later to fill the gaps. It
refuses a mixture of kinds of device.

A script for *sbatch*:

```
#!/bin/sh
#SBATCH --array=0-3 --gpus=1 --time=2:00:00
gpuperf gemm-tune configs/ --shard auto --out gpu.gemmlib
```

When the array has ended:

```
gpuperf gemm-tune --merge --out gpu.gemmlib
```

To finish one shard that was cut short:

```
gpuperf gemm-tune configs/ --shard 2/4 --out gpu.shard-2-of-4.gemmlib
```

# EXIT STATUS

*0*
	Done. Some problems may have been skipped, with a warning.

*1*
	No kernel passed for some problem, or *--merge* wrote a library with gaps.

*2*
	Bad usage or input.

*3*
	The machine lacks a device, a library, disk or _/proc_, or every problem was
	skipped.

*130*
	Interrupted.

# FILES

_INPUT_
	*gpuperf-problems*(5).

_LIBRARY_
	*gpuperf-gemmlib*(5).

_FILE_ of *--results*
	*gpuperf-results*(5).

_LIBRARY_*.journal*, _~/.cache/gpuperf_
	An unfinished run, compiled kernels, and the default library; see
	*gpuperf-cache*(5).

# EXAMPLES

Tune a list of your own:

```
printf 'type,trans,m,n,batch,k\\nsgemm,NT,128,64,1,32\\n' > problems.csv
gpuperf gemm-tune problems.csv --out mine.gemmlib --report tuning.html
```

Tune the products that a program really makes, for ten minutes. It takes both
logs to see every call, and one that is in both counts once:

```
mkdir -p logs
CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=logs/lt.%i.log \\
    CUBLAS_LOGINFO_DBG=1 CUBLAS_LOGDEST_DBG=logs/cublas.log python3 model.py
gpuperf gemm-tune logs --budget 10m --out model.gemmlib
```

See which of a Tensile config's solutions fit a Radeon RX 6600, on any machine:

```
gpuperf gemm-tune config.yaml --arch gfx1032
```

# SEE ALSO

*gpuperf*(1), *gpuperf-gemm-select*(1), *gpuperf-info*(1), *gpuperf-problems*(5),
*gpuperf-gemmlib*(5)
