#!/usr/bin/env python3
"""Checks the tuner plugin and --job with real NCCL, under a PyTorch job whose two ranks share one GPU.

Usage: nccl_check.py GPUPERF [FOLDER]. The logs stay in FOLDER. It shows what runs, and nothing about speed.
"""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

KIB = 1024
MIB = 1024 * KIB
# NCCL would choose neither by itself.
RULES = {4 * KIB: ("Ring", "Simple", 1), 4 * MIB: ("Tree", "LL", 2)}
UNRULED_SIZES = (1 * KIB, 256 * KIB, 16 * MIB)
STEPS = 2
QUICK = ["--ranks", "2", "-n", "1", "-w", "0", "-N", "1", "--replicates", "1", "--no-confirm"]
CHOICE = re.compile(r"(\w+): (\d+) Bytes -> Algo (\w+) proto (\w+) channel\{Lo\.\.Hi\}=\{(\d+)\.\.(\d+)\}")

Choices = dict[tuple[str, int], tuple[str, str, int]]


def run_rank(rank: int, store: str) -> None:
    import torch
    import torch.distributed as dist

    torch.cuda.set_device(0)
    dist.init_process_group("nccl", init_method=f"file://{store}", rank=rank, world_size=2)
    for _ in range(STEPS):
        for size in (*RULES, *UNRULED_SIZES):
            values = torch.full((size // 4,), rank + 1.0, device="cuda")
            dist.all_reduce(values)
            assert bool((values == 3).all())
        gathered = torch.empty(4 * MIB // 4, device="cuda")
        dist.all_gather_into_tensor(gathered, torch.ones(gathered.numel() // 2, device="cuda"))
        assert bool((gathered == 1).all())
    dist.destroy_process_group()


def run_job(folder: Path, variables: dict[str, str]) -> str:
    """Gives the log of rank 0, which is the one that names NCCL's choices."""
    folder.mkdir()
    ranks = []
    for rank in range(2):
        own = {
            "NCCL_DEBUG": "INFO",
            "NCCL_DEBUG_SUBSYS": "INIT,COLL,TUNING",
            "NCCL_DEBUG_FILE": str(folder / f"rank{rank}.log"),
            "NCCL_HOSTID": f"rank{rank}",  # NCCL refuses two ranks on one GPU unless it takes them for two hosts.
            "NCCL_SOCKET_IFNAME": "lo",
            "NCCL_IB_DISABLE": "1",
            "NCCL_RAS_ENABLE": "0",
        }
        command = [sys.executable, __file__, "--rank", str(rank), str(folder / ".store")]
        ranks.append(subprocess.Popen(command, env=os.environ | variables | own))
    try:
        check(f"the job '{folder.name}' is right", all(rank.wait(timeout=90) == 0 for rank in ranks))
    finally:
        for process in ranks:
            process.kill()
    return (folder / "rank0.log").read_text()


def choices_in(log: str) -> Choices:
    return {
        (name, int(size)): (algorithm.lower(), protocol.lower(), int(last) - int(first) + 1)
        for name, size, algorithm, protocol, first, last in CHOICE.findall(log)
    }


failures: list[str] = []


def check(claim: str, holds: bool, seen: object = "") -> None:
    print("PASS" if holds else "FAIL", claim, seen, flush=True)
    if not holds:
        failures.append(claim)


def sweep(gpuperf: str, *arguments: object) -> str:
    command = [gpuperf, "coll-sweep", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    check(shlex.join(command[1:]), done.returncode == 0)
    return done.stdout


def write_rules(gpuperf: str, folder: Path) -> dict[str, str]:
    """From made-up times, since ranks that share a GPU get no advice. Gives the exports that end the report."""
    rows = ["algorithm,protocol,channels,replicate,bytes,us"]
    for size, choice in RULES.items():
        for replicate in range(4):
            rows.append(f",,,{replicate},{size},200.{replicate}")
            for other in RULES.values():
                rows.append(f"{','.join(map(str, other))},{replicate},{size},{100 if other == choice else 900}")
    (folder / "times.csv").write_text("\n".join(rows) + "\n")
    report = sweep(gpuperf, "--from", folder / "times.csv", "--ranks", 2, "--out", folder / "rules.conf")
    lines = report.split("For the job script\n")[1].splitlines()
    return dict(shlex.split(line)[1].split("=", 1) for line in lines if line.startswith("export "))


def check_plugin_in_job(folder: Path, exports: dict[str, str]) -> None:
    plain = choices_in(run_job(folder / "plain", exports | {"NCCL_TUNER_PLUGIN": "none"}))
    log = run_job(folder / "tuned", exports)
    check("NCCL loads the plugin", "gpuperf's tuner has read" in log, re.findall(r"TUNER/Plugin: Using.*", log))
    tuned = choices_in(log)
    for size, (algorithm, protocol, channels) in RULES.items():
        call = ("AllReduce", size)
        is_applied = tuned.get(call) == (algorithm.lower(), protocol.lower(), channels) != plain.get(call)
        check(f"the rule for {size} bytes takes effect", is_applied, f"{plain.get(call)} -> {tuned.get(call)}")
    # The log gives one rank's part of an all-gather.
    for call in [("AllGather", 4 * MIB // 2), *(("AllReduce", size) for size in UNRULED_SIZES)]:
        check(f"{call} is left alone", call in plain and tuned.get(call) == plain[call], tuned.get(call))
    log = run_job(folder / "bad-file", exports | {"NCCL_TUNER_CONFIG_FILE": str(folder / "times.csv")})
    check("a bad file gives one warning and the defaults", log.count("is no rule") == 1 and choices_in(log) == plain)


def check_own_ranks(gpuperf: str, folder: Path, exports: dict[str, str]) -> None:
    settings = [word for name, value in exports.items() for word in ("--set", f"{name}={value}")]
    table = sweep(gpuperf, *QUICK, *settings, "-b", "4K", "-e", "4M", "-f", 1024, "--format", "csv")
    ran = {int(row["bytes"]): row["ran"] for row in csv.DictReader(table.splitlines())}
    check("the sweep's ranks follow the rules", ran == {size: "/".join(rule[:2]) for size, rule in RULES.items()}, ran)

    results = folder / "job.json"
    print(sweep(gpuperf, *QUICK, "--job", folder / "plain", "--vary", "algorithm=Ring", "--results", results))
    notes = [case["notes"] for case in json.loads(results.read_text())["cases"] if "job_calls" in case["notes"]]
    seen = [(note["job_calls"], note["check"], note.get("nodes")) for note in notes]
    calls = len(RULES) + len(UNRULED_SIZES) + 1
    check("the job's log becomes a sweep", seen == [(str(STEPS), "PASS", "2")] * (2 * calls), seen)

    print(sweep(gpuperf, "--health", "--ranks", 2, "-b", "1M", "-e", "1M", "-n", 1, "-w", 0, "-N", 1))


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "--rank":
        run_rank(int(arguments[1]), arguments[2])
        return 0
    folder = Path(tempfile.mkdtemp(prefix="nccl-check-", dir=arguments[1] if len(arguments) > 1 else None)).resolve()
    exports = write_rules(arguments[0], folder)
    check_plugin_in_job(folder, exports)
    check_own_ranks(arguments[0], folder, exports)
    print(f"{len(failures)} checks failed. The logs are in {folder}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
