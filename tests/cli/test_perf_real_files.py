# SPDX-License-Identifier: GPL-2.0-or-later
"""Other projects' perf.data files give the values that those projects and perf give."""

import collections
import csv
import re
import shutil
import unittest

from lib import data, perf_data, tool
from lib.perf_script import dumped

INTEL_PT = "perf/quipper/perf.data.intel_pt-4.14"


def streams(name):
    return tool.json("aux", "-i", data.path(f"perf/{name}"))["streams"]


class Samples(unittest.TestCase):
    def expected(self):
        with data.path("expected.tsv").open() as table:
            rows = [row for row in csv.DictReader(table, delimiter="\t")
                    if row["file"].startswith("perf/")]
        self.assertGreater(len(rows), 20)
        return rows

    def test_each_file_has_its_samples_and_totals(self):
        for row in self.expected():
            with self.subTest(row["file"]):
                report = tool.json("report", "-i", data.path(row["file"]), "--by", "module",
                                   "--top", "0")
                self.assertEqual(report["samples"], int(row["samples"]))
                self.assertEqual(sum(one["samples"] for one in report["rows"]), report["samples"])
                self.assertLessEqual(set(map(int, row["totals"].split())),
                                     set(report["total"].values()))

    def test_a_flame_graph_warns_of_unused_binaries_before_it_warns_of_the_result(self):
        path = data.path("perf/quipper/perf.data.piped.header_features_aligned-6.12")
        warnings = tool.run("export", "--format", "folded", "-i", path).stderr.splitlines()
        self.assertIn("libc.so.6", "".join(warnings))
        self.assertIn("too few samples", warnings[-1])

    def test_an_older_tracepoint_file_of_simpleperf_opens_whole(self):
        path = data.path().parent / "faults/perf_with_tracepoint_event.data"
        if not path.exists():
            self.skipTest(f"{path} is absent")
        result = tool.run("report", "-i", path, "--format", "json")
        self.assertEqual(result.json()["samples"], 45)
        self.assertNotIn("impossible", result.stderr)

    def test_a_pipe_gives_what_the_file_gives(self):
        for name in ("quipper/perf.data.intel_pt-4.14", "linuxtracepoints/pipe.data",
                     "linux-perf-data/fibo.compressed2.pipe.data"):
            with self.subTest(name):
                path = data.path(f"perf/{name}")
                self.assertEqual(tool.run("dump", "-i", "-", input=path.read_bytes()).stdout,
                                 tool.run("dump", "-i", path).stdout)

    def test_events_have_the_names_in_the_file(self):
        for name, counters in {
            "quipper/perf.data.hybrid_topology": ["cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/"],
            "quipper/perf.data.piped.header_features_aligned-6.12": ["cycles:u"],
            "simpleperf/perf_with_add_counter.data": ["cpu-cycles", "instructions"],
        }.items():
            report = tool.json("report", "-i", data.path(f"perf/{name}"))
            self.assertEqual(report["counters"], counters)

    def test_only_the_file_with_trailing_text_is_called_damaged(self):
        for row in self.expected():
            with self.subTest(row["file"]):
                messages = tool.run("info", "-i", data.path(row["file"])).stderr
                self.assertEqual(re.findall(r"offset (\d+)", messages),
                                 ["31808"] if "sleep.compressed2" in row["file"] else [])
                self.assertNotIn("time order", messages)


class Aux(unittest.TestCase):
    def test_each_file_has_its_streams(self):
        for name, expected in {
            "quipper/perf.data.intel_pt-4.14": ("intel_pt", [0, 3], 149968, 0, 0),
            "simpleperf/perf_etm.data": ("coresight", [7], 384, 0, 0),
            "simpleperf/perf_with_recording_process.data": ("coresight", [6, 7], 32736, 0, 4),
            "simpleperf/perf_with_unformatted_trace.data": ("coresight", [0], 76, 0, 0),
            "simpleperf/perf_with_missing_aux_data.data": ("coresight", [], 0, 1535344, 0),
        }.items():
            with self.subTest(name):
                found = streams(name)
                self.assertEqual(
                    (found[0]["type"], [one["cpu"] for one in found if one["bytes"]],
                     *(sum(one[key] for one in found)
                       for key in ("bytes", "missing_bytes", "truncated"))), expected)

    def test_extracted_bytes_are_the_file_s_without_padding(self):
        path = data.path("perf/simpleperf/perf_with_unformatted_trace.data")
        after_auxtrace = 18704 + 48
        self.assertEqual(tool.run("aux", "-i", path, "--extract", "-").stdout_bytes,
                         path.read_bytes()[after_auxtrace:after_auxtrace + 76])

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_intel_pt_packets_are_as_many_as_perf_finds(self):
        path = data.path(INTEL_PT)
        ours = collections.Counter(event["detail"].split()[0] for event in dumped(path, "intel_pt"))
        raw = tool.command("perf", "report", "-D", "-i", path).stdout
        theirs = collections.Counter(re.findall(r"(?m)^\.  [0-9a-f]{8}: [0-9a-f ]{48} (\S+)", raw))
        del theirs["PAD"]
        self.assertGreater(theirs["TNT"], 60000)
        self.assertEqual(ours, theirs)

    def test_intel_pt_packets_have_converted_times(self):
        shift, multiplier, zero = 31, 1789569706, 18446744041015200657  # the file's TIME_CONV
        clocks = [(event["time_ns"], int(event["detail"].split()[1], 16))
                  for event in dumped(data.path(INTEL_PT), "intel_pt")
                  if event["detail"].startswith("TSC")]
        self.assertEqual(len(clocks), 24)
        for time_ns, cycles in clocks:
            self.assertEqual(time_ns, (zero + (cycles * multiplier >> shift)) % 2**64)

    def test_the_real_spe_records_have_their_latencies(self):
        for name, total, issue in (("ts0", 40, 39), ("ts1", 42, 41)):
            bare = data.path(f"spe/spe-b1-{name}.data")
            wrapped = perf_data.aux_file(perf_data.ARM_SPE)
            wrapped.time_conv(0, 1, 0)
            wrapped.aux(0, 64, time=4 * 10**12)
            wrapped.auxtrace(0, bare.read_bytes())
            for path in (bare, wrapped.write(tool.scratch(self) / "perf.data")):
                with self.subTest(path):
                    (row,) = tool.json("report", "-i", path, "--by", "pc")["rows"]
                    self.assertEqual(
                        (row["pc"], row["values"]["latency"], row["values"]["issue-latency"]),
                        ("0x7ffdbf2143e0", total, issue))
                    dump = tool.run("dump", "-i", path).stdout
                    self.assertIn("conditional-branch pc=0x7ffdbf2143e0 target=0x7ffdbf214408",
                                  dump)
                    self.assertEqual("timestamp=3913207673451" in dump, name == "ts1")
