# SPDX-License-Identifier: GPL-2.0-or-later
"""Kernels from Debian's source, for Guest(kernel=...). The first build takes about 10 minutes."""

from . import ROOT, tool


def build(*options):
    return tool.command(ROOT / "scripts/build-kernel", *options, timeout=None).stdout.strip()


def debug_kernel():
    """x86-64 with KASAN, UBSAN, lockdep, kmemleak and fault injection."""
    return build("--debug")


def pseudo_nmi_kernel():
    """arm64 with pseudo-NMIs, which Debian's kernels are built without."""
    return build("--arch", "arm64")
