# SPDX-License-Identifier: GPL-2.0-or-later
"""The firefox and script exports, in the Firefox Profiler's own code and in speedscope."""

import base64
import json
import time
import unittest

from lib import ROOT, format_v1, registries, tool
from lib.browser import Browser
from lib.recordings import Recording, two_jobs

AWKWARD = ["worker 12", "#hash", " lead", "two\nlines", "f(int, char*) const", "\x1b[31m"]
KEEP_WHAT_IS_SAVED = """
    HTMLAnchorElement.prototype.click = () => {};
    window.Blob = class extends Blob {
        constructor(parts, options) { super(parts, options); window.saved = parts[0] }
    }"""
SAVE = """window.dispatchEvent(new KeyboardEvent("keydown", {key: "s", ctrlKey: true}));
          typeof window.saved == "string" ? window.saved : null"""


def awkward():
    """Each name is a thread, a function and a binary."""
    made = Recording().begin()
    for index, name in enumerate(AWKWARD):
        made.switch(tid=200 + index, comm=name).samples(["main", (name, f"/bin/{name}")], 10)
    return made.end()


def wait_for(answer):
    for _ in range(100):
        if found := answer():
            return found
        time.sleep(0.2)
    raise AssertionError("the viewer did not read the file")


class ViewerCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)

    def export(self, made, name, *arguments):
        source = made.save(self.folder / "pmc.data") if isinstance(made, Recording) else made
        tool.run("export", "-i", source, "-o", self.folder / name, *arguments)
        return self.folder / name


class FirefoxProfiler(ViewerCase):
    def cli(self, *arguments, status=0):
        program = registries.npm("@firefox-devtools/profiler-cli") / ".bin/profiler-cli"
        return tool.command(program, *arguments, "--session=test", status=status,
                            env={"PROFILER_CLI_SESSION_DIR": str(self.folder / "s")})

    def ask(self, *arguments):
        return self.cli(*arguments, "--json").json()

    def load(self, path):
        """Returns the threads."""
        self.addCleanup(self.cli, "stop")
        loaded = self.cli("load", path, status=None)
        # It gives its daemon only half a second to start, which a busy host may miss.
        if "did not become ready" in loaded.stderr:
            wait_for(lambda: not self.cli("thread", "list", status=None).status)
        else:
            loaded.expect(0)
        return self.ask("thread", "list")["threads"]

    def functions(self, thread):
        found = self.ask("thread", "samples", "--include-idle", "--thread", thread["threadHandle"])
        return {row["name"].split("!", 1)[-1]: (row["selfSamples"], row["totalSamples"])
                for row in found["topFunctionsByTotal"]}

    def test_it_shows_threads_samples_markers_and_counters(self):
        threads = {thread["name"]: thread
                   for thread in self.load(self.export(two_jobs(), "out.firefox.json"))}
        # It leaves out the time before a thread's first sample.
        self.assertEqual({name: (thread["tid"], round(thread["cpuMs"]))
                          for name, thread in threads.items()},
                         {"boss": (100, 159), "helper": (101, 49)})
        self.assertEqual(self.functions(threads["boss"]), {
            "main": (0, 160), "parse": (120, 120), "load": (0, 40), "vfs_read": (40, 40)})
        for name, marker in (("helper", r"hot +1 marker"), ("boss", r"Off CPU: unknown[^✓]*✓")):
            self.assertRegex(
                self.cli("thread", "markers", "--thread", threads[name]["threadHandle"]).stdout,
                marker)
        totals = {}
        for counter in self.ask("counter", "list")["counters"]:
            steps = self.ask("counter", "info", counter["counterHandle"])["overTime"]
            totals[counter["name"]] = round(sum(step["value"] for step in steps))
        self.assertEqual(totals, {"cycles": 210000, "instructions": 310000})

    def test_weights_and_warnings_arrive(self):
        made = Recording(("cycles", "instructions")).begin().samples("main a", 5, 1000, 3000)
        path = self.export(made.lose(2).end(), "out.firefox", "--event=instructions")
        thread, = self.load(path)
        self.assertEqual(self.functions(thread), {"main": (0, 15000), "a": (15000, 15000)})
        self.assertIn("records were lost", self.cli("profile", "meta").stdout)

    def test_a_real_recording_has_the_report_s_samples(self):
        source = ROOT / "tests/recordings/v1/arm64.data"
        threads = self.load(self.export(source, "out.firefox"))
        counts = [self.ask("thread", "info", "--thread", thread["threadHandle"])["sampleCount"]
                  for thread in threads]
        self.assertEqual(sum(counts), tool.json("report", "-i", source)["samples"])

    def test_a_meter_and_a_process_without_samples_have_tracks(self):
        made = format_v1.Recording().meter("energy", 0, 0).switch(7, "a").switch(8, "b")
        self.load(self.export(made.meter("energy", 2000, 10**9, flags=1).save(self.folder / "in"),
                              "out.firefox"))
        self.assertIn("energy (Joules, whole machine)",
                      [counter["name"] for counter in self.ask("counter", "list")["counters"]])

    def test_it_also_reads_the_script_export(self):
        threads = self.load(self.export(awkward(), "out.perf"))
        self.assertEqual(sorted(thread["tid"] for thread in threads),
                         list(range(200, 200 + len(AWKWARD))))
        for thread in threads:
            self.assertEqual(sorted(self.functions(thread).values()), [(0, 10), (10, 10)])


class Speedscope(ViewerCase):
    def stacks(self, path):
        """Each thread's stacks, from the file that speedscope saves once it has read ours."""
        page = Browser()
        self.addCleanup(page.close)
        content = base64.b64encode(path.read_bytes()).decode()
        loader = self.folder / "load.js"
        loader.write_text(f"{KEEP_WHAT_IS_SAVED}; speedscope.loadFileFromBase64('a', '{content}')")
        index = registries.npm("speedscope@1") / "speedscope/dist/release/index.html"
        page.call("Page.navigate", url=f"{index.as_uri()}#localProfilePath={loader}")
        document = json.loads(wait_for(lambda: page.evaluate(SAVE)))
        names = [frame["name"] for frame in document["shared"]["frames"]]
        threads = []
        for profile in document["profiles"]:
            stack, leaves, has_opened = [], set(), False
            for event in profile["events"]:
                if event["type"] == "O":
                    stack.append(names[event["frame"]])
                else:
                    leaves |= {";".join(stack)} if has_opened else set()
                    stack.pop()
                has_opened = event["type"] == "O"
            threads.append(leaves)
        return threads

    def test_it_finds_each_thread_s_stacks(self):
        self.assertCountEqual(self.stacks(self.export(two_jobs(), "out.perf")),
                              [{"main;parse", "main;load;vfs_read"}, {"start;crunch"}])

    def test_an_awkward_name_is_one_frame(self):
        found = self.stacks(self.export(awkward(), "out.perf"))
        self.assertEqual([[stack.count(";") for stack in thread] for thread in found],
                         [[1]] * len(AWKWARD))
        self.assertIn({"main;f(int, char*) const"}, found)
