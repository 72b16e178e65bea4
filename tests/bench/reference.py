"""Which functions make a call, and which keep a frame record, by readelf and llvm-objdump alone."""

import hashlib
import json
import re
import subprocess
from bisect import bisect_right
from pathlib import Path

from bench.published import CACHE, made_once
from support.tool import run
from support.toolchain import LLVM

CONDITION = "(?:eq|ne|hs|lo|mi|pl|hi|ls|ge|lt|gt|le)?"


def arm64_record(text):
    """x29 is pointed at the place where it was stored, and x30 is stored too."""
    store = re.search(r"st[pr] x29(?:, x30)?, \[sp(?:, #(-?\w+))?\](!?)", text)
    set_up = store and re.search(r"(?:mov|add) x29, sp(?:, #(\w+))?", text[store.end() :])
    if not set_up or not re.search(r"st[pr] .*x30", text):
        return False
    return int(set_up[1] or "0", 0) == (0 if store[2] else int(store[1] or "0", 0))


def arm_record(text):
    """r7 or r11 is pushed just below lr, and then pointed at itself or, by GCC, at lr."""
    pattern = r"push\S* \{(.*?)(r7|r11), lr\}\n(?:bl.*\n)*(?:mov|add)\S* \2, sp(?:, #(\w+))?"
    return any(
        int(offset or "0", 0) - 4 * below.count(",") in ((0, 4) if register == "r11" else (0,))
        for below, register, offset in re.findall(pattern, text)
    )


def x86_record(text):
    return bool(re.search(r"push[lq] %[er]bp\nmov[lq] %[er]sp, %[er]bp", text))


X86 = ("call", r"push[lq]\t|mov[lq]\t%[er]sp, %[er]bp|sub[lq]\t.*, %[er]sp", x86_record)
# For each machine: its calls, the other instructions that matter, and the test for a record.
MACHINES = {
    "AArch64": (r"bl(?:r\w*)?\s", r"st[pr]\t.*x(?:29|30),|(?:mov|add)\tx29, sp", arm64_record),
    "ARM": (rf"blx?{CONDITION}\s", r"push|(?:mov|add)\S*\tr(?:7|11), sp", arm_record),
    "Intel 80386": X86,
    "Advanced Micro Devices X86-64": X86,
}


def symbols(path):
    """{address: (size, name)} of the functions, but for those that the linker marks as data."""
    listing = run("readelf", "-sW", path)
    is_arm = re.search(r"Machine: +ARM\n", run("readelf", "-h", path)) is not None
    marks = sorted(
        (int(value, 16), kind)
        for value, kind in re.findall(r": (\w+) +0 NOTYPE +LOCAL +\w+ +\d+ \$([adtx])", listing)
    )
    found = {}
    for value, size, name in re.findall(r": (\w+) +(\w+) FUNC +\w+ +\w+ +\d+ (\S+)", listing):
        address = int(value, 16) & ~is_arm
        if int(size, 0) and not (
            marks and marks[bisect_right(marks, (address, "z")) - 1][1] == "d"
        ):
            found[address] = (int(size, 0), name)
    return found


def instructions(path, wanted, *options):
    """(address, text) of the instructions that match. grep is far faster at this than Python."""
    dump = [f"llvm-objdump{LLVM}", "-d", "--section=.text", "--no-show-raw-insn", *options, path]
    with subprocess.Popen(dump, stdout=subprocess.PIPE) as whole:
        grep = ["grep", "-aP", rf"^ *\w+: +\t(?:{wanted})"]
        lines = run(*grep, stdin=whole.stdout).splitlines()
    assert whole.returncode == 0, dump
    for line in lines:
        address, _, text = line.partition(":")
        yield int(address, 16), " ".join(text.split())


def is_part_of_caller(call, address, bounds):
    """Calls that only fetch the program counter or run outlined code, and Thumb's long branches."""
    target = re.match(r"\S+ 0x(\w+)", call)
    return bool(target) and (
        int(target[1], 16) == address + 5
        or bounds.start < int(target[1], 16) < bounds.stop
        or bool(re.search("get_pc_thunk|OUTLINED_FUNCTION", call))
    )


def disassemble(path):
    machine = re.search(r"Machine: +(.*)", run("readelf", "-h", path))[1]
    call, others, has_record = MACHINES[machine]
    functions = symbols(path)
    starts = sorted(functions)
    bodies, calling = {}, set()
    # V8's ARMv7 build says that it is ARMv4T, which would leave most of it undecoded.
    options = ["--triple=armv7a", "--mattr=+neon,+vfp4"] if machine == "ARM" else []
    for address, text in instructions(path, f"{call}|{others}", *options):
        start = starts[bisect_right(starts, address) - 1]
        size, name = functions[start]
        bounds = range(start, start + size)
        if address not in bounds or re.search(r"OUTLINED_FUNCTION|\.cold", name):
            continue
        if re.match(call, text):
            if is_part_of_caller(text, address, bounds):
                continue
            calling.add(start)
        bodies.setdefault(start, []).append(text)
    recorded = {start for start in calling if has_record("\n".join(bodies[start]))}
    return [(start, functions[start][0], start in recorded, start in calling) for start in starts]


def reference(path):
    """(address, size, keeps a record, calls) for each function of an unstripped library."""
    key = hashlib.sha1(Path(path).read_bytes() + Path(__file__).read_bytes()).hexdigest()
    kept = made_once(
        CACHE / "reference" / key, lambda place: place.write_text(json.dumps(disassemble(path)))
    )
    return json.loads(kept.read_text())
