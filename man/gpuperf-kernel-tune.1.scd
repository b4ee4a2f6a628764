gpuperf-kernel-tune(1)

# NAME

gpuperf-kernel-tune - find the fastest correct configuration of your own kernel

# SYNOPSIS

*gpuperf kernel-tune* _SPACE_ [*--max-trials* _N_] [*--budget* _TIME_] [*--out* _TUNING_] [_options_]

*gpuperf kernel-tune* *--replay* _CACHE_ [_options_]

# DESCRIPTION

_SPACE_ names a CUDA or HIP kernel, or a C++ function for the CPU, with its
parameters and arguments. It is TOML or a T1 file of Kernel Tuner: see
*gpuperf-kernel-space*(5). Its source is compiled and run, so trust a space as you
would a Makefile.

The default configuration is tried first, and then those that the search proposes
from the times so far. Each is compiled, run once and checked against the
reference, and timed. One that does not compile, crashes, hangs or is wrong is
recorded as failed, and the search goes on.

The four fastest are then timed in turn to choose the winner. Lastly the winner and
the default are timed in fresh processes, two on a GPU and three on the CPU, and
judged as *gpuperf-compare*(1) would. If the winner is then no faster, the default
takes its place.

With several problem sizes, each configuration is timed at every size. Each size
gets a winner, and the least geometric mean is the best compromise.

No kernel has been tuned on an AMD GPU. They have only been compiled for one.

# OPTIONS

*--max-trials* _N_, *--budget* _TIME_
	Stop searching after this many configurations, or this long. With neither, a T1
	file's *Budget* holds, or else 100 are tried. The first batch and the final
	timing are done whatever the budget.

*--seed* _N_
	Of the search; 0 by default. A replay with the same seed and batch makes the same
	trials.

*--batch* _N_
	How many configurations are proposed, and compiled, at a time. The default is one
	for each core, but at most an eighth of the trials; for a replay it is 1.

*--timeout* _TIME_
	A first call that takes longer counts as hung; 20s by default. The compiler gets
	six times as long.

*--cold*
	Overwrite the cache before each timed call. Otherwise calls follow each other on
	the same arrays, which may stay in the cache.

*--out* _TUNING_
	Where the tuning goes: see *gpuperf-kernel-tuning*(5). For _NAME.toml_ the
	default is _NAME.tuning.toml_ in the current folder. A replay has no default.

*--t4* _FILE_
	Also save every trial in version 1.0.0 of the T4 format, in milliseconds. With
	several sizes each result also has a *problem_size*.

*--replay* _CACHE_
	Search recorded times, with no device: a cache of Kernel Tuner, finished or not,
	or a T4 file. The search knows which configurations were recorded, and learns a
	time or a failure only by trying it.

*--shard* _I_/_N_
	Search one of _N_ random parts of the space, counting from 0, with the whole of
	*--max-trials*. Its tuning is named as in _NAME.tuning.shard-0-of-4.toml_.

*--merge*
	Try only the default and the winners of the shards of *--out* that exist, and
	write *--out*.

*--dry-run*
	Check the space and list the configurations that are valid at every size, or 100
	random ones if they are too many. It opens no source or data.

*--device*, *--format*, *--results*, *--report*
	See *gpuperf*(1). A C++ function always runs on the CPU. The results have the
	winner's time at each size.

# OUTPUT

The first line is the answer. Tables follow of the winners, the parameters that
matter, the trials that beat all before them, and the first failure of each kind.

A parameter's _explains_ is its share of the variance of the logarithms of the
times, less what chance would give. It sees only the configurations tried, and one
parameter at a time. _costs_ is the fastest trial with its worst value over the
fastest of all.

CSV has a row for each trial in order, at each size. Its columns are the parameters,
the sizes' names if there are several sizes, *us*, *check* and *failure*. *check* is
*PASS* or *FAIL*, and a failed trial's *us* is empty. JSON has those rows, and the
other tables under *tables*.

# ENVIRONMENT

*CXX*
	The compiler of C++ functions; *c++* by default. It is given
	*-std=c++20 -O3 -march=native*, and then the space's options.

# EXIT STATUS

0 if a configuration passed at each size, even if others failed; 1 if none did; 2 for
bad usage or input, or a reference that fails; 3 if a GPU, a compiler or memory is
lacking; 130 if interrupted.

# FILES

_TUNING_, _TUNING_.h
	The winners, as TOML and as macros.

_TUNING_.journal
	Every trial so far, failures included. The same command goes on from it, and one
	with more trials or time goes further. It is ignored once the space, the source,
	a header, the data, the seed, the device or gpuperf changes, and removed when
	every configuration has been tried.

# EXAMPLES

_blocked.toml_ is among gpuperf's examples. Tune it briefly, and then further:

```
gpuperf kernel-tune blocked.toml --max-trials 3
gpuperf kernel-tune blocked.toml --max-trials 5 --report blocked.html
```

Check a T1 file, and see what the search would have made of a recorded space:

```
gpuperf kernel-tune t1.json --dry-run
gpuperf kernel-tune --replay cache.json --max-trials 50 --format csv
```

# SEE ALSO

*gpuperf*(1), *gpuperf-kernel-space*(5), *gpuperf-kernel-tuning*(5),
*gpuperf-cache*(5)
