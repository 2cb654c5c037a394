# SPDX-License-Identifier: GPL-2.0-or-later
"""Kernels from Debian's source, for Guest(kernel=...). The first build takes about 10 minutes."""

import difflib

from . import BUILD, ROOT, tool


def build(*options):
    return tool.command(ROOT / "scripts/build-kernel", *options, timeout=None).stdout.strip()


def debug_kernel():
    """x86-64 with KASAN, UBSAN, lockdep, kmemleak and fault injection."""
    return build("--debug")


def pseudo_nmi_kernel():
    """arm64 with pseudo-NMIs, which Debian's kernels are built without."""
    return build("--arch", "arm64")


def insertion(source, file, definition, before, within):
    """A patch that puts text before a function's definition, and at the start of its body."""
    old = (source / file).read_text()
    start = old.index(definition)
    start = old.rindex("\n\n", 0, start) + 2
    body = old.index("\n{\n", start) + 3
    new = old[:start] + before + old[start:body] + within + old[body:]
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True),
                                        f"a/{file}", f"b/{file}"))


def nops(count):
    """A statement of that many instructions, on either architecture."""
    return f'\tasm volatile(".rept {count}; nop; .endr");\n'


def gate(name, *arguments, status, cwd=None):
    """Run pmc-kernel-gate, and show its verdict. Returns the folder of results."""
    results = BUILD / "kernel-gate" / name
    print(tool.command(ROOT / "scripts/pmc-kernel-gate", "--output", results, *arguments,
                       status=status, cwd=cwd, timeout=None).stdout)
    return results
