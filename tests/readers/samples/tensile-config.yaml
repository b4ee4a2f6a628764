GlobalParameters: {DataInitTypeBeta: 0, CEqualD: False}
BenchmarkProblems:
  - - &type {OperationType: GEMM, DataType: s, TransposeA: False, Batched: True}
    - BenchmarkCommonParameters:
        - KernelLanguage: [Source]
      ForkParameters:
        - ThreadTile: [[4, 4], [3, 3]]
        - MatrixInstruction: [[], [16, 16, 4, 1, 1, 2, 2, 2, 2]]
        - Groups: [[{DepthU: 8, VectorWidth: 2}, {DepthU: -1, GlobalSplitU: 2}]]
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Range: [[64, 64, 16, 256], 0, [1], [32, 64]]
          - Exact: [128, 64, 1, 32, 128, 128, 256, 64]
          - Exact: {sizes: [35, 70, 2, 9], stridesA: [1, 40, -1]}
  - - {<<: *type, DataType: d}
    - BenchmarkFinalParameters: [{ProblemSizes: [{Exact: [8, 8, 1, 8]}]}]
