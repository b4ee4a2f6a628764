#include "base/text.hpp"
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
hipblaslt-bench -m -8 -n 3 -k 4
hipblaslt-bench -m 2 -n 3 -k 4 --transB T --stride_a 0 --bias_type f32_r --scaleA 0 --activation_type none
hipblaslt-bench -m 2 -n 3 -k 4 --bias_vector --bias_source d
hipblaslt-bench -m 2 -n 3 -k 4 -r f32_r --compute_type xf32_r
)");
  check_problems(workload,
                 {"hgemm,TN,2,3,1,4,alpha=-1,lda=8,beta=1,in_place=1", "hpa_hgemm,NN,2,3,6,4,batching=pointers",
                  "hpa_hgemm,NT,2,3,1,4", "hpa_hgemm,NN,2,3,1,4,bias=1", "tf32gemm,NN,2,3,1,4"});
  CHECK(workload.entries[0].calls == 5);
  CHECK_THAT(remarks_of(workload),
             contains(":7: left out: gemv") && contains(":8: left out: not a valid call: m is -8"));
  check_problems(workload_of("rocblas-bench -f gemm -m 8 -n 3 -k 4 --lda 2"), {"sgemm,NN,8,3,1,4"});
  CHECK_THROWS_WITH(workload_of("./rocblas-bench -f gemm -m 2 -n 3"),
                    contains(":1: left out: this call gives no number for k"));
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
  CHECK_THAT(remarks_of(workload), contains("beta, so it is taken as 0") && contains("CUBLASLT_LOG_LEVEL=2"));
}

TEST_CASE("a pedantic compute type overrides the math mode") {
  const std::string start =
      "I! cuBLAS (v12.4) function cublasStatus_t cublasGemmEx(cublasHandle_t) called:\n"
      "i!  m: type=int; val=2\ni!  n: type=int; val=3\ni!  k: type=int; val=4\n"
      "i!  computeType: type=cublasComputeType_t; val=CUBLAS_COMPUTE_32F";
  const std::string end = "\ni!Process=1; GPU=0; MathMode=CUBLAS_TF32_TENSOR_OP_MATH\n";
  check_problems(workload_of(start + "(68)" + end + start + "_PEDANTIC(69)" + end),
                 {"tf32gemm,NN,2,3,1,4", "sgemm,NN,2,3,1,4"});
}

namespace {

/// f16 TN 2x3x4, with more in the description of the operation, in that of D, and at the end.
std::string lt_trace(const std::string& operation, const std::string& d = "", const std::string& end = "beta=0") {
  return "[2025-01-01 00:00:00][cublasLt][1][Trace][cublasLtMatmul] A=0X100 Adesc=[type=R_16F rows=4 cols=2 ld=4] "
         "B=0X200 Bdesc=[type=R_16F rows=4 cols=3 ld=4] C=0X300 Cdesc=[type=R_16F rows=2 cols=3 ld=2" +
         d + "] D=0X300 Ddesc=[type=R_16F rows=2 cols=3 ld=2" + d +
         "] computeDesc=[computeType=COMPUTE_32F transa=OP_T " + operation + "] " + end + "\n";
}

}  // namespace

TEST_CASE("Lt traces give stored shapes") {
  check_problems(workload_of(lt_trace("", " ld=8", "beta=1")), {"hpa_hgemm,TN,2,3,1,4,ldc=8,beta=1,in_place=1"});
  CHECK_THROWS_WITH(workload_of(lt_trace("").substr(0, 150)), contains("cut short"));
}

TEST_CASE("logs give the epilogue, the output's type and where the scalars are") {
  const std::string bench = "hipblaslt-bench -m 2 -n 3 -k 4 --transA T ";
  const std::string batched = " batchCount=5 stridedBatchOffset=6";
  const auto [log, fields] = GENERATE_COPY(table<std::string, std::string>({
      {lt_trace("epilogue=EPILOGUE_DEFAULT biasType=R_32F"), "1,4"},
      {lt_trace("epilogue=EPILOGUE_RELU"), "1,4,activation=relu"},
      {lt_trace("epilogue=EPILOGUE_GELU_BIAS biasPointer=0x1000 biasDataType=2"), "1,4,bias=1,activation=gelu"},
      {lt_trace("epilogue=EPILOGUE_SWISH_BIAS_EXT biasType=R_16F"), "1,4,bias=1,activation=silu"},
      {lt_trace("epilogue=EPILOGUE_BIAS biasBatchStride=2"), "1,4,bias=1"},
      {lt_trace("epilogue=EPILOGUE_BIAS", batched), "5,4,bias=1,stride_a=0,stride_b=0"},
      {lt_trace("epilogue=EPILOGUE_BIAS biasDataType=0", " type=R_32F"), "1,4,bias=1,out_type=f32"},
      {lt_trace("pointerMode=MODE_DEVICE", "", "beta=?"), "1,4,scalars=device,beta=1,in_place=1"},
      {lt_trace("pointerMode=MODE_DEVICE", "", "beta=? C=0X0"), "1,4,scalars=device"},
      {bench + "--bias_vector --bias_type default --activation_type swish", "1,4,bias=1,activation=silu"},
      {bench + "--c_type f32_r --d_type f32_r --activation_type relu", "1,4,out_type=f32,activation=relu"},
      {bench + "--device_scalar_alpha", "1,4,scalars=device"},
      {"- {function: matmul, M: 2, N: 3, K: 4, transA: T, a_type: f16_r, b_type: f16_r, c_type: f16_r, "
       "compute_type: c_f32_r, bias_vector: true, bias_source: d, bias_type: f16_r, activation_type: gelu}",
       "1,4,bias=1,activation=gelu"},
  }));
  INFO(log);
  check_problems(workload_of(log), {"hpa_hgemm,TN,2,3," + fields});
}

TEST_CASE("a call that is something else is left out with its reason") {
  const std::string bench = "hipblaslt-bench -m 2 -n 3 -k 4 ";
  const auto [log, reason] = GENERATE_COPY(table<std::string, std::string>({
      {lt_trace("epilogue=EPILOGUE_BIAS biasDataType=0"), "a bias of f32 for a D of f16"},
      {lt_trace("epilogue=EPILOGUE_BIAS biasBatchStride=2", " batchCount=5"), "a bias for each batch entry"},
      {lt_trace("epilogue=EPILOGUE_GELU_AUX_BIAS"), "an auxiliary output (EPILOGUE_GELU_AUX_BIAS)"},
      {lt_trace("epilogue=EPILOGUE_DRELU"), "a fused gradient"},
      {lt_trace("epilogue=EPILOGUE_BGRADB"), "a fused gradient"},
      {lt_trace("epilogue=EPILOGUE_CLAMP_BIAS_EXT"), "this epilogue (EPILOGUE_CLAMP_BIAS_EXT)"},
      {lt_trace("pointerMode=MODE_DEVICE_VECTOR"), "a vector of alphas"},
      {lt_trace("", "", "alphaVector=0 beta=0"), "a vector of alphas"},
      {lt_trace("fillMode=MODE_UPPER"), "a triangular D"},
      {lt_trace("computeType=COMPUTE_16F", " type=R_32F"), "f16 inputs with f32 output and f16 sums"},
      {lt_trace("", " type=R_16BF"), "f16 inputs with bf16 output"},
      {bench + "--bias_vector --bias_type f32_r", "a bias of f32 for a D of f16"},
      {bench + "--bias_vector --bias_source a", "a bias taken from A or B"},
      {bench + "--bias_vector --bias_stride 2 --batch_count 2", "a bias for each batch entry"},
      {bench + "--activation_type sigmoid", "the activation sigmoid"},
      {bench + "--activation_type gelu --use_e", "an auxiliary output"},
  }));
  CHECK_THROWS_WITH(workload_of(log), contains(":1: left out: gpuperf has no ") && contains(reason));
}

TEST_CASE("a mode holds for the later calls on its handle") {
  const auto record = [](const std::string& function, const std::string& handle, const std::string& arguments) {
    return "I! cuBLAS (v13.1.0) function cublasStatus_t " + function +
           "(cublasHandle_t) called:\ni!  handle: type=cublasHandle_t; val=POINTER (IN HEX:0x0x" + handle + ")\n" +
           arguments + "i!Process=1; GPU=0; MathMode=CUBLAS_DEFAULT_MATH\n";
  };
  const auto product = [&](const std::string& handle, const std::string& m) {
    return record("cublasSgemm_v2", handle,
                  "i!  m: type=int; val=" + m + "\ni!  n: type=int; val=1\ni!  k: type=int; val=1\n");
  };
  const std::string on_device = "i!  mode: type=cublasPointerMode_t; val=CUBLAS_POINTER_MODE_DEVICE(1)\n";
  check_problems(workload_of(record("cublasSetPointerMode_v2", "10", on_device) + product("10", "1") +
                             product("20", "2") + record("cublasDestroy_v2", "10", "") + product("10", "3")),
                 {"sgemm,NN,1,1,1,1,scalars=device", "sgemm,NN,2,1,1,1", "sgemm,NN,3,1,1,1"});
  check_problems(workload_of(R"(rocblas_set_math_mode,1,is not supported
rocblas_sgemm,N,N,1,1,1,1,0x1000,1,0x2000,1,0,0x3000,1
rocblas_set_math_mode,1,atomics_allowed
rocblas_set_pointer_mode,1,atomics_allowed
rocblas_sgemm,N,N,1,2,1,1,0x1000,1,0x2000,1,0,0x3000,1
rocblas_set_pointer_mode,0
rocblas_sgemm,N,N,1,3,1,1,0x1000,1,0x2000,1,0,0x3000,1
)"),
                 {"sgemm,NN,1,1,1,1", "tf32gemm,NN,1,2,1,1,scalars=device", "tf32gemm,NN,1,3,1,1"});
}

TEST_CASE("TunableOp signatures are read in their old and new forms") {
  const auto workload = workload_of(
      "Validator,PT_VERSION,2.7.1\nGemmTunableOp_float_NT,nt_2_3_4,Default,inf\n"
      "GemmStridedBatchedTunableOp_Half_TN,tn_2_3_4_B_5_ld_8_9_10\nGemmAndBiasTunableOp_Half_TN,tn_2_3_4\n");
  check_problems(workload,
                 {"sgemm,NT,2,3,1,4", "hpa_hgemm,TN,2,3,5,4,lda=8,ldb=9,ldc=10", "hpa_hgemm,TN,2,3,1,4,bias=1"});
  CHECK_THAT(remarks_of(workload), contains("does not record the activation"));
  check_problems(workload_of("GemmTunableOp_tf32_NN,nn_2_3_4\n"), {"tf32gemm,NN,2,3,1,4"});
  CHECK_THROWS_WITH(workload_of("GemmTunableOp_Half_TN,tn_2_3\n"), contains(":1: left out: the signature 'tn_2_3'"));
}

TEST_CASE("commands are corrected as their bench program corrects them") {
  const std::string strided = " -m 4 -n 3 -k 2 --lda 1 --stride_a 0 --stride_c 1 --batch_count 6";
  check_problems(workload_of("rocblas-bench -f gemm_strided_batched --ldc 5 --ldd 99" + strided),
                 {"sgemm,NN,4,3,6,2,stride_a=0,ldc=5,stride_c=15"});
  check_problems(workload_of("rocblas-bench -f gemm_strided_batched_ex --ldd 8 --stride_d 0" + strided),
                 {"sgemm,NN,4,3,6,2,stride_a=0,ldc=4,ldd=8"});
  check_problems(workload_of("hipblaslt-bench" + strided), {"hpa_hgemm,NN,4,3,6,2"});
  check_problems(workload_of("hipblaslt-bench -m 4 -n 3 -k 2 --stride_a 0 --batch_count 6 --any_stride"),
                 {"hpa_hgemm,NN,4,3,6,2,stride_a=0"});
}

TEST_CASE("the text round a command hides nothing, and spoils nothing") {
  const auto workload = workload_of(R"sh(#!/bin/sh
% rocblas-bench --version
make rocblas-bench -j8 && hipblaslt-bench --help
tool="$(which rocblas-bench)"; export K=7
trans=T
common="-r d -k ${K}"
$tool -f gemm $common --transposeB $trans -m 1 -n 2 2>&1 | tee rocblas-bench.log # rocblas-bench -f gemm -m 9 -n 9 -k 9
root@box:~# DEVICE=1 $UNKNOWN -f gemm -m 2 -n 2 -k 2; /opt/rocblas-bench/hipblas-bench -f gemm -m 3 -n 3 -k 3
for K in 1 2; do $tool -f gemm -m 4 -n 4 -k $K; done
$tool -f gemm -m 5 -n 5 -k 5 $MORE
if true; then M=1; else M=2; fi; $tool -f gemm -m $M -n 6 -k 6
)sh");
  check_problems(workload, {"dgemm,NT,1,2,1,7", "sgemm,NN,2,2,1,2", "sgemm,NN,3,3,1,3"});
  REQUIRE(workload.skipped.size() == 3);
  CHECK_THAT(describe(workload.skipped[0]), contains(":9: left out: this call gives no number for k"));
  CHECK_THAT(describe(workload.skipped[1]), contains(":10: left out: $MORE"));
}

TEST_CASE("rocBLAS traces are read, and a call that also has a bench line counts once") {
  const auto workload = workload_of(R"(rocblas_create_handle,atomics_allowed
rocblas_gemm_ex,111,112,6,1,9,1,0x1000,f32_r,6,0x2000,f32_r,1,1,0x3000,f32_r,6,0x3000,f32_r,6,f32_r,0,0,0
./rocblas-bench -f gemm_ex --transposeB T -m 6 -n 1 -k 9 --beta 1 --ldd 6
rocblas_dgemm_strided_batched_64,T,N,2,3,4,nan,0x1008,4,50,0x2000,4,0,0,0x3000,2,6,5,atomics_allowed
rocblas_hgemm_batched,N,N,2,3,4,1,0x1000,2,0x2000,4,0,0x3000,2,7
rocblas_gemm_ex,N,C,2,3,4,(1,0),0x1000,f32_c,2,0x2000,f32_c,3,(0,-2),0x3000,f32_c,2,0x3000,f32_c,2,f32_c,0,0,0
rocblas_sgemv,N,2,3,1,0x1000,2,0x2000,1,0,0x3000,1
rocblas_sgemm,N,N,2,3,4,1,0x1000
)");
  check_problems(workload, {"sgemm,NT,6,1,1,9,beta=1,in_place=1", "dgemm,TN,2,3,5,4,stride_a=50,stride_b=0,alignment=8",
                            "hgemm,NN,2,3,7,4,batching=pointers", "cgemm,NC,2,3,1,4,beta=2,in_place=1"});
  CHECK(workload.entries[0].calls == 1);
  CHECK_THAT(remarks_of(workload), contains(":7: left out: rocblas_sgemv") && contains(":8: left out: this trace"));
}

TEST_CASE("each line of a mixed log is what it is, with or without a CI system's prefixes") {
  const std::string log = R"(Validator,PT_VERSION,2.8.0
GemmTunableOp_Half_TN,tn_2_3_4_ld_4_4_2,Default,0.1,BLAS_PARAMS: - { function: matmul, M: 2, beta: 1.0000 }
GemmAndBiasTunableOp_Half_TN,tn_6_3_4,Default,0.1,BLAS_PARAMS: - { function: matmul, M: 6, activation: GELU }
- { function: matmul, M: 7, N: 3, K: 4, activation: None }
GemmTunableOp_float_NN,nn_9_8_7
[2025-01-01 00:00:00][cublasLt][1][Trace][cublasLtMatrixTransform] A=0X100 Adesc=[type=R_16F rows=4 cols=2 ld=8]
I! cuBLAS (v12.4) function cublasStatus_t cublasDgemm_v2(cublasHandle_t) called:
i!  m: type=int; val=5
epoch 1 of 3
i!  n: type=int; val=5
i!  k: type=int; val=5
i!Process=1; GPU=0
MKL_VERBOSE SGEMM(N,N,8,8,8,0x1,0x2,8,0x3,8,0x4,0x5,8) 1us
- { rocblas_function: "rocblas_sgemm", M: 2,
rocblas-bench -f gemm -m 1 -n 1 -k 1
)";
  const std::string_view prefix = GENERATE("", "2026-03-04T10:11:00.1234567Z ", "[1,0]<stdout>:", "3: ");
  std::string prefixed;
  for (const std::string_view line : split_lines(log)) prefixed.append(prefix).append(line).append("\n");
  const auto workload = workload_of(prefixed);
  check_problems(workload, {"hpa_hgemm,TN,2,3,1,4,beta=1,in_place=1", "hpa_hgemm,TN,6,3,1,4,bias=1,activation=gelu",
                            "sgemm,NN,7,3,1,4,bias=1", "sgemm,NN,9,8,1,7", "dgemm,NN,5,5,1,5", "sgemm,NN,1,1,1,1"});
  for (const char* remark : {":6: left out: cublasLtMatrixTr", ":13: left out: gpuperf does not read MKL",
                             ":14: left out: this record is cut short"})
    CHECK_THAT(remarks_of(workload), contains(remark));
}

TEST_CASE("a row of CSV gives its epilogue, or is left out for one that gpuperf lacks") {
  const auto workload = workload_of(R"(type,trans,m,n,batch,k,bias,activation,out_type,scalars,scale,epilogue
sgemm,NN,1,1,1,1,none,false,f32,host,none,
tf32gemm,CN,2,1,1,1,TRUE,GELU,,device,,
hpa_hgemm,nc,3,1,1,1,,silu,float32,,,
hpa_hgemm,NN,4,1,1,1,,tanh,,,,
hpa_hgemm,NN,5,1,1,1,,,fp8,,,
hpa_hgemm,NN,6,1,1,1,,,,,row,
hpa_hgemm,NN,7,1,1,1,,,,,,bias
)");
  check_problems(workload, {"sgemm,NN,1,1,1,1", "tf32gemm,TN,2,1,1,1,bias=1,activation=gelu,scalars=device",
                            "hpa_hgemm,NT,3,1,1,1,activation=silu,out_type=f32"});
  for (const char* reason :
       {":5: left out: gpuperf has no activation 'tanh'", ":6: left out: gpuperf has no out_type",
        ":7: left out: gpuperf has no product with the scale 'row'", "columns bias and activation"})
    CHECK_THAT(remarks_of(workload), contains(reason));
  CHECK(workload.notes.empty());
  CHECK_THROWS_WITH(workload_of("type,trans,m,n,batch,k,out_type\nsgemm,NN,1,1,1,1,f16\n"),
                    contains(":2: sgemm cannot have the out_type f16"));
}

TEST_CASE("a program's cuBLAS and cuBLASLt logs together give each of its calls once") {
  const auto calls = [](const gemm::Workload& workload, bool with_bias) {
    std::int64_t total = 0;
    for (const auto& [problem, count, groups] : workload.entries)
      total += problem.type == gemm::Type::tf32gemm && problem.bias == with_bias ? count : 0;
    return total;
  };
  const auto cublas = source_dir() / "tests/gemm/fixtures/logs/pytorch-gpt2-tf32.cublas.log.gz";
  const auto alone = gemm::read_workload({&cublas, 1});
  CHECK(calls(alone, false) == 99);
  CHECK_THAT(remarks_of(alone), contains("CUBLASLT_LOG_LEVEL=2"));
  const auto both = gemm::read_workload(std::vector{cublas, cublas.parent_path() / "pytorch-gpt2-tf32.lt.log.gz"});
  CHECK(calls(both, false) == 99);
  CHECK(calls(both, true) == 48);
  CHECK_THAT(remarks_of(both), !contains("CUBLASLT_LOG_LEVEL=2") && !contains("left out"));
}

TEST_CASE("a Tensile group's parts that bear on no problem are named, and its problems kept") {
  const auto config = [](const std::string& key) {
    return "BenchmarkProblems:\n  - - {OperationType: GEMM, DataType: s, UseBeta: false}\n    - " + key +
           ": [MacroTile]\n      BenchmarkFinalParameters: [{ProblemSizes: [{Exact: [4, 3, 2]}]}]\n";
  };
  for (const std::string key : {"JoinParameters", "BenchmarkForkParameters", "SomethingNew"}) {
    const auto workload = workload_of(config(key));
    check_problems(workload, {"sgemm,NT,4,3,1,2,alpha=2"});
    CHECK_THAT(remarks_of(workload), contains(key));
  }
  CHECK_THROWS_WITH(workload_of(config("ForkParameter")), contains("did you mean 'ForkParameters'?"));
}

TEST_CASE("whole logs give all of their calls") {
  const auto [name, calls] = GENERATE(table<std::string, std::int64_t>({{"cublas.log", 3},
                                                                        {"hipblaslt-bench.log", 4},
                                                                        {"rocblas-bench-ex.log", 3},
                                                                        {"rocblas-bench-strided.log", 2},
                                                                        {"tunableop-batched.csv", 2},
                                                                        {"tunableop-without-ld.csv", 3}}));
  const auto file = source_dir() / "tests/gemm/fixtures/logs" / name;
  const gemm::Workload workload = gemm::read_workload({&file, 1});
  std::int64_t total = 0;
  for (const gemm::WorkloadEntry& entry : workload.entries) total += entry.calls;
  INFO(remarks_of(workload));
  CHECK(total == calls);
}

}  // namespace gpuperf::test
