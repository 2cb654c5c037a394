# SPDX-License-Identifier: GPL-2.0-or-later
"""The callgrind, script and firefox exports. tests/interop gives the last two to their viewers."""

import json
import random
import re
import unittest
from collections import Counter

from lib import consumers, format_v1, names, perf_data, tool, workloads
from lib.recordings import Recording, two_jobs


def without_times():
    made = perf_data.PerfData([perf_data.Event(sample_type=perf_data.IP | perf_data.TID)])
    made.sample(0x1000)
    return made


class ViewerCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.input = two_jobs().save(self.folder / "pmc.data")

    def export(self, *arguments, status=0):
        return tool.run("export", *arguments, status=status, cwd=self.folder)


class Callgrind(ViewerCase):
    def test_own_and_inclusive_costs_are_right_under_any_recursion(self):
        pick, made = random.Random(2), Recording(("cycles", "instructions:u")).begin()
        own, inclusive = Counter(), Counter()
        for _ in range(200):
            stack = pick.choices("abcde", k=pick.randint(1, 7))
            made.samples(stack, 1, 1000, 3000)
            own[stack[-1]] += 3000
            inclusive.update(dict.fromkeys([*stack, "[all]"], 3000))
        made.end().save(self.input)
        self.assertIn("cannot count calls", self.export("-o", "callgrind.out.1").stderr)
        path = self.folder / "callgrind.out.1"
        self.assertEqual(consumers.callgrind_costs(path, "instructions_u"), own)
        self.assertEqual(consumers.callgrind_costs(path, "instructions_u", "--inclusive=yes"),
                         inclusive)
        self.assertEqual(consumers.callgrind_costs(path, "samples", "--inclusive=yes")["[all]"],
                         200)
        self.assertIn("cannot count calls", tool.command("callgrind_annotate", path).stdout)


class Script(ViewerCase):
    def sums(self, *arguments):
        found = Counter()
        for comm, tid, period, event, stack in consumers.script_samples(
                self.export("--format=script", *arguments).stdout):
            found[comm, tid, event, ";".join(stack)] += period
        return found

    def test_a_sample_has_its_thread_its_stack_and_its_period(self):
        self.assertEqual(self.sums(), {("boss", 100, "cycles", "main;parse"): 120000,
                                       ("boss", 100, "cycles", "main;load;vfs_read"): 40000,
                                       ("helper", 101, "cycles", "start;crunch"): 50000})
        self.assertEqual(self.sums("--event=instructions", "--no-kernel", "--function=load"),
                         {("boss", 100, "instructions", "main;load"): 20000})
        self.assertEqual(self.sums("--event=samples", "--tid=101"),
                         {("helper", 101, "samples", "start;crunch"): 50})

    def test_a_wait_is_a_sample_of_its_length(self):
        folded = consumers.folded_counts(self.export("--event=off-cpu").stdout)
        self.assertEqual(list(folded), ["main;join"])
        self.assertEqual(self.sums("--event=off-cpu"),
                         {("boss", 100, "off-cpu", "main;join"): folded["main;join"]})

    def test_counts_that_no_sample_stands_for_are_owned_up_to(self):
        made = Recording().begin().samples("main", 150).switch(region="brief")
        made.samples("", 1, 50000).end().save(self.input)
        out = self.export("--format=script")
        for text in (out.stderr, out.stdout.splitlines()[-1]):
            self.assertIn("warning: the samples stand for 75% of the cycles", text)

    def test_times_that_the_input_lacks_are_owned_up_to(self):
        self.assertNotIn("no time", self.export("--format=script").stderr)
        without_times().write(self.input)
        self.assertIn("have no time", self.export("--format=script").stderr)


def firefox_stack(shared, index):
    stacks, path = shared["stackTable"], []
    while index is not None:
        function = shared["frameTable"]["func"][stacks["frame"][index]]
        path.insert(0, shared["stringArray"][shared["funcTable"]["name"][function]])
        index = stacks["prefix"][index]
    return ";".join(path)


class Firefox(ViewerCase):
    def load(self, *arguments):
        self.export("-o", "out.firefox.json", *arguments)
        profile = json.loads((self.folder / "out.firefox.json").read_text())
        tables = [*profile["shared"].values(), *(track["samples"] for track in profile["counters"]),
                  *(thread[key] for thread in profile["threads"] for key in ("samples", "markers"))]
        for table in tables:
            for column in table.values() if isinstance(table, dict) else ():
                if isinstance(column, list):
                    self.assertEqual(len(column), table["length"])
        return profile

    def test_threads_have_their_samples_and_processes_their_counts(self):
        profile = self.load()
        self.assertEqual(
            {(thread["name"], thread["pid"], thread["tid"]): Counter(
                firefox_stack(profile["shared"], stack) for stack in thread["samples"]["stack"])
             for thread in profile["threads"]},
            {("boss", "100", 100): {"main;parse": 120, "main;load;vfs_read": 40},
             ("helper", "100", 101): {"start;crunch": 50}})
        self.assertEqual({track["name"]: sum(track["samples"]["count"])
                          for track in profile["counters"]},
                         {"cycles": 210000, "instructions": 310000})
        self.assertEqual([sum(thread["samples"]["weight"])
                          for thread in self.load("--event=instructions")["threads"]],
                         [260000, 50000])

    def test_regions_and_waits_are_markers(self):
        profile = self.load()
        shared, found = profile["shared"], {}
        for thread in profile["threads"]:
            columns = (thread["markers"][key] for key in ("name", "startTime", "endTime", "data"))
            for name, start, end, data in zip(*columns):
                found[thread["name"], shared["stringArray"][name]] = (
                    round(end - start), firefox_stack(shared, data.get("cause", {}).get("stack")))
        # It never leaves the region, though it is runnable for the last 40 ms.
        self.assertEqual(found["helper", "hot"], (90, ""))
        self.assertEqual(found["helper", "Runnable"], (40, ""))
        self.assertEqual(found["boss", "Off CPU: unknown"], (50, "main;join"))

    def test_a_process_without_samples_keeps_its_counts(self):
        made = Recording().begin().samples("main", 3, ns=10**6).switch(tid=200, pid=200)
        made.samples("", 1, 700, ns=10**6).end().save(self.input)
        self.assertEqual({track["pid"]: sum(track["samples"]["count"])
                          for track in self.load()["counters"]}, {"100": 3000, "200": 700})

    def test_later_runs_follow_under_other_ids(self):
        Recording().run({"a": 3}).run({"b": 2}).save(self.input)
        first, second = self.load()["threads"]
        self.assertEqual((first["tid"], second["tid"], second["pid"]), (100, "100.1", "100.1"))
        self.assertLessEqual(first["samples"]["time"][-1], second["samples"]["time"][0])

    def test_samples_without_times_are_refused(self):
        without_times().write(self.input)
        self.assertIn("needs the times", self.export("--format=firefox", status=2).stderr)


class Doubts(ViewerCase):
    def test_each_file_carries_the_warnings(self):
        made = format_v1.Recording("ticks", "a", "b").in_sets(0, 1, 2).switch(7, "worker")
        for _ in range(5):
            made.turn(1).sample("main", 1000, 9, 0).turn(2).sample("main", 1000, 0, 50)
        made.lose(3).sample("main", 1000).save(self.input)
        for suffix in ("pprof", "json", "firefox", "callgrind", "script"):
            path = self.folder / f"out.{suffix}"
            said = self.export("-o", path).stderr
            kept = consumers.pprof(path, "-comments") if suffix == "pprof" else path.read_text()
            for text in (said, kept):
                self.assertIn("scaled estimates", text, suffix)
                self.assertIn("3 records were lost", text, suffix)
        for name in ("script", "firefox"):
            out = self.export("--format", name, "--event=a", status=2)
            self.assertEqual((out.stdout, "not for each sample" in out.stderr), ("", True))


class RealBinary(ViewerCase):
    """Three samples in spin(), which is inlined into heavy(), called from main()."""

    def setUp(self):
        super().setUp()
        self.program = workloads.build("layers.c")
        code = tool.command("objdump", "-d", self.program).stdout
        self.loop = int(re.search(r"jne +(\w+) <heavy\+", code)[1], 16)
        self.back = int(re.search(r"call +\w+ <heavy>\n *(\w+):", code)[1], 16)
        names.profile(self.program, [[self.loop, self.back]] * 3).write(self.input)
        self.source = (workloads.FOLDER / "layers.c").read_text().splitlines()

    def line_of(self, text):
        number, = (number for number, line in enumerate(self.source, 1) if text in line)
        return number

    def test_pprof_has_the_first_line_of_each_function(self):
        self.export("-o", "out.pprof")
        found = re.findall(r"(\w+) \S+layers.c:[\d:]+ s=(\d+)",
                           consumers.pprof(self.folder / "out.pprof", "-raw"))
        self.assertEqual({name: int(line) for name, line in found},
                         {"spin": self.line_of("void spin("), "heavy": self.line_of("void heavy("),
                          "main": self.line_of("int main(")})

    def test_callgrind_annotate_puts_each_call_under_its_line(self):
        self.export("-o", "out.callgrind", "--event=samples")
        text = tool.command("callgrind_annotate", "--show=samples", "--show-percs=no",
                            "out.callgrind", cwd=self.folder).stdout
        self.assertRegex(text, r"\theavy\(\);\n *3 +=> \S+:heavy \(1x\)")
        self.assertRegex(text, r"\tspin\(700\);\n *3 +=> \S+:spin \(1x\)")
        self.assertRegex(text, r"\n *3 +\t+(for \(long i|__asm__)")

    def test_dump_shows_each_frame_s_address_and_binary(self):
        event = tool.json("dump", "--addresses", cwd=self.folder)["events"][-1]
        self.assertEqual(
            [(name, int(place["address"], 16), place["binary"], place["inlined"])
             for name, place in zip(event["frames"], event["addresses"], strict=True)],
            [("spin", self.loop, str(self.program), True),
             ("heavy", self.loop, str(self.program), False),
             ("main", self.back, str(self.program), False)])
        self.assertIn(f"<- main ({self.back:#x} in {self.program})",
                      tool.run("dump", "--addresses", cwd=self.folder).stdout)

    def test_the_filter_on_functions_finds_an_inlined_one(self):
        def rows(*arguments):
            return [(row["function"], row.get("inclusive_samples", row["samples"]))
                    for row in tool.json("report", *arguments, cwd=self.folder)["rows"]]

        self.assertEqual(rows("--function=spin"), [("heavy", 3)])
        self.assertEqual(rows("--function=spin", "--children"), [("spin", 3)])
        self.assertEqual(rows("--function=spin", "--no-inline"), [])
        self.assertEqual(rows("--callees=heavy"), [("heavy", 3), ("spin", 3)])
