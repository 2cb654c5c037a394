# SPDX-License-Identifier: GPL-2.0-or-later
"""info and dump, and what every reader does with a recording that is not as it should be."""

import gzip
import os
import pty
import subprocess
import unittest

from lib import format_v1, tool
from lib.format_v1 import DEBUG_FRAME, OTHER, STACK_LIMIT, Recording, number, record
from lib.terminal import all_shown


def example():
    made = Recording(cpus=8, facts={"kernel": "6.1.0-test"}).work(1).domain("/").switch(7, "bench")
    made.sample("main;a;b", 20)
    made.sample("[truncated];a@libz.so;b", 300, end=STACK_LIMIT, method=DEBUG_FRAME)
    made.sample("main", 0).work(4000).switch(99, role=OTHER).work(50000)
    made.switch(7, cpu=1).switch(0, cpu=1).switch(7, cpu=2).switch(0, cpu=2).switch(7, cpu=4)
    return made.work(600000, cpu=4).lose(5, cpu=4)


def read(command, data, *arguments, **options):
    return tool.run(command, "-i", "-", *arguments, input=data, **options)


class Info(unittest.TestCase):
    def test_json_has_the_ledger_and_the_quality_of_stacks(self):
        info = read("info", example().to_bytes(), "--format", "json").json()
        self.assertEqual([info[key] for key in ("samples", "switches", "cpus", "lost_records",
                                                "shed_stacks", "throttled")], [3, 7, 8, 5, 0, 0])
        self.assertEqual(info["ledger"], {"cycles": {
            "total": 654321, "attributed": 320, "unsampled": 4000, "other": 50000, "idle": 1,
            "lost": 600000}})
        self.assertEqual(info["processes"], [{
            "pid": 7, "comm": "bench", "samples": 3, "complete": 2, "max_frames": 3,
            "last_method": "eh_frame", "worst_method": "debug_frame"}])
        self.assertEqual(info["modules"],
                         [{"build_id": "9f3c", "path": "/no/such/bench", "samples": 3}])
        self.assertEqual(info["facts"], {"kernel": "6.1.0-test"})

    def test_incomplete_stacks_have_a_cause_a_binary_and_a_remedy(self):
        out = read("info", example().to_bytes()).stdout
        self.assertRegex(out, r"1 +stack_limit +/no/such/libz.so")
        self.assertIn("--max-stack", out)
        self.assertRegex(out, r"total +3 +2 +66\.7%")


class Dump(unittest.TestCase):
    def test_a_sample_has_its_pc_stack_pointer_counters_and_frames(self):
        self.assertRegex(read("dump", example().to_bytes()).stdout,
                         r"cpu=0 +domain=/ +sample pid=7 tid=7 comm=bench .*cycles=20 "
                         r"pc=0x7f000000\w\w04 sp=0x10 stack=complete frames=b <- a <- main\n")

    def test_migrations_have_their_class(self):
        events = read("dump", example().to_bytes(), "--format", "json").json()["events"]
        self.assertEqual([(event["from"], event["to"], event["class"])
                          for event in events if event["type"] == "migration"],
                         [(0, 1, "smt_sibling"), (1, 2, "shared_cache"), (2, 4, "other_node")])
        times = [event["time_ns"] for event in events]
        self.assertEqual(times, sorted(times))

    def test_a_closed_pipe_ends_it_quietly(self):
        made = example()
        for _ in range(5000):
            made.sample("main", 1, cpu=4)
        path = made.save(tool.scratch(self) / "pmc.data")
        for prelude in ("", "trap '' PIPE; "):
            out = tool.command("sh", "-c", prelude + '"$0" dump -i "$1" | head -1', tool.PATH, path)
            self.assertEqual((out.stderr, out.stdout.count("\n")), ("", 1))


class Terminal(unittest.TestCase):
    def on_terminal(self, **environment):
        path = example().save(tool.scratch(self) / "pmc.data")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([tool.PATH, "report", "-i", path], stdout=theirs, check=True, timeout=60,
                       env={"PATH": os.environ["PATH"], "TERM": "xterm", **environment})
        return all_shown(ours, theirs).decode()

    def test_colour_needs_a_terminal_and_no_no_color(self):
        self.assertIn("\033[1m", self.on_terminal(PAGER="cat"))
        self.assertNotIn("\033", self.on_terminal(PAGER="cat", NO_COLOR="1"))
        self.assertNotIn("\033", read("report", example().to_bytes()).stdout)

    def test_the_pager_runs_only_on_a_terminal_and_may_be_missing(self):
        self.assertIn("paged:", self.on_terminal(PAGER="sed s/^/paged:/"))
        self.assertIn("total", self.on_terminal(PAGER="no-such-pager"))
        piped = read("report", example().to_bytes(), env={"PAGER": "sed s/^/paged/"})
        self.assertNotIn("paged", piped.stdout)


class Trouble(unittest.TestCase):
    def refusal(self, data):
        out = read("report", data, status=2)
        self.assertEqual((out.stdout, out.stderr.count("\n")), ("", 1))
        return out.stderr

    def with_record(self, extra):
        made = example()
        made.events += extra
        return made.to_bytes()

    def test_what_is_no_recording_is_refused_with_a_remedy(self):
        self.assertIn("is empty", self.refusal(b""))
        self.assertIn("not a recording", self.refusal(b"hello, world\n" * 9))
        self.assertIn("zcat", self.refusal(gzip.compress(example().to_bytes())))
        self.assertIn("pmccollect record",
                      tool.run("report", cwd=tool.scratch(self), status=2).stderr)

    def test_a_newer_version_asks_for_an_upgrade(self):
        newer = format_v1.file_header(4) + example().to_bytes()[16:]
        self.assertRegex(self.refusal(newer), "version 4.*upgrade")

    def test_an_unknown_record_is_counted_and_skipped(self):
        data = self.with_record(record(0x55, b"from the future"))
        info = read("info", data, "--format=json").json()
        self.assertEqual((info["unknown_records"], info["ledger"]["cycles"]["total"]), (1, 654321))

    def test_a_cut_file_gives_one_warning_with_the_offset(self):
        first = example().end_run()
        size = len(first.to_bytes()) - 32
        data = first.begin_run().switch(7).sample("late", 1).to_bytes()
        out = read("info", data[:size + 50], "--format=json")
        self.assertEqual((out.json()["samples"], out.json()["incomplete"]), (3, True))
        self.assertRegex(out.stderr, rf"^[^\n]*incomplete[^\n]*offset {size}\b[^\n]*\n$")

    def test_each_limit_is_named(self):
        huge = format_v1.file_header() + format_v1.chunk(0, b"x", claimed_size=1 << 30)
        self.assertIn("limit on decompressed chunk size", self.refusal(huge))
        dense = format_v1.file_header() + format_v1.chunk(0, b"x", claimed_size=1 << 20)
        self.assertIn("limit on expansion", self.refusal(dense))
        deep = record(12, number(0, 70000) + b"\x02" * 70000)
        self.assertIn("limit on stack depth", self.refusal(self.with_record(deep)))

    def test_a_malformed_record_gives_its_chunks_offset(self):
        self.assertIn("offset 16", self.refusal(self.with_record(record(12, number(0, 1, 9999)))))
