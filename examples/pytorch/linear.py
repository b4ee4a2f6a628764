"""Usage: linear.py LIBGPUPERF_C.SO. PyTorch tensors through gpuperf's C API, checked against float64."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p

import torch

TYPE_NAMES = {torch.float32: "sgemm", torch.float16: "hpa_hgemm", torch.bfloat16: "hpa_bf16gemm"}
Problem = ctypes.c_int64 * 17  # the bytes of a gpuperf_gemm_problem, which gpuperf_gemm_parse fills


class Linear:
    """x @ weight.T for CUDA tensors on one GPU, on PyTorch's current stream."""

    def __init__(self, path: str) -> None:
        self.api = ctypes.CDLL(path)
        self.api.gpuperf_last_error.restype = c_char_p
        self.api.gpuperf_gemm_workspace_bytes.restype = c_size_t
        self.api.gpuperf_gemm_run.argtypes = [c_void_p] * 7
        self.library = c_void_p()
        self.prepared: dict[str, c_void_p] = {}
        self.check(self.api.gpuperf_gemm_open(None, byref(self.library)))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.api.gpuperf_last_error().decode())

    def prepare(self, text: str) -> c_void_p:
        if text not in self.prepared:
            problem, gemm = Problem(), c_void_p()
            self.check(self.api.gpuperf_gemm_parse(text.encode(), problem))
            self.check(self.api.gpuperf_gemm_prepare(self.library, problem, None, byref(gemm)))
            self.prepared[text] = gemm
        return self.prepared[text]

    def __call__(self, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        (rows, k), (features, weight_k) = x.shape, weight.shape
        if (k, x.dtype, x.device) != (weight_k, weight.dtype, weight.device) or not x.is_cuda:
            raise ValueError("x and weight must agree in their columns, type and CUDA device")
        x, weight = x.contiguous(), weight.contiguous()
        # A row-major matrix is its own transpose in column-major terms, so this computes weight @ x.T.
        gemm = self.prepare(f"{TYPE_NAMES[x.dtype]},TN,{features},{rows},1,{k}")
        out = x.new_empty(rows, features)
        workspace = x.new_empty(self.api.gpuperf_gemm_workspace_bytes(gemm), dtype=torch.uint8)
        addresses = weight.data_ptr(), x.data_ptr(), None, out.data_ptr(), workspace.data_ptr()
        self.check(self.api.gpuperf_gemm_run(gemm, *addresses, torch.cuda.current_stream().cuda_stream))
        return out


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    linear = Linear(sys.argv[1])
    failures = 0
    for dtype, tolerance in (torch.float32, 1e-6), (torch.float16, 1e-3), (torch.bfloat16, 8e-3):
        x = torch.randn(300, 1024, dtype=dtype, device="cuda")
        weight = torch.randn(2048, 1024, dtype=dtype, device="cuda")
        linear(x, weight)  # prepares it, which a graph cannot capture
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            out = linear(x, weight)
        x.normal_()
        graph.replay()
        expected = x.double() @ weight.double().T
        error = float((out.double() - expected).norm() / expected.norm())
        print(f"{dtype}: relative error {error:.1e}: {'PASS' if error < tolerance else 'FAIL'}")
        failures += not error < tolerance
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
