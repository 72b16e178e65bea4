"""Writes synthetic perf.data files, as Linux perf or simpleperf would.

    recording = Recording("aarch64", call_graph="fp")
    base = recording.map_elf(library)
    recording.sample([base + pc, base + return_address], count=100)
    recording.write(tmp_path / "perf.data")

Callers are always given as true return addresses; the simpleperf form moves them back itself.
"""

import struct
from pathlib import Path

from support.tool import write

PID = 1234
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
KERNEL_ADDRESS = 0xFFFF800008010000
MODE_KERNEL, MODE_USER = 1, 2
# Registers in the order of the kernel's asm/perf_regs.h; None is one that is never recorded.
X86 = "ax bx cx dx si di bp sp ip flags cs ss".split()
REGISTERS = {
    "aarch64": [f"x{n}" for n in range(30)] + ["lr", "sp", "pc"],
    "armv7l": [f"r{n}" for n in range(13)] + ["sp", "lr", "pc"],
    "x86_64": X86 + [None] * 4 + [f"r{n}" for n in range(8, 16)],
    "i686": X86,
    "riscv64": ["pc"] + [f"x{n}" for n in range(1, 32)],
}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


def counted(data):
    return struct.pack("<I", len(data)) + data


def record(kind, body=b"", misc=0):
    size = len(body) + 8
    return struct.pack("<IHH", kind, size >> 16 if kind > 32768 else misc, size & 0xFFFF) + body


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def proto(*fields):
    """A protocol buffer of (number, value) pairs."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def code_segments(path):
    """(offset, address, size) of each executable PT_LOAD."""
    data = Path(path).read_bytes()
    wide = data[4] == 2
    (table,) = struct.unpack_from("<Q" if wide else "<I", data, 32 if wide else 28)
    size, count = struct.unpack_from("<HH", data, 54 if wide else 42)
    for at in range(table, table + size * count, size):
        if wide:
            kind, flags, offset, address, _, _, length = struct.unpack_from("<II5Q", data, at)
        else:
            kind, offset, address, _, _, length, flags = struct.unpack_from("<7I", data, at)
        if kind == 1 and flags & 1:
            yield offset, address, length


class Recording:
    """`call_graph` is "fp", "dwarf" or None. `meta` adds to simpleperf's META_INFO."""

    def __init__(
        self,
        machine="aarch64",
        call_graph="fp",
        simpleperf=False,
        frequency=1000,
        max_depth=0,
        stack_size=8192,
        options=(),
        meta=None,
    ):
        self.machine, self.call_graph, self.simpleperf = machine, call_graph, simpleperf
        self.frequency, self.max_depth, self.stack_size = frequency, max_depth, stack_size
        self.options, self.meta = list(options), meta or {}
        self.records, self.build_ids, self.files = [], {}, []
        self.time = 10**9
        self.name("app")

    def tick(self, time=None):
        self.time += 10**9 // self.frequency
        return self.time if time is None else time

    def event(self, kind, body, misc=0, pid=PID, time=None):
        trailer = struct.pack("<IIQ", pid, pid, self.tick(time))
        self.records.append(record(kind, body + trailer, misc))

    def name(self, name, pid=PID, exec=False):
        self.event(3, struct.pack("<II", pid, pid) + padded(name), exec << 13, pid)

    def fork(self, pid, parent=PID):
        self.event(7, struct.pack("<4IQ", pid, parent, pid, parent, self.time), pid=pid)

    def lost(self, count):
        self.event(2, words(1, count))

    def throttle(self):
        self.event(5, words(self.time, 1, 1))

    def end_round(self):
        self.records.append(record(68))

    def map(self, path, start, size, offset=0, pid=PID, build_id=None, time=None):
        body = struct.pack("<II3Q24xII", pid, pid, start, size, offset, 5, 2) + padded(str(path))
        self.event(10, body, MODE_USER, pid, time)
        if build_id:
            self.build_ids[str(path)] = bytes.fromhex(build_id)

    def map_elf(self, file, base=0x7A00000000, path=None, apk_offset=0, **options):
        """Maps the code of `file` as a loader would, under the device `path`. Returns the base."""
        for offset, address, size in code_segments(file):
            spare = address % 4096
            length = (spare + size + 4095) // 4096 * 4096
            start = base + address - spare
            self.map(path or file, start, length, apk_offset + offset - spare, **options)
        return base

    def embed_symbols(self, path, symbols, code_address=0, code_offset=0):
        """`symbols` are (address, size, name), as simpleperf keeps them."""
        entries = [(4, proto((1, at), (2, size), (3, name.encode()))) for at, size, name in symbols]
        head = [(1, str(path).encode()), (2, 2), (3, code_address)]
        self.files.append(counted(proto(*head, *entries, (6, proto((1, code_offset))))))

    def register_mask(self):
        return sum(1 << bit for bit, name in enumerate(REGISTERS[self.machine]) if name)

    def moved_back(self, address):
        if not self.simpleperf:
            return address
        if self.machine in ("x86_64", "i686"):
            return address - 1 if address > 1 else CONTEXT_USER
        return address - (4 if self.call_graph == "dwarf" else 2) if address > 1 else CONTEXT_USER

    def stack_copy(self, registers, stack, is_32_bit):
        if not registers:
            return words(0, 0)
        names = list(filter(None, REGISTERS[self.machine]))
        assert set(registers) <= set(names), names
        narrow = is_32_bit or self.machine in ("armv7l", "i686")
        stack = stack[: self.stack_size]
        room = len(stack) + -len(stack) % 8 if self.simpleperf else self.stack_size
        values = words(1 if narrow else 2, *(registers.get(name, 0) for name in names))
        return values + words(room) + (stack.ljust(room, b"\0") + words(len(stack))) * bool(room)

    def sample(
        self,
        addresses=(),
        count=1,
        pid=PID,
        registers=None,
        stack=b"",
        is_32_bit=False,
        kernel_depth=0,
        unwinding_error=None,
        unread_address=0,
        time=None,
        tid=None,
    ):
        """`registers` maps the names in REGISTERS to values; `stack` starts at the stack pointer.

        With call_graph="dwarf", Linux perf keeps those, and simpleperf those or `addresses`.
        """
        pc = addresses[0] if addresses else (registers or {}).get("pc", 0)
        ip = KERNEL_ADDRESS if kernel_depth else pc or (registers or {}).get("ip", 0)
        chain = [CONTEXT_KERNEL, *[KERNEL_ADDRESS] * kernel_depth] if kernel_depth else []
        if addresses and not registers:
            first = self.moved_back(pc) if kernel_depth and self.call_graph == "fp" else pc
            chain += [CONTEXT_USER, first, *map(self.moved_back, addresses[1:])]
        tail = words(len(chain), *chain) if self.call_graph else b""
        if self.call_graph == "dwarf":
            tail += self.stack_copy(registers, stack, is_32_bit)
        for _ in range(count):
            now = self.tick(time)
            if unwinding_error is not None:
                result = words(now, 0, unwinding_error, unread_address, *[0] * 6)
                self.records.append(record(32776, result))
            body = struct.pack("<QIIQQ", ip, pid, tid or pid, now, 1) + tail
            self.records.append(record(9, body, MODE_KERNEL if kernel_depth else MODE_USER))

    def attributes(self):
        dwarf = self.call_graph == "dwarf"
        fields = 0x107 | (0x20 if self.call_graph else 0) | (0x3000 if dwarf else 0)
        flags = 1 << 10 | 1 << 18 | dwarf << 22
        head = struct.pack("<II5Q32x", 1, 112, 0, self.frequency, fields, 0, flags)
        copy = (self.register_mask(), self.stack_size) if dwarf else (0, 0)
        return head + struct.pack("<QI16xHH", *copy, self.max_depth, 0)

    def features(self):
        command = ["simpleperf" if self.simpleperf else "perf", "record", *self.options]
        if self.call_graph:
            size = f",{self.stack_size}" if self.call_graph == "dwarf" else ""
            command += ["--call-graph", self.call_graph + size]
        features = {
            2: b"".join(
                record(0, b"\xff" * 4 + build_id.ljust(24, b"\0") + padded(path), MODE_USER)
                for path, build_id in self.build_ids.items()
            ),
            4: counted(padded("6.1.0")),
            6: counted(padded(self.machine)),
            11: struct.pack("<I", len(command)) + b"".join(counted(padded(w)) for w in command),
        }
        if not self.simpleperf:
            named = {3: counted(padded("host")), 5: counted(padded("6.1"))}
            return {**features, **named, 7: struct.pack("<II", 8, 8)}
        meta = {"simpleperf_version": "1.build.1", "event_type_info": "cpu-clock,1,0", **self.meta}
        meta_info = "".join(f"{key}\0{value}\0" for key, value in meta.items()).encode()
        return {**features, 129: meta_info, 132: b"".join(self.files)}

    def content(self):
        ids, events_at = words(1), 112
        events = self.attributes() + words(104, len(ids))
        data, features = b"".join(self.records), sorted(self.features().items())
        data_at = events_at + len(events)
        table, at = b"", data_at + len(data) + 16 * len(features)
        for _, section in features:
            table += words(at, len(section))
            at += len(section)
        header = b"PERFILE2" + words(104, len(events), events_at, len(events), data_at, len(data))
        header += words(0, 0) + sum(1 << number for number, _ in features).to_bytes(32, "little")
        return header + ids + events + data + table + b"".join(body for _, body in features)

    def write(self, path):
        return write(path, self.content())
