# SPDX-License-Identifier: GPL-2.0-or-later
"""The HTML report in headless Chromium, by mouse and by keyboard."""

import random
import re
import shlex
import shutil
import unittest
from collections import Counter
from pathlib import Path

from lib import format_v1, names, tool, workloads
from lib.browser import Browser
from lib.perf_data import Event
from lib.recordings import Recording, sprawling

ROW = 20
LABEL = 64  # pixels left of the timeline's lanes
MS = 1_000_000
HAS_CONTEXTS = 2
FUNCTION_NAMES = "#functions .name"


def example():
    recording = Recording(("cycles", "instructions"),
                          facts={"command": "app --fast", "cpu_model": "Chip 9"})
    recording.begin(comm="boss").samples("main parse lex", 600, 1000, 500)
    recording.samples("main parse", 100, 1000, 500).lose(777)
    recording.switch(tid=101, comm="helper", cpu=1, domain="/jobs")
    return recording.samples("main write", 300, 1000, 3000).end()


def machine():
    """Four seconds of a server with two threads, short compilers, and a thread that is renamed.

    The rider has bursts that no sample sees, and some compilers have no sample at all.
    """
    pick = random.Random(1)
    recording = Recording(("cycles", "page-faults")).begin()
    for second in range(4):
        for tid in (100, 101):
            recording.switch(tid, "server")
            for stack in ("main serve read", f"main serve phase{second}", f"main task{tid}"):
                recording.samples(stack, 100, pick.randrange(600, 1400), pick.randrange(9), ns=MS)
            recording.samples("", 1, 300, 90000 * (second == 3), ns=MS)
        for pid in range(200 + 10 * second, 210 + 10 * second):
            recording.switch(pid, "cc 1", pid=pid, domain=f"/job{pid % 2}")
            recording.samples("", 1, 400, 7, ns=(10 - pid % 3) * MS)
            recording.samples(f"main pass{pid % 4}", pid % 3, 1000, pick.randrange(50), ns=MS)
        recording.switch(300, "young" if second < 2 else "old", pid=300)
        recording.samples(f"main age{second}", 298, 1000, 1, ns=MS)
    return recording.end()


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def setUp(self):
        self.folder = tool.scratch(self)

    def tearDown(self):
        self.assertEqual(self.page.problems, [])
        self.assertEqual({url.partition("#")[0] for url in self.page.requests},
                         {self.path.as_uri()})

    def show(self, recording, *arguments, **looks):
        return self.export(recording.save(self.folder / "pmc.data"), *arguments, **looks)

    def export(self, source, *arguments, **looks):
        """Returns what the export said."""
        self.input = source
        self.path = self.folder / f"report{len(list(self.folder.glob('*.html')))}.html"
        result = tool.run("export", "-i", source, "-o", self.path, *arguments)
        self.page.open(self.path, **looks)
        return result.stderr

    def figures(self):
        """By function, the table's whole numbers: self and total, for each counter."""
        return dict(self.page.evaluate("""[...document.querySelectorAll("#functions tbody tr")]
            .map(row => [row.querySelector(".name").title, [...row.querySelectorAll(".amount")]
                .map(cell => Number(cell.title.replaceAll(",", "")))])"""))

    def assert_as_reported(self, options):
        """The page names these options, and has the figures of a report with them."""
        self.assertEqual(self.page.text("#repeat-command"), f"pmccollect report {options}")
        self.page.evaluate("byId('more').click()")
        report = tool.json("report", "-i", self.input, "--top=0", "--children",
                           *shlex.split(options))
        expected = {row["function"]: [
            row["samples"], row["inclusive_samples"],
            *(row[kind][name] for name in row["values"] for kind in ("values", "inclusive"))]
                    for row in report["rows"]}
        shown = self.figures()
        self.assertTrue(expected)
        for name in {*shown, *expected} - {"[unsampled]"}:
            self.assertEqual(shown[name][:2], expected[name][:2], name)
        for name, values in expected.items():
            # A report rounds each pool's shares to whole counts.
            for ours, theirs in zip(shown.get(name, [0] * len(values)), values, strict=True):
                self.assertAlmostEqual(ours, theirs, delta=2, msg=name)
        self.assertEqual([row[1] for row in self.page.rows("#ledger")],
                         [f"{total:,}" for total in report["total"].values()])
        self.assertIn(f"samples {report['samples']:,} (100.0%)", self.page.text("#flame-detail"))

    def drag(self, start, end, length):
        """Over those seconds, of a timeline of that length."""
        width = self.page.box("#timeline")["width"] - LABEL
        self.page.drag("#timeline", LABEL + width * start / length, LABEL + width * end / length)

    def open_function(self, name):
        self.page.click(f'#functions .name[title="{name}"]')

    def mixer(self, binary):
        """A profile of mix(): the fewer cycles, the more misses. Returns both, by line."""
        addresses = names.instructions(binary, "mix")
        chains = dict(zip(addresses, names.llvm_chains(binary, addresses)))
        data = names.profile(binary, [], events=[Event("cycles"), Event("cache-misses", config=3)])
        counts = {}
        for rank, address in enumerate(addresses, 1):
            _, file, line = chains[address][0]
            for event, period in enumerate((rank, 1000 // rank)):
                names.add_sample(data, [address, names.instructions(binary, "main")[1]],
                                 event=event, period=period)
                counts.setdefault((file, line), Counter())[event] += period
        data.write(self.folder / "perf.data")
        return counts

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
                         ["cycles", "1,000,000", "0", "0", "0", "777", "1,000,777"])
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
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["write", "lex", "parse", "main"])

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
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["lex", "main", "parse", "write"])
        self.page.press("Enter")
        self.assertEqual(self.page.texts(FUNCTION_NAMES), ["write", "parse", "main", "lex"])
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
        self.assertEqual(self.page.texts("#functions td:nth-child(4) .change > :last-child")[:2],
                         ["+140.00%", "gone"])
        self.page.focus("#side")
        self.page.press("ArrowDown")
        gone, worse = self.colour_at(0.3, 2), self.colour_at(0.8, 2)
        self.assertTrue(gone[2] > gone[0] and worse[0] > worse[2], (gone, worse))

    def test_a_comparison_does_not_lead_with_cost_that_only_moved(self):
        Recording().run({"main a b": 500, "main worse": 500}).save(self.folder / "base.data")
        self.show(Recording().run({"main a": 500, "main worse": 600}),
                  "--base", self.folder / "base.data")
        self.assertEqual([(row[0], row[3]) for row in self.page.rows("#functions")],
                         [("worse app", "+100 k +20.00%"), ("main app", ""),
                          ("b app", "0.00% besides 500,000 moved out"),
                          ("a app", "0.00% besides 500,000 moved in")])

    def test_states_add_a_width_in_time(self):
        recording = Recording(off_cpu=True).begin().samples("main work", 100)
        recording.switch(tid=0, blocked_in="main nap").samples("", 1, 0, ns=300000)
        self.show(recording.switch().end(), "--states")
        self.page.click("#flame-canvas", 0.7, 1.5 * ROW)
        self.assertRegex(self.page.text("#flame-detail"), r"^\[off-cpu\].* CPU 300 µs \(75.0%\)")

    def test_a_ratio_from_few_samples_is_marked(self):
        recording = Recording(("cycles", "instructions")).begin()
        self.show(recording.samples("often", 500, 10, 20).samples("seldom", 3, 10, 5).end())
        self.assertEqual(self.page.texts("#functions tbody td:nth-child(8)"), ["2.00", "~0.50"])

    def test_an_empty_selection_still_draws_and_names_its_filter(self):
        self.show(example(), "--comm=nobody")
        self.assertEqual(self.page.text("#kind"), "profile, only --comm nobody")
        self.assertEqual(self.page.text("#functions-note"), "0 of 0 functions")

    def test_a_million_samples_in_distinct_stacks_fit_ten_megabytes_and_keep_their_total(self):
        self.show(sprawling(1000000))
        self.assertLessEqual(self.path.stat().st_size, 10_000_000)
        self.assertEqual(self.page.text(".total"), "samples1.00 M1,000,000 ")
        self.assertIn("narrowest boxes", self.page.text("#flame-note"))
        self.assertIn("approximate", self.page.text("#narrow-note"))
        # A sample takes a microsecond.
        self.page.focus("#time")
        self.page.press(*"0.2,0.7", "Enter")
        self.assertEqual(self.page.text(".total"), "samples500 k500,000 50.0% of the export")
        # The second frame of a stack is one of two functions, at random.
        self.page.click("#flame-canvas", 0.25, 2.5 * ROW)
        self.assertRegex(self.page.text("#flame-detail"), r"samples ~2[45]\d k")

    def test_a_name_a_process_and_a_thread_narrow_as_the_filters_do(self):
        self.show(machine())
        for menus, options in (({"comm": "server"}, "--comm server"),
                               ({"comm": "server", "tid": "101"}, "--comm server --tid 101"),
                               ({"comm": "cc 1"}, "--comm 'cc 1'"), ({"pid": "203"}, "--pid 203"),
                               ({"comm": "young"}, "--comm young"), ({"pid": "300"}, "--pid 300")):
            with self.subTest(options):
                for menu, value in menus.items():
                    self.page.choose(f"#{menu}", value)
                self.assert_as_reported(options)
                self.page.click("#everything")
        self.page.choose("#comm", "server")
        self.page.click("#flame-canvas", 0.9, 2.5 * ROW)
        self.assertEqual(self.selected(), "task101")

    def test_the_counts_before_a_rename_keep_the_old_name(self):
        made = format_v1.Recording().switch(7, "old").sample("main;f", 1000).work(500)
        made.event(12, 0, format_v1.number(made.string("new")), reads=True)
        self.show(made.sample("main;g", 200), fragment="#comm=old")
        self.assertEqual(self.figures()["f"], [1, 1, 1500, 1500])
        self.assert_as_reported("--comm old")

    def test_a_drag_over_the_timeline_narrows_as_time_does(self):
        self.show(machine())
        self.drag(2, 1, self.page.evaluate("data.timeline.bins * data.timeline.bin_ns") / 1e9)
        self.assert_as_reported("--time 1,2")
        self.assertEqual(self.page.texts(".total")[-1], "span1.00 sfrom 1 to 2 s")
        self.page.choose("#comm", "cc 1")
        self.assert_as_reported("--comm 'cc 1' --time 1,2")
        self.page.press("Escape")
        self.page.focus("#time")
        self.page.press(*"0.3333,2.5551", "Enter")
        self.assert_as_reported("--time 0.33,2.56")

    def test_a_span_is_of_every_run_and_keeps_the_exports_filters(self):
        recording = Recording()
        for late in ("late", "later"):
            recording.begin().samples("main early", 100, ns=MS).samples(f"main {late}", 50, ns=MS)
            recording.samples(["main", ("read", "[kernel]")], 50, ns=MS).end()
        for option in ("--no-kernel", "--function main,later,read"):
            self.show(recording, *option.split())
            self.drag(0.32, 0.38, self.page.evaluate(
                "data.timeline.bins * data.timeline.bin_ns") / 1e9)
            self.assertEqual(self.page.value("#time"), "0.12,0.18")
            shown = {name: values[0] for name, values in self.figures().items() if values[0]}
            self.assertEqual(shown, {"later": 31, "late": 31, "main": 58} if "-no" in option else
                             {"later": 31, "read": 58})
            self.assertEqual(self.page.text("#repeat-command"),
                             f"pmccollect report --time 0.12,0.18 {option}")

    def test_a_span_cuts_waits_and_leaves_out_what_it_cannot_cut(self):
        recording = Recording(off_cpu=True, tally=True).begin().samples("main work", 100, ns=MS)
        recording.switch(tid=0, blocked_in="main sleep").samples("", 1, 0, ns=300 * MS)
        self.show(recording.switch().tally("work", 5).end(), "--states", fragment="#time=0.05,0.25")
        self.assertEqual(self.page.texts(".total strong"),
                         ["51", "51,000", "150 ms", "unknown", "unknown", "201 ms", "200 ms"])
        self.assertIn("executed:u is an emulator's tally", self.page.text("#narrow-note"))

    def test_a_wait_whose_end_was_lost_stays_in_its_own_span(self):
        made = format_v1.Recording("cycles", "off-cpu").switch(8, "other")
        made.sample("main;work", 1000).switch(7, "app")
        made.wait_for_lock("main;take", 0, None, 8).pass_time(100 * MS).lose(5).pass_time(300 * MS)
        made.running[0] = 7
        self.show(made.switch(8), fragment="#time=0,0.05")
        self.assertEqual(self.figures()["take"][4], 42 * MS)
        self.assert_as_reported("--time 0,0.05")
        # The other exports that place waits in time end it at the loss too.
        self.assertRegex(
            tool.run("export", "-i", self.input, "--format=script", "--event=off-cpu").stdout,
            r" 0\.109000\d*: +101000000 ")

    def test_a_span_may_lie_past_the_commands_elapsed_time(self):
        made = format_v1.Recording().pass_time(300 * MS).switch(7, "app").sample("main;f", 1000)
        self.show(made.pass_time(100 * MS).sample("main;g", 1000).end_run(elapsed=100 * MS),
                  fragment="#time=0.2,0.35")
        self.assertEqual(self.page.texts(".total")[-1], "span150 msfrom 0.2 to 0.35 s")

    def test_the_command_that_repeats_a_view_has_the_exports_filters_whole_and_quoted(self):
        self.show(machine(), "--comm=cc 1", "--cpu=0-39,41", fragment="#time=1,2")
        self.assert_as_reported("--comm 'cc 1' --time 1,2 --cpu 0-39,41")

    def test_a_thread_named_null_is_not_one_without_a_name(self):
        made = format_v1.Recording().switch(7, "null").sample("f", 1000)
        self.show(made.switch(8).sample("g", 1000), fragment="#comm=null")
        self.assert_as_reported("--comm null")

    def test_contexts_say_whether_they_were_counted_and_have_their_base(self):
        def calls(cycles):
            made = format_v1.Recording().with_flags(HAS_CONTEXTS).switch(7, "app")
            made.context("user", enters=False).sample("main", 1000)
            for _ in range(2):
                made.context("syscall:read").sample("main;read", cycles).context("user", False)
            return made

        self.show(calls(1500))
        self.assertEqual(self.page.rows("#contexts")[0],
                         ["syscall:read", "2", "75.0%", "1,500", "2", "3,000"])
        self.assertIn("Counted", self.page.text("#contexts-hint"))
        self.show(calls(1500), "--function=read")
        self.assertEqual(self.page.rows("#contexts")[0][-1], "~3,000")
        self.assertNotIn("Counted", self.page.text("#contexts-hint"))
        self.show(calls(1500), "--base", calls(1000).save(self.folder / "base.data"))
        self.assertEqual(self.page.rows("#contexts")[0],
                         ["syscall:read", "2 to 2", "2,000", "+50.00%", "1,500", "3,000"])

    def test_top_down_has_a_bar_for_the_whole_and_for_each_function(self):
        retiring = '25 * "done" / "cycles"'
        made = format_v1.Recording("cycles", "done", formulas={
            "metric retiring_percent": retiring, "metric bad_speculation_percent": "0",
            "metric frontend_bound_percent": "5",
            "metric backend_bound_percent": f"95 - {retiring}"}).switch(7, "app")
        for stack, done in [("main;busy", 3600)] * 40 + [("main;stalled", 400)] * 60:
            made.sample(stack, 1000, done)
        self.show(made, width=1400)
        self.assertIn("bound by the back end", self.page.text("#topdown"))
        self.assertEqual(self.page.evaluate("""[...document.querySelectorAll(
                "#topdown .stacked, #functions .stacked")].map(bar => [...bar.children].map(part =>
                Math.round(100 * part.getBoundingClientRect().width / bar.offsetWidth)))"""),
                         [[42, 0, 5, 53, 0], [10, 0, 5, 85, 0], [90, 0, 5, 5, 0]])

    def test_a_rotated_counter_is_not_narrowed_in_silence(self):
        made = format_v1.Recording("cycles", "a", "b").in_sets(0, 1, 2).switch(7, "app")
        for turn in (1, 2, 1, 2):
            made.turn(turn).sample("main;f", 1000, 10 * (turn == 1), 10 * (turn == 2))
        self.show(made, fragment="#comm=app&width=a")
        self.assertEqual(self.page.texts(".total strong")[:4], ["4", "4,000", "unknown", "unknown"])
        self.assertEqual(self.page.value("#width"), "samples")
        self.assertIn("a took turns", self.page.text("#narrow-note"))

    def test_recorded_metrics_are_shown_only_for_the_whole_export(self):
        made = format_v1.Recording("cycles", "done", formulas={"metric m": '"done" / "cycles"'})
        made.switch(7, "app")
        for stack, done in [("main;busy", 3000)] * 40 + [("main;stalled", 1000)] * 40:
            made.sample(stack, 1000, done)
        self.show(made, width=1400)
        self.assertIn("m2.00", self.page.texts(".total"))
        self.assertEqual({row[0]: row[-2] for row in self.page.rows("#functions")},
                         {"busy bench": "3.00", "stalled bench": "1.00", "main bench": ""})
        self.page.choose("#comm", "app")
        self.assertNotIn("m", self.page.texts(".total > :first-child, #functions th button"))
        self.assertIn("only known for the whole export", self.page.text("#functions-note"))

    def test_the_url_keeps_the_view_and_back_undoes_a_step(self):
        def view():
            return (self.selected(), self.page.value("#search"), self.page.value("#comm"),
                    self.page.texts(FUNCTION_NAMES))

        self.show(example())
        self.page.choose("#comm", "boss")
        self.page.click("#flame-canvas", 0.1, 2.5 * ROW)
        self.page.press("/", *"lex")
        self.assertEqual(view(), ("parse", "lex", "boss", ["lex"]))
        link = self.page.evaluate("location.hash")
        self.page.reload()
        self.assertEqual(view(), ("parse", "lex", "boss", ["lex"]))
        self.page.back()
        self.assertEqual(view(), ("parse", "", "boss", ["lex", "parse", "main"]))
        self.page.back()
        self.assertEqual(view(), ("all", "", "boss", ["lex", "parse", "main"]))
        self.assertEqual(self.page.problems, [])
        self.path = Path(shutil.copy(self.path, self.folder / "sent.html"))
        self.page.open(self.path, fragment=link)
        self.assertEqual(view(), ("parse", "lex", "boss", ["lex"]))

    def test_a_url_of_nonsense_shows_the_whole(self):
        self.show(example(), fragment="#zoom=99&function=-1&width=x&colour=%&time=2,1&sort=-x")
        self.assertEqual((self.selected(), self.page.value("#width"), self.page.value("#time")),
                         ("all", "cycles", ""))

    def test_the_menu_and_the_graph_agree_after_leaving_and_coming_back(self):
        self.show(example())
        self.page.focus("#width")
        self.page.press("ArrowDown")
        (self.folder / "elsewhere.html").write_text("<!DOCTYPE html>")
        self.page.open(self.folder / "elsewhere.html")
        self.page.requests = [self.path.as_uri()]
        self.page.back()
        self.assertEqual(self.page.value("#width"), "instructions")
        self.page.click("#flame-canvas", 0.4, 2.5 * ROW)
        self.assertEqual(self.selected(), "write")

    def test_enter_goes_from_match_to_match_and_escape_works_anywhere(self):
        self.show(Recording().run({"main a leaf": 100, "main b leaf": 300, "main c": 600}))
        self.page.press("/", *"leaf", "Enter")
        self.assertRegex(self.page.text("#flame-detail"), "^leaf.*samples 300 ")
        self.page.press("Enter")
        self.assertRegex(self.page.text("#flame-detail"), "^leaf.*samples 100 ")
        self.assertEqual(self.page.text("#matches"), "in 40.0% of cycles; box 2 of 2")
        self.page.press("Tab", "Enter")
        self.assertEqual(self.page.text("#details-title"), "leaf")
        self.page.press("Escape")
        self.assertEqual((self.selected(), self.page.value("#search")), ("all", ""))
        self.page.press("Escape")
        self.assertEqual(self.page.texts("#details"), [])
        self.assertEqual(self.page.evaluate("document.activeElement.title"), "leaf")

    def test_totals_callers_and_callees_count_a_recursive_stack_once(self):
        self.show(Recording().run({"main f f f leaf": 100, "main g f g f": 200, "main f": 400,
                                   "main g": 300}))
        self.assertEqual(self.figures()["f"], [600, 700, 600_000, 700_000])
        self.open_function("f")
        self.assertEqual(self.page.rows("#callers"),
                         [["main app", "500 k 50.0%"], ["g app", "200 k 20.0%"]])
        self.assertEqual(self.page.rows("#callees"),
                         [["g app", "200 k 20.0%"], ["leaf app", "100 k 10.0%"]])
        self.page.click("#callers .name")
        self.assertEqual(self.page.text("#details-title"), "main")

    def test_lines_follow_the_chosen_counter_beside_their_source(self):
        counts = self.mixer(workloads.build(names.MIXER))
        self.assertRegex(self.export(self.folder / "perf.data"),
                         r"holds \d+ lines of source text from 2 files; --no-source")
        self.open_function("mix")
        for event, counter in enumerate(("cycles", "cache-misses")):
            self.page.choose("#width", counter)
            self.assertEqual(
                [(name, cell.split()[0]) for name, cell in self.page.rows("#lines")],
                [(f"{Path(file).name}:{line}", f"{counts[file, line][event]:,}") for file, line
                 in sorted(counts, key=lambda place: (-counts[place][event], place[1]))])
        self.assertEqual(
            {(cell.split()[0], int(line), text) for cell, line, text in self.page.rows("#source")
             if cell},
            {(f"{count[1]:,}", line, Path(file).read_text().splitlines()[line - 1].strip())
             for (file, line), count in counts.items()})

    def test_source_stays_text_and_can_be_left_out(self):
        markup = "</script><img src=x onerror=alert(1)>"
        self.mixer(workloads.build(names.MIXER))
        (self.folder / "mixer.c").write_text(f"{markup}\x1b\n" * 50)
        arguments = (self.folder / "perf.data",
                     f"--substitute={workloads.FOLDER}/names={self.folder}")
        self.export(*arguments)
        self.open_function("mix")
        self.assertIn(f"{markup}\\x1b", self.page.texts("#source .code"))
        self.assertIn("newer than the binary", self.page.text("#source"))
        self.assertNotIn("source", self.export(*arguments, "--no-source"))
        self.assertNotRegex(self.path.read_text(), "onerror|6364136223846793005")
        self.open_function("mix")
        self.assertIn("exported with --no-source", self.page.text("#source"))

    def test_only_what_is_named_as_source_is_embedded_and_the_export_lists_it(self):
        self.mixer(workloads.build(names.MIXER))
        (self.folder / "key").write_text("private\n" * 50)
        (self.folder / "mixer.c").symlink_to("key")
        (self.folder / "mixer.h").write_text("public\n" * 50)
        said = self.export(self.folder / "perf.data",
                           f"--substitute={workloads.FOLDER}/names={self.folder}")
        self.assertNotIn("private", self.path.read_text())
        self.assertIn("1 file; --no-source leaves that out\n"
                      f"  {self.folder.resolve()}/mixer.h\n", said)
        self.open_function("mix")
        self.assertIn("mixer.c left out, since it is not named", self.page.text("#source"))
        self.assertIn("public", self.page.texts("#source .code"))

    def test_an_export_of_a_span_has_its_totals_and_its_times(self):
        self.show(machine(), "--time=2,3")
        report = tool.json("report", "-i", self.input, "--time=2,3")
        self.assertEqual(self.page.texts(".total")[-1], "span1.00 sfrom 2 to 3 s")
        self.assertEqual([row[1] for row in self.page.rows("#ledger")],
                         [f"{total:,}" for total in report["total"].values()])
        self.assertIn("cover only what is selected", self.page.text("#ledger-hint"))
        self.page.click("#timeline", 0.53, 5)
        self.assertRegex(self.page.text("#timeline-detail"), r"at 2\.(49|50)\d* s")
        self.drag(0.25, 0.5, 1)
        self.assert_as_reported("--time 2.25,2.5")

    def test_a_comparison_has_base_new_and_the_change_whichever_side_is_drawn(self):
        Recording().run({"main worse": 500, "main gone": 500}).save(self.folder / "base.data")
        self.show(Recording().run({"main worse": 1200}), "--base", self.folder / "base.data",
                  width=400)
        self.page.choose("#side", "base")
        self.page.click("#flame-canvas", 0.8, 2.5 * ROW)
        self.assertIn("cycles base 500 k, new 1.20 M (+140.00%)", self.page.text("#flame-detail"))
        self.assertEqual([row[:4] for row in self.page.rows("#functions")[:2]],
                         [["worse app", "500 k 50.0%", "1.20 M 100.0%", "+700 k +140.00%"],
                          ["gone app", "500 k 50.0%", "0 0.0%", "−500 k gone"]])
        self.assertEqual(self.page.texts("#functions [aria-sort] button"), ["change"])

    def test_a_search_for_an_inlined_function_finds_it_in_the_graph_and_the_table(self):
        self.mixer(workloads.build(names.MIXER))
        self.export(self.folder / "perf.data")
        report = tool.json("report", "-i", self.input, "--children")
        cycles, = (row["inclusive"]["cycles"] for row in report["rows"]
                   if row["function"] == "scramble_twice")
        share = f"{100 * cycles / report['total']['cycles']:.1f}%"
        self.page.press("/", *"twice")
        self.assertEqual(self.page.text("#matches"), f"in {share} of cycles")
        row, = self.page.rows("#functions")
        self.assertEqual((row[0], row[4]), ("scramble_twice mixer, inlined", f"{cycles} {share}"))
        self.open_function("scramble_twice")
        self.assertEqual([row[0] for row in self.page.rows("#callers")], ["mix mixer"])

    def test_a_search_for_a_wait_finds_its_time_in_the_graph_and_the_table(self):
        recording = Recording(off_cpu=True).begin().samples("main work", 100)
        recording.switch(tid=0, blocked_in=["start", "main", ("sleep", "/lib/libc.so.6")])
        self.show(recording.samples("", 1, 0, ns=300000).switch().end(), "--states")
        self.page.press("/", *"sleep")
        self.assertEqual(self.page.text("#matches"), "in 75.0% of time on and off CPU")
        self.assertEqual(self.figures(), {"sleep": [0, 0, 0, 0, 0, 300_000, 0, 300_000]})

    def test_a_narrow_window_cuts_no_number_and_tells_names_apart(self):
        stem = "storage::detail::HashTable<std::basic_string<char>, std::allocator<char>>::"
        recording = Recording(("cycles", "instructions", "page-faults")).begin()
        for name in [*(f"find(Key{n})" for n in range(3)), "insert()", "erase()", "grow()"]:
            recording.samples(["main", stem + name], 30, 180_041_234_567, 98_765_432_109, 7, ns=MS)
        self.show(recording.end())
        self.page.evaluate("""{ const draw = CanvasRenderingContext2D.prototype.fillText;
            CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
                labels.set(`${this.canvas.id} ${x} ${y}`,
                           [this.canvas.id, y, x, x + this.measureText(text).width]);
                draw.call(this, text, x, y);
            } }""")
        for width in (400, 800):
            self.page.evaluate("var labels = new Map()")
            self.page.resize(width)
            self.assertEqual(self.page.evaluate(r"""[...document.querySelectorAll(
                    "html, .scrolls, .total, td")]
                .filter(node => node.scrollWidth > node.clientWidth + 1)
                .map(node => node.innerText)"""), [])
            self.assertEqual(self.page.evaluate("""[...document.querySelectorAll(
                    ".total *, .amount *, #ledger td")].flatMap(node => [...node.childNodes])
                .filter(node => /^[0-9,]+/.test(node.data || "")).filter(node => {
                    const range = new Range();
                    range.selectNode(node);
                    return range.getClientRects().length > 1;
                }).map(node => node.data)"""), [])
            self.assertEqual(len(set(self.page.texts(FUNCTION_NAMES))), 7)
            labels = sorted(self.page.evaluate("[...labels.values()]"))
            self.assertGreater(sum(label[0] == "timeline" for label in labels), 2)
            for left, right in zip(labels, labels[1:]):
                self.assertFalse(left[:2] == right[:2] and left[3] > right[2], (left, right))

    def test_it_says_why_names_are_missing(self):
        binary = Path(shutil.copy(workloads.build(names.MIXER), self.folder))
        self.mixer(binary)
        for change, reason in ((["strip"], "mixer, 100.0% of cycles: it is stripped"),
                               (["cp", "/bin/true"], f"{binary} was not found")):
            tool.command(*change, binary)
            warnings = re.findall("warning: (.*)", self.export(self.folder / "perf.data"))
            self.page.click("#unnamed-title")
            self.assertIn(reason, self.page.text("#unnamed-list"))
            self.assertEqual(sorted(self.page.texts(".warning")), sorted(warnings))
        self.assertRegex(" ".join(warnings), "build")

    def test_the_legend_has_a_thread_once_though_it_is_in_two_runs(self):
        self.show(Recording().run({"main a": 100}).run({"main b": 100}))
        self.assertEqual(self.page.texts("#timeline-threads > span"), ["Threads", "app 100"])


class Size(unittest.TestCase):
    def test_a_page_that_cannot_fit_ten_megabytes_is_not_written(self):
        folder = tool.scratch(self)
        made = format_v1.Recording(facts={f"{n}{'<' * 990}": "<" * 990 for n in range(1000)})
        result = tool.run("export", "-i", made.switch(7).sample("f", 1000).save(folder / "in"),
                          "-o", folder / "report.html", status=2)
        self.assertIn("do not fit in a page of 10 MB", result.stderr)
        self.assertFalse((folder / "report.html").exists())
