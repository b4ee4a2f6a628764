gpuperf-sort-tuning(5)

# NAME

gpuperf-sort-tuning - tuned policies for radix sorts

# DESCRIPTION

A TOML file that *gpuperf sort-bench --tune* writes, and that *--tuning* and
*gpuperf::sort::GpuSort* read. A type that it does not cover keeps its default.
No policy changes a sort's result.

```
format = "gpuperf-sort-tuning"
version = 1
device = "NVIDIA H100 80GB HBM3"
architecture = "sm_90"

[[tuning]]
sort = "cub"
KeyT = "I32"
ValueT = "I32"
OffsetT = "I32"
Order = "ascending"
ipt = 19
tpb = 512
score = 1.0200
```

A newer version, another architecture, an unknown key and a policy that the device
cannot run are errors.

# EACH TUNING

*sort*
	*gpuperf* or *cub*.

*KeyT*, *ValueT*, *Order*, and for CUB *OffsetT*
	As in *gpuperf-sort-bench*(1).

*score*
	Its weighted speed when it was tuned, the default's being 1. Optional.

# CUB'S POLICY

*ipt*, *tpb*
	The onesweep kernel's items for each thread and threads for each block. As in
	CCCL they are for items of 4 bytes, and CUB scales them for wider ones.

# GPUPERF'S POLICY

Threads are a multiple of 128 from 256 to 1024, and items are for each thread.

*threads*, *items*
	The largest tile of a pass over memory. 2 to 32 items.

*split_below*
	Below 2 to the power of this many items, a pass has twice the blocks with half
	the threads.

*bucket_threads*, *bucket_items*
	The largest bucket that a block sorts on chip. With 0 items there are no
	buckets, as for all keys of under 4 bytes.

*resident_threads*, *resident_items*
	The least that each block takes when the whole sort is one launch. 1 to 16
	items.

# SEE ALSO

*gpuperf-sort-bench*(1)
