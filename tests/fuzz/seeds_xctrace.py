# SPDX-License-Identifier: GPL-2.0-or-later
"""Small exports with each form of stack and of counter."""

from lib import xctrace as xc


def write_seeds(folder):
    old = xc.element("backtrace", xc.element("text-addresses", 16, 32), fmt="leaf ← (1 other)")
    tagged = xc.element("tagged-backtrace", xc.element("backtrace", xc.frame("f", 1 << 32, 7)))
    rows = [xc.row(time, xc.thread(3), 0, stack, xc.element("pmc-event", 5), xc.counts(1, 2))
            for time, stack in enumerate([old, tagged, xc.kperf(2**64 - 8, 9), old])]
    contents = xc.contents(
        {"schema": "counters-profile", "pmc-events": '"A" B', "pmi-event": '"A"'},
        {"schema": "MetricTable", "swift-table": r'metricLegend: "index 0: X \n\nindex 1: Y"'})
    seeds = {"time": xc.document(xc.time_profile()),
             "counters": xc.document(("counters-profile", rows)) + "\0" + contents,
             "cores": contents + "\0" + xc.document(*xc.core_counters())}
    for name, text in seeds.items():
        (folder / name).write_text(text, encoding="utf-8")
