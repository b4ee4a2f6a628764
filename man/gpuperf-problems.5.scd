gpuperf-problems(5)

# NAME

gpuperf-problems - the files from which gemm-tune and gemm-select take problems

# DESCRIPTION

A problem is D = activation(alpha op(A) op(B) + beta C + bias), once for each
batch entry. op(A) is m x k, op(B) is k x n, and C and D are m x n. Matrices are
column-major. A row-major product is the same problem with A and B, and m and n,
exchanged. So PyTorch's Linear(768, 3072) on 8,192 tokens, and its GELU, are:

```
--problem hpa_bf16gemm,TN,3072,8192,1,768,bias=true,activation=gelu
```

An input is CSV, a TOML preset, a Tensile config or a BLAS library's log, and
may be gzipped. Its kind is told from its content. A folder stands for the files
under it in order of name; hidden ones are left out, and those of no known kind
are named and passed over.

Equal problems are merged, and their calls add up to a weight. Whatever gpuperf
cannot run as it stands, such as an fp8 type or a fused gradient, is left out
with its reason. So is a damaged record of a log. Any other malformed file, or
input in which nothing is left, is status 2.

# FIELDS

Only the first six are required. The same names are CSV columns, keys of
presets, and parts of *--problem*.

*type*
	*sgemm* (f32), *dgemm* (f64), *hgemm* or *hpa_hgemm* (f16), *hpa_bf16gemm*
	(bf16), *tf32gemm* (f32 whose A and B may be rounded to TF32), *cgemm* (complex
	f32) or *zgemm* (complex f64). The 16-bit types are summed in f32. The complex
	types have no *out_type*, *bias* or *activation*.

*trans*
	*NN*, *NT*, *TN* or *TT*: whether A and B are transposed. *C* in place of
	*T* is the conjugate transpose, which for a real type is the same.

*m*, *n*, *batch*, *k*
	From 0 to 2147483647, or for a complex m and k to half of that. The batch count
	comes before k, as in Tensile.

*batching*
	*strided* (the default), or *pointers* for an array of pointers for each
	matrix.

*lda*, *ldb*, *ldc*, *ldd*
	Elements from one stored column to the next: at least its height, which is
	the default. If only one of C and D is given a layout, both have it.

*stride_a*, *stride_b*, *stride_c*, *stride_d*
	Elements from one batch entry to the next. By default entries follow each
	other. 0 repeats an input. D's entries may interleave but not overlap.

*alpha*, *beta*
	By default 1 and 0. With beta 0, C is not read.

*alignment*
	The power of two, in bytes, that every base address is a multiple of. The
	default is 16, and more counts as 16.

*in_place*
	*true* if C and D are one buffer. They must then have one layout.

*out_type*
	The type of C, D and the bias. By default it is that of A and B; *f16* and
	*bf16* inputs may have *f32*.

*bias*
	*true* adds one value to each row of D. All batch entries share the m values.

*activation*
	*none* (the default), *relu*, *gelu* (the tanh form) or *silu*.

*scalars*
	*host* (the default), or *device* if calls leave alpha and beta in the
	device's memory. A beta of 0 here must be 0 in every call, so give 1 if it
	varies.

*calls*
	The weight, by default 1. Not in *--problem*.

# CSV

```
type,trans,m,n,batch,k,bias,activation,calls
hpa_hgemm,TN,4096,32,1,4096,true,relu,640
sgemm,NT,512,512,8,64,,,
```

Columns may come in any order and letter case, parted by commas, semicolons or
tabs. Titles above the header, empty rows and rows that start with *#* are
passed over. Other columns are ignored and named, so the CSV that *gemm-tune* or
*gemm-select* prints is valid input. An empty cell takes the default. A row is
left out if it names a type or an activation that gpuperf lacks, or fills a
column called *scale* or *epilogue*.

A log of misses has one more column, *misses_version*, which is 2. Version 1 is
read too, and a newer one is refused.

Numbers may have a decimal comma or grouped thousands. One that can be read in
two ways, such as 1,000, is read as the file's other numbers are, else with a
decimal point if commas part the cells, and is otherwise refused.

# PRESETS

```
type = "hpa_hgemm"     # a default for every block

[[problems]]
trans = ["NN", "TN"]
m = {from = 256, to = 4096, times = 2}
n = "m"
k = [64, {from = 1024, to = 4096, step = 1024}]

[[problems]]
trans = "NT"
sizes = [[512, 512, 8, 64], [1000, [1, 8], 1, 2048]]
```

Each *[[problems]]* block stands for every combination of its values. A value is
a single one, a range with *step* or *times* that includes its upper end, a list
of those, or the name of another field to copy. *sizes* lists [m, n, batch, k]
in place of those four keys. *batch* defaults to 1.

*gpuperf-presets*(5) has the other keys, such as *extends*.

These are built in:

*quick*
	A dozen small and medium problems of every type.

*general*
	A broad set from which to start a library for a new GPU.

*llm*
	The products of language models of 7 to 70 billion parameters, in bf16.

*models*
	The products of GPT-2, BERT, Llama, ViT and ResNet-50, forward and backward,
	with their epilogues, in bf16, f16, f32 and TF32.

*navi23*
	The 49,622 problems of Tensile's 24 configs for navi23, without their forks.

# TENSILE CONFIGS

Both layouts are read. In the alternate one, with *ProblemType* at the top
level, give the config and its list of sizes as two inputs.

*ProblemType* gives the types, the transposes (*TransposeB* is true if absent),
*ComplexConjugateA* and *ComplexConjugateB*, *Batched*, *StridedBatched* and
*UseBeta*. *F32XdlMathOp: X* makes it tf32gemm. A *TensorContraction* counts only
if its indices are those of a batched matrix product.

Of *GlobalParameters*, *CEqualD* sets *in_place*, and *DataInitTypeAlpha* and
*DataInitTypeBeta* set alpha and beta to 0, 1 or 2. As in Tensile, both are 2 if
absent. Other settings are ignored and named once, as are the parts of a group
that list no problems, such as *JoinParameters*.

Sizes may be *Exact* lists, with or without ldd, ldc, lda and ldb; *Exact*
mappings with strides; or *Range* in all its forms. A leading dimension in a
list that is too small is raised. Left out are *Conv* sizes, groups with
*MinStride*, and sizes with padding or with strides that break the rules above.

A config that lacks the colon after *GlobalParameters*, or whose indentation was
collapsed by copying it from a web page, is refused with that cause.

## Epilogues

In hipBLASLt's configs, *UseBias* gives every size a bias. With *Activation*,
each size is one problem for each entry of the group's *ActivationArgs*.

Three settings change too little of the work to change which kernel is best, and
are simplified with a note: the bias is of D's type whatever *BiasTypeArgs*
lists, it is shared by batch entries despite *SetConstStrideBias*, and
*UseScaleAlphaVec* is dropped.

Left out are other activations than ours, a bias along N, inputs that are
converted before they are multiplied, and *UseE*, *Gradient*, *UseScaleAB*,
*UseScaleCD*, *OutputAmaxD*, *GroupedGemm*, *Sparse* and swizzled operands.

## Forks

*gemm-tune --space config* tries the Cartesian product of a group's
*BenchmarkCommonParameters*, *ForkParameters* and *Groups*. The parameters that
shape a source kernel are *ThreadTile*, *WorkGroup*, *DepthU* (16 if automatic),
*VectorWidth*, *GlobalSplitU* (1 if automatic), *StaggerU*, *StaggerUStride*,
*StaggerUMapping*, *WorkGroupMapping*, *PrefetchGlobalRead* and
*PrefetchLocalRead*. A *MatrixInstruction* of nine numbers lends its tile and its
thread count. Others are ignored and named once.

As in Tensile, a solution is rejected if:

- *VectorWidth* does not divide both numbers of *ThreadTile*, or is over 16 bytes
- it is hgemm with *GlobalSplitU* above 1, and M is not asserted even
- the threads cannot share a tile's load evenly
- the tiles need more than 64 KiB of LDS
- an operand contiguous along M or N has a load width other than 1 or *VectorWidth*
- it has over 1,024 threads, or teams that cannot share *DepthU* or the tile
- *StaggerUStride* is at most half of *DepthU* in bytes, while *StaggerU* is on

# LOGS

A log may hold several of these kinds among a program's own output. Each record
is one call unless it gives a count. Lines that start with *#* are passed over,
and the prefixes of launchers and CI systems are removed.

cuBLASLt (CUBLASLT_LOG_LEVEL=2) and hipBLASLt (HIPBLASLT_LOG_MASK=2) traces
	The *[Trace]* lines count.

cuBLAS (CUBLAS_LOGINFO_DBG=1 CUBLAS_LOGDEST_DBG=_FILE_)
	Addresses give the alignment. alpha and beta are logged only as addresses. It
	lacks the calls that go straight to cuBLASLt, so give that trace too, as in the
	example in *gpuperf-gemm-tune*(1). A call that is in both counts once.

rocBLAS traces (ROCBLAS_LAYER=1)
	A call that also has a bench command in the same file counts once. A trace
	names no handles, so a pointer or math mode holds until the next is set or a
	handle is destroyed.

*rocblas-bench* (ROCBLAS_LAYER=2) and *hipblas-bench* commands
	*-i* counts as calls. As in rocblas-bench, leading dimensions that are too small
	are raised, and so are the strides of C and D unless *--any_stride* is given.
	To keep a program's interleaved batches, use its trace.

*hipblaslt-bench* commands (HIPBLASLT_LOG_MASK=32)
	The same, and the strides of A and B are raised too.

rocBLAS profiles (ROCBLAS_LAYER=4)
	*call_count* counts as calls.

PyTorch TunableOp CSV, tuned or untuned
	It has no call counts. *BLAS_PARAMS*, where a row has them, give alpha, beta, the
	batch strides and the activation. Without them entries are taken to follow each
	other, and a bias to have no activation.

Commands may come from a shell script, which is not run. A variable is replaced
if an earlier line sets it. A command whose sizes come from a loop or from
outside the script is left out.

A call keeps its bias, its ReLU, GELU or swish (SiLU), and its f32 output. A TF32
or XF32 compute type or math mode makes it tf32gemm, and a device pointer mode
gives *scalars=device*. Where a log lacks alpha or beta they are taken as 1 and
0, with a note; a beta on the device is taken as 1.

These are left out:

- other routines, invalid calls, types that gpuperf lacks, and row-major layouts
- a bias that is not of D's type, or that differs between batch entries
- other activations, auxiliary outputs, gradients, scales and vectors of alphas
- the verbose logs of MKL and oneDNN
- commands for MIOpenDriver, ckProfiler and cutlass_profiler

# TENSILE LOGIC FILES

*gemm-select* takes the logic files of rocBLAS and hipBLASLt as libraries, in
their list and mapping forms, and says which kernel Tensile would choose. Files
given together must be for one GPU. Those that name a CU count come first and
*fallback* last; within each, an Equality table comes before the others.

*Equality*
	Only a row with the same M, N, batch and K matches.

*Euclidean*
	The row with the least dM^2 + dN^2 + dK^2, which is the distance reported.
	The batch count is ignored, and of equally near rows the faster wins.

*GridBased*
	M and then N are rounded up to the table's. In that cell the row with the
	least |dK| / (its K + 8 K) wins. hipBLASLt adds the same term for the batch
	count.

A file answers only for its own types, and for a bias or an activation only if
its kernels take them. Files without those are searched first.

A row counts only if its kernel can run the problem, by its *Assert* parameters,
its load widths, its 32-bit offsets and the least K that it splits. The caller
is taken to have enough workspace and to allow atomic additions. If all files
are of one type that no problem can name, such as fp8, the problem's type is
ignored. Other kinds of table, such as DecisionTree, are refused by name.

# LIMITS

Ranges and lists may multiply out to a million problems in all, and a group's
forks to a million solutions. A matrix may span 2^60 bytes. *gpuperf*(1) has the
limits on files.

# SEE ALSO

*gpuperf*(1), *gpuperf-gemm-tune*(1), *gpuperf-gemm-select*(1)
