"""Gives the real command randomly damaged copies of the seeds, of every format in turn."""

import argparse
import collections
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.seeds import TARGETS, bundle, library, seeds, unbundle
from support.tool import BUILD, STACKREADY, write
from support.toolchain import OMIT_FRAMES

CPU_SECONDS, WALL_SECONDS = 30, 600
EDGES = [
    0,
    1,
    0x7F,
    0x80,
    0xFFFF,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63 - 1,
    2**63,
    2**64 - 1,
]
FORMATS = ["text", "json", "sarif", "junit", "markdown", "html"]


def damaged(content, generator):
    data = bytearray(content)
    is_text = b"\0" not in content[:64]
    for _ in range(generator.choice([1, 1, 2, 4, 16])):
        at, other = (generator.randrange(len(data) + 1) for _ in range(2))
        length = generator.choice([1, 2, 4, 8, 64])
        way = generator.choices(
            range(6), [3, 0, 3, 3, 3, 1] if is_text else [8, 8, 3, 0.3, 0.3, 1]
        )[0]
        if way == 0:
            data[at : at + 1] = [generator.randrange(256 - 128 * is_text)]
        elif way == 1:
            at, length = at - at % 4, min(length, 8)
            data[at : at + length] = generator.choice(EDGES).to_bytes(8, "little")[:length]
        elif way == 2:
            piece = data[other : other + length]
            data[at : at + len(piece)] = piece
        elif way == 3:
            del data[at : at + length]
        elif way == 4:
            data[at:at] = data[other : other + length] * generator.choice([1, 2, 500])
        else:
            del data[at:]
    return bytes(data)


def command_for(target, files):
    name, words, _ = TARGETS[target]
    command = (words if "{}" in words else words + " {}").format(name).split()
    if "game" in files:
        command.append("game")
    if command[0] == "check" and "symbols/libgame.so" in files:
        command += ["--symbols", "symbols"]
    return command


def fault_of(command, folder, names):
    """The exit status, and what is wrong with the run or None."""
    limit = ["sh", "-c", f'ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
    sanitizers = {f"{name}_OPTIONS": "exitcode=99" for name in ("ASAN", "UBSAN")}
    try:
        done = subprocess.run(
            [*limit, *command],
            cwd=folder,
            env={**os.environ, **sanitizers},
            capture_output=True,
            timeout=WALL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return None, "it hung"
    said = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1, 2):
        return done.returncode, f"status {done.returncode}: {said[:2000]}"
    if done.returncode == 2 and not any(Path(name).name in said for name in names):
        return 2, f"the error names no input: {said}"
    try:
        done.stdout.decode()
    except UnicodeDecodeError:
        return done.returncode, "the report is not UTF-8"
    return done.returncode, None


def trial(target, samples, key, scratch):
    """`key` decides everything. A faulty input is kept, in the form that `replay` reads."""
    generator = random.Random(key)
    first = TARGETS[target][0]
    files = unbundle(first, generator.choice(samples))
    victim = generator.choice([first, generator.choice(list(files))])
    files[victim] = damaged(files[victim], generator)
    folder = scratch / key
    for name, content in files.items():
        write(folder / name, content)
    command = command_for(target, files)
    form = generator.choice(FORMATS if command[0] in ("check", "diagnose") else FORMATS[:2])
    status, fault = fault_of([STACKREADY, *command, "--format", form], folder, files)
    shutil.rmtree(folder)
    if fault:
        fault = f"{write(BUILD / 'damaged' / key, bundle(files.pop(first), files))}: {fault}"
    return status, fault


def trials(targets, count, seed, jobs=1):
    """The exit statuses with their counts, and the faults."""
    samples = {target: seeds(target) for target in targets}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        write(Path(scratch, "libold.so"), library("thumb", *OMIT_FRAMES).read_bytes())

        def one(number):
            target = targets[number % len(targets)]
            return trial(target, samples[target], f"{target}-{seed}-{number}", Path(scratch))

        results = list(pool.map(one, range(count)))
    return collections.Counter(status for status, _ in results), [f for _, f in results if f]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in [("--inputs", 10000), ("--seed", 1), ("--jobs", 1)]:
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    targets = [target for target in TARGETS if TARGETS[target][1]]
    statuses, faults = trials(targets, options.inputs, options.seed, options.jobs)
    print(*faults, sep="\n")
    counts = ", ".join(f"{statuses[status]} with status {status}" for status in (0, 1, 2))
    print(f"{options.inputs} damaged inputs: {counts}; {len(faults)} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
