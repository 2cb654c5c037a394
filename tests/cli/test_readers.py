# SPDX-License-Identifier: GPL-2.0-or-later
"""What all the reader commands do alike with an input that is cut, or lacks something."""

import csv
import unittest

from lib import recordings, tool, xen
from lib import xctrace as xc

READERS = (["report"], ["report", "--format=json"], ["info"], ["dump"], ["modules"],
           ["annotate", "parse"], ["export"], ["export", "--format=trace"],
           ["export", "--format=script"], ["export", "--format=firefox"], ["report", "--tree"])
PROFILE = xc.document(xc.time_profile())


class Lacking(unittest.TestCase):
    def test_a_filter_on_what_the_input_lacks_is_refused(self):
        nowhere = xc.document(("time-profile", [xc.row(1, xc.EMPTY, None, xc.backtrace("parse"))]))
        for option, lack in (("--cpu 0", "CPU numbers"), ("--domain /", "domains"),
                             ("--region r", "regions"), ("--pid 1", "process ids"),
                             ("--tid 1", "thread ids"), ("--comm a", "thread names")):
            for reader in READERS:
                result = tool.run(*reader, "-i-", *option.split(), input=nowhere, status=2)
                self.assertRegex(result.stderr, f"^[^\n]*has no {lack}.*leave out {option}\n$")

    def test_a_filter_that_only_matches_nothing_is_no_failure(self):
        made = recordings.Recording().run({"main": 1}).save(tool.scratch(self) / "pmc.data")
        for content, option in ((PROFILE, "--cpu=7"), (made.read_bytes(), "--region=r")):
            self.assertIn("the selection is empty",
                          tool.run("report", "-i-", option, input=content).stderr)

    def test_info_as_csv_has_the_summary_with_what_is_lacking_left_empty(self):
        lines = tool.run("info", "--format=csv", "-i-", input=xen.two_cpus()).stdout.splitlines()
        self.assertEqual([(row["cpus"], row["lost_records"], row["samples"])
                          for row in csv.DictReader(lines)], [("2", "0", "")])

    def test_diff_says_which_side_has_no_counters(self):
        path = tool.scratch(self) / "bare.xml"
        path.write_text(xc.document(xc.core_counters()[0]))
        for sides in (("-", path), (path, "-")):
            self.assertIn("bare.xml has samples but no counter",
                          tool.run("diff", *sides, input=PROFILE, status=2).stderr)


class Cut(unittest.TestCase):
    def test_each_reader_warns_once(self):
        whole = tool.scratch(self) / "whole.xml"
        whole.write_text(PROFILE)
        for words in [[*reader, "-i-"] for reader in READERS] + [["diff", whole, "-"]]:
            result = tool.run(*words, input=PROFILE[:-40])
            self.assertEqual(result.stderr.count("cut short"), 1, result.command)

    def test_the_report_itself_says_so_too(self):
        self.assertRegex(tool.run("report", "-i-", input=PROFILE[:-40]).stderr, "warning: .*cut")
        self.assertIn("cut short", tool.json("report", "-i-", input=PROFILE[:-40])["warnings"][0])
