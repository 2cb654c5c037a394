# SPDX-License-Identifier: GPL-2.0-or-later
"""The HTML report in headless Chromium, by mouse and by keyboard."""

import unittest

from lib import tool
from lib.browser import Browser
from lib.recordings import Recording, sprawling

ROW = 20
FUNCTION_NAMES = "#functions tbody tr:not(.line) .name"


def example():
    recording = Recording(("cycles", "instructions"),
                          facts={"command": "app --fast", "cpu_model": "Chip 9"})
    recording.begin(comm="boss").samples("main parse lex", 600, 1000, 500)
    recording.samples("main parse", 100, 1000, 500).lose(777)
    recording.switch(tid=101, comm="helper", cpu=1, domain="/jobs")
    return recording.samples("main write", 300, 1000, 3000).end()


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def setUp(self):
        self.folder = tool.scratch(self)

    def tearDown(self):
        self.assertEqual(self.page.problems, [])
        self.assertEqual(self.page.requests, [self.path.as_uri()])

    def show(self, recording, *arguments, scheme="light"):
        self.path = self.folder / "report.html"
        tool.run("export", "-i", recording.save(self.folder / "pmc.data"), "-o", self.path,
                 *arguments)
        self.page.open(self.path, scheme)

    def selected(self):
        return self.page.text("#flame-detail strong")

    def colour_at(self, across, row):
        """Read from a copy, since Chromium warns of a canvas that is read often."""
        return self.page.evaluate(f"""{{
            const canvas = document.getElementById("flame-canvas");
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.round(canvas.width * {across}), -{row * ROW + 2});
            [...copy.getImageData(0, 0, 1, 1).data];
        }}""")

    def test_it_opens_with_the_command_machine_totals_ledger_and_warnings(self):
        self.show(example())
        self.assertEqual((self.page.text("h1"), self.page.text("#machine")),
                         ("app --fast", "Chip 9"))
        self.assertEqual(self.page.texts(".total strong"),
                         ["1,000", "1.00 M", "1.25 M", "1.25", "1.00 ms"])
        self.assertEqual(self.page.texts("#ledger tbody tr:first-child td"),
                         ["cycles", "", "1,000,000", "0", "0", "0", "777", "1,000,777"])
        self.assertIn("lost", self.page.text(".warning"))

    def test_a_click_zooms_and_the_button_resets(self):
        self.show(example())
        self.page.click("#flame-canvas", 0.8, 2.5 * ROW)
        self.assertEqual(self.selected(), "write")
        self.page.click("#flame-canvas", 0.1, 2.5 * ROW)
        self.assertEqual(self.selected(), "write")
        self.page.click("#reset")
        self.page.click("#flame-canvas", 0.1, 2.5 * ROW)
        self.assertEqual(self.selected(), "parse")

    def test_another_counter_changes_the_widths_and_the_ranking(self):
        self.show(example())
        self.page.focus("#width")
        self.page.press("ArrowDown", "ArrowDown")
        self.page.click("#flame-canvas", 0.4, 2.5 * ROW)
        self.assertEqual(self.selected(), "write")
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["write", "lex", "parse"])

    def test_colour_by_ipc_tells_stalls_from_throughput(self):
        self.show(example())
        self.assertEqual(self.colour_at(0.5, 2), self.colour_at(0.9, 2))
        self.page.focus("#colour")
        self.page.press("ArrowDown")
        low, high = self.colour_at(0.5, 2), self.colour_at(0.9, 2)
        self.assertTrue(low[0] > low[2] and high[2] > high[0], (low, high))

    def test_search_counts_each_stack_once_and_takes_a_broken_regex_as_text(self):
        self.show(example())
        self.page.press("/", *"parse|lex")
        self.assertEqual(self.page.text("#matches"), "in 70.0% of cycles")
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["lex", "parse"])
        self.page.press("(")
        self.assertEqual(self.page.text("#matches"), "in 0.0% of cycles")

    def test_the_keyboard_alone_walks_zooms_sorts_and_reads_the_timeline(self):
        self.show(example())
        self.page.press("/", "Tab", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowLeft")
        self.assertEqual(self.selected(), "write")
        self.page.press("Escape")
        self.assertEqual(self.selected(), "all")
        self.page.press("Tab", "Enter")
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["lex", "parse", "write"])
        self.page.press("Enter")
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["write", "parse", "lex"])
        self.page.focus("#timeline")
        self.page.press("ArrowRight")
        self.assertEqual(self.page.text("#timeline-detail strong"), "boss 100")
        self.page.press("ArrowDown", "ArrowRight")
        self.assertRegex(self.page.text("#timeline-detail"), "helper 101CPU 1at .*domain /jobs")

    def test_it_follows_the_systems_theme_until_told_otherwise(self):
        self.show(example(), scheme="dark")
        dark = self.colour_at(0.5, 1)
        self.page.click("#theme")
        self.assertGreater(min(self.colour_at(0.5, 1)[:3]), max(dark[:3]) - 20)
        self.assertGreater(sum(self.colour_at(0.5, 1)), sum(dark) + 200)

    def test_a_comparison_colours_the_change_and_can_show_what_went(self):
        Recording().run({"main worse": 500, "main gone": 500}).save(self.folder / "base.data")
        self.show(Recording().run({"main worse": 1200}), "--base", self.folder / "base.data")
        self.assertEqual(self.page.texts("#functions tbody td:last-child"), ["+140.00%", "gone"])
        self.page.focus("#side")
        self.page.press("ArrowDown")
        gone, worse = self.colour_at(0.3, 2), self.colour_at(0.8, 2)
        self.assertTrue(gone[2] > gone[0] and worse[0] > worse[2], (gone, worse))

    def test_a_comparison_does_not_lead_with_cost_that_only_moved(self):
        Recording().run({"main a b": 500, "main worse": 500}).save(self.folder / "base.data")
        self.show(Recording().run({"main a": 500, "main worse": 600}),
                  "--base", self.folder / "base.data")
        self.assertEqual(self.page.texts("#functions tbody td:last-child"),
                         ["+20.00%", "0.00% besides 500,000 moved out",
                          "0.00% besides 500,000 moved in"])

    def test_states_add_a_width_in_time(self):
        recording = Recording(off_cpu=True).begin().samples("main work", 100)
        recording.switch(tid=0, blocked_in="main nap").samples("", 1, 0, ns=300000)
        self.show(recording.switch().end(), "--states")
        self.page.click("#flame-canvas", 0.7, 1.5 * ROW)
        self.assertRegex(self.page.text("#flame-detail"), r"^\[off-cpu\].* CPU 300 µs \(75.0%\)")

    def test_a_ratio_from_few_samples_is_marked(self):
        recording = Recording(("cycles", "instructions")).begin()
        self.show(recording.samples("often", 500, 10, 20).samples("seldom", 3, 10, 5).end())
        self.assertEqual(self.page.texts("#functions tbody td:nth-child(6)"), ["2.00", "~0.50"])

    def test_an_empty_selection_still_draws_and_names_its_filter(self):
        self.show(example(), "--comm=nobody")
        self.assertEqual(self.page.text("#kind"), "profile, only --comm nobody")
        self.assertEqual(self.page.text("#functions-note"), "0 of 0 functions")

    def test_a_million_samples_in_distinct_stacks_fit_ten_megabytes_and_keep_their_total(self):
        self.show(sprawling(1000000))
        self.assertLessEqual(self.path.stat().st_size, 10_000_000)
        self.assertEqual(self.page.text(".total"), "samples1.00 M1,000,000 ")
        self.assertIn("narrowest boxes", self.page.text("#flame-note"))
