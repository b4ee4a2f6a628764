#include "workload_helpers.hpp"

namespace gpuperf::test {

TEST_CASE("bench commands are read among other lines") {
  const auto workload = workload_of(R"(#!/bin/sh
echo running rocblas-bench now
./rocblas-bench -f gemm -r h --transposeA T --transposeB N -m 2 -n 3 -k 4 --alpha -1.0 --lda 8 --beta 1 --ldc 2 -i 5
#./rocblas-bench -f gemm -r s -m 9 -n 9 -k 9
./rocblas-bench -f gemm_batched_ex -m 2 -n 3 -k 4 --a_type f16_r --b_type f16_r --c_type f16_r --d_type f16_r \
   --compute_type f32_r --batch_count=6 > out
./rocblas-bench -f gemv -r s -m 2 -n 3
hipblaslt-bench -m 8 -n 3 -k 4 --lda 2
hipblaslt-bench -m 2 -n 3 -k 4 --transB T --stride_a 0 --bias_type f32_r --scaleA 0 --activation_type none
hipblaslt-bench -m 2 -n 3 -k 4 --bias_vector --bias_source d
hipblaslt-bench -m 2 -n 3 -k 4 -r f32_r --compute_type xf32_r
)");
  check_problems(workload, {"hgemm,TN,2,3,1,4,alpha=-1,lda=8,beta=1,in_place=1",
                            "hpa_hgemm,NN,2,3,6,4,batching=pointers", "hpa_hgemm,NT,2,3,1,4"});
  CHECK(workload.entries[0].calls == 5);
  for (const char* reason :
       {":7: left out: gemv", ":8: left out: not a valid call: lda", "a fused bias", "tf32 sums"}) {
    CHECK_THAT(remarks_of(workload), contains(reason));
  }
  check_problems(workload_of("rocblas-bench -f gemm -m 8 -n 3 -k 4 --lda 2"), {"sgemm,NN,8,3,1,4"});
  CHECK_THROWS_WITH(workload_of("./rocblas-bench -f gemm -m 2 -n 3"), contains(":1: this call gives no number for k"));
}

TEST_CASE("profile records carry their call counts") {
  const auto workload = workload_of(
      "- { rocblas_function: \"rocblas_dgemm_strided_batched\", transA: 'N', transB: 'T', M: 2, N: 3, K: 4, lda: 2,\n"
      "    stride_a: 100, ldb: 3, stride_b: 12, ldc: 2, stride_c: 6, batch_count: 7, call_count: 240 }\n");
  check_problems(workload, {"dgemm,NT,2,3,7,4,stride_a=100"});
  CHECK(workload.entries[0].calls == 240);
}

TEST_CASE("cuBLAS records give types, strides and alignment") {
  const std::string call =
      R"(I! cuBLAS (v12.4) function cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, int) called:
i!  transa: type=cublasOperation_t; val=CUBLAS_OP_T(1)
i!  transb: type=cublasOperation_t; val=CUBLAS_OP_N(0)
i!  m: type=int; val=2
i!  n: type=int; val=3
i!  k: type=int; val=4
i!  A: type=void; val=POINTER (IN HEX:0x0x7f0004)
i!  Atype: type=cudaDataType_t; val=CUDA_R_16BF(14)
i!  strideA: type=long long; val=64
i!  Btype: type=cudaDataType_t; val=CUDA_R_16BF(14)
i!  beta: type=void; val=POINTER (IN HEX:0x0x7ffda216ded8)
i!  Ctype: type=cudaDataType_t; val=CUDA_R_16BF(14)
i!  batchCount: type=int; val=5
i!  computeType: type=cublasComputeType_t; val=CUBLAS_COMPUTE_32F(68)
i!Process=1; GPU=0; MathMode=CUBLAS_TF32_TENSOR_OP_MATH
)";
  const auto workload =
      workload_of(call + "I! cuBLAS (v12.4) function cublasStatus_t cublasDestroy_v2(void*) called:\n" + call);
  check_problems(workload, {"hpa_bf16gemm,TN,2,3,5,4,stride_a=64,alignment=4"});
  CHECK(workload.entries[0].calls == 2);
  CHECK(remarks_of(workload) == "a log does not give the value of beta, so it is taken as 0\n");
}

TEST_CASE("Lt traces give stored shapes, and a fused call is never tuned as a plain one") {
  const auto trace = [](const std::string& more) {
    return "[2025-01-01 00:00:00][cublasLt][1][Trace][cublasLtMatmul] A=0X100 Adesc=[type=R_16F rows=4 cols=2 ld=8] "
           "B=0X200 "
           "Bdesc=[type=R_16F rows=4 cols=3 ld=4] C=0X300 Cdesc=[type=R_16F rows=2 cols=3 ld=2] D=0X300 "
           "Ddesc=[type=R_16F rows=2 cols=3 ld=2] computeDesc=[computeType=COMPUTE_32F transa=OP_T" +
           more + "] beta=1\n";
  };
  const auto workload = workload_of(trace("") + trace(" epilogue=EPILOGUE_BIAS"));
  check_problems(workload, {"hpa_hgemm,TN,2,3,1,4,lda=8,beta=1,in_place=1"});
  CHECK(workload.entries[0].calls == 1);
  CHECK_THAT(remarks_of(workload),
             contains(":2: left out: gpuperf has no product with a fused epilogue (EPILOGUE_BIAS)"));
  CHECK_THROWS_WITH(workload_of(trace("").substr(0, 150)), contains("cut short"));
}

TEST_CASE("TunableOp signatures are read in their old and new forms") {
  const auto workload = workload_of(
      "Validator,PT_VERSION,2.7.1\nGemmTunableOp_float_NT,nt_2_3_4,Default,inf\n"
      "GemmStridedBatchedTunableOp_Half_TN,tn_2_3_4_B_5_ld_8_9_10\nGemmAndBiasTunableOp_Half_TN,tn_2_3_4\n");
  check_problems(workload, {"sgemm,NT,2,3,1,4", "hpa_hgemm,TN,2,3,5,4,lda=8,ldb=9,ldc=10"});
  CHECK_THAT(remarks_of(workload), contains("a fused bias"));
  CHECK_THROWS_WITH(workload_of("GemmTunableOp_Half_TN,tn_2_3\n"), contains(":1: the signature 'tn_2_3'"));
}

TEST_CASE("real logs give all of their calls") {
  const auto [name, calls] = GENERATE(table<std::string, std::int64_t>({{"cublas_api.log", 3},
                                                                        {"hipblaslt-bench_qwen3-32b.log", 26},
                                                                        {"rocblas-bench_bf16_dlrm.log", 23},
                                                                        {"rocblas-bench_flexbatch_strided.log", 56},
                                                                        {"tunableop_batched_gfx1100.csv", 8},
                                                                        {"tunableop_vllm_gfx942.csv", 347}}));
  const auto file = shared_file("gemm/logs/" + name);
  if (!file) return;
  const gemm::Workload workload = gemm::read_workload({&*file, 1});
  std::int64_t total = 0;
  for (const gemm::WorkloadEntry& entry : workload.entries) total += entry.calls;
  INFO(remarks_of(workload));
  CHECK(total == calls);
}

}  // namespace gpuperf::test
