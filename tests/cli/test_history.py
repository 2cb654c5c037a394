# SPDX-License-Identifier: GPL-2.0-or-later
"""pmccollect history, on recordings and stored results whose true changes are known."""

import concurrent.futures
import csv
import io
import random
import shutil
import unittest
from xml.etree import ElementTree

from lib import perf_data, tool
from lib.browser import Browser
from lib.histories import write_result
from lib.recordings import Recording
from lib.repository import Repository

HOSTILE = "<img src=x onerror=alert(1)>\"&amp;</title></svg>../é"


def counted(counts, **ending):
    """A recording under --tally, with so many instructions in each function."""
    recording = Recording(tally=True).begin().samples("main", 100)
    for function, count in counts.items():
        recording.tally(function, count)
    return recording.end(**ending)


class HistoryCase(unittest.TestCase):
    def setUp(self):
        self.scratch = tool.scratch(self)
        self.folder = self.scratch / "results"

    def add(self, recording, label, *arguments, name="parse.data", status=0):
        path = recording.save(self.scratch / name)
        return tool.run("history", "--add", path, "--label", label, *arguments, self.folder,
                        status=status)

    def read(self, *arguments):
        return tool.json("history", *arguments, self.folder)

    def series(self, counter="cycles", benchmark="parse"):
        [series] = self.read("--event", counter, "--benchmark", benchmark)["series"]
        return list(zip(series["labels"], series["values"]))

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def add_samples(self, label, count, *arguments, **options):
        return self.add(Recording().run({"f": count}), label, *arguments, **options)


class Adding(HistoryCase):
    def test_a_result_is_the_mean_of_the_runs_under_the_files_name(self):
        self.add(Recording().run({"f": 100}).run({"f": 300}), "v1", name="json.parse.data")
        self.assertEqual(self.series(benchmark="json.parse"), [("v1", 200_000)])

    def test_counts_for_an_operation_are_a_series_of_their_own(self):
        self.add_samples("a", 100)
        self.add(Recording().run({"f": 100}, operations=50), "b")
        self.assertEqual([(series["per_operation"], series["values"])
                          for series in self.read("-e", "cycles")["series"]],
                         [(False, [100_000]), (True, [2000])])

    def test_a_rerun_replaces_the_value_keeps_the_place_and_deletes_nothing(self):
        for label, count in ("z", 100), ("a", 200), ("z", 300):
            said = self.add_samples(label, count).stderr
        self.assertIn("in place of its earlier result", said)
        self.assertEqual(self.series(), [("z", 300_000), ("a", 200_000)])
        self.assertEqual(len(self.files()), 3)

    def test_a_late_result_goes_where_other_benchmarks_have_its_commit(self):
        for name, label in ("other", "z"), ("parse", "a"), ("parse", "z"):
            self.add_samples(label, 100, name=name)
        self.assertEqual([label for label, _ in self.series()], ["z", "a"])

    def test_dates_order_commits_whenever_they_are_added(self):
        for label, date in (("third", "1700000001"), ("first", "2023-11-14T23:13:19+01:00"),
                            ("second", "2023-11-14T22:13:20Z")):
            self.add_samples(label, 100, "--date", date)
        self.assertEqual([label for label, _ in self.series()], ["first", "second", "third"])

    def test_a_clock_that_is_behind_still_adds_at_the_end(self):
        write_result(self.folder, "future", 4 * 10**18, 5)
        self.add_samples("now", 100)
        self.assertEqual([label for label, _ in self.series()], ["future", "now"])

    def test_a_folder_adds_its_good_recordings_and_fails_for_the_others(self):
        suite = self.scratch / "suite"
        suite.mkdir()
        for name, failed in ("a", False), ("b", True), ("c", False):
            Recording().run({"f": 100}, failed=failed).save(suite / f"{name}.data")
        shutil.copy(suite / "a.data", suite / "a.data.old")
        done = tool.run("history", "--add", suite, "--label", "x", self.folder, status=2)
        self.assertRegex(done.stderr, "b is not added: .*run 1 failed")
        self.assertEqual({series["benchmark"] for series in self.read()["series"]}, {"a", "c"})

    def test_a_failed_cut_or_damaged_recording_stores_nothing(self):
        path = self.scratch / "parse.data"
        good = Recording().run({"f": 100}).run({"f": 100}).save(path).read_bytes()
        failed = Recording().run({"f": 100}).run({"f": 100}, failed=True).save(path).read_bytes()
        flipped = good[:-60] + bytes([good[-60] ^ 1]) + good[-59:]
        for data in failed, good[:-1], good[:len(good) // 2], flipped, b"", b"text":
            path.write_bytes(data)
            done = tool.run("history", "--add", path, "--label", "x", self.folder, status=2)
            self.assertIn("parse is not added", done.stderr)
            self.assertFalse(self.folder.exists())

    def test_a_counter_that_stopped_is_left_out_and_the_rest_kept(self):
        recording = Recording(("cycles", "branches")).run({"f": 100}, invalid=["branches"])
        self.assertIn("branches is left out", self.add(recording, "x").stderr)
        self.assertEqual([series["counter"] for series in self.read()["series"]],
                         ["cycles", "wall"])

    def test_totals_that_are_short_by_lost_records_are_refused(self):
        lossy = Recording().begin().samples("f", 100).lose(5000).samples("f", 100).end()
        self.assertIn("lost", self.add(lossy, "x", status=2).stderr)

    def test_another_tools_totals_are_called_estimated_and_refused_after_a_loss(self):
        data, path = perf_data.PerfData(), self.scratch / "perf.data"
        for time in range(100):
            data.sample(0x1000, time=time, period=7)
        data.write(path)
        tool.run("history", "--add", path, "--label", "x", self.folder)
        series = self.read()["series"][0]
        self.assertEqual((series["estimated"], series["values"]), (True, [700]))
        data.lost(5, time=100)
        data.write(path)
        tool.run("history", "--add", path, "--label", "y", self.folder, status=2)

    def test_a_result_of_many_long_names_is_under_20_kb_and_keeps_the_largest(self):
        counters = [f"{n}{'<' * 90}" for n in range(8)]
        recording = Recording(counters, facts={"kernel": '"' * 999, "cpu_model": "é" * 999}).begin()
        for n in range(1500):
            recording.samples([f"{'&é' * 200}{n}"], 1)
        self.add(recording.samples("hot", 50).end(), '"' * 200, "--benchmark", '"' * 200)
        [path] = self.files()
        self.assertLess(len(path.read_bytes().replace(b"\n", b"\r\n")), 20_000)
        root = ElementTree.parse(path).getroot()
        names = [function.get("name") for function in root.iter("function")]
        self.assertEqual((names[0], len(set(names))), ("hot", len(names)))
        self.assertGreater(len(names), 20)
        self.assertEqual(root.find("rest").get("c0"), "1000")

    def test_writers_at_once_lose_nothing(self):
        path = Recording().run({"f": 100}).save(self.scratch / "parse.data")
        labels = [str(n // 2) for n in range(16)]
        with concurrent.futures.ThreadPoolExecutor(len(labels)) as pool:
            list(pool.map(lambda label: tool.run("history", "--add", path, "--label", label,
                                                 self.folder), labels))
        self.assertEqual(sorted(label for label, _ in self.series()), list("01234567"))
        self.assertEqual((len(self.files()), self.read()["warnings"]), (16, []))

    def test_branches_merge_in_git_and_a_crlf_clone_has_the_same_order(self):
        self.folder.mkdir()
        repository = Repository(self.folder)
        git = repository.git

        def commit(label, count):
            self.add_samples(label, count)
            repository.commit(label)

        commit("z", 100)
        git("branch", "side")
        commit("y", 200)
        git("switch", "side")
        commit("x", 300)
        git("merge", "main", "-m", "merge")
        git("clone", "-c", "core.autocrlf=true", ".", "../clone")
        self.folder = self.scratch / "clone"
        self.assertIn(b"\r\n", next(self.folder.glob("parse/*")).read_bytes())
        self.assertEqual(self.series(), [("z", 100_000), ("y", 200_000), ("x", 300_000)])

    def test_misuse_names_the_remedy_and_stores_nothing(self):
        path = Recording().run({"f": 100}).save(self.scratch / "a.data")
        for words, expected in (
            (["--add", path], "--label TEXT"),
            (["--add", path, "--label", ""], "is empty"),
            (["--add", path, "--add", path, "--label", "x"], "would both be the benchmark 'a'"),
            (["--add", path, "--label", "x", "--date", "monday"], "git log"),
            (["--add", path, path, "--label", "x"], "an --add for each"),
            (["--label", "x"], "go with --add"),
            ([], "has no results; add one"),
        ):
            self.assertIn(expected, tool.run("history", *words, self.folder, status=2).stderr)
        self.assertFalse(self.folder.exists())


class Reading(HistoryCase):
    def test_version_1_is_read_with_what_a_later_release_may_add(self):
        path = write_result(self.folder, "a", 1, 1234.5)
        path.write_text(path.read_text().replace("<rest/>", '<new><counter/></new><rest cc="x"/>'))
        self.assertEqual(self.series(), [("a", 1234.5)])

    def test_a_bad_file_is_named_and_left_out(self):
        write_result(self.folder, "good", 1, 5)
        path = write_result(self.folder, "bad", 2, 77, {"f": 7})
        text = path.read_text()
        for bad, expected in ((text[:-25], "cut short or damaged"),
                              (text.replace('version="1"', 'version="2"'), "a newer pmccollect"),
                              (text.replace('"77"', '"nan"'), "'mean'"),
                              (text.replace('"77"', '"-1"'), "'mean'"),
                              (text.replace("c0=", "c1="), "'c1'"),
                              ("<html/>", "not a result")):
            path.write_text(bad)
            done = tool.run("history", "--format=json", self.folder)
            self.assertRegex(done.stderr, f"{path.name} is left out: .*{expected}")
            self.assertIn(expected, done.json()["warnings"][0])
            self.assertEqual(done.json()["series"][0]["labels"], ["good"])

    def test_last_keeps_the_newest_commits(self):
        for n in range(5):
            write_result(self.folder, f"c{n}", n, 5)
        self.assertEqual(self.read("--last=2")["series"][0]["labels"], ["c3", "c4"])

    def test_a_short_series_and_one_that_stopped_are_not_passed_in_silence(self):
        for n, mean in enumerate((1e6, 1.1e6, 1.3e6)):
            write_result(self.folder, f"c{n}", n, mean)
        write_result(self.folder, "c3", 3, 5, benchmark="other")
        done = tool.run("history", self.folder)
        self.assertIn("Too few results to judge 2 of 2", done.stdout)
        self.assertIn("parse has no result for cycles after c2", done.stderr)


class Changes(HistoryCase):
    def test_one_exact_result_names_the_commit_and_the_function(self):
        self.add(counted({"parse.isra.0": 60_000, "hash": 40_000}), "old")
        self.add(counted({"parse": 60_000, "hash": 43_100}), "4f1c2aa")
        [change] = self.read()["changes"]
        self.assertEqual([change[key] for key in ("benchmark", "counter", "label", "functions")],
                         ["parse", "executed:u", "4f1c2aa", ["hash"]])
        self.assertAlmostEqual(change["change_percent"], 3.1)
        self.assertEqual(self.read("--min-change=3.2")["changes"], [])
        self.assertRegex(tool.run("history", self.folder).stdout,
                         r"parse +executed:u +step +4f1c2aa .* \+3.10% +hash \+3.10%")
        [row] = csv.DictReader(io.StringIO(tool.run("history", "--format=csv", self.folder).stdout))
        self.assertEqual((row["label"], row["previous_label"]), ("4f1c2aa", "old"))

    def test_cost_that_moved_is_shown_beside_the_function_that_took_it(self):
        self.add(counted({"caller": 50_000, "callee": 50_000}), "a")
        self.add(counted({"caller": 101_000}), "b")
        self.assertIn("caller +51.0%, all other code -50.0%",
                      tool.run("history", self.folder).stdout)

    def noisy(self, pick, costs_at, count=200):
        """Each run is 1% off, and its functions by what 10,000 samples would give."""
        shutil.rmtree(self.folder, ignore_errors=True)
        for n in range(count):
            costs, scale = costs_at(n), pick.gauss(1, 0.01)
            write_result(self.folder, str(n), n, scale * sum(costs.values()),
                         {name: scale * pick.gauss(cost, (cost * 1e5) ** 0.5)
                          for name, cost in costs.items()}, sample=1e5)
        return self.read()["changes"]

    def test_noisy_steps_and_drifts_name_their_function_alone_nine_times_in_ten(self):
        pick, costs = random.Random(20), {f"f{n}": 1e8 for n in range(10)}
        for kind, percent, rise in (("step", 3, lambda n: 3e7 * (n >= 120)),
                                    ("drift", -5, lambda n: -2.5e5 * n)):
            right = 0
            for _ in range(10):
                changes = self.noisy(pick, lambda n: {**costs, "f3": 1e8 + rise(n)})
                right += [(change["kind"], change["functions"],
                           abs(change["change_percent"] - percent) < 1,
                           abs(sum(change["function_percents"]) - percent) < 1)
                          for change in changes] == [(kind, ["f3"], True, True)]
            self.assertGreaterEqual(right, 9)

    def test_a_function_that_only_came_into_the_stored_list_is_not_blamed(self):
        write_result(self.folder, "a", 1, 1e6, {"big": 5e5}, exact=1, rest=9000)
        write_result(self.folder, "b", 2, 1.01e6, {"big": 5.1e5, "edge": 9000}, exact=1)
        self.assertEqual(self.read()["changes"][0]["functions"], ["big"])

    def test_no_function_is_blamed_against_a_recording_without_samples(self):
        self.add(Recording(period=0).begin().samples("", 1, 100_000).end(), "a")
        self.add(Recording(period=0).begin().samples("", 1, 100_000).end(), "b")
        self.add_samples("c", 200)
        self.add_samples("d", 200)
        [change] = self.read("-e", "cycles")["changes"]
        self.assertEqual((change["label"], change["functions"]), ("c", []))

    def test_one_result_without_functions_does_not_keep_the_others_from_naming_one(self):
        for n in range(16):
            slow = 1e6 * (1 + (n >= 8)) + 1000 * (n % 2)
            write_result(self.folder, f"c{n}", n, 1e6 + slow,
                         None if n == 3 else {"same": 1e6, "slow": slow}, sample=100)
        [change] = self.read()["changes"]
        self.assertEqual(change["functions"], ["slow"])

    def test_a_step_between_commits_of_one_date_says_that_their_order_is_a_guess(self):
        for label, count, date in ("a", 1000, 5), ("b", 2000, 6), ("c", 2000, 7), ("d", 3000, 7):
            self.add(counted({"f": count}), label, "--date", str(date))
        self.assertEqual([change["notes"] for change in self.read()["changes"]],
                         [[], ["c and d have the same --date, so they are in the order of adding"]])

    def test_a_new_machine_and_a_commit_without_a_result_are_said(self):
        write_result(self.folder, "a", 1, 1e6, exact=1, cpu="old")
        write_result(self.folder, "b", 2, 1e6, benchmark="other")
        write_result(self.folder, "c", 3, 2e6, exact=1, cpu="new")
        for form in "table", "json", "markdown", "html":
            text = tool.run("history", "--format", form, self.folder).stdout
            self.assertIn("the CPU model changed too, from old to new", text)
            self.assertIn("it may be the 1 commit after a", text)

    def test_a_last_noisy_result_that_is_far_off_is_unconfirmed(self):
        for n, mean in enumerate((101, 99, 100, 102, 98, 100, 150)):
            write_result(self.folder, f"c{n}", n, mean * 1e6)
        found = self.read()
        self.assertEqual((found["changes"], [change["label"] for change in found["unconfirmed"]]),
                         ([], ["c6"]))


class Page(HistoryCase):
    def test_the_page_is_offline_charts_each_value_and_keeps_names_as_text(self):
        for label, count in ("a", 1000), ("b", 1000), (HOSTILE, 2000):
            self.add(counted({(HOSTILE,): count}), label, "--benchmark", HOSTILE)
        self.assertEqual({path.parent.parent for path in self.files()}, {self.folder})
        page = self.folder / "index.html"
        tool.run("history", "-e", "executed:u", "-o", page, self.folder)
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(page)
        self.assertEqual(browser.texts("td"), [HOSTILE, "executed:u", "step", HOSTILE, "+100.0%",
                                               f"{HOSTILE} +100.0%"])
        dots = browser.evaluate("[...document.querySelectorAll('circle')].map(dot => "
                                "[dot.textContent, dot.getBoundingClientRect().y])")
        self.assertEqual([text for text, _ in dots], ["a: 1,000", "b: 1,000", f"{HOSTILE}: 2,000"])
        self.assertTrue(dots[0][1] == dots[1][1] > dots[2][1] + 100)
        self.assertEqual((browser.problems, browser.requests), ([], [page.as_uri()]))
        browser.open(page, width=390)
        self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), 390)
        self.assertGreaterEqual(browser.evaluate(
            "document.querySelector('svg text').getBoundingClientRect().height"), 10)
