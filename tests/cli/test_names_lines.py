# SPDX-License-Identifier: GPL-2.0-or-later
"""Source lines and inlined calls, at every instruction, against llvm-symbolizer."""

import random
import shutil
from collections import Counter

from lib import names, tool, workloads

FUNCTIONS = ("main", "mix", "helper", "second_file")
SOURCES = [workloads.FOLDER / source for source in names.MIXER]


class Lines(names.NamesCase):
    def prepare(self, binary, addresses=None, oracle_options=()):
        self.addresses = addresses or names.instructions(binary, *FUNCTIONS)
        self.chains = names.llvm_chains(binary, self.addresses, *oracle_options)
        self.assertGreaterEqual(max(map(len, self.chains)), 3)
        names.profile(binary, self.addresses).write(self.input)
        return binary

    def check(self, *options):
        self.assertEqual({address: place for address, place in self.lines(*options).items()
                          if place[1]},
                         {address: chain[0][1:] for address, chain in
                          zip(self.addresses, self.chains) if chain[0][2]})
        self.assertEqual(self.warnings, [])
        self.assertEqual(self.folded(*options),
                         Counter(";".join(step[0] for step in reversed(chain))
                                 for chain in self.chains))

    def test_dwarf_4_and_5_from_gcc_and_clang(self):
        for compiler in ("gcc", "clang"):
            for version in ("-gdwarf-4", "-gdwarf-5"):
                with self.subTest(compiler=compiler, version=version):
                    self.prepare(self.build(version, compiler=compiler))
                    self.check()

    def test_arm64(self):
        self.prepare(self.build(arch="arm64"))
        self.check()

    def test_aranges_that_cover_only_the_gcc_half_of_a_program(self):
        tool.command("clang", "-O2", "-g", "-c", SOURCES[1], cwd=self.folder)
        tool.command("gcc", "-O2", "-g", SOURCES[0], "second.o", "-o", "mixer", cwd=self.folder)
        self.prepare(self.folder / "mixer")
        self.check()

    def test_compressed_sections(self):
        for method in ("zlib", "zlib-gnu", "zstd"):
            with self.subTest(method):
                binary = self.prepare(self.build())
                tool.command("objcopy", f"--compress-debug-sections={method}", binary)
                self.check()

    def build_split(self, compiler, version):
        folder = self.subfolder(compiler + version)
        tool.command(compiler, "-O2", "-g", version, "-gsplit-dwarf", "-c", *SOURCES, cwd=folder)
        tool.command(compiler, "mixer.o", "second.o", "-o", "mixer", cwd=folder)
        plain = self.prepare(self.build(version, compiler=compiler))
        self.assertEqual(names.instructions(folder / "mixer", *FUNCTIONS), self.addresses)
        plain.unlink()
        names.profile(folder / "mixer", self.addresses).write(self.input)
        return folder

    def test_split_dwarf(self):
        for compiler in ("gcc", "clang"):
            for version in ("-gdwarf-4", "-gdwarf-5"):
                with self.subTest(compiler=compiler, version=version):
                    self.build_split(compiler, version)
                    self.check()

    def test_an_archive_carries_dwo_files(self):
        folder = self.build_split("gcc", "-gdwarf-5")
        self.run_tool("archive", "kept")
        shutil.rmtree(folder)
        self.check("--debug-dir", "kept")

    def pack(self, folder, packer):
        """Returns the package, which replaces the .dwo files."""
        parts = sorted(folder.glob("*.dwo"))
        tool.command(packer, "-o", folder / "mixer.dwp", *parts)
        for part in parts:
            part.unlink()
        return folder / "mixer.dwp"

    def test_packages(self):
        for compiler, version, packer in (
                ("gcc", "-gdwarf-4", "dwp"), ("clang", "-gdwarf-4", "dwp"),
                ("clang", "-gdwarf-5", "llvm-dwp")):
            with self.subTest(compiler=compiler, version=version):
                self.pack(self.build_split(compiler, version), packer)
                self.check()

    def test_a_package_for_arm64(self):
        compiler = ("aarch64-linux-gnu-gcc", "-O2", "-g", "-gdwarf-4")
        tool.command(*compiler, *SOURCES, "-o", "plain", cwd=self.folder)
        self.prepare(self.folder / "plain").unlink()
        tool.command(*compiler, "-gsplit-dwarf", *SOURCES, "-o", "mixer", cwd=self.folder)
        names.profile(self.folder / "mixer", self.addresses).write(self.input)
        self.pack(self.folder, "llvm-dwp")
        self.check()

    def test_a_compressed_package_is_found_by_the_options_and_archived(self):
        folder = self.build_split("gcc", "-gdwarf-4")
        package = self.pack(folder, "dwp")
        tool.command("llvm-objcopy", "--compress-debug-sections", package,
                     self.subfolder("elsewhere") / "mixer.dwp")
        package.unlink()
        self.check("--debug-dir", "elsewhere")
        self.run_tool("archive", "--debug-dir", "elsewhere", "kept")
        shutil.rmtree(folder)
        self.check("--debug-dir", "kept")

    def test_a_package_of_another_build_is_refused(self):
        folder = self.build_split("gcc", "-gdwarf-4")
        tool.command("gcc", "-O1", "-g", "-gdwarf-4", "-gsplit-dwarf", "-c", SOURCES[0], cwd=folder)
        package = self.pack(folder, "dwp")
        self.assertEqual(set(self.folded()), set(FUNCTIONS))
        self.report()
        self.assertIn(f"{package} is not used", "\n".join(self.warnings))

    def test_a_stale_package_is_refused_though_clang_gives_it_the_same_ids(self):
        folder = self.build_split("clang", "-gdwarf-5")
        tool.command("clang", "-O2", "-g", "-gdwarf-5", "-gsplit-dwarf", "-fcf-protection",
                     "-c", SOURCES[0], cwd=folder)
        self.pack(folder, "llvm-dwp")
        self.assertEqual({stack for stack in self.folded() if stack.startswith("mix")}, {"mix"})
        self.report()
        self.assertIn("mixer.dwo is not used", "\n".join(self.warnings))

    def test_a_damaged_package_never_stops_a_report(self):
        package = self.pack(self.build_split("clang", "-gdwarf-5"), "llvm-dwp")
        whole, chance = package.read_bytes(), random.Random(1)
        for _ in range(20):
            damaged = bytearray(whole)
            for _ in range(8):
                damaged[chance.randrange(len(whole))] = chance.choice((0, 1, 0xff))
            package.write_bytes(damaged)
            self.assertEqual(sum(self.folded().values()), len(self.addresses))

    def test_missing_dwo_files_cost_only_the_inlined_calls(self):
        for path in self.build_split("gcc", "-gdwarf-5").glob("*.dwo"):
            path.unlink()
        self.assertEqual(self.lines()[self.addresses[0]], self.chains[0][0][1:])
        self.assertRegex("\n".join(self.warnings), r"^[^\n]*\.dwo files[^\n]*$")

    def build_with_dwz(self):
        binary = self.prepare(self.build())
        tool.command("dwz", "-m", "common.debug", "-M", "common.debug", binary,
                     self.build("-DSEED=2", to="other"), cwd=self.folder)
        return binary, self.folder / "common.debug"

    def test_dwz_and_its_shared_file_in_an_archive(self):
        binary, common = self.build_with_dwz()
        self.check()
        self.run_tool("archive", "kept")
        binary.unlink()
        common.unlink()
        self.check("--debug-dir", "kept")

    def test_a_dwz_file_of_another_build_is_not_used(self):
        _, common = self.build_with_dwz()
        identity = bytes.fromhex(names.build_id(common))
        common.write_bytes(common.read_bytes().replace(identity, identity[::-1]))
        self.assertEqual(set(self.folded()), set(FUNCTIONS))

    def test_no_inline_gives_the_line_in_the_function_that_holds_the_address(self):
        self.prepare(self.build())
        self.assertEqual(self.lines("--no-inline"),
                         {a: chain[-1][1:] for a, chain in zip(self.addresses, self.chains)})
        self.assertEqual(set(self.folded("--no-inline")), set(FUNCTIONS))

    def test_inlined_methods_are_demangled_and_lambdas_have_inlined_calls(self):
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                binary = self.build(sources="names/shapes.cc", compiler=compiler)
                mangled = [name for name in names.symbols(binary) if name.startswith("_Z")]
                names.profile(binary, names.instructions(binary, *mangled)).write(self.input)
                stacks = "\n".join(self.folded())
                self.assertRegex(stacks, r"circle const&\);shapes::circle::area\(\) const;scramble")
                self.assertRegex(stacks, r"main::.*operator\(\).*;scramble_twice.*;scramble")
