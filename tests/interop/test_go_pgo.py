# SPDX-License-Identifier: GPL-2.0-or-later
"""The pprof export for "go build -pgo", which finds a call by its function's first line."""

import re
import shutil
import unittest

from lib import BUILD, consumers, registries, tool, workloads


class Guided(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        shutil.copy(workloads.FOLDER / "go/guided.go", self.folder)

    def build(self, *flags):
        return tool.command(registries.conda("go-nocgo") / "go", "build", *flags, "guided.go",
                            cwd=self.folder,
                            env={"GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local"})

    def record(self, *flags):
        self.build(*flags)
        tool.run("record", "--backend=perf", "-e", "cpu-clock", "--", "./guided", cwd=self.folder)
        tool.run("export", "-o", "cpu.pprof", cwd=self.folder)
        source = (self.folder / "guided.go").read_text().splitlines()
        found = dict(re.findall(r"main\.(\w+) \S+guided.go:[\d:]+ s=(\d+)",
                                consumers.pprof(self.folder / "cpu.pprof", "-raw")))
        for name in ("main", "run", "step"):
            self.assertRegex(source[int(found[name]) - 1], rf"^func {name}\(")

    def test_a_stripped_program_has_start_lines(self):
        self.record("-ldflags=-s -w")

    def test_the_compiler_resolves_the_hot_call(self):
        self.record()
        said = self.build("-pgo=cpu.pprof", "-gcflags=-m").stderr
        self.assertRegex(said, r"PGO devirtualizing .*with\.mix to .*hot")
