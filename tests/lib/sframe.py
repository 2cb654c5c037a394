# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs whose only table for their own code is SFrame, and what binutils reads in it."""

import re

from . import reference, stacks, tool
from .workloads import Workload

FLAGS = ("-Wa,--gsframe", "-g0", "-fomit-frame-pointer", stacks.LAZY)


def program(*flags, alignment=16):
    """Before version 3, SFrame cannot describe a frame that gcc realigns."""
    return Workload("stacks/stepped.c", *FLAGS, "-DNO_ASSEMBLY", f"-DALIGNMENT={alignment}", *flags)


def keep_only_sframe(path):
    """Zeros end .eh_frame at once. Taking the sections out would move the code."""
    data = bytearray(path.read_bytes())
    for name in (".eh_frame", ".eh_frame_hdr"):
        part = stacks.section(path, name)
        data[part.start:part.stop] = bytes(len(part))
    path.write_bytes(data)


def check_stepped(test, folder, name="program"):
    """Instructions would give most of these stacks too, so see that one came from the table."""
    with_eh_frame = stacks.stepped_chains(folder)
    keep_only_sframe(folder / name)
    stacks.check_stepped(test, folder)
    test.assertEqual(stacks.stepped_chains(folder), with_eh_frame)
    # The first sample is in main, whose callers in the C library have .eh_frame.
    data = (folder / "stacks.data").read_bytes()
    end = next(end for _, end, is_sample in stacks.records(data) if is_sample)
    (folder / "stacks.data").write_bytes(data[:end])
    (process,) = tool.json("info", "-i", folder / "stacks.data")["processes"]
    test.assertEqual((process["worst_method"], process["last_method"]), ("sframe", "eh_frame"))


def check_rows(test, path, readelf="readelf"):
    """Rows that repeat are left out. Where a return address has a fixed place, it is not shown."""
    listing = tool.command(readelf, "--sframe", path).stdout
    rows = re.findall(r"^ +0*([1-9a-f]\w{2,}) +([sf]p\S+) +(\S+) +(\S+)", listing, re.M)
    test.assertGreater(len(rows), 30)
    found = tool.command(reference.printer("sframe-rows"), path, *(row[0] for row in rows)).stdout
    fixed = "AArch64" not in tool.command(readelf, "-h", path).stdout
    test.assertEqual(found.splitlines(),
                     [f"{cfa} {fp} {'c-8' if fixed else ra}" for _, cfa, fp, ra in rows])
