# SPDX-License-Identifier: GPL-2.0-or-later
"""Serving the shares for --exact: the guest stands still while the host works.

QEMU's own 9p server answers when it is ready, so the host's speed would decide where in the
guest's instructions each interrupt lands. Here guest/relay.c puts a request in shared memory
and writes three pages to a serial port. QEMU logs them, in the guest CPU's own thread, to a pipe
that holds one. The first page names the slot; the last stays stuck until we have replied.
"""

import fcntl
import mmap
import os
import resource
import select
import time
from pathlib import Path

from .ninep import Server
from .shares import Share, quoted, shared_memory

PAGE_BYTES = 4096
SLOT_BYTES = 1 << 20
SLOTS = 8


class LockstepShares:
    def __init__(self, shares: list[Share], folder: Path) -> None:
        self.servers = [Server(share.path, share.writable) for share in shares]
        # Each file that the guest has open is open here too.
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

        doorbell, memory = folder / "doorbell", folder / "slots"
        os.mkfifo(doorbell)
        self.doorbell = os.open(doorbell, os.O_RDWR)
        fcntl.fcntl(self.doorbell, fcntl.F_SETPIPE_SZ, PAGE_BYTES)
        memory_options = shared_memory(memory, SLOTS * SLOT_BYTES, "10")
        with open(memory, "r+b") as file:
            self.slots = mmap.mmap(file.fileno(), 0)

        self.qemu_options = [
            *memory_options,
            "-chardev", f"file,id=doorbell,path=/dev/null,logfile={quoted(doorbell)}",
            "-device", "virtio-serial-pci,ioeventfd=off,max_ports=2",
            "-device", "virtserialport,chardev=doorbell"]

    def _rung(self, timeout_s: float) -> bool:
        return bool(select.select([self.doorbell], [], [], timeout_s)[0])

    def serve(self, duration_s: float) -> None:
        deadline = time.monotonic() + duration_s
        while time.monotonic() < deadline and self._rung(duration_s):
            number = os.read(self.doorbell, PAGE_BYTES)[0]
            start = number * SLOT_BYTES
            size = int.from_bytes(self.slots[start:start + 4], "little")
            reply = self.servers[number].answer(self.slots[start:start + size])
            self.slots[start:start + len(reply)] = reply
            for _ in range(2):
                # Only a QEMU that was killed in mid-write makes this wait long.
                if self._rung(60):
                    os.read(self.doorbell, PAGE_BYTES)
