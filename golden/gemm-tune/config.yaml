GlobalParameters:
  DataInitTypeBeta: 0
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      HighPrecisionAccumulate: True
      TransposeA: False
      TransposeB: True
      UseBeta: True
      Batched: True
    - ForkParameters:
        - KernelLanguage: ["Assembly"]
        - ThreadTile: [[4, 4], [3, 3]]
        - WorkGroup: [[16, 8, 1]]
        - DepthU: [8]
        - VectorWidth: [2]
        - WorkGroupMapping: [1, 8]
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Exact: [128, 64, 1, 32]
          - Exact: [35, 70, 2, 9]
          - Exact: [128, 64, 1, 32]
