# SPDX-License-Identifier: GPL-2.0-or-later
"""Each crafted recording gives each reader its known result, or is refused by a known cap.

Either must happen within the time and address space of docs/limits.md, which follow the
recording's decoded size.
"""

import json
import re
import unittest

from lib import tool
from lib.crafted import SHAPES, Crafted

BASE_SECONDS, SECONDS_A_MEGABYTE = 20, 2
BASE_BYTES, BYTES_A_BYTE = 1_500_000_000, 100


def row_samples(result):
    return sum(row["samples"] for row in result.json()["rows"])


def count_in_text(pattern, text):
    return sum(int(count.replace(",", "")) for count in re.findall(pattern, text))


def html_samples(result):
    data, _ = json.JSONDecoder().raw_decode(result.stdout, result.stdout.index('{"title":'))
    return data["counters"][0]["total"]


def diff_total(result):
    document = result.json()
    return round(document["totals"][0]["new"] * document["new_runs"])


# By name: the command, what to take from its result, and which of the shape's figures that is.
READERS = {
    "contexts": ("report --by thread,cpu,domain,region --top 0 --format json", row_samples,
                 "samples"),
    "functions": ("report --top 0 --format json --metric x=c0/samples", row_samples, "samples"),
    "children": ("report --children --by thread,function --format json",
                 lambda result: result.json()["total"]["c0"], "total"),
    "callers": ("report --callers f2 --format json",
                lambda result: result.json()["rows"][0]["samples"], "under_f2"),
    "callees": ("report --callees f2 --format json --top 1",
                lambda result: result.json()["rows"][0]["samples"], "under_f2"),
    "in_function": ("report --function f2 --no-kernel --by cpu --format json",
                    lambda result: result.json()["samples"], "in_f2"),
    "callgrind": ("export --format callgrind --event samples",
                  lambda result: count_in_text(r"\ntotals: (\d+)", result.stdout), "samples"),
    "info": ("info --format json", lambda result: result.json()["samples"], "samples"),
    "modules": ("modules", lambda result: len(result.stdout.splitlines()), "binaries"),
    "sched": ("sched --format csv", lambda result: len(result.stdout.splitlines()) - 1, "threads"),
    "annotate": ("annotate f2 --format json", lambda result: result.json()["samples"], "in_f2"),
    "svg": ("export --event samples --format svg --threads label",
            lambda result: count_in_text(r"<title>all \(([\d,]+) samples", result.stdout),
            "samples"),
    "html": ("export --format html", html_samples, "samples"),
    "gmon": ("export --format gmon -o gmon",
             lambda result: count_in_text(r"has ([\d,]+) samples in", result.stderr), "samples"),
    "diff": ("diff plain.data pmc.data --format json", diff_total, "total"),
}


class Bounds(unittest.TestCase):
    def check(self, shape):
        folder, size = tool.scratch(self), shape.made.decoded_bytes
        (folder / "plain.data").write_bytes(Crafted().fill().to_bytes())
        (folder / "pmc.data").write_bytes(shape.made.to_bytes())
        limits = ("prlimit", f"--cpu={BASE_SECONDS + SECONDS_A_MEGABYTE * size // 1_000_000}",
                  f"--as={BASE_BYTES + BYTES_A_BYTE * size}")
        self.assertLessEqual(shape.refusals.keys(), READERS.keys())
        for name, (command, value_of, figure) in READERS.items():
            with self.subTest(reader=name):
                refusal = shape.refusals.get(name)
                result = tool.command(*limits, tool.PATH, *command.split(), cwd=folder,
                                      status=2 if refusal else 0)
                if refusal:
                    self.assertRegex(result.stderr, refusal)
                else:
                    self.assertEqual(value_of(result), 1 + getattr(shape, figure))

    def test_the_firefox_export_stops_at_its_limits(self):
        made = Crafted()
        result = tool.run("export", "--format=firefox", "-i-", status=2,
                          input=made.fill(made.sample(1) * 5_000_001).to_bytes())
        self.assertEqual((result.stdout, "limit of 5000000 samples" in result.stderr), ("", True))
        result = tool.run("export", "--format=firefox", "-i-",
                          input=SHAPES["switches"]().made.to_bytes())
        self.assertIn("only the first 1000000 markers", result.stderr)
        self.assertEqual(sum(thread["markers"]["length"] for thread in result.json()["threads"]),
                         1_000_000)


for name, make in SHAPES.items():
    setattr(Bounds, f"test_readers_are_bounded_on_{name}",
            lambda self, make=make: self.check(make()))
