# SPDX-License-Identifier: GPL-2.0-or-later
"""Names from the profiled program stay text in every output."""

import csv
import io
import json
import re
import unittest

from lib import consumers, tool
from lib.browser import Browser
from lib.recordings import Recording

NAMES = ["</script><script>alert(1)</script>", "<!--<script>", '"quoted", \'twice\'', "a;b",
         "two\nlines\r", "\x1b[31mred\x1b]0;title\x07", "=cmd|' /C calc'!A0", "@SUM(1)",
         "bad\udcff\udcc0utf8", "../../escape", "worker 12", "]]>&amp;\ufffe", "\u202eevil\u009b",
         "@DATA@%s%n\\", "<img src=x onerror=alert(1)>", "[link](x) | `tick`"]
CONTROLS = "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]"
TABLES = [*(["report", "--top=0", "--by", key] for key in ("function", "module", "thread", "domain",
                                                           "region")),
          *(["diff", "pmc.data", "pmc.data", "--top=0", "--by", key]
            for key in ("function", "thread", "domain", "region"))]


def hostile(samples):
    """Each name is a function, a thread, a cgroup and a region, and part of a binary's name."""
    recording = Recording(facts={"command": "".join(NAMES), "hostname": NAMES[0]}).begin()
    for index, name in enumerate(NAMES):
        recording.switch(tid=200 + index, comm=name, domain=name, region=name)
        recording.samples([(name, "/bin/" + name.replace("/", ""))], samples)
    return recording.end()


class HostileNames(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = tool.scratch(cls)
        hostile(10).save(cls.folder / "pmc.data")
        hostile(100).save(cls.folder / "slow.data")

    def output(self, *arguments, status=0):
        """Standard output, once both streams have proved valid UTF-8 with no control character."""
        result = tool.run(*arguments, cwd=self.folder, status=status)
        for stream in (result.stdout_bytes, result.stderr_bytes):
            self.assertNotRegex(stream.decode().replace("\t", "").replace("\r\n", "\n"), CONTROLS)
        return result.stdout

    def test_a_table_has_one_line_a_name(self):
        for arguments in TABLES:
            lines = self.output(*arguments).splitlines()
            self.assertEqual(sum("10,000" in line for line in lines), len(NAMES), arguments)
            self.assertFalse([line for line in lines if line.startswith("lines")], arguments)
        for arguments in (["info"], ["dump"], ["sched"], ["modules"], ["report", "--children"],
                          ["report", "--callers", NAMES[5]], ["report", "--tree"],
                          ["report", "--function", NAMES[5]], ["dump", "--addresses"]):
            self.assertNotIn("\nlines", self.output(*arguments))

    def test_csv_has_one_record_a_name_and_no_formula(self):
        for arguments in [*TABLES, ["sched", "--by=domain"], ["sched", "--by=thread"]]:
            records = list(csv.reader(io.StringIO(self.output(*arguments, "--format=csv"))))
            self.assertEqual({len(record) for record in records}, {len(records[0])})
            self.assertLessEqual(len(records) - len(NAMES), 3)
            self.assertFalse([cell for record in records for cell in record
                              if cell.startswith(("=", "@"))], arguments)

    def test_json_gives_each_name_back(self):
        expected = {re.sub("[\udc80-\udcff]", "\ufffd", name) for name in NAMES}
        for arguments in TABLES:
            self.output(*arguments, "--format=json")
            key = {"thread": "comm"}.get(arguments[-1], arguments[-1])
            if key != "module":
                rows = tool.json(*arguments, cwd=self.folder)["rows"]
                self.assertEqual({row[key] for row in rows}, expected, arguments)
        trace = tool.run("export", "--format=trace", cwd=self.folder).json()
        self.assertLessEqual(expected, {event.get("name") for event in trace["traceEvents"]})

    def test_markdown_and_the_verdict_have_no_markup_from_a_name(self):
        text = self.output("diff", "pmc.data", "slow.data", "--format=markdown", "--top=0",
                           "--fail-above=cycles=1", status=1)
        self.assertIn("rise is in", text)
        self.assertNotRegex(text, r"<|(?<!\\)[`\[]")
        rows = [line for line in text.splitlines() if "| 10,000 |" in line]
        self.assertEqual([len(re.split(r"(?<!\\)\|", row)) for row in rows], [9] * len(NAMES))

    def test_flamegraph_finds_one_frame_a_name(self):
        for mode, frames in (("merge", 1), ("label", 2)):
            folded = self.output("export", "--threads", mode)
            counts = sorted(count for _, count, _ in consumers.flamegraph_boxes(folded))
            self.assertEqual(counts, [10] * len(NAMES) * frames + [10 * len(NAMES)])

    def test_svg_has_only_its_own_elements(self):
        for arguments in (["--threads=label"], ["--base=slow.data"]):
            svg = self.output("export", "--format=svg", *arguments)
            self.assertLessEqual(set(NAMES[:4]), {box[0] for box in consumers.svg_boxes(svg)})
            self.assertEqual(set(re.findall(r"<([^/ >]+)", svg)),
                             {"?xml", "svg", "style", "rect", "text", "g", "title"})

    def test_pprof_prints_one_line_a_name(self):
        self.output("export", "-o", "out.pprof")
        top = consumers.pprof_top(self.folder / "out.pprof")
        self.assertEqual(sum(flat for flat, _ in top.values()), 10 * len(NAMES))
        self.assertNotRegex(consumers.pprof(self.folder / "out.pprof", "-tags"), CONTROLS)

    def test_script_and_callgrind_have_one_frame_a_name(self):
        samples = consumers.script_samples(self.output("export", "--format=script"))
        self.assertEqual([(tid, len(stack)) for _, tid, _, _, stack in samples],
                         [(200 + index, 1) for index in range(len(NAMES)) for _ in range(10)])
        self.assertIn("worker_12", {sample[0] for sample in samples})
        path = self.folder / "out.callgrind"
        path.write_text(self.output("export", "--format=callgrind"))
        self.assertEqual(list(consumers.callgrind_costs(path, "samples").values()),
                         [10] * len(NAMES))

    def test_firefox_gets_no_control_character(self):
        profile = json.loads(self.output("export", "--format=firefox"))
        self.assertLessEqual(set(NAMES[:4]), set(profile["shared"]["stringArray"]))
        self.assertNotRegex(json.dumps(profile), r"(?<!\\)\\(u001b|u202e|r|n)")

    def test_no_name_chooses_a_path(self):
        for arguments in (["--threads=split"], ["--threads=split", "--format=svg"],
                          ["--format=gmon"]):
            folder = tool.scratch(self)
            self.output("export", *arguments, "-o", folder / "a/b/c")
            paths = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
            self.assertEqual(len(paths), len(NAMES))
            for path in paths:
                self.assertRegex(path, r"^a/b/c/(\d+-\d+\.(folded|svg)|gmon\.unknown-\d+\.out)$")

    def test_the_html_report_shows_names_and_runs_none(self):
        page = Browser()
        self.addCleanup(page.close)
        for arguments in (["--threads=label"], ["--base=slow.data"]):
            self.output("export", "-o", "out.html", *arguments)
            page.open(self.folder / "out.html")
            page.click("#more")
            self.assertLessEqual(set(NAMES[:4]), set(page.texts("#functions .name")))
            self.assertEqual(page.evaluate("document.querySelectorAll('script, img').length"), 2)
            self.assertEqual((page.problems, len(page.requests)), ([], 1))
