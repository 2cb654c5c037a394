# SPDX-License-Identifier: GPL-2.0-or-later
"""diff of two folders, and its JUnit and KTAP, on recordings whose counts are chosen."""

import csv
import io
import os
import unittest

from lib import consumers, perf_data, tool
from lib.recordings import Recording

GATE = "--fail-above=cycles=1"
STEADY, SLOWER, FASTER = (999, 1000, 1001), (1099, 1100, 1101), (799, 800, 801)


def recording(counts, function="work"):
    made = Recording()
    for count in counts:
        made.run({((function, "/bin/app"),): count})
    return made


class SuiteCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        for side in "base", "new":
            (self.folder / side).mkdir()

    def add(self, name, base=STEADY, new=STEADY, function="work"):
        for side, counts in ("base", base), ("new", new):
            path = self.folder / side / f"{name}.data"
            path.parent.mkdir(exist_ok=True)
            if counts:
                recording(counts, function).save(path)

    def add_each_outcome(self):
        self.add("a-same")
        self.add("b-faster", new=FASTER)
        self.add("c-missing", new=None)
        self.add("d-slower", new=SLOWER, function="parse")

    def diff(self, *arguments, status=0, operands=("base", "new")):
        return tool.run("diff", *operands, *arguments, status=status, cwd=self.folder)

    def outcomes(self, *arguments, status=0):
        result = self.diff("--format=json", *arguments, status=status).json()
        self.assertEqual(result["failed"], status != 0)
        return [(entry["name"], entry["outcome"]) for entry in result["benchmarks"]]


class Verdicts(SuiteCase):
    def test_one_regression_fails_the_suite_and_comes_first(self):
        self.add("a")
        self.add("io/b", new=FASTER)
        self.add("once", base=[1000], new=[900])
        self.assertEqual(self.outcomes(GATE),
                         [("io/b", "changed"), ("once", "untested"), ("a", "unchanged")])
        self.add("z", new=SLOWER, function="parse")
        self.assertEqual(self.outcomes(GATE, status=1)[0], ("z", "failed"))
        *_, verdict, summary = self.diff(GATE, status=1).stderr.splitlines()
        self.assertRegex(verdict, r"z: gate failed: cycles changed by \+10\.0%.* in parse")
        self.assertIn("4 benchmarks: 1 failed the gate; 1 changed", summary)

    def test_each_benchmark_has_the_json_of_its_pair(self):
        self.add("a")
        self.add("z", new=SLOWER)
        alone = self.diff(GATE, "--format=json", status=1, operands=("base/z.data", "new/z.data"))
        among = self.diff(GATE, "--format=json", status=1).json()["benchmarks"][0]["diff"]
        self.assertEqual({"schema": 1, **among}, alone.json())

    def test_significance_is_corrected_for_the_number_of_benchmarks(self):
        # t = 30 / (10 * sqrt(2 / 3)) = 3.67. With 4 degrees of freedom, the tables have 3.50 for
        # 0.05 / 2, and 3.96 for 0.05 / 3.
        self.add("edge", (990, 1000, 1010), (1020, 1030, 1040))
        self.add("other1", new=(999, 1000, 1002))
        self.assertEqual(self.outcomes(GATE, status=1)[0], ("edge", "failed"))
        self.add("other2", new=(999, 1000, 1002))
        self.assertEqual(self.outcomes(GATE)[0], ("edge", "unchanged"))
        result = self.diff(GATE)
        self.assertRegex(result.stdout, r"edge .* no \(1\)")
        self.assertIn("not among this many benchmarks", result.stderr)
        self.assertIn("could hide a failure in 1", result.stderr)

    def test_a_missing_unreadable_or_failed_benchmark_never_passes(self):
        self.add("good")
        self.add("gone", new=None)
        self.add("added", base=None)
        for name in "crashed", "empty", "link":
            self.add(name, new=None)
        recording(STEADY).run({"work": 1}, failed=True).save(self.folder / "new/crashed.data")
        (self.folder / "new/empty.data").touch()
        (self.folder / "new/link.data").symlink_to("nowhere")
        for gates in [], [GATE]:
            self.assertEqual(self.outcomes(*gates, status=2),
                             [(name, "no_verdict") for name in
                              ("added", "crashed", "empty", "gone", "link")]
                             + [("good", "unchanged")])
        messages = self.diff(status=2).stderr
        for reason in "base/added.data is missing", "new/gone.data is missing", "run 4 failed":
            self.assertIn(reason, messages)

    def test_backups_notes_and_hidden_files_are_no_benchmarks_and_none_is_an_error(self):
        for name in "a.data.old", ".gitignore", ".git/HEAD", "README", "io/comment.md":
            (self.folder / "new" / name).parent.mkdir(exist_ok=True)
            (self.folder / "new" / name).touch()
        self.assertIn("have no recordings", self.diff(status=2).stderr)
        self.add("a")
        self.assertEqual(self.outcomes(), [("a", "unchanged")])

    def test_a_folder_that_perf_made_is_one_input(self):
        data = perf_data.PerfData()
        data.sample(0x400100, pid=7, time=1, period=3000)
        for side in "base", "new":
            (self.folder / side / "p/kcore_dir").mkdir(parents=True)
            (self.folder / side / "p/kcore_dir/modules").touch()
            data.write(self.folder / side / "p/data")
        self.assertEqual([name for name, _ in self.outcomes()], ["p"])
        pair = self.diff("--format=json", operands=("base/p", "new/p")).json()
        self.assertEqual(pair["totals"][0]["new"], 3000)

    def test_a_folder_needs_another_and_the_output_spares_the_inputs(self):
        self.add("a")
        self.assertIn("two folders", self.diff(status=2, operands=("base", "new/a.data")).stderr)
        self.assertIn("nwe is missing", self.diff(status=2, operands=("base", "nwe")).stderr)
        self.assertIn("overwrite", self.diff("-o", "new/a.data", status=2).stderr)
        self.diff()


class Formats(SuiteCase):
    def test_markdown_leads_with_what_changed_and_folds_the_rest_away(self):
        self.add_each_outcome()
        text = self.diff(GATE, "--format=markdown", status=2).stdout
        shown, _, folded = text.partition("<details>")
        self.assertRegex(shown, r"(?s)^### 4 benchmarks.*d-slower.*c-missing.*b-faster.*in parse")
        self.assertNotIn("a-same", shown)
        self.assertIn("| a-same | cycles | 1,000,000 | 1,000,000 |", folded)
        self.assertIn("| parse | app | 1,000,000 | 1,100,000 | +10.0% |", folded)

    def test_a_comment_fits_github_however_many_benchmarks_fail_or_warn(self):
        self.add("a", new=None)
        self.add("b", base=[10] * 3, new=[20] * 3)
        for number in range(150):
            for name in "base/a", "base/b", "new/b":
                os.link(self.folder / f"{name}.data", self.folder / f"{name}-{number:040}.data")
        text = self.diff(GATE, "--format=markdown", status=2).stdout
        self.assertLess(len(text), 65536)
        self.assertRegex(text, "^### 302 benchmarks: 151 failed the gate; 151 without a verdict")
        self.assertIn("no room", text)
        self.assertEqual(text.count("<details>"), text.count("</details>"))

    def test_warnings_are_folded_away(self):
        self.add("a", base=[9, 10, 11], new=[9, 10, 11])
        shown, _, folded = self.diff("--format=markdown").stdout.partition("<details>")
        self.assertNotIn("too few samples", shown)
        self.assertRegex(folded, "(?s)^<summary>2 warnings.*too few samples")

    def test_rows_that_are_only_noise_are_few_unless_asked_for(self):
        for side, work in ("base", STEADY), ("new", SLOWER):
            made = Recording()
            for count in work:
                made.run({"work": 10 * count, **{f"idle{at}": 5 for at in range(30)}})
            made.save(self.folder / side / "a.data")
        self.assertIn(", 5 of 31 rows", self.diff().stdout)
        self.assertIn("25 of 31 rows", self.diff("--top=25").stdout)
        self.assertIn("25 of 31 rows", self.diff(operands=("base/a.data", "new/a.data")).stdout)

    def test_csv_has_a_line_for_each_total_and_for_what_is_missing(self):
        self.add_each_outcome()
        lines = csv.DictReader(io.StringIO(self.diff(GATE, "--format=csv", status=2).stdout))
        self.assertEqual([(line["benchmark"], line["outcome"], line["change_percent"])
                          for line in lines if line["counter"] != "wall"],
                         [("d-slower", "failed", "10"), ("c-missing", "no_verdict", ""),
                          ("b-faster", "changed", "-20"), ("a-same", "unchanged", "0")])

    def test_junitparser_and_kunit_read_each_outcome(self):
        self.add_each_outcome()
        cases = consumers.junit_cases(self.diff(GATE, "--format=junit", status=2).stdout_bytes)
        self.assertEqual([case[:2] for case in cases],
                         [("d-slower", "Failure"), ("c-missing", "Error"), ("b-faster", None),
                          ("a-same", None)])
        self.assertIn("The rise is in parse", cases[0][2])
        self.assertEqual(consumers.ktap_cases(self.diff(GATE, "--format=ktap", status=2).stdout),
                         [("d-slower", "FAIL"), ("c-missing", "FAIL"), ("b-faster", "PASS"),
                          ("a-same", "PASS")])

    def test_a_single_pair_is_one_test_even_if_it_cannot_be_read(self):
        self.add_each_outcome()
        for name, status, junit, ktap in (("a-same", 0, None, "PASS"),
                                          ("d-slower", 1, "Failure", "FAIL"),
                                          ("c-missing", 2, "Error", "FAIL")):
            pair = {"operands": (f"base/{name}.data", f"new/{name}.data"), "status": status}
            cases = consumers.junit_cases(self.diff(GATE, "--format=junit", **pair).stdout_bytes)
            self.assertEqual([case[:2] for case in cases], [(name, junit)])
            self.assertEqual(consumers.ktap_cases(self.diff(GATE, "--format=ktap", **pair).stdout),
                             [(name, ktap)])

    def test_names_stay_text(self):
        function = 'f<a>&"]]>\nok 2 forged'
        self.add('- <b>&"|*x* # SKIP\nok 2 \udcff', new=SLOWER, function=function)
        (name, result, message), = consumers.junit_cases(
            self.diff(GATE, "--format=junit", status=1).stdout_bytes)
        self.assertEqual((name, result), (r'- <b>&"|*x* # SKIP\nok 2 \xff', "Failure"))
        self.assertIn(function.replace("\n", r"\n"), message)
        self.assertEqual(consumers.ktap_cases(self.diff(GATE, "--format=ktap", status=1).stdout),
                         [(r'\x2d <b>&"|*x* \x23 SKIP\nok 2 \xff', "FAIL")])
        markdown = self.diff(GATE, "--format=markdown", status=1).stdout
        self.assertIn(r'| - &lt;b&gt;&amp;"\|\*x\* \# SKIP\\nok 2 \\xff |', markdown)
        self.assertNotRegex(markdown, r"<[ab]>|\nok 2")
