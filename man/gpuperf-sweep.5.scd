gpuperf-sweep(5)

# NAME

gpuperf-sweep - presets, inputs and rule files of gpuperf coll-sweep

# PRESETS

A preset is a TOML file in which every key is optional.

```
sizes = { from = "4K", to = "64M", factor = 4 }

[reference]
channels = 12
buffer = "4M"

[[layer]]
knob = "channels"
values = [2, 4, 8, "default"]
geometry = ["1M"]

[[layer]]
knob = "buffer"
values = ["256K", "16M"]

[interaction]
channels = [2, 12]
buffer = ["256K", "4M"]
```

*description*, *extends*
	As in *gpuperf-presets*(5).

*backend*
	nccl, rccl or mpi. On a machine whose first GPU is AMD's, nccl means rccl.

*collectives*, *types*, *ops*, *root*, *iterations*, *warmups*, *cycles*, *replicates*, *budget*
	As the flags *--collective*, *-d*, *-o*, *-r*, *-n*, *-w*, *-N*, *--replicates* and *--budget*.

*average*
	first, mean, min or max, as *-a*.

*sizes*
	A list, or a table of *from*, *to*, and *factor* (2) or *step*. A size is the whole buffer, as in nccl-tests. It is
	rounded down to whole elements, and a rank's part to 16 bytes; one that leaves nothing is dropped.

*reference*
	A table of knobs and their values. The others keep the library's defaults.

*layer*
	A list of tables. Each moves one *knob* through its *values*, and is measured with the reference. It may have a
	*name*, its own *sizes*, and *geometry*: further sizes that are checked and inspected but not timed.

*interaction*
	A table of knobs and lists of values, and perhaps *sizes*. Every combination is measured.

*environment*
	A table of variables for every setting, and for the defaults that the recommendation is confirmed against.

*nccl*, *mpi*
	Tables of any of the keys above but the first three, which replace them for that back end. RCCL reads *nccl*.

A sweep may have 200000 cases, a range or list 10000 sizes and a knob 1000
values. It may have 100 layers, and 100 knobs in each table or file of results.

# KNOBS

The value _default_ leaves a knob to the library. Sizes may be written as 4M, 512 KiB or 2^20.

[[ *Knob*
:[ *Stands for*
:[ *Needs new processes*
|  channels
:  NCCL_MIN_CTAS and NCCL_MAX_CTAS
:  no
|  buffer
:  NCCL_BUFFSIZE
:  yes
|  threads
:  NCCL_NTHREADS
:  yes
|  algorithm
:  NCCL_ALGO
:  only with RCCL
|  protocol
:  NCCL_PROTO
:  only with RCCL
|  algorithm (mpi)
:  OMPI_MCA_coll_tuned_NAME_algorithm
:  no
|  segment (mpi)
:  the same with \_segmentsize
:  no
|  a name in capitals
:  that environment variable
:  yes

In a variable of one of the libraries, a size, true or false, and a number with leading zeros become plain decimal
numbers. Open MPI's algorithms go by the names or numbers that *ompi_info --param coll tuned --level 9* lists; a
collective that lacks the algorithm is reported as refused.

# INPUTS OF --from

Files may be gzipped, and several are merged. Measurements that agree in sweep, setting and size are replicates.

*Results*
	What *--results* saved gives the same report again.

*CSV*
	One row for each sample, with a size (*size_bytes*, *bytes* or *size*) and a time (*time_us*, *us* or *median_us*).
	These may be there too: *sweep*, *replicate*, *cycle*, *collective*, *type*, *op*, *root*, *ranks*, *in_place_us*, and
	*check* or *wrong*. Any other column before the time is a knob, and so is one with a knob's name, *ch*, *buffer_bytes*
	or *nthreads*. The sweep called _interaction_ is the grid. The output of *--format csv* is such a file.

*nccl-tests and rccl-tests*
	Their text or JSON. The setting is what the log echoes with NCCL_DEBUG=INFO. Failing that, it is the knob *log*: the
	file's name without an ending such as _-r2_ or _-replicate-1_, so that those count as replicates.

Where the files name no reference, it is the setting that has most others one knob away, and of equals the first.
*--set* corrects it, and gives a knob that the files lack its value throughout.

# RULE FILES

Each measured size has a rule that reaches halfway to its neighbours on a logarithmic scale, and a factor of two beyond
the ends, for the measured number of ranks. With several types or operations, the first in alphabetical order decides.
Comments at the top give the variables to export with the file, which include the knobs that no rule can express.

## NCCL and RCCL

The file is for the example tuner plugin in NCCL's source, which has to be built and put on the library path. A line is

```
collective,min_bytes,max_bytes,algorithm,protocol,channels,nNodes,nRanks
```

That plugin gives one channel to a call that no rule matches, and to a rule whose channels are -1. So every rule has a
count or 0, which leaves it to NCCL, and the last rules cover every collective and size. Those have to name an algorithm:
they give ring, with LL up to 64 KiB and Simple above, which may be slower than NCCL's own choice. Measure every
collective and size that matters before using the file.

## Open MPI

The file is for the parameter *coll_tuned_dynamic_rules_filename*. What was not measured is left to Open MPI.

# SEE ALSO

*gpuperf-coll-sweep*(1)
