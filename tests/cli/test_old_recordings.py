# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings of every released format must give the reports that they first gave.

tests/recordings/v1 has two appended runs of tests/workloads/counts/regions.c (2 40 20000 30000)
from each emulated architecture. v2 and v3 have one such run under --contexts, and one of
tests/workloads/bench/load.c (calls 300), which v2 holds in bursts. Never record them again, nor
change a figure in an expected file unless it was wrong. A later release may add keys.
"""

import json
import unittest

from lib import ROOT, tool

RECORDINGS = sorted((ROOT / "tests/recordings").glob("v*/*.data"))


def like(actual, expected):
    """actual, without the keys that expected lacks."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: like(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(like, actual, expected))
    return actual


class Released(unittest.TestCase):
    maxDiff = None

    def test_each_gives_its_expected_reports(self):
        self.assertLessEqual({"arm64", "x86_64"}, {path.stem for path in RECORDINGS})
        for path in RECORDINGS:
            for command, expected in json.loads(path.with_suffix(".json").read_text()).items():
                with self.subTest(recording=path.name, command=command):
                    self.assertEqual(like(tool.json(*command.split(), "-i", path), expected),
                                     expected)

    def test_each_gives_its_expected_stacks(self):
        for path in RECORDINGS:
            folded = tool.run("export", "--format", "folded", "--no-inline", "-i", path).stdout
            self.assertEqual(sorted(folded.splitlines()),
                             path.with_suffix(".folded").read_text().splitlines())

    def test_the_exact_one_has_what_its_workload_ran(self):
        hot, = tool.json("report", "--by", "region", "--region", "hot",
                         "-i", ROOT / "tests/recordings/v1/arm64.data")["rows"]
        self.assertEqual(hot["entries"], 2 * 2 * 40)
        self.assertAlmostEqual(hot["values"]["instructions:u"] / hot["entries"], 20000, delta=200)

    def test_those_with_contexts_have_each_system_call(self):
        for version in 2, 3:
            rows = tool.json("report", "--by", "context", "--top", "0",
                             "-i", ROOT / f"tests/recordings/v{version}/contexts.data")["rows"]
            entries = {row["context"]: row["entries"] for row in rows}
            self.assertEqual((entries["syscall:getppid"], entries["syscall:ioctl"]),
                             (300, 2 * 2 * 40))

    def test_the_exact_one_has_its_user_instructions_in_user_code_alone(self):
        rows = tool.json("report", "--top", "0",
                         "-i", ROOT / "tests/recordings/v1/arm64.data")["rows"]
        user = {row["function"]: row["values"]["instructions:u"] for row in rows
                if row["values"]["instructions:u"]}
        self.assertEqual(set(user), {"unmarked", "first", "second"})
        self.assertAlmostEqual(user["unmarked"] / (2 * 2 * 40), 30000, delta=400)
