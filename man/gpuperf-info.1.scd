gpuperf-info(1)

# NAME

gpuperf-info - show the devices, the vendor libraries and the cache

# SYNOPSIS

*gpuperf info* [*--format* *table*|*markdown*|*csv*|*json*]

# DESCRIPTION

*info* lists every GPU that a driver offers, and then the CPU. The first is the
default device, and the first column is what *--device* takes.

It then lists the vendors' libraries that gpuperf opens at run time: where each
was found or that it is missing, and what needs it. None is needed to start, and
a missing one does not change the exit status. CSV carries only the devices.

Last comes the folder of compiled kernels, which is safe to delete.

# ENVIRONMENT

*CUDA_HOME*, *ROCM_PATH*
	Where to look for a library that is not on the loader's search path; by
	default _/usr/local/cuda_ and _/opt/rocm_.

*GPUPERF_CACHE*
	The cache; by default _gpuperf_ in *XDG_CACHE_HOME* or in _~/.cache_.

# SEE ALSO

*gpuperf*(1), *gpuperf-gemm-tune*(1)
