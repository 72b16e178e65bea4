"""Presses Tab in real shells, and sees what command each then runs."""

import os
import pty
import select
import subprocess
from pathlib import Path

import pytest
from support.tool import need, run, stackready, write

# What is typed, and the arguments that result.
CASES = {
    "diag\t": "diagnose",
    "--vers\t": "--version",
    "help sym\t": "help symfs",
    "check --write-b\t": "check --write-baseline",
    "probe --dur\t": "probe --duration",
    "check --dur\t": "check --dur",
    "check --for dw\t": "check --for dwarf",
    "check --for=gp\t": "check --for=gprof",
    "check --for fp,ca\t": "check --for fp,callgrind",
    "check --abi=x86,ri\t": "check --abi=x86,riscv64",
    "check --format sa\t": "check --format sarif",
    "match --format sa\t": "match --format sa",
    "diff --fail-on ne\t": "diff --fail-on never",
    "explain frame-pointer-mi\t": "explain frame-pointer-missing",
    "completion z\t": "completion zsh",
    "check rules gam\t": "check rules game.apk",
    "check --symbols gam\t": "check --symbols game.apk",
    "rules -o gam\t": "rules -o game.apk",
    "check --jobs gam\t": "check --jobs gam",
}
ZSH_START = "unset zle_bracketed_paste; autoload -U compinit; compinit -u -D"
SHELLS = {
    "bash": ["bash", "--norc", "-i"],
    "zsh": ["zsh", "--no-rcs", "-i"],
    "fish": ["fish", "--no-config", "-i"],
}


def type_into(command, lines):
    """Types each line when the one before has run. The stand-in for stackready rings a pipe."""
    write("bin/stackready", f'#!/bin/sh\necho "$*" >"{Path.cwd()}/rang"\n').chmod(0o755)
    os.mkfifo("rang")
    rang = os.open("rang", os.O_RDWR)
    keyboard, terminal = pty.openpty()
    path = f"{Path.cwd()}/bin:{os.environ['PATH']}"
    shell = subprocess.Popen(
        ["setsid", "--ctty", "--wait", *command],
        env={"PATH": path, "HOME": str(Path.cwd()), "TERM": "xterm"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
    )
    screen = b""
    try:
        for line in lines:
            os.write(keyboard, line.encode() + b"\n")
            while rang not in (ready := select.select([keyboard, rang], [], [], 60)[0]):
                assert ready, f"{line!r} did not run:\n{screen.decode(errors='replace')}"
                screen += os.read(keyboard, 65536)
            yield os.read(rang, 4096).decode().strip()
    finally:
        shell.kill()
        shell.wait()
        for descriptor in (keyboard, terminal, rang):
            os.close(descriptor)


@pytest.mark.parametrize(
    "shell, start",
    [
        ("bash", "source ./script"),
        ("zsh", f"{ZSH_START}; source ./script"),
        ("zsh", f"cp script bin/_stackready; fpath=($PWD/bin $fpath); {ZSH_START}"),
        ("fish", "source ./script"),
    ],
    ids=["bash", "zsh-sourced", "zsh-autoloaded", "fish"],
)
def test_tab_completes(shell, start):
    need(shell, "setsid")
    write("game.apk", "")
    assert stackready("completion", shell, "-o", "script").status == 0
    lines = [f"{start}; stackready", *(f"stackready {typed}" for typed in CASES)]
    _, *results = type_into(SHELLS[shell], lines)
    # zsh ends an option that takes a value with "=".
    assert dict(zip(CASES, (result.rstrip("=") for result in results))) == CASES


def test_the_bash_script_is_clean():
    stackready("completion", "bash", "-o", "script")
    assert run("shellcheck", "--shell=bash", "script") == ""


def test_another_shell_is_refused():
    result = stackready("completion", "tcsh")
    assert (result.status, result.out) == (2, "") and "bash, zsh or fish" in result.err
