#!/usr/bin/env python3
"""Times each of programs.py's programs alone, and under `gpuperf run` with an empty cache and then with a warm one.

Usage: side_by_side.py GPUPERF [NAME...]. It needs an NVIDIA GPU and PyTorch, and for some programs JAX or CuPy.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).with_name("programs.py")
USUAL_NAMES = ["gpt2-f32", "gpt2-compiled", "gpt2-tf32", "gpt2-bf16", "prompts", "lu", "jax-mlp"]


class Outcome(NamedTuple):
    first_ms: float
    ms: float
    value: float


def run(launcher: list[str], name: str, cache: str) -> Outcome:
    command = [*launcher, sys.executable, str(PROGRAMS), name]
    printed = subprocess.check_output(command, env={**os.environ, "GPUPERF_CACHE": cache}, text=True)
    return Outcome(*map(float, printed.splitlines()[-1].split(",")[1:]))


def main(gpuperf: str, names: list[str]) -> None:
    if (
        any(name.startswith("gpt2") for name in names)
        and not Path(tempfile.gettempdir(), "gpt2-checkpoint.pt").exists()
    ):
        subprocess.check_call([sys.executable, str(PROGRAMS), "pretrain"], stdout=sys.stderr)
    print("program,alone_ms,warm_ms,speedup,first_step_later_ms,alone_value,warm_value")
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            if name == "gpt2-compiled":  # so that every timed run finds PyTorch's compiled code in its cache
                run([], name, cache)
            cold = run([gpuperf, "run", "--"], name, cache)
            alone = run([], name, cache)
            warm = run([gpuperf, "run", "--"], name, cache)
        later_ms = cold.first_ms - alone.first_ms
        print(
            f"{name},{alone.ms},{warm.ms},{alone.ms / warm.ms:.3f},{later_ms:.0f},{alone.value},{warm.value}",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] or USUAL_NAMES)
