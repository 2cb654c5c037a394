# SPDX-License-Identifier: GPL-2.0-or-later
"""The exports that other programs read: each through its reader, with the report's totals."""

import re
import subprocess
import unittest

from lib import consumers, data, perf_data, tool, workloads
from lib.recordings import Recording

READ = ("main", "load", ("vfs_read", "[kernel]"))


def two_threads():
    recording = Recording(("cycles", "instructions")).begin(comm="boss")
    recording.samples("main parse", 300, 1000, 2000).samples(READ, 100, 1000, 500)
    recording.switch(tid=101, comm="helper", cpu=1, domain="/jobs", region="hot")
    recording.samples("start parse parse", 50, 1000, 1000)
    recording.samples([("do_softirq", "[kernel]")], 5, 1000, 1000)
    # No sample falls in this region.
    recording.switch(tid=101, comm="helper", cpu=1, domain="/jobs", region="brief")
    return recording.samples("", 1, 70, 30).end()


class ExportCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.input = two_threads().save(self.folder / "pmc.data")

    def export(self, *arguments, status=0):
        return tool.run("export", "-i", self.input, *arguments, status=status, cwd=self.folder)

    def folded(self, *arguments):
        return consumers.folded_counts(self.export("--format=folded", *arguments).stdout)


class Folded(ExportCase):
    def test_each_stack_has_its_samples_or_its_counter(self):
        self.assertEqual(self.folded(), {"main;parse": 300, "main;load;vfs_read": 100,
                                         "start;parse;parse": 50, "do_softirq": 5})
        self.assertEqual(self.folded("--event=instructions", "--tid=101"),
                         {"start;parse;parse": 50000, "do_softirq": 5000, "[unsampled]": 30})

    def test_no_kernel_drops_frames_but_no_sample(self):
        self.assertEqual(self.folded("--no-kernel"), {"main;parse": 300, "main;load": 100,
                                                      "start;parse;parse": 50, "[kernel]": 5})

    def test_threads_are_labelled_or_split_into_files(self):
        self.assertEqual(self.folded("--threads=label", "--cpu=1"),
                         {"helper-100/101;start;parse;parse": 50, "helper-100/101;do_softirq": 5})
        self.export("--threads=split", "-o", "new/folder")
        self.assertEqual({path.name: consumers.folded_counts(path.read_text())
                          for path in (self.folder / "new/folder").iterdir()},
                         {"100-100.folded": self.folded("--tid=100"),
                          "100-101.folded": self.folded("--tid=101")})

    def test_states_put_time_on_and_off_the_cpu_in_one_unit(self):
        for counter, step in (("cycles", 30), ("cpu-clock", 10)):
            recording = Recording((counter,), off_cpu=True).begin()
            recording.samples("main a", 30, step, ns=10).samples("main b", 10, step, ns=10)
            recording.switch(tid=0, blocked_in="main nap").samples("", 1, 0, ns=5000)
            recording.switch().end().save(self.input)
            self.assertEqual(self.folded("--states"),
                             {"[on-cpu];main;a": 300, "[on-cpu];main;b": 100,
                              "[off-cpu];main;nap": 5000})

    def test_a_very_deep_stack_is_whole_in_every_format(self):
        Recording().run({"dive " * 20000: 1}).save(self.input)
        self.assertEqual(self.folded(), {";".join(["dive"] * 20000): 1})
        for name in ("x.svg", "x.html", "x.pprof"):
            self.export("-o", name)
        self.assertEqual(consumers.pprof_top(self.folder / "x.pprof"), {"dive": (1, 1)})


class Totals(ExportCase):
    def check_totals(self):
        report = tool.json("report", "-i", self.input)
        self.export("-o", "out.pprof")
        for event, total in {"samples": report["samples"], **report["total"]}.items():
            with self.subTest(event=event):
                folded = self.export("--event", event).stdout_bytes
                svg = self.export("--event", event, "--format=svg").stdout_bytes
                top = consumers.pprof_top(self.folder / "out.pprof", "-sample_index", event)
                boxes = consumers.flamegraph_boxes(folded)
                self.assertIn(("all", total), [box[:2] for box in boxes])
                self.assertEqual(consumers.svg_boxes(svg)[0][:2], ("all", total))
                self.assertEqual(sum(flat for flat, _ in top.values()), total)

    def test_totals_equal_the_reports_for_a_recording(self):
        self.check_totals()

    def test_totals_equal_the_reports_for_real_perf_data(self):
        self.input = data.path("perf/quipper/perf.data.callgraph-3.8")
        self.check_totals()


class Svg(ExportCase):
    def boxes(self, *arguments):
        svg = self.export("--format=svg", *arguments).stdout_bytes
        return {name: box for name, _, box in consumers.svg_boxes(svg)}

    def test_boxes_are_as_wide_as_their_share_and_stand_on_their_callers(self):
        boxes = self.boxes("--tid=100")
        main, load, parse = ({key: float(boxes[name][key]) for key in ("x", "y", "width")}
                             for name in ("main", "load", "parse"))
        self.assertAlmostEqual(load["width"] / main["width"], 0.25, places=2)
        self.assertAlmostEqual(parse["x"], load["x"] + load["width"], delta=1)
        self.assertLess(load["y"], main["y"])

    def test_a_differential_graph_compares_means_by_name(self):
        base = Recording(binary="/old")
        for _ in range(3):
            base.run({"main worse.isra.0": 100, "main better": 200, "main same": 50,
                      "main went": 50})
        base.run({"main same": 999}, failed=True).save(self.folder / "base.data")
        Recording().run({"main worse": 200, "main better": 100, "main same": 50}).save(self.input)
        colours = {name: bytes.fromhex(box["fill"][1:])
                   for name, box in self.boxes("--base=base.data").items()}
        self.assertGreater(colours["worse"][0], colours["worse"][2] + 100)
        self.assertGreater(colours["better"][2], colours["better"][0] + 100)
        self.assertEqual(len(set(colours["same"])), 1)
        self.assertIn("12.5% of the base", self.export("--format=svg", "--base=base.data").stdout)


class Pprof(ExportCase):
    def test_samples_are_labelled_with_thread_cpu_domain_and_region(self):
        self.export("-o", "out.pb.gz")
        for label, count in {"thread=boss": 400, "cpu=^0$": 400, "tid=^101$": 55,
                             "domain=/jobs": 55, "region=hot": 55}.items():
            top = consumers.pprof_top(self.folder / "out.pb.gz", "-tagfocus", label)
            self.assertEqual(sum(flat for flat, _ in top.values()), count, label)


class RealBinary(ExportCase):
    """perf.data with chosen samples in a real program."""

    def sample(self, counts, *flags, period=1):
        self.program = workloads.build("layers.c", *flags)
        notes = tool.command("readelf", "-n", self.program).stdout
        self.build_id = re.search(r"Build ID: (\w+)", notes)[1]
        code = tool.command("objdump", "-d", self.program).stdout
        bias, start = (0, 0x400000) if "-no-pie" in flags else (0x555555554000, 0x555555554000)
        recording = perf_data.PerfData()
        recording.mmap(7, start, 0x2000, str(self.program), build_id=bytes.fromhex(self.build_id))
        for name, count in counts.items():
            loop = re.search(rf"jne +(\w+) <{name}\+", code)[1]
            after_call = re.search(rf"call +\w+ <{name}>\n *(\w+):", code)[1]
            chain = [perf_data.USER, bias + int(loop, 16), bias + int(after_call, 16)]
            recording.sample(chain[1], pid=7, time=1, period=period, chain=chain)
            recording.records += recording.records[-1:] * (count - 1)
        recording.write(self.input)

    def test_pprof_has_the_build_id_lines_and_inlined_calls(self):
        self.sample({"heavy": 7, "light": 2})
        self.export("-o", "out.pprof")
        path = self.folder / "out.pprof"
        self.assertEqual(consumers.pprof_top(path), {"spin (inline)": (9, 9), "heavy": (0, 7),
                                                     "light": (0, 2), "main": (0, 9)})
        source = (workloads.FOLDER / "layers.c").read_text().splitlines()
        call = source.index("\t\theavy();") + 1
        self.assertRegex(consumers.pprof(path, "-top", "-lines"),
                         rf"(?s)Build ID: {self.build_id}.* 7 +\S+ +main \S*layers.c:{call}\n")

    def test_gprof_ranks_as_the_report_does_also_past_a_full_bin(self):
        for flags in (["-pie", "-fPIE"], ["-no-pie"]):
            self.sample({"light": 140000, "heavy": 70000, "middle": 3}, *flags)
            self.export("--format=gmon", "-o", "new/gmon")
            path = self.folder / f"new/gmon/gmon.{self.build_id}.out"
            rows = tool.json("report", "-i", self.input)["rows"]
            self.assertEqual(consumers.gprof_flat(self.program, path),
                             [(row["function"], row["samples"]) for row in rows])
            self.assertRegex(tool.command("gprof", "-b", "-q", self.program, path).stdout,
                             r" 70000/70000 +main \[\d\]\n\[\d\].* heavy")

    def test_gmon_of_a_large_counter_stays_small_and_names_its_unit(self):
        self.sample({"heavy": 700, "middle": 200}, period=10**9)
        self.export("--format=gmon", "--event=cycles", "-o", ".")
        path = self.folder / f"gmon.{self.build_id}.out"
        self.assertEqual(consumers.gprof_flat(self.program, path),
                         [("heavy", 7e6), ("middle", 2e6)])
        self.assertIn("1e5 cycles", tool.command("gprof", "-b", "-p", self.program, path).stdout)
        self.assertLess(path.stat().st_size, 200000)


class Refusals(ExportCase):
    def test_a_bad_request_gets_one_line_and_leaves_the_output_alone(self):
        kept = self.folder / "kept"
        kept.write_text("mine")
        for arguments, reason in {
            "--format=png": "folded", "--event=cycels": "cycles, instructions",
            "--states": "--off-cpu", "--base=pmc.data": "does not take --base",
            "--format=html --threads=split": "does not take --threads split",
            "--format=svg --base=missing": "missing", "--format=svg --base=kept": "kept",
            "--format=gmon": "kept", "--threads=split -o -": "folder",
            "--format=gmon -o -": "folder", "-o pmc.data": "overwrite", "-o /dev/full": "space",
        }.items():
            with self.subTest(arguments):
                result = self.export("-o", kept, *arguments.split(), status=2)
                self.assertRegex(result.stderr, rf"\Apmccollect: .*{reason}.*\n\Z")
                self.assertEqual(kept.read_text(), "mine")

    def test_an_empty_selection_names_its_filter_in_every_format(self):
        for name in ("folded", "svg", "html", "pprof", "gmon", "callgrind", "script", "firefox"):
            result = self.export("--format", name, "--cpu=0", "--comm=nobody", "-o", name)
            self.assertIn("--comm", result.stderr)
        self.assertEqual(consumers.svg_boxes((self.folder / "svg").read_bytes()), [])

    def test_a_closed_pipe_ends_the_program_quietly(self):
        Recording().run({f"function_{n}": 1 for n in range(20000)}).save(self.input)
        for arguments in (["export"], ["export", "--format=html"], ["report", "--top=0"]):
            with subprocess.Popen([tool.PATH, *arguments], cwd=self.folder, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE) as process:
                process.stdout.close()
                self.assertEqual(process.stderr.read(), b"")
