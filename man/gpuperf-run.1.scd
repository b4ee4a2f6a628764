gpuperf-run(1)

# NAME

gpuperf-run - run a program with gpuperf's GEMM kernels in place of cuBLAS's

# SYNOPSIS

*gpuperf run* [_options_] *--* _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

*run* starts _COMMAND_ with a layer in front of cuBLAS and cuBLASLt, versions 12
and 13. The program needs no change, and its child processes get the layer too.

The layer takes a matrix product only where measurements on this kind of GPU
show that gpuperf is clearly faster. Every other call goes to cuBLAS as it was
made. H100s are measured already; on any other GPU, run once with *--tune*.

Kernels compile in the background, and cuBLAS serves each problem until its
kernel is ready. Later runs find the kernels in the cache.

At the end, a few lines on standard error give the calls that were taken, the
time that this is estimated to have saved, and why the others were passed on.

# OPTIONS

*--tune*
	When the program exits, or Ctrl-C ends it, tune the problems that it asked for
	and keep the library for later runs. Problems that it already has are skipped.

*--budget* _TIME_
	Stop tuning after about this long. The heaviest problems go first. The default
	is *10m*.

*--library* _FILE_
	Use this library from *gpuperf-gemm-tune*(1), in place of the built-in one and
	the one that *--tune* keeps. With *--tune*, add to it.

*--repeatable*
	Wait for each kernel to compile, so that every run gives the same bits.

*--check*
	Give each problem's 1st, 2nd, 4th, 8th call and so on to both libraries, and
	report the largest difference between their results, as a fraction of the
	result's largest element. The program goes on with gpuperf's. It waits for
	kernels and copies results to the host, so it is slow. Calls that are captured
	in a graph are not checked.

*--results* _FILE_, *--report* _FILE_
	Save each problem's calls, its share of the flops, the estimated saving and the
	main reason for passing it on. See *gpuperf*(1).

# REPEATABLE RESULTS

Two libraries round differently. By default the call at which gpuperf takes over
depends on when its kernel is ready, so the last bits may differ between runs.

With *--repeatable* each problem is served by one library and one kernel
throughout, in every run with the same gpuperf, libraries and GPU. A call still
goes to cuBLAS if there is no memory for it or gpuperf fails, and the summary
then says so.

A program gets the same without the flag if it calls
*torch.use_deterministic_algorithms*, or if it runs with
*CUBLAS_WORKSPACE_CONFIG*, with *TF_DETERMINISTIC_OPS*, or with
*--xla_gpu_deterministic_ops* or *--xla_gpu_exclude_nondeterministic_ops* in
*XLA_FLAGS*.

# WHAT IS PASSED ON

[[ *Name*
:< *Calls*
|  not_faster
:  Measurements show no clear gain
|  not_measured
:  Nothing like them was tuned on this kind of GPU
|  compiling
:  Their kernel was not ready
|  too_few_calls
:  The calls so far would not have repaid loading a kernel
|  unknown_type
:  Complex numbers through cuBLASLt, fp8, integers, or a mixture that gpuperf lacks
|  unknown_setting
:  Scales, auxiliary outputs, cuBLAS's own emulation, any unknown attribute
|  pedantic
:  A pedantic math mode or compute type
|  no_product
:  A size or alpha is 0
|  invalid
:  Bad arguments, or an output that overlaps an input
|  no_context
:  The thread had no CUDA context yet
|  part_of_gpu
:  A target count of SMs on the handle, or a green context
|  no_memory
:  No room for a workspace
|  too_many_problems
:  The process is past 65,536 distinct problems or 64 contexts
|  failure
:  gpuperf failed; the summary gives the first cause

The layer does not see a cuBLAS that is linked statically or bound with
*RTLD_DEEPBIND*, the old calls that take no handle, grouped products, or *trsm*
and *syrk*.

# MEMORY

In each CUDA context the layer uses at most 1 GiB of the GPU's memory for
workspaces, and 512 MiB more for graphs. It allocates only what its calls need,
and uses the workspace that comes with a cuBLASLt call if that is large enough.
The bound needs a driver for CUDA 12.2 or later.

On the host it takes under 100 MiB, beside what the compiler needs.

# WITHOUT GPUPERF RUN

A job script or a container can preload the installed library:

	LD_PRELOAD=/usr/local/lib/libgpuperf_blas.so python train.py

Each process that has made a GEMM call then prints its own summary as it exits.
*GPUPERF_LIBRARY* names a library, and *GPUPERF_REPEATABLE=1* and
*GPUPERF_CHECK=1* stand for the flags.

Under a launcher, put *run* inside: *mpirun gpuperf run --* _COMMAND_.

# EXIT STATUS

That of _COMMAND_. If a signal ends it, the same signal ends gpuperf. Signals
that are sent to gpuperf go to _COMMAND_.

Otherwise *2* for bad usage or a command that cannot be started, and *3* if the
machine lacks something. If _COMMAND_ succeeds but the files or the tuning fail,
the status is theirs.

# FILES

_layer_ in the cache
	The library that is preloaded. See *gpuperf-cache*(5).

_libraries/run-\*.gemmlib_ in the cache
	What *--tune* keeps, one for each kind of GPU. Delete it to tune afresh.

# EXAMPLES

Run a program, and keep a page on its matrix products:

```
gpuperf run --report products.html -- python3 train.py
```

# SEE ALSO

*gpuperf*(1), *gpuperf-gemm-tune*(1), *gpuperf-cache*(5)
