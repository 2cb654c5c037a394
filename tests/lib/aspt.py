# SPDX-License-Identifier: GPL-2.0-or-later
"""Writers of ArkCompiler's .aspt and .abc files."""

import io
import struct
import zipfile
import zlib

LAYOUTS = [(8, 16), (8, 24), (8, 40), (4, 8), (4, 12), (4, 20)]
UNDECLARED, RUNNING, SUSPENDED = range(3)
BRIDGE, OTHER_VM = (1, 1), (2, 0)
STATIC_OLD, STATIC, DYNAMIC = (0, 0, 0, 5), (0, 1, 0, 7), (12, 0, 2, 0)
HEADER_SIZES = {(0, 0, 0, 2): 60, (0, 0, 0, 4): 64, STATIC_OLD: 64, (0, 0, 0, 6): 72, STATIC: 72,
                DYNAMIC: 60}


class Rows:
    """Makes the rows of one layout. A frame is (module id, method offset)."""

    def __init__(self, word=8, frame=24):
        self.word, self.frame = word, frame

    def words(self, *values):
        return b"".join(value.to_bytes(self.word, "little") for value in values)

    def module(self, module, checksum, path):
        path = str(path).encode()
        return (self.words(0xFFFFFFFF, module) + struct.pack("<I", checksum)
                + self.words(len(path)) + path)

    def sample(self, thread, status, *frames):
        """The frames come outermost first. What follows a frame's two words is junk."""
        return struct.pack("<II", thread, status) + self.words(len(frames)) + b"".join(
            self.words(method, module).ljust(self.frame, b"\xa5")
            for module, method in reversed(frames))


def uleb(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + uleb(value >> 7)


def string(text):
    """MUTF-8 encodes each UTF-16 unit by itself, and NUL in two bytes."""
    wide = text.encode("utf-16-le", "surrogatepass")
    units = [chr(unit) for unit, in struct.iter_unpack("<H", wide)]
    body = b"".join(unit.encode("utf-8", "surrogatepass") for unit in units)
    return uleb(len(units) * 2 + text.isascii()) + body.replace(b"\0", b"\xc0\x80") + b"\0"


class Abc:
    """A file with a region for each {descriptor: [method, ...]} given."""

    def __init__(self, *regions, version=STATIC):
        self.offsets = {}
        self.data = bytearray(HEADER_SIZES[version])
        table = b"".join(self.add_region(classes) for classes in regions)
        struct.pack_into("<II", self.data, HEADER_SIZES[version] - 8, len(regions), self.add(table))
        struct.pack_into("<8s4x4BI", self.data, 0, b"PANDA", *version, len(self.data))
        self.checksum = zlib.adler32(self.data[12:])
        struct.pack_into("<I", self.data, 8, self.checksum)

    def add(self, content):
        self.data += content
        return len(self.data) - len(content)

    def add_region(self, classes):
        start, class_offsets = len(self.data), []
        for index, (descriptor, methods) in enumerate(classes.items()):
            names = [self.add(string(method)) for method in methods]
            class_offsets.append(self.add(string(descriptor) + bytes(6) + uleb(len(names)) + b"\0"))
            for method, name in zip(methods, names):
                self.offsets[method] = self.add(struct.pack("<HHIBB", index, 0, name, 1, 0))
        end = len(self.data)
        table = self.add(struct.pack(f"<{len(classes)}I", *class_offsets))
        return struct.pack("<4I24x", start, end, len(classes), table)


def app(version=STATIC):
    return Abc({"Lapp/Main;": ["main", "wait"], "Lapp/Parser;": ["parse"]},
               {"Lstd/core/String;": ["concat"]}, version=version)


def profile(abc, path, rows=Rows()):
    """Seven samples of app() in two threads."""
    main, wait, parse, concat = ((0x7F001000, abc.offsets[name])
                                 for name in ("main", "wait", "parse", "concat"))
    return (rows.module(0x7F001000, abc.checksum, path)
            + rows.sample(11, RUNNING, main, parse) * 2
            + rows.sample(12, SUSPENDED, main, wait) * 4
            + rows.sample(12, RUNNING, main, BRIDGE, parse, concat))


def archive(entries, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as file:
        for name, content in entries.items():
            file.writestr(zipfile.ZipInfo(name), bytes(content), method)
    return out.getvalue()
