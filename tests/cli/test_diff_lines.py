# SPDX-License-Identifier: GPL-2.0-or-later
"""diff --by line and annotate --base, on a source file that is edited in place between builds."""

import csv
import io
import unittest

from lib import names, tool
from lib.perf_data import Event

BASE = """\
volatile unsigned long sink;
static inline unsigned long twist(unsigned long x)
{
    return x * 2654435761 ^ sink;
}
__attribute__((noinline)) void work(unsigned long x)
{
    sink = x / (sink | 3);
    sink += x << 9;
    sink = twist(sink);
    sink = ~(sink & x);
    sink -= x >> 5;
    sink = __builtin_bswap64(sink) + 77;
}
int main(int argc, char **argv) { work(argc); return 0; }
""".splitlines()
DIVIDE, ADD, TWIST, INVERT, SUBTRACT, SWAP = BASE[7:13]
INLINED = BASE[3]
ADDED = "    sink = __builtin_ctzl(sink) | 64;"
NEW = ["/* Three lines above */", "", "", *BASE[:5], "/* and two between. */", "", *BASE[5:8],
       ADDED, ADD, "    /* A remark. */", "", TWIST, SUBTRACT, SWAP, *BASE[13:]]
SAMPLES = {DIVIDE: 10, ADD: 20, INLINED: 30, INVERT: 40, SUBTRACT: 50, SWAP: 60, ADDED: 70}


def number(source, text):
    return source.index(text) + 1 if text in source else None


class Edited(unittest.TestCase):
    @classmethod
    def record(cls, name, source, *flags):
        """Each line has its SAMPLES, on the first instruction that llvm-symbolizer gives it."""
        binary, path = cls.folder / name, cls.folder / "work.c"
        path.write_text("\n".join(source) + "\n")
        tool.command("gcc", "-O1", "-g", *flags, path, "-o", binary)
        addresses = names.instructions(binary, "work")
        firsts = {source[chain[0][2] - 1]: address for address, chain in
                  reversed(list(zip(addresses, names.llvm_chains(binary, addresses))))}
        stacks = [firsts[text] for text in source if text in firsts
                  for _ in range(SAMPLES.get(text, 0))]
        names.profile(binary, stacks, events=[Event(period=1)]).write(binary.with_suffix(".data"))

    @classmethod
    def setUpClass(cls):
        cls.folder = tool.scratch(cls)
        cls.record("base", BASE)
        cls.record("new", NEW)
        cls.expected = {(number(BASE, text), number(NEW, text),
                         count * (text in BASE), count * (text in NEW))
                        for text, count in SAMPLES.items()}

    def run_tool(self, *arguments, **options):
        return tool.run(*arguments, cwd=self.folder, env={"HOME": str(self.folder)}, **options)

    def lines(self, base, new, *arguments):
        rows = self.run_tool("diff", base, new, "--by=line", "--format=json", *arguments).json()
        return {(row["base_line"], None if row["presence"] == "gone" else row["line"],
                 row["base"], row["new"]) for row in rows["rows"]}

    def annotate(self, *arguments, **options):
        return self.run_tool("annotate", "--base=base.data", "-i", "new.data", *arguments,
                             **options)

    def test_lines_match_past_those_added_above_and_within_and_one_deleted(self):
        self.assertEqual(self.lines("base.data", "new.data"), self.expected)
        self.assertEqual(self.lines("new.data", "base.data"),
                         {(b, a, y, x) for a, b, x, y in self.expected})
        self.assertIn(f"work.c:{number(NEW, SWAP)} (was {number(BASE, SWAP)})",
                      self.run_tool("diff", "base.data", "new.data", "--by=line").stdout)

    def test_the_line_of_an_inlined_call_matches_too(self):
        self.assertEqual(self.lines("base.data", "new.data", "--children"),
                         self.expected | {(number(BASE, TWIST), number(NEW, TWIST), 30, 30)})

    def test_other_compiler_flags_move_no_line(self):
        self.record("plain", NEW)
        self.record("other", NEW, "-Os")
        self.assertEqual(self.lines("plain.data", "other.data"),
                         {(line, line, n, n) for _, line, _, n in self.expected if line})

    def test_a_build_whose_path_was_reused_is_given_with_binary(self):
        self.record("app", BASE)
        for suffix in ("", ".data"):
            (self.folder / f"app{suffix}").rename(self.folder / f"kept{suffix}")
        self.record("app", NEW)
        self.assertEqual(self.lines("kept.data", "app.data", "--binary=kept"), self.expected)

    def test_without_the_bases_binary_the_function_is_one_row_and_that_is_said(self):
        self.record("bare", NEW)
        tool.command("strip", "--strip-debug", self.folder / "bare")
        self.assertEqual(self.lines("bare.data", "new.data"), {(None, None, 240, 240)})
        self.assertIn("lines on one side only",
                      self.run_tool("diff", "bare.data", "new.data", "--by=line").stderr)

    def test_annotate_pairs_the_lines_and_has_the_new_text(self):
        result = self.annotate("work", "--format=json").json()
        counted = [row for row in result["lines"] if row["samples"] or row["base_samples"]]
        self.assertEqual({(row["base_line"], row["line"], row["base_values"]["cycles"],
                           row["values"]["cycles"]) for row in counted}, self.expected)
        self.assertEqual([row["source"] for row in counted],
                         [INLINED, DIVIDE, ADDED, ADD, None, SUBTRACT, SWAP])
        self.assertEqual((result["base_total"], result["total"]),
                         ({"cycles": 210}, {"cycles": 240}))

    def test_annotate_lists_each_sides_instructions_once_and_pairs_those_that_stayed(self):
        rows = list(csv.DictReader(io.StringIO(self.annotate("work", "--format=csv").stdout)))
        for side, key in (("base", "base_address"), ("new", "address")):
            self.assertEqual([int(row[key], 16) for row in rows if row[key]],
                             names.instructions(self.folder / side, "work"))
        self.assertEqual({(row["base_cycles"], row["cycles"]) for row in rows} - {("0", "0")},
                         {(str(base), str(new)) for _, _, base, new in self.expected})

    def test_annotates_table_shows_both_counts_and_both_numbers(self):
        text = self.annotate("work").stdout
        self.assertIn("cycles: 210 to 240, +14.3%", text)
        self.assertRegex(text, rf"60 +60 +{number(BASE, SWAP)} +{number(NEW, SWAP)} +sink = __b")
        self.assertRegex(text, rf"70 +\+70 +{number(NEW, ADDED)} +sink = __builtin_ctzl")
        self.assertRegex(text, r"40 +-40 +0x\w+ +- +work.c:11 +mov")

    def test_annotate_shows_a_function_that_one_side_lacks_and_refuses_one_that_both_do(self):
        main = names.symbols(self.folder / "new")["main"].start
        names.profile(self.folder / "new", [main]).write(self.folder / "main.data")
        for base, new, totals in (("main.data", "new.data", (0, 240)),
                                  ("new.data", "main.data", (240, 0))):
            result = self.run_tool("annotate", "work", "--base", base, "-i", new, "--format=json")
            self.assertEqual((result.json()["base_samples"], result.json()["samples"]), totals)
            self.assertIn("main.data has no count in this function", result.stderr)
        self.assertIn("did you mean 'work'", self.annotate("werk", status=2).stderr)

    def test_annotate_follows_a_function_that_became_inlined_below_added_lines(self):
        self.record("called", BASE, "-fno-inline")
        binary = self.folder / "called"
        addresses = names.instructions(binary, "twist")
        body = next(address for address, chain in
                    zip(addresses, names.llvm_chains(binary, addresses))
                    if chain[0][2] == number(BASE, INLINED))
        names.profile(binary, [body] * 30, events=[Event(period=1)]).write(
            self.folder / "called.data")
        self.record("new", NEW)
        lines = self.run_tool("annotate", "twist", "--base=called.data", "-i", "new.data",
                              "--format=json").json()["lines"]
        self.assertEqual([(row["base_line"], row["line"]) for row in lines
                          if row["samples"] or row["base_samples"]],
                         [(number(BASE, INLINED), number(NEW, INLINED))])
