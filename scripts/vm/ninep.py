# SPDX-License-Identifier: GPL-2.0-or-later
"""A 9P2000.L server for one folder, whose answers do not depend on the host's inode numbers."""

import contextlib
import errno
import itertools
import os
import stat
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional

R_LERROR = 7
GETATTR_BASIC = 0x7ff
SET_MODE, SET_UID, SET_GID, SET_SIZE, SET_MTIME, MTIME_GIVEN = 1, 2, 4, 8, 0x20, 0x100
QID_TYPES = {stat.S_IFDIR: 0x80, stat.S_IFLNK: 0x02}
# The protocol's values for these flags are the host's on both architectures.
OPEN_FLAGS = os.O_ACCMODE | os.O_TRUNC | os.O_EXCL
NS = 10**9


def refuse(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def string(text: bytes) -> bytes:
    return struct.pack("<H", len(text)) + text


def counted(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


@dataclass
class Fid:
    path: bytes
    uid: int
    fd: Optional[int] = None
    entries: list[bytes] = field(default_factory=list)

    def opened(self) -> int:
        if self.fd is None:
            raise refuse(errno.EBADF)
        return self.fd

    def stat(self) -> os.stat_result:
        return os.lstat(self.path) if self.fd is None else os.fstat(self.fd)

    def child(self, name: bytes) -> bytes:
        if b"/" in name or name == b".." or not stat.S_ISDIR(self.stat().st_mode):
            raise refuse(errno.ENOTDIR)
        return os.path.join(self.path, name)


class Server:
    def __init__(self, root: Path, writable: bool) -> None:
        self.root = os.fsencode(root)
        self.writable = writable
        self.fids: dict[int, Fid] = {}
        self.inodes: dict[tuple[int, int], int] = {}
        self.numbers = itertools.count(1)

    def answer(self, request: bytes) -> bytes:
        kind, tag = struct.unpack_from("<BH", request, 4)
        try:
            if kind not in REQUESTS:
                raise refuse(errno.EOPNOTSUPP)
            handler, layout = REQUESTS[kind]
            if handler in CHANGES and not self.writable:
                raise refuse(errno.EROFS)
            kind, body = kind + 1, handler(self, *self.fields(layout, request, 7)) or b""
        except OSError as error:
            kind, body = R_LERROR, struct.pack("<I", error.errno)
        return struct.pack("<IBH", 7 + len(body), kind, tag) + body

    def fields(self, layout: str, data: bytes, offset: int) -> list[Any]:
        """Beside struct's codes: f is a known fid, s a string, * the rest."""
        values: list[Any] = []
        for code in layout:
            if code == "*":
                return [*values, data[offset:]]
            number = struct.Struct("<" + {"f": "I", "s": "H"}.get(code, code))
            value = number.unpack_from(data, offset)[0]
            offset += number.size
            if code == "s":
                value, offset = data[offset:offset + value], offset + value
            values.append(self.fids[value] if code == "f" else value)
        return values

    def qid(self, info: os.stat_result) -> bytes:
        key = (info.st_dev, info.st_ino)
        if key not in self.inodes:
            self.inodes[key] = next(self.numbers)
        return struct.pack("<BIQ", QID_TYPES.get(stat.S_IFMT(info.st_mode), 0), 0, self.inodes[key])

    def created(self, path: bytes, mode: Optional[int], uid: int, gid: int) -> bytes:
        with contextlib.suppress(OSError):
            os.lchown(path, uid, gid)
        if mode is not None:
            os.chmod(path, stat.S_IMODE(mode))
        info = os.lstat(path)
        # The host may have reused a deleted file's inode.
        self.inodes.pop((info.st_dev, info.st_ino), None)
        return self.qid(info)

    def version(self, size: int, version: bytes) -> bytes:
        return struct.pack("<I", size) + string(version)

    def attach(self, fid: int, _afid: int, _user: bytes, _tree: bytes, uid: int) -> bytes:
        self.fids[fid] = Fid(self.root, uid)
        return self.qid(os.stat(self.root))

    def walk(self, start: Fid, new: int, count: int, names: bytes) -> bytes:
        fid = Fid(start.path, start.uid)
        qids = b""
        for name in self.fields("s" * count, names, 0):
            fid.path = fid.child(name)
            qids += self.qid(fid.stat())
        self.fids[new] = fid
        return struct.pack("<H", count) + qids

    def clunk(self, fid: int) -> None:
        fd = self.fids.pop(fid).fd
        if fd is not None:
            os.close(fd)

    def open(self, fid: Fid, flags: int) -> bytes:
        if flags & OPEN_FLAGS and not self.writable:
            raise refuse(errno.EROFS)
        fid.fd = os.open(fid.path, flags & OPEN_FLAGS | os.O_NOFOLLOW | os.O_NONBLOCK)
        return self.qid(fid.stat()) + bytes(4)

    def create(self, fid: Fid, name: bytes, flags: int, mode: int, gid: int) -> bytes:
        path = fid.child(name)
        fid.fd = os.open(path, flags & OPEN_FLAGS | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        fid.path = path
        return self.created(path, mode, fid.uid, gid) + bytes(4)

    def read(self, fid: Fid, offset: int, size: int) -> bytes:
        return counted(os.pread(fid.opened(), size, offset))

    def write(self, fid: Fid, offset: int, _size: int, data: bytes) -> bytes:
        return struct.pack("<I", os.pwrite(fid.opened(), data, offset))

    def readdir(self, fid: Fid, offset: int, size: int) -> bytes:
        if offset == 0:
            fid.entries = [b".", b"..", *sorted(os.listdir(fid.path))]
        data = b""
        for index in range(offset, len(fid.entries)):
            name = fid.entries[index]
            with contextlib.suppress(OSError):
                info = os.lstat(os.path.join(fid.path, name))
                entry = self.qid(info) + struct.pack("<QB", index + 1, info.st_mode >> 12)
                if len(data) + len(entry) + len(string(name)) > size:
                    break
                data += entry + string(name)
        return counted(data)

    def getattr(self, fid: Fid) -> bytes:
        info = fid.stat()
        # One time for all three: merely reading a file changes its access time.
        times = divmod(max(info.st_mtime_ns, 0), NS) * 3
        return struct.pack("<Q", GETATTR_BASIC) + self.qid(info) + struct.pack(
            "<3I15Q", info.st_mode, info.st_uid, info.st_gid, info.st_nlink, info.st_rdev,
            info.st_size, 4096, (info.st_size + 511) // 512, *times, 0, 0, 0, 0)

    def setattr(self, fid: Fid, valid: int, mode: int, uid: int, gid: int, size: int,
                *times: int) -> None:
        if valid & SET_SIZE:
            os.truncate(fid.path if fid.fd is None else fid.fd, size)
        if valid & (SET_UID | SET_GID):
            with contextlib.suppress(PermissionError):
                os.lchown(fid.path, uid if valid & SET_UID else -1, gid if valid & SET_GID else -1)
        if valid & SET_MODE:
            os.chmod(fid.path, stat.S_IMODE(mode))
        if valid & MTIME_GIVEN:
            os.utime(fid.path, ns=(times[2] * NS + times[3],) * 2, follow_symlinks=False)
        elif valid & SET_MTIME and not valid & SET_SIZE:
            os.utime(fid.path, follow_symlinks=False)

    def statfs(self, fid: Fid) -> bytes:
        info = os.statvfs(fid.path)
        return struct.pack("<2I6QI", 0x01021997, info.f_frsize, info.f_blocks, info.f_bfree,
                           info.f_bavail, info.f_files, info.f_ffree, 0, info.f_namemax)

    def readlink(self, fid: Fid) -> bytes:
        return string(os.readlink(fid.path))

    def symlink(self, folder: Fid, name: bytes, target: bytes, gid: int) -> bytes:
        os.symlink(target, folder.child(name))
        return self.created(folder.child(name), None, folder.uid, gid)

    def mkdir(self, folder: Fid, name: bytes, mode: int, gid: int) -> bytes:
        os.mkdir(folder.child(name))
        return self.created(folder.child(name), mode, folder.uid, gid)

    def mknod(self, folder: Fid, name: bytes, mode: int, _device: int, gid: int) -> bytes:
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise refuse(errno.EPERM)
        os.mknod(folder.child(name), mode)
        return self.created(folder.child(name), mode, folder.uid, gid)

    def link(self, folder: Fid, target: Fid, name: bytes) -> None:
        os.link(target.path, folder.child(name), follow_symlinks=False)

    def unlink(self, folder: Fid, name: bytes, is_folder: int) -> None:
        (os.rmdir if is_folder else os.unlink)(folder.child(name))

    def rename(self, old_folder: Fid, old_name: bytes, new_folder: Fid, new_name: bytes) -> None:
        old, new = old_folder.child(old_name), new_folder.child(new_name)
        os.rename(old, new)
        for fid in self.fids.values():
            if fid.path == old or fid.path.startswith(old + b"/"):
                fid.path = new + fid.path[len(old):]

    def nothing(self) -> None:
        """Each request is answered before the next, and the host's cache is the disk."""

    def lock(self) -> bytes:
        """Granted: the guest's kernel already keeps its own processes apart."""
        return b"\0"


REQUESTS: dict[int, tuple[Callable[..., Optional[bytes]], str]] = {
    8: (Server.statfs, "f"),
    12: (Server.open, "fI"),
    14: (Server.create, "fsIII"),
    16: (Server.symlink, "fssI"),
    18: (Server.mknod, "fsIQI"),
    22: (Server.readlink, "f"),
    24: (Server.getattr, "f"),
    26: (Server.setattr, "fIIIIQQQQQ"),
    40: (Server.readdir, "fQI"),
    50: (Server.nothing, ""),  # fsync
    52: (Server.lock, ""),
    70: (Server.link, "ffs"),
    72: (Server.mkdir, "fsII"),
    74: (Server.rename, "fsfs"),
    76: (Server.unlink, "fsI"),
    100: (Server.version, "Is"),
    104: (Server.attach, "IIssI"),
    108: (Server.nothing, ""),  # flush
    110: (Server.walk, "fIH*"),
    116: (Server.read, "fQI"),
    118: (Server.write, "fQI*"),
    120: (Server.clunk, "I"),
}
CHANGES = (Server.create, Server.symlink, Server.mknod, Server.setattr, Server.link, Server.mkdir,
           Server.rename, Server.unlink, Server.write)
