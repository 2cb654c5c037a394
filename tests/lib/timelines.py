# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading what "export --format trace" writes. Times here are whole nanoseconds."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

from . import tool


class Timeline:
    def __init__(self, *arguments):
        text = tool.run("export", "--format", "trace", *arguments).stdout
        self.events = json.loads(text, parse_float=Decimal)["traceEvents"]
        for event in self.events:
            event["start"] = int(event["ts"] * 1000)
            event["end"] = event["start"] + int(event.get("dur", 0) * 1000)
        self.track_names = {(e["pid"], e["tid"]): e["args"]["name"] for e in self.events
                            if e["ph"] == "M" and e["name"] == "thread_name"}

    def of(self, category):
        return [event for event in self.events if event.get("cat") == category]

    def track_name(self, event):
        return self.track_names[event["pid"], event["tid"]]

    def total(self, category, key):
        totals = Counter()
        for event in self.of(category):
            totals[key(event)] += event["end"] - event["start"]
        return totals

    def counted(self, counter):
        """The area under that counter's rates."""
        tracks = defaultdict(list)
        for event in self.events:
            if event["ph"] == "C" and event["name"].endswith(counter):
                tracks[event["name"]].append(event)
        return float(sum(a["args"]["per second"] * (b["start"] - a["start"])
                         for track in tracks.values() for a, b in zip(track, track[1:]))) / 1e9


def check_nesting(test, timeline):
    tracks = defaultdict(list)
    for event in timeline.events:
        if event["ph"] == "X":
            tracks[timeline.track_name(event), event["pid"], event["tid"]].append(event)
    for slices in tracks.values():
        ends = []
        for event in sorted(slices, key=lambda e: (e["start"], -e["end"])):
            ends = [end for end in ends if end > event["start"]]
            test.assertLessEqual(event["end"], min(ends, default=event["end"]), event)
            ends.append(event["end"])


def check_against_sched(test, *arguments):
    """Slices must nest, and add up to sched's rows by thread, CPU and domain."""
    timeline = Timeline(*arguments)
    check_nesting(test, timeline)
    threads, cpus, domains = (tool.json("sched", "--by", key, *arguments)["rows"]
                              for key in ("thread", "cpu", "domain"))
    expected = Counter()
    for row in threads:
        expected.update({(row["tid"], s): row[f"{s}_ns"] for s in ("run", "wait", "blocked")})
    test.assertEqual(timeline.total("thread", lambda e: (e["tid"], e["name"])), +expected)
    test.assertEqual(timeline.total("cpu", timeline.track_name),
                     {f"CPU {row['cpu']}": row["run_ns"] for row in cpus if row["run_ns"]})
    test.assertEqual(timeline.total("domain", lambda e: e["name"]),
                     {row["domain"]: row["run_ns"] for row in domains if row["run_ns"]})
    test.assertEqual(len(timeline.of("migration")), sum(row["migrations"] for row in threads))
    return timeline
