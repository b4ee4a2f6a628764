#pragma once

/* The C interface to gpuperf/gemm.hpp, in libgpuperf_c.so. That header gives what each call promises. */

#include <stddef.h>
#include <stdint.h>

#include "gpuperf/status.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  GPUPERF_SGEMM,
  GPUPERF_DGEMM,
  GPUPERF_HGEMM,
  GPUPERF_HPA_HGEMM,
  GPUPERF_HPA_BF16GEMM,
  GPUPERF_TF32GEMM,
  GPUPERF_CGEMM,
  GPUPERF_ZGEMM
};
enum { GPUPERF_AS_STORED, GPUPERF_TRANSPOSED, GPUPERF_CONJUGATE_TRANSPOSED };
enum { GPUPERF_AS_INPUTS, GPUPERF_F16, GPUPERF_BF16, GPUPERF_F32, GPUPERF_F64 };
enum { GPUPERF_NO_ACTIVATION, GPUPERF_RELU, GPUPERF_GELU, GPUPERF_SILU };

/* Column-major, in elements: (row, column) of batch entry b lies at row + column * ld + b * stride. */
typedef struct {
  int64_t ld;
  int64_t stride;
} gpuperf_gemm_layout;

/* D = alpha op(A) op(B) + beta C, as gpuperf/gemm_problem.hpp describes it. Flags are 0 or 1, but a transpose may also
 * be GPUPERF_CONJUGATE_TRANSPOSED. */
typedef struct {
  int32_t type;
  int32_t transpose_a;
  int32_t transpose_b;
  int32_t pointer_batches;
  int64_t m;
  int64_t n;
  int64_t batch;
  int64_t k;
  gpuperf_gemm_layout a;
  gpuperf_gemm_layout b;
  gpuperf_gemm_layout c;
  gpuperf_gemm_layout d;
  double alpha;
  double beta;
  int32_t alignment_bytes;
  int32_t in_place;
} gpuperf_gemm_problem;

/* Packed matrices aligned to 16 bytes, alpha 1 and beta 0. Change what differs. */
gpuperf_gemm_problem gpuperf_gemm_packed(int32_t type, int32_t transpose_a, int32_t transpose_b, int64_t m, int64_t n,
                                         int64_t batch, int64_t k);

/* From the text of --problem, as in "sgemm,NT,1024,512,1,256,beta=1,lda=2048". */
int gpuperf_gemm_parse(const char* text, gpuperf_gemm_problem* problem);

/* All zero gives the defaults. */
typedef struct {
  const char* const* files;
  size_t file_count;
  const char* device;
  const char* miss_log;
  int32_t ieee_math;
} gpuperf_gemm_options;

/* The texts last as long as the library or any gemm from it. */
typedef struct {
  const char* kernel;
  const char* match;
  const char* math;
  double expected_us;
} gpuperf_gemm_choice;

typedef struct gpuperf_gemm_library gpuperf_gemm_library;
typedef struct gpuperf_gemm gpuperf_gemm;

/* `options` may be null. */
int gpuperf_gemm_open(const gpuperf_gemm_options* options, gpuperf_gemm_library** library);
/* What it prepared stays usable. */
void gpuperf_gemm_close(gpuperf_gemm_library* library);
/* Null from the first index that has none. */
const char* gpuperf_gemm_warning(const gpuperf_gemm_library* library, size_t index);

int gpuperf_gemm_select(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problem,
                        gpuperf_gemm_choice* choice);
int gpuperf_gemm_precompile(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problems, size_t count);

/* `kernel` names one to use, or is null. */
int gpuperf_gemm_prepare(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problem, const char* kernel,
                         gpuperf_gemm** gemm);
void gpuperf_gemm_destroy(gpuperf_gemm* gemm);
size_t gpuperf_gemm_workspace_bytes(const gpuperf_gemm* gemm);

int gpuperf_gemm_run(const gpuperf_gemm* gemm, const void* a, const void* b, const void* c, void* d, void* workspace,
                     void* stream);

/* The rest is for a fused epilogue, limits, and scalars that change from call to call. These structs can grow. */

typedef struct {
  size_t struct_bytes;
  gpuperf_gemm_problem problem;
  int32_t out_type;
  int32_t bias;
  int32_t activation;
  int32_t device_scalars;
  int32_t limits_workspace; /* If so, gpuperf_gemm_workspace_bytes gives at most most_workspace_bytes. */
  int32_t does_not_wait;    /* For the compiler. Preparing then returns GPUPERF_NOT_READY while that works. */
  size_t most_workspace_bytes;
  const char* kernel; /* One to use, or null. */
} gpuperf_gemm_request;

/* Sets `problem` and the four fields after it, as in "hpa_hgemm,TN,768,512,1,768,bias=true,activation=gelu". */
int gpuperf_gemm_request_parse(const char* text, gpuperf_gemm_request* request);
int gpuperf_gemm_request_select(const gpuperf_gemm_library* library, const gpuperf_gemm_request* request,
                                gpuperf_gemm_choice* choice);
int gpuperf_gemm_request_prepare(const gpuperf_gemm_library* library, const gpuperf_gemm_request* request,
                                 gpuperf_gemm** gemm);
int gpuperf_gemm_chosen(const gpuperf_gemm* gemm, gpuperf_gemm_choice* choice);

/* Of the two ways to give a scalar, at most one is not null. With neither it is the problem's. For a complex
 * type each points to two numbers: the real part and the imaginary one. */
typedef struct {
  const double* on_host;
  const void* on_device; /* A float, or for GPUPERF_DGEMM and GPUPERF_ZGEMM a double. */
} gpuperf_gemm_scalar;

typedef struct {
  size_t struct_bytes;
  const void* a;
  const void* b;
  const void* c;
  void* d;
  const void* bias;
  gpuperf_gemm_scalar alpha;
  gpuperf_gemm_scalar beta;
  void* workspace;
  void* stream;
} gpuperf_gemm_call;

int gpuperf_gemm_launch(const gpuperf_gemm* gemm, const gpuperf_gemm_call* call);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
