gpuperf-info(1)

# NAME

gpuperf-info - show the devices, the vendor libraries and the cache

# SYNOPSIS

*gpuperf info* [*--format* *table*|*markdown*|*csv*|*json*]

# DESCRIPTION

*info* lists every GPU that a driver offers, and then the CPU. The first is the
default device, and the first column is what *--device* takes.

It then lists the vendors' libraries that gpuperf opens at run time: where each
was found or that it is missing, and what needs it. None is needed to start. CSV
carries only the devices.

Last comes the folder of compiled kernels, which is safe to delete.

# EXIT STATUS

*0*
	Done, whatever is missing.

*2*
	Bad usage.

*3*
	The output could not be written.

# FILES

_/usr/local/cuda_, _/opt/rocm_
	Searched for a library that is not on the loader's path. *CUDA_HOME* and
	*ROCM_PATH* name other folders.

_~/.cache/gpuperf_
	The cache; see *gpuperf-cache*(5).

# EXAMPLES

The name of the default device, for a script:

```
gpuperf info --format csv | sed -n 2p | cut -d, -f1
```

# SEE ALSO

*gpuperf*(1), *gpuperf-cache*(5)
