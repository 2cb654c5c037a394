# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that the readers, given no option, use the very files that a guest had."""

import os
import re

from . import names, tool
from .guest import PMC_VM


class GuestFiles:
    """For the pmc.data of a step, in a guest whose packages include libc6-dbg."""

    def __init__(self, test, out):
        self.test, self.input = test, out.path("pmc.data")
        self.roots = [tool.command(PMC_VM, *out.guest.options, "--print", part).stdout.strip()
                      for part in ("packages", "sysroot")]
        self.paths = [line.split()[1] for line in self.run("modules").stdout.splitlines()]
        self.rows = self.run("report", "--format=json", "--top=0", "--by=pc").json()["rows"]

    def run(self, command, *arguments):
        return tool.run(command, "-i", self.input, *arguments, env={"DEBUGINFOD_URLS": ""})

    def on_host(self, path):
        return next(root + path for root in self.roots if os.path.exists(root + path))

    def binary(self, module):
        return self.on_host(next(path for path in self.paths if path.endswith(f"/{module}")))

    def debug_file(self, module):
        identity = names.build_id(self.binary(module))
        return self.on_host(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")

    def check_libc_lines(self):
        rows = [row for row in self.rows if row["module"] == "libc.so.6"
                and not row["function"].endswith("@plt")]
        chains = names.llvm_chains(self.debug_file("libc.so.6"),
                                   [int(row["pc"], 16) for row in rows])
        lines = [(os.path.basename(file), line) for (_, file, line), *_ in chains]
        self.test.assertGreater(sum(line > 0 for _, line in lines), 5)
        self.test.assertEqual([(os.path.basename(row["file"] or ""), row["line"] or 0)
                               for row in rows], lines)

    def check_instructions(self, prefix):
        """Of the busiest exported function in the module whose name starts with prefix."""
        row = next(row for row in self.rows if row["module"].startswith(prefix)
                   and re.fullmatch(r"\w+", row["function"]))
        binary = self.binary(row["module"])
        listing = tool.command(names.binutils("objdump", binary), "--no-show-raw-insn",
                               f"--disassemble={row['function']}", binary).stdout
        expected = [int(address, 16) for address in re.findall(r"(?m)^ *(\w+):\t", listing)]
        shown = self.run("annotate", "--format=json", f"{row['function']}@{row['module']}").json()
        self.test.assertIn(int(row["pc"], 16), expected)
        self.test.assertEqual([int(each["address"], 16) for each in shown["instructions"]
                               if each["instruction"]], expected)

    def check_archive(self):
        folder = tool.scratch(self.test)
        self.test.assertNotIn("left out", self.run("archive", folder).stderr)
        originals = [(self.on_host(path), "") for path in self.paths if path.startswith("/usr/")]
        for original, suffix in [*originals, (self.debug_file("libc.so.6"), ".debug")]:
            tool.command("cmp", original, names.by_id(folder, names.build_id(original), suffix))
