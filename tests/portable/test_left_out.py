# SPDX-License-Identifier: GPL-2.0-or-later
"""A build without the optional libraries names the package for each thing that it cannot do."""

import os
import unittest

from lib import BUILD, ROOT, aspt, names, perf_data, tool, workloads, xctrace

OUTPUT = BUILD / "minimal"


class LeftOut(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.said = tool.command("make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"O={OUTPUT}",
                                "CFLAGS=-O0", "HAVE_CAPSTONE=0", "HAVE_EXPAT=0", "HAVE_LIBIPT=0",
                                "HAVE_MINIZIP=0", "HAVE_NCURSES=0", cwd=ROOT,
                                env={"MAKEFLAGS": ""}).stdout

    def setUp(self):
        self.input = tool.scratch(self) / "input"

    def assert_names(self, package, *arguments, status=0):
        done = tool.command(OUTPUT / "pmccollect", *arguments, "-i", self.input, status=status)
        self.assertIn(f"install {package} and build again", done.stderr)
        self.assertRegex(self.said, f"(?m)^Built without .*{package}")

    def test_annotate_names_capstone(self):
        binary = workloads.build(names.MIXER)
        names.profile(binary, [names.symbols(binary)["main"].start]).write(self.input)
        self.assert_names("libcapstone-dev", "annotate", "main")

    def test_an_xctrace_export_names_expat(self):
        self.input.write_text(xctrace.document(xctrace.time_profile()))
        self.assert_names("libexpat1-dev", "report", status=2)

    def test_an_abc_file_in_an_archive_names_minizip(self):
        abc, archive = aspt.app(), self.input.with_name("app.hap")
        archive.write_bytes(aspt.archive({"classes.abc": abc.data}))
        self.input.write_bytes(aspt.profile(abc, archive))
        self.assert_names("libminizip-dev", "report")
        self.assert_names("libminizip-dev", "report", "--binary",
                          archive.rename(archive.with_name("renamed.hap")))

    def test_browse_names_ncurses(self):
        self.assert_names("libncurses-dev", "browse", status=2)

    def test_history_names_expat(self):
        done = tool.command(OUTPUT / "pmccollect", "history", self.input, status=2)
        self.assertIn("install libexpat1-dev and build again", done.stderr)

    def test_intel_pt_names_libipt(self):
        data = perf_data.aux_file(perf_data.INTEL_PT)
        data.aux(0, 16, time=1)
        data.auxtrace(0, b"\x02\x82" * 8)
        data.write(self.input)
        self.assert_names("libipt-dev", "dump")
