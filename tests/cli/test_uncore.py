# SPDX-License-Identifier: GPL-2.0-or-later
"""Uncore and energy events in the readers. drivers/test_uncore.py counts them live."""

import json
import unittest

from lib import raw, tool
from lib.browser import Browser
from lib.format_v1 import Recording, number

PKG = "power/energy-pkg/"
FINAL, STOPPED = 1, 2
MS = 1_000_000


def runs_of(*joules, flags=FINAL, unit="Joules"):
    """Each run takes 2 s by its meter, and has 4 operations."""
    made = Recording()
    for index, amount in enumerate(joules):
        if index:
            made.begin_run()
        made.meter(PKG, 0, 0, unit=unit).switch(7, "a").sample("main;f", 1000)
        made.meter(PKG, 2 * amount, 2000 * MS, flags, unit).end_run(operations=4)
    return made


class Readers(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)

    def report(self, made, *arguments):
        return tool.json("report", "-i", made.save(self.folder / "pmc.data"), *arguments)

    def diff(self, base, new, *arguments, status=0):
        return tool.run("diff", *arguments, base.save(self.folder / "base"),
                        new.save(self.folder / "new"), status=status)

    def test_a_report_has_them_beside_the_counters(self):
        report = self.report(runs_of(10, 20, 30))
        self.assertEqual(report["total"], {"cycles": 3000})
        self.assertEqual(report["whole_machine"], [{
            "name": PKG, "mean": 20, "per_operation": 5, "spread_percent": 50, "runs": 3,
            "invalid": False, "unit": "Joules", "per_second": 10}])
        self.assertRegex(tool.run("report", "-i", self.folder / "pmc.data").stdout,
                         r"energy-pkg/ +20.00 +5.00 +\+-50% +10.00 W +Joules, whole machine")

    def test_only_the_unfiltered_total_has_a_metric_of_them(self):
        metric = "--metric", f"each={PKG}/cycles"
        report = self.report(runs_of(10, 30), *metric)
        self.assertEqual((report["metrics"]["each"], report["rows"][0]["metrics"]["each"]),
                         (0.02, None))
        report = self.report(runs_of(10, 30), *metric, "--pid", "7")
        self.assertEqual((report["metrics"]["each"], report["whole_machine"][0]["mean"]),
                         (None, 20))
        self.assertIn("no filter applies", "".join(report["warnings"]))

    def test_one_that_stopped_or_lacks_its_last_reading_has_no_value(self):
        for flags in FINAL | STOPPED, 0:
            entry, = self.report(runs_of(10, flags=flags))["whole_machine"]
            self.assertEqual((entry["mean"], entry["per_second"], entry["invalid"]),
                             (None, None, bool(flags)))
            self.diff(runs_of(10), runs_of(10, flags=flags), "--fail-above", f"{PKG}=1", status=2)

    def test_a_gate_judges_them_for_each_operation_and_blames_no_function(self):
        gate = "--format", "json", "--fail-above", "energy-pkg=5"
        self.diff(runs_of(100, 101, 99), runs_of(102, 103, 101), *gate)
        result = self.diff(runs_of(100, 101, 99), runs_of(120, 121, 119), *gate, status=1).json()
        self.assertEqual([result["totals"][-1][key] for key in ("base", "new", "unit")],
                         [25, 30, "Joules"])
        self.assertIn("whole machine's, so no function", result["gates"][0]["message"])

    def test_other_units_are_not_compared(self):
        result = self.diff(runs_of(10), runs_of(10, unit="MiB"))
        self.assertNotIn(PKG, result.stdout)
        self.assertIn(f"has {PKG} in MiB", result.stderr)

    def test_an_impossible_scale_or_an_unlisted_event_is_refused(self):
        for made in (Recording().meter(PKG, 1, 1, scale=float("nan")),
                     Recording().event(1, -1, number(20, 4, 0, 0, 0, 0), tid=0)):
            result = tool.run("report", "-i", made.save(self.folder / "pmc.data"), status=2)
            self.assertIn("malformed", result.stderr)


class Tracks(unittest.TestCase):
    def export(self, name, readings, *arguments):
        """readings are (time, count, measured time), in milliseconds and half joules."""
        folder, last = tool.scratch(self), readings[-1][0] * MS
        (folder / "raw").write_bytes(
            raw.MAGIC + raw.begin({"cycles": 100}) +
            raw.relay(0, raw.current(0, 7, [0], raw.START), raw.sample(last, 7, [9], 0x1010)) +
            b"".join(raw.meter(time * MS, PKG, count, measured * MS, time * MS == last)
                     for time, count, measured in readings) + raw.end([9]))
        tool.run("record", "--replay", folder / "raw", "-o", folder / "pmc.data")
        tool.run("export", "-i", folder / "pmc.data", "-o", folder / name, *arguments)
        return folder / name

    def test_the_trace_has_each_steps_rate_and_none_in_a_pause(self):
        path = self.export("trace", [(0, 0, 0), (100, 2, 100), (200, 2, 100), (300, 8, 200)],
                           "--format", "trace")
        self.assertEqual([(event["ts"], event["args"]["Joules per second"])
                          for event in json.loads(path.read_text())["traceEvents"]
                          if event["name"] == PKG],
                         [(0, 10), (100_000, 0), (200_000, 30), (300_000, 0)])

    def test_the_firefox_profile_has_each_steps_amount(self):
        path = self.export("out.firefox", [(0, 0, 0), (100, 2, 100), (200, 2, 100), (300, 8, 200)])
        steps, = (track["samples"] for track in json.loads(path.read_text())["counters"]
                  if track["name"] == f"{PKG} (Joules, whole machine)")
        self.assertEqual(list(zip(steps["time"], steps["count"])),
                         [(0, 0), (100, 1), (200, 0), (300, 3)])

    def test_the_page_has_a_card_and_a_track_of_bounded_size(self):
        readings = [(time, time + 2 * max(time - 2000, 0), time) for time in range(4001)]
        page = Browser()
        self.addCleanup(page.close)
        page.open(self.export("report.html", readings))
        self.assertIn(f"{PKG}4,000 Jouleswhole machine; 1,000 W", page.texts(".total"))
        self.assertLessEqual(page.evaluate("data.timeline.meters[0].steps.length"), 1024)
        for across, watts in (0.3, "500"), (0.8, "1,500"):
            page.evaluate(f"""{{ const canvas = byId("timeline");
                const box = canvas.getBoundingClientRect();
                canvas.dispatchEvent(new MouseEvent("mousemove",
                    {{ clientX: box.x + {across} * box.width, clientY: box.y + 5 }})) }}""")
            self.assertIn(f"{PKG} {watts} W", page.texts("#timeline-detail span"))
        self.assertEqual(page.problems, [])
