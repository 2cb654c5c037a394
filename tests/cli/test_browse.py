# SPDX-License-Identifier: GPL-2.0-or-later
"""The screens of browse, as tmux shows them."""

import os
import re
import signal
import unittest

from lib import names, tool, workloads
from lib.recordings import Recording
from lib.terminal import PLAIN_SHELL, terminal

TABLE = "Enter calls"
HOSTILE = "a\x1b[2J\x1b]0;title\x07b\nc\udcffd"


def application(parse=400, counters=("cycles", "instructions")):
    """1,000 samples of 1,000 cycles: 700 in one process, and 300 in another."""
    recording = Recording(counters).begin(tid=100, comm="server", region="load")
    recording.samples("main load parse", parse, 1000, 500)
    recording.switch(tid=101, comm="helper", region="serve")
    recording.samples("main serve parse", 100, 1000, 500)
    recording.samples(["main", "serve", ("copy", "/lib/libc.so")], 200, 1000, 3000)
    recording.switch(tid=200, pid=200, comm="client", domain="/clients")
    recording.samples(["main", "ask"], 250, 1000, 1000)
    return recording.samples(["main", "ask", ("sys_write", "[kernel]")], 50, 1000, 1000)


def rows(text, first, last=r"\btotal\b"):
    """The words of each line from the one that has first to the one that has last."""
    found = re.search(rf"^[^\n]*{first}.*?{last}[^\n]*", text, re.S | re.M)
    return [line.removeprefix("*").split() for line in found[0].splitlines()]


class BrowseCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.path = application().end().save(self.folder / "pmc.data")

    def browse(self, *arguments, before="", first=TABLE, **size):
        self.screen = terminal(self, self.folder, **size)
        self.screen.start("browse", *arguments, before=before).wait(first)
        return self.screen

    def printed(self, *arguments):
        return tool.run(*arguments, cwd=self.folder).stdout


class Table(BrowseCase):
    def test_it_fits_80_by_24_and_follows_a_resize(self):
        screen = self.browse()
        screen.wait(r"\A1,000 samples", r"^\* +50\.0% .* 0\.50* .* parse +app$",
                    without="samples +purity")
        screen.resize(140, 40)
        screen.wait(r"^\* +50\.0% +500,000 .* 250,000 .* parse +app$", r"\A(.*\n){39}\? keys")
        for size in (1, 1), (12, 3), (30, 6):
            screen.resize(*size)
            screen.keys("Enter", "a", "F", "Down", "?", "q", "q", "q", "m", "Escape", "C-l")
        screen.resize(80, 24)
        screen.wait(r"\A1,000 samples", r"\A(.*\n){23}(\? keys|That key)")

    def test_its_rows_are_those_of_report(self):
        screen = self.browse(width=200)
        for keys, options, sign in (((), (), r"^\* .* parse"),
                                    (("Tab",), ("--sort", "instructions"), r"^\* .* copy"),
                                    (("c",), ("--children", "--sort=instructions"), " main "),
                                    (("t",), ("--by=thread", "--sort=instructions"), " tid ")):
            with self.subTest(options=options):
                text = screen.keys(*keys).wait(sign)
                self.assertEqual(rows(text, "cycles"),
                                 rows(self.printed("report", *options), "cycles"))

    def test_a_metric_can_rank_the_rows(self):
        screen = self.browse("--metric", "cpi=cycles/instructions", "--sort", "instructions")
        screen.keys("m").wait(r"^\*instructions", r"^ cpi +a metric")
        screen.keys("End", "Enter").wait("Ranked by cpi", r"cpi .*\n\* .* 2\.00* .*parse")

    def test_a_search_and_a_module_hide_rows_but_keep_their_shares(self):
        screen = self.browse()
        screen.keys("/").type("ASK").wait(r"^\* +25\.0% .* ask", "1 of 4 rows", without="parse")
        screen.keys("Escape").wait("parse")
        screen.keys("k").wait(r"^\* +5\.0% .* sys_write", without="parse")
        screen.keys("k", "Home", "d").wait("2 of 4 rows in app", without="copy")
        screen.keys("/").type("nothing").wait("No rows")

    def test_a_long_table_scrolls(self):
        Recording().run({f"f{n:03}": 200 - n for n in range(100)}).save(self.path)
        screen = self.browse()
        screen.keys("End").wait(r"^\*.* f099", r"100\.0% .* total", without="f000")
        screen.keys("Home", "NPage", "Down").wait(r"^\*.* f020", without="f000")

    def test_marks_and_warnings_are_those_of_report(self):
        recording = application().lose(7).samples("main rare", 3, 1000, 10)
        recording.end().save(self.path)
        screen = self.browse(width=160)
        text = screen.wait(r"^w: 1 warning: 1 records were lost", ">=500,000", r"~0\.01.* rare",
                           "~ marks a ratio")
        self.assertEqual(rows(text, "cycles"), rows(self.printed("report"), "cycles"))
        screen.keys("Enter").wait(">=400,000 .* load")
        screen.keys("w").wait("warning: 1 records were lost")

    def test_an_invalid_counter_shows_no_number(self):
        application().end(invalid=["instructions"]).save(self.path)
        screen = self.browse()
        screen.wait(r"^\* +50\.0% .* invalid .* parse")
        screen.keys("Tab", "Home", "Enter").wait(r"invalid .* Callers of", without=r"\d%")


class Calls(BrowseCase):
    def test_enter_shows_callers_and_callees(self):
        screen = self.browse()
        screen.keys("Enter").wait(r"^\* +50\.0% .* Callers of parse\n +40\.0% .* \+ load\n"
                                  r" +10\.0% .* \+ serve\n +50\.0% +50\.0% .* Callees of parse")
        screen.keys("Down", "+").wait(r"- load\n +40\.0% .* main\n.* \+ serve")
        screen.keys("E").wait(r"- serve\n +10\.0% .* main")
        screen.keys("C").wait(r"\+ load", without="main")
        screen.keys("Down", "Down", "Enter").wait(
            r"30\.0% +0\.0% .* Callees of serve\n +20\.0% +20\.0% .* copy\n +10\.0% .* parse")
        screen.keys("Escape").wait(r"^\* .* serve", "Callers of parse")
        screen.keys("q").wait(TABLE)
        screen.keys("+").wait("Callers of parse")

    def test_many_callers_leave_room_for_the_callees(self):
        Recording().run({f"f{n:02} hub leaf": 50 - n for n in range(40)}).save(self.path)
        screen = self.browse("--children")
        screen.keys("Enter").wait(r"\(32 more callers\)", "Callees of hub")
        screen.keys("/").type("f39").wait(r"^\* .* 11 +f39")

    def test_a_search_opens_the_whole_tree_down_to_its_match(self):
        screen = self.browse()
        screen.keys("T").wait(r"100\.0% .* \+ main", without="ask")
        screen.keys("/").type("sys_").wait(r"^\* +5\.0% +5\.0% .* sys_write", r"\+ serve")

    def test_the_flame_graph_has_widths_in_proportion(self):
        screen = self.browse(width=100)
        text = screen.keys("F").wait(r"^\[all +\]\n\[main +\]\n")
        boxes = re.findall(r"\[(\w+) *(\])", text.splitlines()[5])
        self.assertEqual([name for name, _ in boxes], ["load", "serve", "ask"])
        self.assertEqual([len(box) for box in re.findall(r"\[.*?\]", text.splitlines()[5])],
                         [40, 30, 30])
        screen.keys("Down", "Down", "Right").wait("^> serve in app", r"30\.0% of cycles")
        screen.keys("Enter").wait(r"^\[serve {93}\]\n\[copy {61}\]\[parse {26}\]$")
        screen.keys("/").type("parse").wait(r"40\.0% of cycles.*matches have 50\.0%", r"\*parse\*")
        screen.keys("n").wait(r"10\.0% of cycles")
        screen.keys("Tab").wait(r"of instructions \(50,000\)")


class Narrowing(BrowseCase):
    def test_it_gives_what_the_filters_of_report_give(self):
        screen = self.browse(width=200)
        for key, name, option in (("t", "helper", "--tid 101"), ("p", "client", "--pid 200"),
                                  ("r", "serve", "--region serve"),
                                  ("g", "clients", "--domain /clients")):
            with self.subTest(option=option):
                screen.keys(key, "/").type(name).wait("1 of . rows")
                text = screen.keys("Enter").wait(f"^Only {option}", TABLE)
                self.assertEqual(rows(text, "cycles"),
                                 rows(self.printed("report", *option.split()), "cycles"))
                screen.keys("Escape").wait(r"\A1,000 samples", without="Only")

    def test_the_lists_are_those_of_report(self):
        for filters in (), ("--function=parse",):
            screen = self.browse(*filters, width=200)
            for key, by in ("t", "thread"), ("p", "process"), ("r", "region"), ("g", "domain"):
                with self.subTest(by=by, filters=filters):
                    text = screen.keys(key).wait("narrow to", r"\btotal\b")
                    self.assertEqual(rows(text, "cycles  "),
                                     rows(self.printed("report", "--by", by, *filters), "cycles  "))
                    screen.keys("q").wait(TABLE)

    def test_filters_of_code_give_what_they_give_in_report(self):
        for options in (["--module=libc.so"], ["--no-kernel"], ["--function=serve", "--children"]):
            with self.subTest(options=options):
                self.assertEqual(rows(self.browse(*options, width=200).text(), "cycles  "),
                                 rows(self.printed("report", *options), "cycles  "))

    def test_it_holds_in_the_other_screens(self):
        screen = self.browse()
        screen.keys("t", "/").type("helper").keys("Enter", "Home", "Down", "Enter")
        screen.wait("Only --tid 101", r"33\.3% .* Callers of parse", without="load")

    def test_what_the_input_lacks_is_explained(self):
        self.browse().keys("x").wait("--contexts", r"^\* .* parse")

    def test_it_reads_the_file_that_was_opened(self):
        screen = self.browse()
        self.path.rename(self.folder / "moved")
        Recording().run({"other": 5}).save(self.path)
        screen.keys("t").wait("helper")
        (self.folder / "moved").write_bytes(self.path.read_bytes())
        screen.keys("End", "Enter").wait("has been written since it was opened")

    def test_a_pipe_can_be_read_again(self):
        self.browse("-i", "-", before="cat pmc.data |").keys("t").wait(r"40\.0% .* server")


class Base(BrowseCase):
    def test_its_rows_are_those_of_diff(self):
        application(parse=100).end().save(self.folder / "old.data")
        screen = self.browse("--base", "old.data", first="annotate both", width=200)
        text = screen.wait(r"^\*parse .* 200,000 +500,000 +\+150\.0%", r"total .* \+42\.9%")
        expected = rows(self.printed("diff", "old.data", "pmc.data"), "function", "sys_write")
        self.assertEqual(rows(text, "function", "sys_write"), expected)
        screen.keys("Enter").wait(r"\AThe new side", r"50\.0% .* Callers of parse")
        screen.keys("t", "/").type("server").keys("Enter")
        screen.wait("Only --comm server", r"^\*parse .* 100,000 +400,000")
        screen.keys("b").wait(TABLE, "Only --tid 100")

    def test_a_key_asks_for_one(self):
        application(parse=100).end().save(self.folder / "old.data")
        screen = self.browse()
        screen.keys("b").type("absent").wait("absent does not exist", r"^\* .* parse")
        screen.keys("b").type("old.data").wait(r"\ABase: old.data", r"\+150\.0%")

    def test_keys_are_answered_while_it_is_read(self):
        os.mkfifo(self.folder / "slow")
        screen = self.browse()
        screen.keys("b").type("slow").wait("Esc cancels")
        screen.keys("?").wait("flame graph")
        screen.keys("q", "Down").wait("1 key will follow")
        screen.keys("Escape").wait(TABLE, r"^\* .* parse")
        screen.keys("Enter").wait("Callers of parse")
        screen.keys("b").type("pmc.data").keys("/").type("ask").wait("5 keys will follow")
        (self.folder / "slow").write_bytes(b"")
        screen.wait(r"\ABase: pmc.data", "1 of 4 rows", r"^\*ask")


class Code(BrowseCase):
    def test_lines_and_instructions_are_those_of_annotate(self):
        binary = workloads.build("two_callers.c")
        start = names.symbols(binary)["leaf"].start
        addresses = [address for address, *_ in names.disassembly(binary) if address >= start]
        hot, warm = addresses[5], addresses[1]
        names.profile(binary, [hot] * 3 + [warm]).write(self.path)
        printed = [line.split() for line in self.printed("annotate", "leaf").splitlines()]
        screen = self.browse(width=200, height=40)
        source = screen.keys("a").wait("leaf in two_callers: 4 samples", r"sink \+= steps")
        code = screen.keys("s").wait(rf"^\* *75\.00% +3 +{hot:#x}")
        for line in source.splitlines()[1:-2] + code.splitlines()[1:-2]:
            self.assertIn(line.removeprefix("*").split(), printed)
        screen.keys("Tab").wait(rf"^\* *25\.00% +1 +{warm:#x}")
        screen.keys("H").wait(rf"^\* *75\.00% +3 +{hot:#x}")
        screen.keys("q", "b").type("pmc.data").keys("a").wait("Base: pmc.data, 4 samples")

    def test_a_function_without_addresses_is_explained(self):
        Recording().begin().samples([], 5).end().save(self.path)
        self.browse().keys("a").wait("has no addresses", r"^\*.* \[unsampled\]")

    def test_a_missing_binary_is_explained(self):
        self.browse().keys("a").wait("/bin/app was not found", r"^\*100\.00%")


class Terminals(BrowseCase):
    def test_names_stay_text_in_every_terminal(self):
        Recording().run({"main 関数é": 300, "main plain": 100, "main " + "x" * 300 + "end": 50}) \
            .begin(comm=HOSTILE).samples([HOSTILE], 200).end().save(self.path)
        escaped = re.escape(r"a\x1b[2J\x1b]0;title\x07b\nc\xffd")
        for before, wide in (("", "関数é"), ("TERM=vt100", "関数é"), ("LC_ALL=C", r"\?{5}")):
            with self.subTest(before=before):
                screen = self.browse(before=before, width=120)
                text = screen.wait(rf"^\*.* {wide} +app", escaped)
                self.assertEqual(len({line.replace("関数", "1234").index(" app")
                                      for line in text.splitlines() if " app" in line}), 1)
                screen.keys("Down", "Down").wait(r"^\*.* plain")
                screen.keys(*">" * 20).wait("xend")
                screen.keys("F").wait(rf"\[{wide}", escaped)
                screen.keys("t").wait(" tid ", escaped)
                self.assertNotEqual(screen.ask("pane_title"), "title")

    def test_no_color_leaves_out_colours(self):
        binary = workloads.build("two_callers.c")
        start = names.symbols(binary)["leaf"].start
        names.profile(binary, [start]).write(self.path)
        for before, has_colour in ("NO_COLOR=", True), ("NO_COLOR=1", False):
            screen = self.browse(before=before)
            screen.keys("a", "s", "Down").wait(r"^ +100\.00%.* 0x")
            self.assertEqual("\x1b[31m" in screen.text("-e"), has_colour)

    def test_the_help_lists_the_keys(self):
        self.browse().keys("?").wait("callers and callees", "flame graph", "Esc Home")

    def test_the_terminal_is_restored_however_it_ends(self):
        screen = terminal(self, self.folder)
        modes = screen.modes()
        for ending in "q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGABRT:
            with self.subTest(ending=ending):
                screen.start("browse", before=PLAIN_SHELL)
                screen.wait(TABLE)
                self.assertNotEqual(screen.modes(), modes)
                if isinstance(ending, str):
                    screen.keys(ending)
                else:
                    os.kill(screen.pid(depth=2), ending)
                self.assertEqual(screen.status(), {"q": 0, "C-c": 130}[ending]
                                 if isinstance(ending, str) else 128 + ending)
                self.assertEqual(screen.modes(), modes)

    def test_it_can_be_suspended_and_resized_meanwhile(self):
        screen = terminal(self, self.folder)
        modes = screen.modes()
        screen.start("browse", after="").wait(TABLE)
        screen.keys("Down", "C-z").wait("Stopped", r"^\$$")
        self.assertEqual(screen.modes(), modes)
        screen.resize(100, 30)
        screen.type("fg").wait(r"^\* .* ask", r"\A(.*\n){29}\? keys")
        screen.keys("Down").wait(r"^\* .* copy")

    def test_mistakes_are_errors_before_any_screen(self):
        self.assertIn("use 'pmccollect report'", tool.run("browse", status=2).stderr)
        screen = terminal(self, self.folder, width=200)
        for before, arguments, message in (("", ["absent"], "absent does not exist"),
                                           ("", ["--sort=none"], "--sort"),
                                           ("TERM=dumb", [], "pmccollect report"),
                                           ("TERM=none-such", [], "cannot draw")):
            screen.start("browse", *arguments, before=before).wait(message, r"status 2\.")
