# SPDX-License-Identifier: GPL-2.0-or-later
"""Links by build id to a guest's binaries and debug files, for pmccollect's readers on the host.

user/elf/locate/search.c looks in the cache's .build-id folder, and checks the id of what it finds.
"""

import os
import shutil
import struct
from pathlib import Path
from typing import BinaryIO, Iterator

from .host import cache_dir, cached

SHT_NOTE = 7
BUILD_ID_NOTE = struct.pack("<I", 3) + b"GNU\0"  # a note's type and name
# By the start of a little-endian ELF file: e_shoff, e_shentsize and e_shnum in its header,
# and sh_type, sh_offset and sh_size in a section's.
LAYOUTS = {b"\x7fELF\1\1": ("<32xI10xHH", "<4xI8xII"), b"\x7fELF\2\1": ("<40xQ10xHH", "<4xI16xQQ")}


def note_sections(file: BinaryIO) -> Iterator[bytes]:
    """Sections rather than segments, which dwz's files lack. None in a file that is not ELF."""
    header = file.read(64)
    if len(header) < 64 or header[:6] not in LAYOUTS:
        return
    header_layout, section_layout = LAYOUTS[header[:6]]
    data = header + file.read()
    table, step, count = struct.unpack_from(header_layout, data)
    for start in (table + number * step for number in range(count)):
        if start + struct.calcsize(section_layout) <= len(data):
            kind, offset, size = struct.unpack_from(section_layout, data, start)
            if kind == SHT_NOTE:
                yield data[offset:offset + size]


def build_id(path: Path) -> str:
    """In hexadecimal, or empty."""
    with open(path, "rb") as file:
        for notes in note_sections(file):
            if (start := notes.find(BUILD_ID_NOTE)) >= 8:
                size = int.from_bytes(notes[start - 4:start], "little")
                return notes[start + len(BUILD_ID_NOTE):][:size].hex()
    return ""


def publish(path: Path, suffix: str = "") -> None:
    if identity := build_id(path):
        link = cache_dir() / ".build-id" / identity[:2] / (identity[2:] + suffix)
        link.parent.mkdir(parents=True, exist_ok=True)
        # Another run may be making the same link, or reading it.
        draft = link.with_name(f"{link.name}.{os.getpid()}")
        draft.symlink_to(path)
        draft.replace(link)


def publish_copy(path: Path) -> None:
    """For a file that will not last."""
    def fill(folder: Path) -> None:
        publish(Path(shutil.copy(path, folder)))

    cached(f"copies/{build_id(path)}", fill)


def publish_tree(root: Path) -> None:
    for path in root.rglob("*"):
        if not path.is_symlink() and path.is_file():
            publish(path, ".debug" if path.is_relative_to(root / "usr/lib/debug") else "")
