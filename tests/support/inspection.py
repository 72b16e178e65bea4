"""What the ELF and DWARF readers see, and variants of a library for them to read."""

import json
import re
import struct
from pathlib import Path

from support.tool import BUILD, run, write
from support.toolchain import LLVM, stripped

NO_ID = ["-Wl,--build-id=none"]
SPLITTERS = {
    "llvm": lambda path, out: run(f"llvm-objcopy{LLVM}", "--only-keep-debug", path, out),
    "gnu": lambda path, out: run("aarch64-linux-gnu-objcopy", "--only-keep-debug", path, out),
    "elfutils": lambda path, out: run("eu-strip", "-f", out, "-o", f"{out}.rest", path),
}


def inspect(path, *damage):
    return json.loads(run(BUILD / "tests" / "elf" / "inspect", path, *damage))


def readelf(*arguments):
    return run(f"llvm-readelf{LLVM}", "-W", *arguments)


def build_id(path):
    return re.search(r"Build ID: (\w+)", readelf("-n", path))[1]


def section(path, name):
    """Its address, offset and size."""
    row = re.search(rf"\] {re.escape(name)} +\S+ +(\w+) (\w+) (\w+)", readelf("-S", path))
    return tuple(int(field, 16) for field in row.groups())


def functions(path):
    """The address of each function, by name."""
    rows = map(str.split, run(f"llvm-nm{LLVM}", "--defined-only", path).splitlines())
    return {name: int(address, 16) for address, kind, name in rows if kind in "tT"}


def without_sections(path):
    return stripped(path, "--strip-sections")


def debug_only(path, out, splitter="llvm"):
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    SPLITTERS[splitter](path, out)
    return Path(out)


def copy(path, out):
    return write(out, Path(path).read_bytes())


def patched(path, out, offset, layout, *values):
    content = bytearray(Path(path).read_bytes())
    struct.pack_into(layout, content, offset, *values)
    return write(out, bytes(content))
