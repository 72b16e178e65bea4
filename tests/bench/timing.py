"""Measures the time and memory of commands."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 15
# After its least number of runs, a command is run again only while they take less than this in all.
SECONDS_PER_COMMAND = 2.5


@dataclass
class Command:
    """`expect` must match its output, so that a run that fails early is never timed."""

    words: list
    expect: str = ""
    statuses: tuple = (0,)
    runs: int = RUNS


@dataclass
class Cost:
    wall: float
    cpu: float


def start(command, output=subprocess.DEVNULL):
    words = list(map(str, command.words))
    return subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)


def require_success(command, status):
    if status not in command.statuses:
        raise SystemExit(f"exit status {status} from {' '.join(map(str, command.words))}")


def run_once(command):
    began = time.perf_counter()
    process = start(command)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    require_success(command, process.returncode)
    return Cost(wall, usage.ru_utime + usage.ru_stime)


def best_costs(commands, least_runs=2, most_runs=RUNS):
    """The best run of each. They take turns, so that a change of load falls on all alike."""
    runs = [[] for _ in commands]
    for turn in range(most_runs):
        for command, costs in zip(commands, runs):
            has_time = turn < least_runs or sum(cost.wall for cost in costs) < SECONDS_PER_COMMAND
            if has_time and turn < command.runs:
                costs.append(run_once(command))
    return [Cost(min(c.wall for c in costs), min(c.cpu for c in costs)) for costs in runs]


def peak_memory(command):
    """The most private bytes in a run, whose output is checked too.

    The kernel keeps no peak of private memory, so it is polled in a run of its own.
    """
    private = 0
    with open(os.memfd_create("output"), "w+", errors="replace") as output:
        process = start(command, output)
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            found = re.search(r"RssAnon:\s+(\d+) kB", status.read_text())
            if found:
                private = max(private, int(found[1]))
            time.sleep(0.0002)
        output.seek(0)
        text = output.read()
    require_success(command, process.returncode)
    if not re.search(command.expect, text):
        raise SystemExit(f"no '{command.expect}' in the output of {command.words}:\n{text[:2000]}")
    return private * 1024
