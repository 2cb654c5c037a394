# SPDX-License-Identifier: GPL-2.0-or-later
"""Instruments exports: generated ones, and real ones where they are at hand."""

import csv
import re
import unittest
from collections import Counter
from xml.dom import minidom

from lib import data, tool
from lib import xctrace as xc

PROFILE = xc.document(xc.time_profile())
PROFILE_STACKS = "main;parse 3\nmain;parse;naïve<T> 1\n"
CORE_TABLE = "kdebug-counters-with-time-sample"
LABELS = xc.contents({"schema": CORE_TABLE, "pmc-events": '"CYCLES" "MISSES"'})


def one_row(*cells, schema="time-profile"):
    return xc.document((schema, [xc.row(1, xc.thread(7), 0, *cells)]))


def folded(content, *options):
    return tool.run("export", "--format=folded", "-i-", *options, input=content).stdout


def refusal(content):
    result = tool.run("report", "-i-", input=content, status=2)
    assert not result.stdout, result.stdout
    return result.stderr


class Documents(unittest.TestCase):
    def inputs(self, *documents):
        folder = tool.scratch(self)
        for number, text in enumerate(documents):
            (folder / str(number)).write_text(text, encoding="utf-8")
        return [f"-i{folder / str(number)}" for number in range(len(documents))]

    def by_pc(self, documents, *options):
        rows = tool.json("report", "--by=pc", *self.inputs(*documents), *options)["rows"]
        return [(row["pc"], row["samples"], row["values"]) for row in rows]


class Counters(Documents):
    OURS = [("0xb0", 1, {"CYCLES": 5000000000, "MISSES": 3}),
            ("0xa0", 3, {"CYCLES": 230, "MISSES": 41})]

    def test_deltas_are_taken_by_core_before_the_filter_however_tables_are_split(self):
        samples, readings = xc.core_counters()
        for documents in ([LABELS, xc.document(samples, readings)],
                          [xc.document(readings, samples), LABELS],
                          [xc.document(readings), LABELS, xc.document(samples)]):
            self.assertEqual(self.by_pc(documents, "--pid=500"), self.OURS)

    def test_rows_out_of_order_give_the_same_deltas(self):
        samples, (schema, rows) = xc.core_counters()
        documents = [LABELS, xc.document(samples, (schema, rows[::-1]))]
        self.assertEqual(self.by_pc(documents, "--comm=bench"), self.OURS)

    def test_pcs_rank_by_any_counter(self):
        documents = [LABELS, xc.document(*xc.core_counters())]
        for key in ("MISSES", "1"):
            self.assertEqual([pc for pc, *_ in self.by_pc(documents, "--sort", key)],
                             ["0xa0", "0xf0", "0xb0"])

    def test_a_metric_legend_names_the_counters_that_it_lists(self):
        dump = r'Table(name: "x", metricLegend: "index 0: Useful Work \n\n", other: "index 1: no")'
        documents = [xc.contents({"schema": "MetricTable", "swift-table": dump}),
                     xc.document(*xc.core_counters())]
        self.assertEqual(tool.json("report", *self.inputs(*documents))["counters"],
                         ["Useful Work", "pmc1"])

    def test_without_fitting_labels_counters_are_numbered_and_it_says_why(self):
        other = xc.contents({"schema": CORE_TABLE, "pmc-events": '"A" "B" "C"'})
        for extra, hint in (([], "--toc"), ([other], "another trace")):
            result = tool.run("report", "--format=json",
                              *self.inputs(xc.document(*xc.core_counters()), *extra))
            self.assertEqual(result.json()["counters"], ["pmc0", "pmc1"])
            self.assertIn(hint, result.stderr)

    def test_a_counter_that_restarts_loses_one_interval_and_says_so(self):
        rows = [xc.row(time, xc.thread(7), 0, xc.kperf(16), xc.counts(value))
                for time, value in enumerate([100, 130, 5, 12])]
        result = tool.run("report", "--format=json", "-i-", input=xc.document((CORE_TABLE, rows)))
        self.assertEqual(result.json()["total"], {"pmc0": 37})
        self.assertIn("went backwards 1 time", result.stderr)

    def test_a_sample_that_is_in_several_tables_counts_once(self):
        schema, rows = xc.time_profile()
        raw = [(*row[:4], xc.EMPTY, xc.kperf(16)) for row in rows]
        text = xc.document(("time-sample", raw), (schema, rows))
        self.assertEqual(folded(text), PROFILE_STACKS)
        self.assertEqual(tool.json("report", "-i-", input=text)["total"], {"time": 4000000})

    def test_the_trigger_is_kept_apart_from_its_namesake_among_the_counters(self):
        labels = xc.contents({"schema": "counters-profile", "pmc-events": '"A"',
                              "pmi-event": '"A"'})
        text = one_row(xc.backtrace("f"), xc.element("pmc-event", 1000), xc.counts(990),
                       schema="counters-profile")
        self.assertEqual(tool.json("report", *self.inputs(labels, text))["total"],
                         {"A:weight": 1000, "A": 990})


class Stacks(Documents):
    def test_the_kernel_column_sits_above_the_user_column(self):
        text = one_row(xc.kperf(0xFFFFFE0000000010, 0xFFFFFE0000000020), xc.kperf(0x30, 0x30, 0x40),
                       schema="time-sample")
        self.assertEqual(folded(text), "0x40;0x30;0xfffffe0000000020;0xfffffe0000000010 1\n")
        self.assertEqual(folded(text, "--no-kernel"), "0x40;0x30 1\n")

    def test_fragments_join_under_the_name_in_the_label(self):
        parts = (xc.element("text-addresses", 16, 32), xc.element("text-addresses", 48, 0))
        stack = xc.element("backtrace", *parts, fmt="read ← (2 andere Frames)")
        self.assertEqual(folded(one_row(stack)), "0x30;0x20;read 1\n")

    def test_a_pc_has_the_function_file_and_line_that_the_export_carries(self):
        stack = xc.element("backtrace", xc.frame("_ZN3foo3barEv", 0x100003F10, line=42))
        text = one_row(xc.element("tagged-backtrace", stack, xc.element("uint64", 0)))
        (row,) = tool.json("report", "--by=pc", "-i-", input=text)["rows"]
        self.assertEqual([row[key] for key in ("pc", "function", "module", "file", "line")],
                         ["0x100003f10", "foo::bar()", "bench", "/src/bench.c", 42])

    def test_bare_addresses_are_named_from_a_binary_and_its_slide(self):
        folder = tool.scratch(self)
        (folder / "a.c").write_text("int hot(void)\n{\n\treturn 1;\n}\nint main(void) {}\n")
        tool.command("gcc", "-g", "-O1", "a.c", "-o", "a", cwd=folder)
        address = int(re.search(r"(\w+) T hot", tool.command("nm", folder / "a").stdout)[1], 16)
        text = one_row(xc.EMPTY, xc.kperf(address + 0x7000000), schema="time-sample")
        (row,) = tool.json("report", "--by=pc", "-i-", "--binary", folder / "a", "--slide=7000000",
                           input=text)["rows"]
        self.assertEqual((row["function"], row["file"][-4:]), ("hot", "/a.c"))
        self.assertIn(row["line"], (2, 3, 4))

    def test_values_defined_in_skipped_rows_and_tables_can_be_referred_to(self):
        schema, rows = xc.time_profile()
        blocked = xc.row(1, xc.thread(0x7001), None, xc.backtrace("parse", "main"), state="Blocked")
        text = xc.document(("os-log", rows[2:3]), (schema, [blocked] + rows))
        self.assertEqual(folded(text), PROFILE_STACKS)

    def test_threads_and_processes_have_their_names(self):
        who = [xc.thread(0x7001, program="my app (2)"),
               xc.thread(2**40 + 9, program="my app (2)", name="worker 0x1")]
        text = xc.document(("time-sample", [xc.row(1, t, 0, xc.kperf(16)) for t in who]))
        names = {key: sorted(r["comm"] for r in tool.json("report", "--by", key, "-i-",
                                                          input=text)["rows"])
                 for key in ("thread", "process")}
        self.assertEqual(names, {"thread": ["my app (2)", "worker 0x1"], "process": ["my app (2)"]})


class Input(Documents):
    def test_any_way_of_saving_gives_the_same_report(self):
        spread = re.sub(r">(\w[\w ]*)<", r">\n\t\1\n<", PROFILE)
        german = PROFILE.replace("00:00.001", "00:00,001").replace("pid: 500", "PID: 5.00")
        expected = tool.json("report", "--by=thread,pc", "-i-", input=PROFILE)
        self.assertEqual(expected["samples"], 4)
        for content in (PROFILE.encode("utf-8-sig"), PROFILE.replace("\n", "\r\n"), spread, german,
                        PROFILE.encode("utf-16"), ("\ufeff" + PROFILE).encode("utf-16-be"),
                        PROFILE.encode("utf-16-le"), minidom.parseString(PROFILE).toprettyxml(),
                        minidom.parseString(PROFILE).toxml("utf-16"),
                        PROFILE.replace('"1.0"', '"1.0" encoding="UTF-8"').encode("utf-16")):
            with self.subTest(start=content[:60]):
                self.assertEqual(tool.json("report", "--by=thread,pc", "-i-", input=content),
                                 expected)

    def test_a_cut_file_gives_its_whole_rows_and_one_warning_with_the_offset(self):
        content = PROFILE.encode()
        ends = [match.end() for match in re.finditer(b"</row>", content)]
        for size in [*range(ends[0], len(content) - 1, 37), content.index("ï".encode()) + 1]:
            result = tool.run("export", "--format=folded", "-i-", input=content[:size])
            whole = [end for end in ends if end <= size]
            self.assertEqual(sum(int(line.split()[-1]) for line in result.stdout.splitlines()),
                             len(whole))
            self.assertEqual(re.findall(r"offset (\d+)", result.stderr), [str(whole[-1])])

    def test_the_bytes_decide_between_utf_8_and_utf_16_whatever_is_declared(self):
        for declared, actual in (("UTF-16", "utf-8"), ("utf-16", "utf-8-sig"),
                                 ("UTF-8", "utf-16-le"), ("UTF-8", "utf-16-be"),
                                 ("ISO-8859-1", "latin-1"), ("windows-1252", "cp1252")):
            text = PROFILE.replace("?>", f' encoding="{declared}"?>', 1)
            self.assertEqual(folded(text.encode(actual)), PROFILE_STACKS, actual)

    def test_blank_lines_may_precede_the_declaration(self):
        self.assertEqual(folded(b"\r\n \n" + PROFILE.encode()), PROFILE_STACKS)

    def test_entity_declarations_are_refused(self):
        for entity in ('"x"', 'SYSTEM "absent.txt"'):
            text = PROFILE.replace("\n", f"<!DOCTYPE trace-query-result [<!ENTITY e {entity}>]>", 1)
            self.assertRegex(refusal(text), "entity .*refused")

    def test_damage_is_refused_with_its_place(self):
        for old, new, cause in (("</row>", "</wor>", "mismatched tag"),
                                ('<thread ref="2"/>', '<thread ref="999"/>', "no earlier <thread>"),
                                ('<thread ref="2"/>', '<thread ref="1"/>', "no earlier <thread>"),
                                (">1000000<", ">1.000.000<", "<weight> holds something other")):
            message = refusal(PROFILE.replace(old, new, 1))
            self.assertRegex(message, r"line \d+, offset \d+")
            self.assertIn(cause, message)

    def test_each_limit_is_named_when_it_is_passed(self):
        fragment = xc.element("text-addresses", *range(1, 4001))
        for text, limit in (
                ("<trace-query-result>" + "<a>" * 64, "limit of 64"),
                (one_row(xc.element("backtrace", *[fragment] * 3)), "limit of 8192 frames"),
                (one_row(xc.counts(*range(65))), "more than 64 counters"),
                (one_row(xc.element("weight", "1" * 2**21)), "limit of 1048576 bytes"),
                (xc.document(*[("time-sample", [])] * 1025), "more than 1024 tables")):
            self.assertIn(limit, refusal(text))

    def test_references_may_expand_to_16_frames_a_byte_whatever_follows_them(self):
        def rows_of(depth):
            """Each takes about 160 bytes."""
            fragment = xc.element("text-addresses", *range(1, depth + 1))
            rows = [xc.row(i, xc.thread(7), 0, xc.element("backtrace", fragment, fmt=f"f{i}"))
                    for i in range(1000)]
            return xc.document(("time-profile", rows))

        self.assertEqual(tool.json("info", "-i-", input=rows_of(2000))["samples"], 1000)
        flood = rows_of(4000)
        message = refusal(flood)
        self.assertIn("limit of 16 frames a byte", message)
        for padding in ("\0", " "):
            self.assertEqual(refusal(flood + padding * 10**7), message)
        named = tool.run("report", *self.inputs(flood), status=2).stderr
        self.assertEqual(named[named.index("line "):], message[message.index("line "):])

    def test_addresses_that_are_spelled_out_have_no_limit(self):
        rows = [xc.row(i, xc.thread(7), 0, xc.kperf(*range(8000 * i + 1, 8000 * (i + 1))))
                for i in range(32)]
        stacks = folded(xc.document(("time-sample", rows))).splitlines()
        self.assertEqual([stack.count(";") + 1 for stack in stacks], [7999] * 32)

    def test_what_has_no_samples_gets_the_export_command(self):
        bundle = tool.scratch(self) / "Launch.trace"
        bundle.mkdir()
        for message in (refusal(LABELS), refusal(xc.document(("os-log", []))),
                        tool.run("report", "-i", bundle, status=2).stderr):
            self.assertRegex(message, "xctrace export --input .*time-profile")


class LargeFiles(unittest.TestCase):
    def test_tables_of_many_rows_in_opposite_orders_are_joined(self):
        count, who = 40001, xc.thread(7)
        samples = [xc.row(i // 2, who, i % 2, xc.EMPTY, xc.kperf(0xA0 + i % 2))
                   for i in reversed(range(count))]
        readings = [xc.row(i // 2, who, i % 2, xc.counts(i // 2 * (3 + i % 2)))
                    for i in range(count)]
        text = xc.document(("time-sample", samples), (CORE_TABLE, readings))
        rows = tool.json("report", "--by=pc", "-i-", input=text)["rows"]
        self.assertEqual({row["pc"]: (row["samples"], row["values"]["pmc0"]) for row in rows},
                         {"0xa0": (20001, 3 * 20000), "0xa1": (20000, 4 * 19999)})

    def test_rows_without_new_ids_take_no_memory(self):
        def peak_kb(count):
            rows = '<row><sample-time ref="1"/></row>' * count
            text = PROFILE.replace("</node>", rows + "</node>")
            result, peak = tool.run_with_peak_kb("report", "-i-", input=text,
                                                 env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
            self.assertIn(f"{count + 4:,} samples", result.stdout)
            return peak

        self.assertLess(peak_kb(400000) - peak_kb(100000), 2000)


class RealFiles(unittest.TestCase):
    def test_samples_and_totals_are_the_expected_ones(self):
        with data.path("expected.tsv").open() as table:
            lines = [line for line in csv.DictReader(table, delimiter="\t")
                     if line["file"].startswith("xctrace/")]
        self.assertTrue(lines)
        for line in lines:
            report = tool.json("report", "-i", data.path(line["file"]))
            self.assertEqual(report["samples"], int(line["samples"]))
            self.assertLessEqual(set(map(int, line["totals"].split())),
                                 set(report["total"].values()))

    def test_each_row_matches_its_csv(self):
        for path in data.path("xctrace/jmh").glob("*.csv"):
            rows = [line.split(";") for line in path.read_text().splitlines()]
            with self.subTest(path.name):
                self.check_rows(path.with_suffix(".xml"), rows)

    def check_rows(self, path, rows):
        samples = [e for e in tool.json("dump", "-i", path)["events"] if e["type"] == "sample"]
        self.assertEqual(
            [(e["time_ns"], e["pc"], e["frames"][0], list(e["values"].values())) for e in samples],
            [(int(time), pc, symbol, [int(weight), *map(int, counts.split())])
             for time, weight, pc, symbol, _, counts in rows])
        report = tool.json("report", "--by=pc", "--top=0", "-i", path)["rows"]
        self.assertEqual({row["pc"]: row["module"] or "" for row in report},
                         {row[2]: row[4].replace("[unknown]", "") for row in rows})

    def test_rust_stacks_match_their_folded_form(self):
        expected = data.path("xctrace/inferno/basic.folded").read_text()
        found = folded(data.path("xctrace/inferno/basic.xml").read_bytes())
        self.assertEqual(Counter(found.splitlines()), Counter(expected.splitlines()))

    def test_the_table_of_contents_names_the_counters(self):
        report = tool.json("report", "-i", data.path("xctrace/jmh/counters-profile.xml"),
                           "-i", data.path("xctrace/jmh/pmc-toc.xml"))
        self.assertEqual(report["total"], {"MEM_INST_RETIRED.ALL_LOADS": 205000000,
                                           "L1D_CACHE_MISS_LD": 251,
                                           "MEM_LOAD_RETIRED.L1_HIT": 198421070})
