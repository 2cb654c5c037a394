# SPDX-License-Identifier: GPL-2.0-or-later
"""--binary and --slide, for Instruments' exports."""

import re
import shutil
from pathlib import Path

from lib import names, tool, workloads, xctrace

BASE = 0x100000000
SLIDE = 0x4a3c000
SYSTEM_CODE = 0x18f2a4010


def llvm_tool(name):
    """Debian has some of them only beside the real llvm-symbolizer."""
    return Path(shutil.which("llvm-symbolizer")).resolve().with_name(name)


class Exports(names.NamesCase):
    @classmethod
    def setUpClass(cls):
        cls.built = tool.scratch(cls)
        (cls.built / "stdlib.h").write_text("#define NULL 0\n#define strtoul(a, b, c) sink\n")
        sources = [workloads.FOLDER / source for source in names.MIXER]
        for arch in ("arm64", "x86_64"):
            folder = cls.built / arch
            folder.mkdir()
            tool.command("clang", f"--target={arch}-apple-macos12", "-O2", "-g", "-c", "-I..",
                         *sources, cwd=folder)
            tool.command(llvm_tool("ld64.lld"), "-arch", arch, "-platform_version", "macos", "12",
                         "12", "mixer.o", "second.o", "-o", "mixer", cwd=folder)
            tool.command(llvm_tool("dsymutil"), "mixer", cwd=folder)

    def choose(self, arch):
        """Sets a PC in mix(), and where that returns to in main()."""
        self.binary = self.built / arch / "mixer"
        listing = tool.command("llvm-objdump", "-d", "--no-show-raw-insn", self.binary).stdout
        self.pc = int(re.search(r"<_mix>:\n(?:.*\n){12}(\w+):", listing)[1], 16)
        self.caller = int(re.search(r"(?:bl|callq)\t.*<_mix>\n(\w+):", listing)[1], 16)
        self.chain, = names.llvm_chains(self.binary, [self.pc])
        self.stack = ";".join(["main", *(step[0] for step in reversed(self.chain))])
        self.uuid = tool.command("llvm-dwarfdump", "--uuid", self.binary).stdout.split()[1]

    def write_addresses(self, *stack):
        rows = [xctrace.row(time, xctrace.thread(1), 0, xctrace.EMPTY, xctrace.kperf(*addresses))
                for time, addresses in enumerate([stack, [SYSTEM_CODE]], 1)]
        self.input.write_text(xctrace.document(("time-sample", rows)))

    def write_frames(self, uuid):
        binary = xctrace.element("binary", name="mixer", path="/Users/dev/mixer", UUID=uuid,
                                 load_addr=hex(BASE + SLIDE))
        frames = (xctrace.element("frame", binary, name=hex(a + SLIDE), addr=hex(a + SLIDE))
                  for a in (self.pc, self.caller))
        row = xctrace.row(1, xctrace.thread(1), 0, xctrace.element("weight", 1000),
                          xctrace.element("backtrace", *frames))
        self.input.write_text(xctrace.document(("time-profile", [row])))

    def assert_named(self, *options):
        self.assertEqual(self.lines(*options)[self.pc + SLIDE], self.chain[0][1:])
        self.assertEqual(self.names(*options)[self.pc + SLIDE], "mix")
        self.assertIn(self.stack, self.folded(*options))

    def test_a_given_slide_places_bare_addresses_in_a_binary_or_its_dsym(self):
        self.choose("arm64")
        self.write_addresses(self.pc + SLIDE, self.caller + SLIDE)
        for binary in (self.binary, f"{self.binary}.dSYM"):
            self.assert_named("--binary", binary, "--slide", hex(SLIDE))
        self.assertEqual(self.names("--binary", binary, "--slide", hex(SLIDE))[SYSTEM_CODE],
                         hex(SYSTEM_CODE))

    def test_the_slide_is_worked_out_from_return_addresses(self):
        for arch in ("arm64", "x86_64"):
            with self.subTest(arch):
                self.choose(arch)
                self.write_addresses(self.pc + SLIDE, self.caller + SLIDE)
                self.assert_named("--binary", self.binary)
                self.assertIn(f"--slide {SLIDE:#x}", "".join(self.warnings))

    def test_two_slides_that_fit_equally_are_not_guessed_between(self):
        self.choose("arm64")
        self.write_addresses(SYSTEM_CODE, self.caller + SLIDE, self.caller + 2 * SLIDE)
        self.assertNotIn("main", "".join(self.folded("--binary", self.binary)))
        self.report("--binary", self.binary)
        self.assertIn("give --slide", "".join(self.warnings))

    def test_a_slide_that_fits_nothing_says_so(self):
        self.choose("arm64")
        self.write_addresses(self.pc + SLIDE)
        self.assertIn(hex(self.pc + SLIDE), self.functions("--binary", self.binary, "--slide", "0"))
        self.assertIn("no address falls in its code", "".join(self.warnings))

    def test_the_exports_load_address_and_uuid_pick_the_slice_of_a_universal_file(self):
        tool.command(llvm_tool("llvm-lipo"), "-create", self.built / "arm64/mixer",
                     self.built / "x86_64/mixer", "-output", self.folder / "both")
        for arch in ("arm64", "x86_64"):
            self.choose(arch)
            self.write_frames(self.uuid)
            self.assertEqual(self.folded("--binary", "both"), {"main;mix": 1})
            self.assert_named("--binary", self.binary)

    def test_a_binary_with_another_uuid_is_refused(self):
        self.choose("arm64")
        self.write_frames("01234567-89AB-CDEF-0123-456789ABCDEF")
        self.assertEqual(self.functions("--binary", self.binary), {hex(self.pc + SLIDE)})
        warning, = self.warnings
        self.assertRegex(warning, f"{self.uuid.replace('-', '').lower()}.*0123456789abcdef")

    def test_atos_is_used_where_it_is_the_only_symbolizer(self):
        self.choose("arm64")
        self.write_addresses(self.pc + SLIDE)
        self.env["PATH"] = str(self.subfolder("bin"))
        options = ("--binary", self.binary, "--slide", hex(SLIDE))
        self.assertIn(hex(self.pc + SLIDE), self.functions(*options))
        self.assertIn("llvm-symbolizer or atos", "".join(self.warnings))
        atos = self.folder / "bin/atos"
        atos.write_text('#!/bin/sh\nwhile read a; do echo "f($a) (in mixer) (/s/m.c:12)"; done\n')
        atos.chmod(0o755)
        self.assertIn(f"f({self.pc:#x})", self.functions(*options))
        self.assertEqual(self.lines(*options)[self.pc + SLIDE], ("/s/m.c", 12))

    def test_an_elf_file_can_be_given_too(self):
        self.binary = self.build()
        self.pc = names.instructions(self.binary, "mix")[8]
        self.chain, = names.llvm_chains(self.binary, [self.pc])
        self.stack = ";".join(step[0] for step in reversed(self.chain))
        self.write_addresses(self.pc + SLIDE)
        self.assert_named("--binary", self.binary, "--slide", hex(SLIDE))
