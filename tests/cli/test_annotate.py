# SPDX-License-Identifier: GPL-2.0-or-later
"""annotate, against objdump, llvm-symbolizer and the source."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

from lib import names, tool, workloads
from lib.perf_data import Event


class Annotate(names.NamesCase):
    def prepare(self, binary):
        """mix() has 30 cycles and 1 miss on one instruction, and 10 and 3 on another."""
        self.binary = binary
        addresses = names.instructions(binary, "mix")
        chains = dict(zip(addresses, names.llvm_chains(binary, addresses)))
        self.hot = next(address for address in addresses if len(chains[address]) == 3)
        self.warm = addresses[0]
        self.chains = chains
        data = names.profile(binary, [], events=[Event("cycles"), Event("cache-misses", config=3)])
        for address, event, period in ((self.hot, 0, 30), (self.hot, 1, 1), (self.warm, 0, 10),
                                       (self.warm, 1, 3),
                                       (names.symbols(binary)["main"].start, 0, 60)):
            names.add_sample(data, address, event=event, period=period)
        data.write(self.input)

    def annotate(self, *arguments):
        return self.run_tool("annotate", "--format", "json", *arguments).json()

    def counted(self, rows, key):
        return {row[key]: list(row["values"].values()) for row in rows if row["samples"]}

    def assert_instruction_counts(self, result):
        self.assertEqual(self.counted(result["instructions"], "address"),
                         {hex(self.hot): [30, 1], hex(self.warm): [10, 3]})

    def test_instructions_are_objdumps_on_both_architectures(self):
        for arch in ("x86_64", "arm64"):
            with self.subTest(arch):
                self.prepare(self.build(arch=arch))
                result, span = self.annotate("mix"), names.symbols(self.binary)["mix"]
                theirs = [entry for entry in names.disassembly(self.binary) if entry[0] in span]
                ours = {int(row["address"], 16): row["instruction"]
                        for row in result["instructions"]}
                self.assertEqual(list(ours), [address for address, _, _ in theirs])
                for address, _, text in theirs:
                    if found := re.match(r"(ret|call|bl|mul|imul|ldr|str)\b", text):
                        self.assertTrue(ours[address].startswith(found[1]), ours[address])
                    self.assertEqual("<helper>" in ours[address], "<helper>" in text)
                self.assert_instruction_counts(result)
                self.assertEqual(result["total"], {"cycles": 40, "cache-misses": 4})

    def test_lines_have_their_text_and_add_up_to_the_function(self):
        self.prepare(self.build())
        result = self.annotate("mix")
        for row in result["lines"]:
            self.assertEqual(row["source"],
                             Path(row["file"]).read_text().splitlines()[row["line"] - 1])
        self.assertEqual(self.counted(result["lines"], "line"),
                         {self.chains[self.hot][0][2]: [30, 1],
                          self.chains[self.warm][0][2]: [10, 3]})

    def test_the_table_has_every_counters_share_beside_lines_and_instructions(self):
        self.prepare(self.build())
        text = self.run_tool("annotate", "mix").stdout
        self.assertRegex(text, r"cycles: 40, 40.00% of the total")
        _, file, line = self.chains[self.hot][0]
        source = re.escape(Path(file).read_text().splitlines()[line - 1].strip())
        self.assertRegex(text, rf"75.00% +25.00% +2 +{line} +{source}\n")
        self.assertRegex(text, rf"75.00% +25.00% +2 +{self.hot:#x} +mixer.h:\d+ +mov")

    def test_csv_has_a_row_for_each_instruction(self):
        self.prepare(self.build())
        rows = csv.DictReader(io.StringIO(self.run_tool("annotate", "mix", "--format=csv").stdout))
        self.assertEqual({row["address"]: row["cycles"] for row in rows if row["cycles"] != "0"},
                         {hex(self.hot): "30", hex(self.warm): "10"})

    def test_a_function_that_exists_only_inlined_has_its_own_counts(self):
        self.prepare(self.build())
        result = self.annotate("scramble_twice")
        self.assertTrue(result["inlined"])
        self.assertEqual(self.counted(result["instructions"], "address"), {hex(self.hot): [30, 1]})

    def test_without_debug_information_it_shows_instructions_and_says_why_no_lines(self):
        self.prepare(self.build())
        tool.command("strip", "--strip-debug", self.binary)
        result = self.annotate("mix")
        self.assert_instruction_counts(result)
        self.assertEqual(result["lines"], [])
        self.assertIn("no source lines", self.run_tool("annotate", "mix").stderr)

    def test_without_the_binary_it_shows_lines_and_says_why_no_instructions(self):
        self.prepare(self.build())
        self.split(self.binary, self.folder / "mixer.debug")
        self.binary.unlink()
        result = self.annotate("mix")
        self.assert_instruction_counts(result)
        self.assertEqual(len(self.counted(result["lines"], "line")), 2)
        self.assertIn(f"no instructions: {self.binary}", self.run_tool("annotate", "mix").stderr)

    def test_a_stripped_function_is_annotated_by_its_stand_in_name(self):
        self.prepare(self.build())
        tool.command("strip", self.binary)
        self.assert_instruction_counts(self.annotate(f"mixer+{self.warm:#x}"))

    def test_moved_source_is_missed_and_then_found_through_substitute(self):
        self.prepare(self.build(f"-ffile-prefix-map={workloads.FOLDER}=/gone"))
        self.assertIn("no source text: /gone/names/", self.annotate("mix")["missing"][0])
        moved = shutil.copytree(workloads.FOLDER / "names", self.folder / "names")
        header = moved / "mixer.h"
        header.write_bytes(b"\xef\xbb\xbf" + header.read_bytes().replace(b"\n", b"\r\n").replace(
            b"sink = value;", b"sink = value; \x1b[2J"))
        os.utime(header, (2**32, 2**32))
        result = self.run_tool("annotate", "mix", "--substitute", f"/gone={self.folder}")
        self.assertRegex(result.stdout, r"\d+ +sink = value; \\x1b\[2J\n")
        self.assertIn("mixer.h is newer than the binary", result.stderr)

    def test_an_ambiguous_name_lists_the_candidates(self):
        binary = self.build()
        names.profile(binary, names.instructions(binary, "helper")).write(self.input)
        message = self.run_tool("annotate", "helper", status=2).stderr
        self.assertEqual(set(re.findall(r"helper@\S+", message)),
                         {"helper@mixer.c", "helper@second.c"})
        files = {Path(row["file"]).name for row in self.annotate("helper@second.c")["lines"]}
        self.assertEqual(files, {"second.c", "mixer.h"})

    def test_an_unknown_or_missing_name_is_refused(self):
        self.prepare(self.build())
        self.assertIn("did you mean 'mix'", self.run_tool("annotate", "mixx", status=2).stderr)
        self.assertIn("FUNCTION", self.run_tool("annotate", status=2).stderr)
