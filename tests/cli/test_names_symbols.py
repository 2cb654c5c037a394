# SPDX-License-Identifier: GPL-2.0-or-later
"""Which name an address gets."""

import lzma
import os
import random
import re
import struct
from pathlib import Path

from lib import names, perf_data, tool

FUNCTIONS = ("main", "mix", "helper", "second_file")


class Symbols(names.NamesCase):
    def sample_every_instruction(self, binary):
        addresses = set(names.instructions(binary, *FUNCTIONS))
        names.profile(binary, sorted(addresses)).write(self.input)
        return {address: label for address, label, _ in names.disassembly(binary)
                if address in addresses}

    def test_every_instruction_has_its_function_whatever_the_linker(self):
        for flags in (["-fuse-ld=bfd"], ["-fuse-ld=gold"], ["-fuse-ld=lld"], ["-fuse-ld=mold"],
                      ["-no-pie"], ["-no-pie", "-fuse-ld=lld"]):
            with self.subTest(flags):
                expected = self.sample_every_instruction(self.build(*flags))
                self.assertEqual(self.names(), expected)

    def test_arm64_mapping_symbols_are_not_names(self):
        expected = self.sample_every_instruction(self.build(arch="arm64"))
        self.assertEqual(self.names(), expected)

    def test_stripped_functions_are_grouped_by_cfi_and_never_take_a_neighbours_name(self):
        for flags in ([], ["-Wl,--no-eh-frame-hdr"], ["-fuse-ld=lld"]):
            with self.subTest(flags):
                binary = self.build("-rdynamic", *flags)
                expected = self.sample_every_instruction(binary)
                starts = [int(start, 16) for start in
                          re.findall(r"(\w+) t helper", tool.command("nm", "-n", binary).stdout)]
                for address in (a for a in expected if expected[a] == "helper"):
                    expected[address] = f"mixer+{max(s for s in starts if s <= address):#x}"
                tool.command("strip", binary)
                self.assertEqual(self.names(), expected)

    def test_exported_names_and_stubs_need_no_section_headers(self):
        for arch, style in (("x86_64", "gnu"), ("x86_64", "sysv"), ("arm64", "gnu")):
            with self.subTest(arch=arch, style=style):
                binary = self.build("-rdynamic", f"-Wl,--hash-style={style}", arch=arch)
                exported = ("main", "mix", "second_file", "strtoul@plt")
                labels = {address: label for address, label, _ in names.disassembly(binary)}
                expected = {address: labels[address]
                            for address in names.instructions(binary, *exported)}
                names.profile(binary, list(expected)).write(self.input)
                contents = bytearray(binary.read_bytes())
                contents[0x28:0x30], contents[0x3c:0x40] = bytes(8), bytes(4)
                binary.write_bytes(contents)
                self.assertEqual(self.names(), expected)

    def test_minidebuginfo_names_static_functions(self):
        binary = self.build("-rdynamic")
        expected = self.sample_every_instruction(binary)
        mini = self.split(binary, self.folder / "mini")
        tool.command("objcopy", "-S", "--keep-symbol=helper", mini)
        mini.write_bytes(lzma.compress(mini.read_bytes()))
        tool.command("objcopy", "--add-section", f".gnu_debugdata={mini}", binary)
        self.assertEqual(self.names(), expected)

    def test_static_namesakes_have_rows_of_their_own(self):
        self.sample_every_instruction(self.build())
        self.assertEqual([row["function"] for row in self.report(by="function")].count("helper"), 2)

    def test_gaps_labels_aliases_and_nested_symbols(self):
        binary = self.build("-nostdlib", "-static", "-Wl,--build-id", sources="names/labels.S")
        start = names.symbols(binary)["_start"].start
        names.profile(binary, range(start + 4, start + 9 * 16, 16)).write(self.input)
        self.assertEqual([name for _, name in sorted(self.names().items())],
                         ["_start", "sized", f"mixer+{start + 36:#x}", "public", "public", "inner",
                          "public", "unsized", f"mixer+{start + 128:#x}"])

    def test_the_c_library_goes_by_its_public_names(self):
        library = tool.command("gcc", "-print-file-name=libc.so.6").stdout.strip()
        exported = tool.command("nm", "-D", library).stdout
        expected = {int(re.search(rf"(\w+) . {name}@@", exported)[1], 16): name
                    for name in ("malloc", "free", "write", "getpid", "puts", "nanosleep")}
        names.profile(library, list(expected)).write(self.input)
        self.assertEqual(self.names(), expected)
        # Under another build id, libc6-dbg cannot help.
        identity, copy = bytes.fromhex(names.build_id(library)), self.folder / "copy.so"
        copy.write_bytes(Path(library).read_bytes().replace(identity, identity[::-1]))
        names.profile(copy, list(expected)).write(self.input)
        self.assertEqual(self.names(), expected)

    def test_a_return_address_is_looked_up_one_byte_earlier_and_a_pc_is_not(self):
        binary = self.build("-nostdlib", "-static", "-Wl,--build-id", sources="names/labels.S")
        boundary = names.symbols(binary)["sized"].start
        names.profile(binary, [[boundary, boundary]] * 2).write(self.input)
        self.assertEqual(self.folded(), {"_start;sized": 2})

    def test_plt_stubs_are_named_after_their_functions(self):
        for arch, flags in (("x86_64", []), ("x86_64", ["-fuse-ld=lld"]),
                            ("x86_64", ["-fuse-ld=mold"]), ("x86_64", ["-fuse-ld=gold"]),
                            ("x86_64", ["-fcf-protection", "-Wl,-z,ibtplt"]), ("arm64", []),
                            ("arm64", ["-no-pie", "-Wl,-z,force-bti,-z,pac-plt"])):
            with self.subTest(arch=arch, flags=flags):
                binary = self.build(*flags, arch=arch)
                calls = [text for _, label, text in names.disassembly(binary)
                         if label == "main" and re.match(r"call|bl\t", text)]
                stub = int(calls[0].split()[1], 16)
                names.profile(binary, [stub, stub + 4]).write(self.input)
                self.assertEqual(self.functions(), {"strtoul@plt"})

    def test_cxx_names_are_demangled_and_overloads_stay_apart(self):
        binary = self.build(sources="names/shapes.cc")
        starts = [span.start for name, span in names.symbols(binary).items() if "shapes" in name]
        names.profile(binary, starts).write(self.input)
        self.assertEqual(self.functions(),
                         {"shapes::measure(shapes::circle const&)", "shapes::measure(int)",
                          "shapes::twice<unsigned long>(unsigned long)"})

    def test_the_vdso_is_named_from_our_own_when_its_build_id_is_the_same(self):
        with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
            span = next(line for line in maps if "[vdso]" in line).split()[0]
            start, end = (int(edge, 16) for edge in span.split("-"))
            memory.seek(start)
            (self.folder / "copy").write_bytes(memory.read(end - start))
        exported = tool.command("nm", "-D", self.folder / "copy").stdout
        address = int(re.search(r"(\w+) . __vdso_getcpu", exported)[1], 16)
        names.profile(self.folder / "copy", [address], path="[vdso]").write(self.input)
        self.assertEqual(self.names(), {address: "getcpu"})

    def test_a_damaged_binary_never_stops_a_report(self):
        binary = self.build("-gz")
        count = len(self.sample_every_instruction(binary))
        whole, chance = binary.read_bytes(), random.Random(1)
        sections = struct.unpack_from("<Q", whole, 0x28)[0]
        for attempt in range(60):
            damaged = bytearray(whole[:chance.randrange(len(whole))] if attempt < 5 else whole)
            for _ in range(20 * (attempt >= 5)):
                low = chance.choice((0, 0x2000, sections))
                damaged[chance.randrange(low, len(whole))] = chance.choice((0, 0xff, attempt))
            binary.write_bytes(damaged)
            self.assertEqual(sum(row["samples"] for row in self.report()), count)


class JitMaps(names.NamesCase):
    def named(self, text, addresses):
        (self.subfolder("tmp") / "perf-7.map").write_bytes(text)
        data = perf_data.PerfData()
        data.mmap(7, 0x1000, 0x10000, "//anon")
        for address in addresses:
            data.sample(address, pid=7, time=1)
        data.write(self.input)
        found = self.names("--symfs", self.folder)
        return [found[address] for address in addresses]

    def test_an_address_that_was_reused_has_no_name_since_lines_have_no_times(self):
        text = (b"1000 100 old\n1200 10 JS:*hot file.js:1\n1040 20 new\n1040 20 new\n"
                b"1300 10 twice\n1300 10 twice\n")
        self.assertEqual(self.named(text, [0x1040, 0x120f, 0x1210, 0x1300]),
                         ["[anon]+0x1040", "JS:*hot file.js:1", "[anon]+0x1210", "twice"])

    def test_prefixes_crlf_junk_and_a_missing_last_newline_are_taken_in_stride(self):
        text = (b"0x1000 0x10 java\r\n\njunk\n1100 zz bad\n1200 ffffffffffffffff wraps\n"
                + b"1300 10 " + b"x" * 100000 + b"\n1A00 10 last")
        self.assertEqual(self.named(text, [0x1000, 0x1200, 0x1300, 0x1a00]),
                         ["java", "[anon]+0x1200", "[anon]+0x1300", "last"])

    def test_node_functions_are_named_and_no_caller_is_skipped(self):
        self.perf_record("node", *names.NODE_OPTIONS, names.NODE_PROGRAM, "1000",
                         options=["-F999", "--call-graph=dwarf,16384"])
        self.addCleanup(os.unlink, f"/tmp/perf-{(self.folder / 'pid').read_text()}.map")
        names.check_node_stacks(self, self.folded())
