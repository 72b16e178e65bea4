"""Imitates Android's retired relocation packer, which rewrote a library after it was linked.

The packer shrank the relocation table and closed the gap. What lay before the gap moved up in
memory, and what lay after it moved down in the file, so code kept its address but not its offset.
"""

import struct
from pathlib import Path

from support.toolchain import compile_object, link, source_file

PAGE = 4096
PT_LOAD, SHT_DYNAMIC, SHF_ALLOC = 1, 6, 2
# For each type of table: its packed section type, and its address and size tags before and after.
FORMS = {
    9: (0x60000001, {17: 0x6000000F, 18: 0x60000010}),
    4: (0x60000002, {7: 0x60000011, 8: 0x60000012}),
}
TABLE_ADDRESS_TAGS = {4, 5, 6, 7, 17, 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFC, 0x6FFFFFFE}
TABLE_SIZE_TAGS = {8, 18}
SECTION_FIELDS = "name type flags address offset size link info align entry".split()


def packable_library(compiler, *flags, name="libgame.so", **source):
    """The demo engine, or `source`, with enough relocations for packing to save a page."""
    pointers = source_file(
        "static char cell; void *const many_pointers[1200] = {[0 ... 1199] = &cell};", "pointers.c"
    )
    objects = [
        compile_object(compiler, *flags, **source),
        compile_object(compiler, *flags, source=pointers),
    ]
    return link(compiler, objects, "-Wl,-z,max-page-size=4096", name=name)


def sleb(value):
    out = bytearray()
    while not -64 <= value < 64:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value & 0x7F])


def aps2(entries):
    """One group that shares nothing."""
    has_addends = len(entries[0]) == 3
    numbers = [len(entries), 0, len(entries), 8 * has_addends]
    previous = (0, 0, 0)
    for entry in entries:
        numbers += [entry[0] - previous[0], entry[1]]
        numbers += [entry[2] - previous[2]] if has_addends else []
        previous = entry
    return b"APS2" + b"".join(map(sleb, numbers))


class Headers:
    """A table of headers, each as a dictionary that `store` writes back."""

    def __init__(self, image, start, count, layout, fields):
        self.image, self.start, self.layout = image, start, struct.Struct("<" + layout)
        table = image[start : start + count * self.layout.size]
        self.rows = [dict(zip(fields, row)) for row in self.layout.iter_unpack(table)]

    def store(self):
        table = b"".join(self.layout.pack(*row.values()) for row in self.rows)
        self.image[self.start : self.start + len(table)] = table


def read_headers(image):
    """The segments and sections of a little-endian file."""
    wide = image[4] == 2
    phoff, shoff, phnum, shnum = struct.unpack_from(
        "<32xQQ8xH2xH" if wide else "<28xII8xH2xH", image
    )
    fields = "type offset address physical file_size memory_size align".split()
    fields.insert(1 if wide else 6, "flags")
    return (
        Headers(image, phoff, phnum, "II6Q" if wide else "8I", fields),
        Headers(image, shoff, shnum, "II4QII2Q" if wide else "10I", SECTION_FIELDS),
    )


def pack_after_link(path, out):
    """Packs a library of any ABI, such as a stripped `packable_library`, into `out`."""
    image = bytearray(Path(path).read_bytes())
    word = "q" if image[4] == 2 else "i"
    segments, sections = read_headers(image)
    table = next(section for section in sections.rows if section["type"] in FORMS)
    start, size = table["offset"], table["size"]
    layout = "<" + word * (3 if table["type"] == 4 else 2)
    packed = aps2(list(struct.iter_unpack(layout, image[start : start + size])))
    gap = (size - len(packed)) // PAGE * PAGE
    assert gap, "too few relocations to save a page; build with packable_library"
    table["type"], packed_tags = FORMS[table["type"]]
    table["size"], table["entry"] = size - gap, 1

    dynamic = next(section for section in sections.rows if section["type"] == SHT_DYNAMIC)
    count = dynamic["size"] // dynamic["entry"]
    tags = Headers(image, dynamic["offset"], count, word * 2, ["tag", "value"])
    for row in tags.rows:
        if row["tag"] in TABLE_ADDRESS_TAGS and row["value"] <= table["address"]:
            row["value"] += gap
        row["value"] -= gap * (row["tag"] in TABLE_SIZE_TAGS)
        row["tag"] = packed_tags.get(row["tag"], row["tag"])

    for row in segments.rows:
        row["align"] = min(row["align"], PAGE)
        if row["offset"] > start:
            row["offset"] -= gap
        elif row["file_size"]:
            row["address"] = row["physical"] = row["address"] + gap
            if row["type"] == PT_LOAD:
                row["file_size"] -= gap
                row["memory_size"] -= gap
    for row in sections.rows:
        if row["offset"] > start:
            row["offset"] -= gap
        elif row["flags"] & SHF_ALLOC:
            row["address"] += gap
    for headers in (tags, segments, sections):
        headers.store()
    struct.pack_into("<" + word, image, 40 if word == "q" else 32, sections.start - gap)
    image[start : start + size] = packed.ljust(size - gap, b"\0")
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    Path(out).write_bytes(image)
    return Path(out)
