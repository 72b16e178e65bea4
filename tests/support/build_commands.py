"""Writes the records of real commands that stackready reads, and takes its answers apart."""

import json
import shlex

from support.tool import check, write

TARGETS = {
    "armeabi-v7a": "armv7a-linux-androideabi24",
    "arm64-v8a": "aarch64-linux-android24",
    "x86": "i686-linux-android24",
    "x86_64": "x86_64-linux-android24",
}
SOUND_FLAGS = "-O2 -g -funwind-tables -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
SOUND_LINK = "-Wl,--build-id=sha1 -Wl,--no-rosegment"


def clang_for(abi):
    return f"clang --target={TARGETS[abi]}"


def database(commands, path="compile_commands.json"):
    """One module for each command, named m0, m1 and so on. A command may end in its source."""
    entries = []
    for number, command in enumerate(commands):
        words = shlex.split(command)
        source = words.pop() if words[-1].endswith((".c", ".cpp")) else "a.c"
        words += ["-o", f"CMakeFiles/m{number}.dir/a.o", "-c", source]
        entries.append({"directory": ".", "file": source, "command": shlex.join(words)})
    return write(path, json.dumps(entries, indent=1))


def build_log(
    flags="", link="", compiler=clang_for("arm64-v8a"), source="game.c", base=SOUND_FLAGS
):
    """Line 1 compiles libgame.so and line 2 links it, with nothing wrong but what is passed."""
    return write(
        "build.log",
        f"{compiler} {base} {flags} -c {source} -o game.o\n"
        f"{compiler} -shared {SOUND_LINK} {link} -o libgame.so game.o\n",
    )


def configs(*arguments):
    """The entries of a verbose report, by module."""
    report = check("--verbose", *arguments)
    assert report.status != 2, report.err
    return {config["module"]: config for config in report["configs"]}


def only_config(*arguments):
    (config,) = check("--verbose", *arguments)["configs"]
    return config


def texts(flags):
    return [flag["text"] for flag in flags]


def place(located):
    location = located.get("location", located)
    return f"{location['path'].removeprefix('./')}:{location.get('line', 0)}"
