# SPDX-License-Identifier: GPL-2.0-or-later
"""top on this machine, through perf_event_open. Page faults are counted exactly everywhere."""

import os
import re
import shutil
import signal
import time
import unittest
from pathlib import Path

from lib import counts, tool, workloads
from lib.host import ARCH, IS_ROOT, NOBODY, PARANOID
from lib.terminal import PLAIN_SHELL, poll, terminal

PAGES = 4000
FAULTS = "--backend=perf", "-e", "page-faults", "-c", "100", "--max-stack=1K"


def status_of(pid):
    """Its state comes first, and its page faults eighth."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def wait_for_faults(pid):
    poll(lambda: int(status_of(pid)[7]) > PAGES, lambda: "no page was touched")


def is_running(pid):
    try:
        return status_of(pid)[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@unittest.skipIf(PARANOID > 2 and not IS_ROOT, "kernel.perf_event_paranoid forbids perf events")
class Top(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.folder.chmod(0o777)
        shutil.copy(workloads.build("on_cue.c", arch=ARCH), self.folder)
        os.mkfifo(self.folder / "cues")
        (self.folder / "cues").chmod(0o666)
        self.cues = os.open(self.folder / "cues", os.O_RDWR)
        self.addCleanup(os.close, self.cues)
        self.screen = terminal(self, self.folder, width=120)

    def start(self, *options, **keywords):
        self.screen.start("top", *FAULTS, *options, "--", "./on_cue", "cues", **keywords)
        self.screen.wait("^Live")
        return self.screen

    def cue(self, letter):
        os.write(self.cues, letter.encode())

    def saved(self, *arguments, name="top.data"):
        self.screen.keys("S").wait(f"Saved the last .* whole target, without weights, to {name}$")
        return tool.json("report", "-i", self.folder / name, *arguments)

    def check_weights_and_saving(self, *at_half_time, **keywords):
        screen = self.start("-d", "1", **keywords)
        self.cue("a")
        # The samples so far cannot tell when it is done: root's events count a whole CPU, so other
        # tasks' faults take up part of each period.
        wait_for_faults(screen.pid(depth=3))
        time.sleep(1)  # so that the next ones fall in a later slice
        screen.wait(" earlier ", *at_half_time)
        self.cue("b7")
        text = screen.wait("^Ended.*recent ones weigh most", " later ",
                           r"\A[78]\d samples.* 0 lost")
        share = {name: float(percent)
                 for percent, name in re.findall(r"([\d.]+)% .* (earlier|later) ", text)}
        self.assertGreater(share["later"], share["earlier"] * 1.1)
        report = self.saved()
        self.assertEqual(report["runs"], 1)
        for row in report["rows"][:2]:
            self.assertAlmostEqual(*row["values"].values(), PAGES, delta=PAGES / 10)
        counts.assert_ledger_closes(self, tool.json("info", "-i", self.folder / "top.data"))
        screen.keys("q").wait("^ready$", "wrote top.data")
        self.assertEqual(screen.status(), 7)

    def test_recent_samples_weigh_most_but_are_saved_as_they_were(self):
        self.check_weights_and_saving()

    @unittest.skipUnless(IS_ROOT and PARANOID <= 2, "needs root, to give it up")
    def test_so_it_is_without_privilege(self):
        self.check_weights_and_saving(r"\A(39|4\d) samples", before=" ".join(NOBODY),
                                      program=shutil.copy(tool.PATH, self.folder))

    def test_losses_are_shown(self):
        screen = self.start("-c", "1", "--buffer", "64K")
        collector, command = screen.pid(depth=2), screen.pid(depth=3)
        os.kill(collector, signal.SIGSTOP)
        try:
            self.cue("a")
            wait_for_faults(command)
        finally:
            os.kill(collector, signal.SIGCONT)
        self.cue("b")
        screen.wait(r"\A.* s, [1-9][\d,]* lost")
        screen.keys("w").wait("records were lost")

    def test_saving_overwrites_nothing(self):
        (self.folder / "mine").write_text("precious")
        self.start("-d", "0.05", "-o", "mine")
        self.saved(name="mine.2")
        self.saved(name="mine.3")
        self.assertEqual((self.folder / "mine").read_text(), "precious")

    def test_old_samples_go_but_names_and_stacks_outlive_a_renewal(self):
        screen = self.start("-d", "0.01")
        collector = screen.pid(depth=2)

        def slices():
            """Each is one write or more."""
            return int(re.search(r"syscw: (\d+)", Path(f"/proc/{collector}/io").read_text())[1])

        self.cue("a")
        first = slices()
        poll(lambda: slices() > first + 2 * 150, lambda: "the collector has stalled")
        self.cue("b0")
        screen.wait("^Ended", " later ", without="earlier")
        screen.keys("/").type("later").keys("Enter").wait(r"Callers of later\n.* main")
        screen.keys("t").wait(r"^\* .* on_cue$")

    def test_it_can_be_frozen_and_can_forget(self):
        screen = self.start("-d", "1")
        self.cue("a")
        screen.wait(" earlier ")
        screen.keys("f").wait("^Frozen")
        screen.keys("z").wait("^Live", without="earlier")
        self.cue("b")
        screen.wait(" later ", without="earlier")

    def test_a_tree_is_live_and_keeps_its_place(self):
        screen = self.start("-d", "1")
        self.cue("a")
        screen.wait(" earlier ")
        screen.keys("T", "/").type("earlier").wait("^Live", r"^\* .* earlier$")
        self.cue("b")
        screen.wait("^Live", r"^\* .* earlier$", " later$")

    def test_the_flame_graph_is_live_and_keeps_its_place(self):
        screen = self.start("-d", "1")
        self.cue("a")
        screen.wait(" earlier ")
        screen.keys("F", "/").type("earlier").wait("^Live", "^> earlier")
        self.cue("b")
        screen.wait("^Live", "^> earlier", r"\[later")

    def test_an_annotation_is_live(self):
        screen = self.start("-d", "1")
        self.cue("a")
        screen.wait(" earlier ")
        screen.keys("/").type("earlier").keys("a").wait("^Live", r"earlier in on_cue: \d+ samples")
        first = screen.text().splitlines()[0]
        screen.wait("^Live", "earlier in on_cue", without=re.escape(first))

    def test_it_attaches_to_a_process_and_leaves_it_running(self):
        self.screen.type("./on_cue cues &").wait("ready")
        pid = self.screen.pid()
        self.addCleanup(self.cue, "0")
        self.screen.start("top", *FAULTS, "-d", "0.2", "-p", pid).wait(f"process {pid}$")
        self.cue("a")
        self.screen.wait(r"^\* .* earlier ")
        self.assertEqual(self.screen.keys("q").status(), 0)
        self.assertTrue(is_running(pid))

    def test_nothing_is_left_behind_however_it_ends(self):
        modes = self.screen.modes()
        for ending, status in ("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGQUIT, 131):
            with self.subTest(ending=ending):
                screen = self.start("-d", "0.05", before=PLAIN_SHELL)
                family = [screen.pid(depth=depth) for depth in (2, 3, 4)]
                if isinstance(ending, str):
                    screen.keys(ending)
                else:
                    os.kill(family[0], ending)
                self.assertEqual(screen.status(), status)
                self.assertEqual(screen.modes(), modes)
                poll(lambda: not any(map(is_running, family)), lambda: f"{family} still run")

    def test_it_goes_on_after_a_suspension(self):
        screen = self.start("-d", "0.5", after="")
        screen.keys("C-z").wait("Stopped")
        screen.type("fg").wait("^Live")
        self.cue("b")
        screen.wait(" later ")

    def test_mistakes_end_it_with_their_message(self):
        self.assertIn("'pmccollect record'", tool.run("top", status=2).stderr)
        for arguments, message in ((["-e", "none-such", "--", "true"], "unknown event"),
                                   ([*FAULTS, "--", "./absent"], "cannot run ./absent"),
                                   (["--off-cpu"], "cannot be shown live")):
            self.screen.start("top", *arguments).wait(message, r"status 2\.")
