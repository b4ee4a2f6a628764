#!/usr/bin/env python3
"""Holds PyTorch's products, their gradients and its solver to f64 on the CPU, over random shapes, strides and types.

Usage: gpuperf run --repeatable -- python3 torch_sweep.py [CASES [SEED [DEVICE]]]. The summary says how many calls the
layer took. Status 1 if a result is outside the classical error bound.
"""

import random
import sys
from collections.abc import Callable

import torch
from torch import Tensor

Operation = Callable[..., Tensor]


def size() -> int:
    drawn = int(2 ** random.triangular(4, 11, 10.5))
    return drawn // 8 * 8 if random.random() < 0.6 else drawn


def matrix(batch: tuple[int, ...], rows: int, columns: int, dtype: torch.dtype, device: str) -> Tensor:
    """Perhaps transposed, padded, or starting at an odd address."""
    is_transposed = random.random() < 0.5
    lines, length = (columns, rows) if is_transposed else (rows, columns)
    skipped, padding = random.choice([(0, 0), (0, 0), (0, 8), (0, 3), (1, 7)])
    whole = torch.randn(*batch, lines, skipped + length + padding, device=device).to(dtype)
    view = whole[..., skipped : skipped + length]
    return view.mT if is_transposed else view


def draw_product(dtype: torch.dtype, device: str) -> tuple[str, Operation, list[Tensor], int]:
    m, n, k, batch = size(), size(), size(), (random.randint(2, 4),)
    choices: dict[str, tuple[Operation, list[tuple[tuple[int, ...], int, int]]]] = {
        "matmul": (torch.matmul, [((), m, k), ((), k, n)]),
        "bmm": (torch.bmm, [(batch, m, k), (batch, k, n)]),
        "broadcast": (torch.matmul, [((), m, k), (batch, k, n)]),
        "addmm": (lambda c, a, b: torch.addmm(c, a, b, beta=0.5, alpha=2), [((), m, n), ((), m, k), ((), k, n)]),
        "baddbmm": (torch.baddbmm, [(batch, m, n), (batch, m, k), (batch, k, n)]),
        "linear": (
            lambda x, w, b: torch.nn.functional.linear(x, w, b[0].contiguous()),
            [((), m, k), ((), n, k), ((), 1, n)],
        ),
    }
    name = random.choice(list(choices))
    operation, shapes = choices[name]
    return (
        f"{name} {m}x{n}x{k}",
        operation,
        [matrix(*shape, dtype, device) for shape in shapes],
        batch[0] * max(m, n, k),
    )


def with_gradients(operation: Operation, operands: list[Tensor], weights: Tensor) -> list[Tensor]:
    leaves = [operand.detach().requires_grad_() for operand in operands]
    result = operation(*leaves)
    return [result.detach(), *torch.autograd.grad(result, leaves, weights)]


def replayed(operation: Operation, operands: list[Tensor]) -> Tensor:
    """The result from a CUDA graph."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = operation(*operands)
    result.fill_(torch.nan)
    graph.replay()
    return result.clone()


def share_of_bound(dtype: torch.dtype, device: str) -> tuple[str, float]:
    """The same operation on the operands' magnitudes gives the scale of each element's error."""
    name, operation, operands, most_terms = draw_product(dtype, device)
    weights = torch.randn_like(operation(*operands))
    found = with_gradients(operation, operands, weights)
    if device != "cpu" and random.random() < 0.3:
        found[0] = replayed(operation, operands)
    exact_operands, exact_weights = [operand.cpu().double() for operand in operands], weights.cpu().double()
    exact = with_gradients(operation, exact_operands, exact_weights)
    scales = with_gradients(operation, [operand.abs() for operand in exact_operands], exact_weights.abs())
    summing = most_terms * torch.finfo(torch.float64 if dtype == torch.float64 else torch.float32).eps
    # PyTorch may round a product to 16 bits before it scales it, or adds it to those of a batch.
    bound = summing + 2 * torch.finfo(dtype).eps
    errors = [
        ((ours.cpu().double() - right).abs() / (bound * scale + torch.finfo(dtype).tiny)).max()
        for ours, right, scale in zip(found, exact, scales, strict=True)
    ]
    return name, float(torch.stack(errors).max())


def share_of_residual_bound(dtype: torch.dtype, device: str) -> tuple[str, float]:
    side = 3 * size()
    a, b = matrix((), side, side, dtype, device), matrix((), side, 4, dtype, device)
    x = torch.linalg.solve(a, b).cpu().double()
    a, b = a.cpu().double(), b.cpu().double()
    return f"solve {side}", float((a @ x - b).norm() / (a.norm() * x.norm()) / (side**0.5 * torch.finfo(dtype).eps))


def main(cases: str = "200", seed: str = "0", device: str = "cuda") -> int:
    random.seed(int(seed))
    torch.manual_seed(int(seed))
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    dtypes = [torch.float32, torch.float32, torch.float64, torch.bfloat16] + [torch.float16] * (device != "cpu")
    failures = 0
    for _ in range(int(cases)):
        dtype = random.choice(dtypes)
        solves = dtype in (torch.float32, torch.float64) and random.random() < 0.1
        name, share = (share_of_residual_bound if solves else share_of_bound)(dtype, device)
        if not share <= 1:
            failures += 1
            print(f"{name} in {dtype}: the error is {share:.3g} times the bound")
    print(f"{failures} of {cases} cases failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
