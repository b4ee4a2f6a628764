"""Tunes the examples with Kernel Tuner and with gpuperf, and prints how long each took and its winner's time.

    pip install kernel_tuner cuda-python
    python3 bench/kernel_tuner_race.py build/gpuperf

Both start with empty caches and check every configuration. gpuperf's timer then times both winners, in turn.
The example `blocked` needs no GPU.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import tempfile
import time
import tomllib
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from kernel_tuner import run_kernel, tune_kernel

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "kernel-tune"
Configuration = dict[str, int]

# Kernel Tuner leaves it to a host function to time itself.
TIMED_HOST_FUNCTION = """#include <chrono>
{source}
extern "C" float timed(float* out, float* in, int n) {{
  const auto start = std::chrono::steady_clock::now();
  {kernel}(out, in, n);
  return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
}}
"""


def run_gpuperf(binary: Path, space: Path, *flags: str) -> tuple[str, Path]:
    """Its standard output, and the fresh folder that it ran in."""
    folder = Path(tempfile.mkdtemp(dir="."))
    environment = os.environ | {"GPUPERF_CACHE": str(folder.resolve())}
    command = [str(binary), "kernel-tune", str(space), *flags]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout, folder


def tuning_of(binary: Path, space: Path, *flags: str) -> dict[str, Any]:
    _, folder = run_gpuperf(binary, space, "--out", "tuning.toml", *flags)
    return tomllib.loads((folder / "tuning.toml").read_text())


def times_us(binary: Path, space: Path, configurations: list[Configuration]) -> list[float]:
    """From one run over a space that holds only these."""
    first = configurations[0]
    is_one = " or ".join(" and ".join(f"{name} == {each[name]}" for name in first) for each in configurations)
    values = "".join(f"{name} = {sorted({each[name] for each in configurations})}\n" for name in first)
    default = "".join(f"{name} = {value}\n" for name, value in first.items())
    few = Path("few.toml").resolve()
    few.write_text(
        f'extends = {json.dumps(str(space))}\nconstraints = ["{is_one}"]\n[parameters]\n{values}[default]\n{default}'
    )
    table, _ = run_gpuperf(binary, few, "--format", "csv")
    times = {tuple(int(row[name]) for name in first): float(row["us"]) for row in csv.DictReader(table.splitlines())}
    return [times[tuple(each[name] for name in first)] for each in configurations]


def kernel_tuner_winner(
    path: Path, valid: list[Configuration], options: argparse.Namespace, seed: int
) -> Configuration:
    space = tomllib.loads(path.read_text())

    def value_of(expression: object, configuration: Configuration) -> int:
        return int(eval(str(expression), {"ceil_div": lambda a, b: -(-a // b)}, configuration))

    def as_list(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    size = {"n": value_of(space["sizes"]["n"], {})}
    output, source = (value_of(array["size"], size) for array in space["arguments"][:2])
    arguments = [np.zeros(output, np.float32), np.random.default_rng(0).random(source, np.float32), np.int32(size["n"])]
    common: dict[str, Any] = {"arguments": arguments, "quiet": True}
    text = (EXAMPLES / space["source"]).read_text()
    if "block" in space:
        common |= {
            "kernel_name": space["kernel"],
            "kernel_source": text,
            "lang": options.backend,
            "compiler_options": ["-std=c++17", f"-I{EXAMPLES}"],
            "block_size_names": as_list(space["block"]),
            "problem_size": lambda each: tuple(value_of(extent, each | size) for extent in as_list(space["grid"])),
            "grid_div_x": [],
            "grid_div_y": [],
        }
    else:
        common |= {
            "kernel_name": "timed",
            "kernel_source": TIMED_HOST_FUNCTION.format(source=text, kernel=space["kernel"]),
            "lang": "C",
            "compiler_options": ["-O3", "-march=native"],
            "problem_size": 1,
        }
    correct = run_kernel(params=dict(valid[0]), **common)[0]
    values = {name: sorted({each[name] for each in valid}) for name in valid[0]}
    np.random.seed(seed)
    random.seed(seed)
    results, _ = tune_kernel(
        tune_params=values,
        restrictions=space.get("constraints"),
        answer=[correct, None, None],
        atol=1e-4 * float(np.median(np.abs(correct))),
        strategy=options.strategy,
        strategy_options={"max_fevals": min(options.their_trials, len(valid))},
        **common,
    )
    best = min((each for each in results if isinstance(each.get("time"), float)), key=itemgetter("time"))
    return {name: int(best[name]) for name in values}


def race(name: str, seed: int, options: argparse.Namespace) -> None:
    space = EXAMPLES / f"{name}.toml"
    listing, _ = run_gpuperf(options.gpuperf, space, "--dry-run", "--format", "csv")
    valid = [{key: int(value) for key, value in row.items()} for row in csv.DictReader(listing.splitlines())]
    start = time.monotonic()
    theirs = kernel_tuner_winner(space, valid, options, seed)
    middle = time.monotonic()
    ours = tuning_of(options.gpuperf, space, "--seed", str(seed), "--max-trials", str(options.our_trials))["parameters"]
    end = time.monotonic()
    their_us, our_us = times_us(options.gpuperf, space, [theirs, ours])
    print(f"{name},{seed},{middle - start:.1f},{end - middle:.1f},{their_us:.2f},{our_us:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuperf", type=lambda text: Path(text).resolve())
    parser.add_argument("--examples", nargs="+", default=["transpose", "stencil", "reduction"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--our-trials", type=int, default=100)
    parser.add_argument("--their-trials", type=int, default=200)
    parser.add_argument("--strategy", default="adaptive_tabu_greywolf", help="Kernel Tuner's")
    parser.add_argument("--backend", default="nvcuda", help="Kernel Tuner's; this one uses NVRTC, as gpuperf does")
    options = parser.parse_args()
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    print("example,seed,kernel_tuner_s,gpuperf_s,kernel_tuner_us,gpuperf_us")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.examples:
            for seed in range(options.seeds):
                race(name, seed, options)


if __name__ == "__main__":
    main()
