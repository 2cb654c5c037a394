# SPDX-License-Identifier: GPL-2.0-or-later
"""Comparing what pmccollect reads in a perf.data file with what "perf script" reads."""

import collections
import re
import unittest

from . import tool

SCRIPT = "perf script --no-inline -F tid,period,event,ip,sym"


def parse(text):
    """The output of SCRIPT as (event, period, stack), with a stack's outermost function first."""
    samples = []
    for line in text.splitlines():
        if head := re.match(r" *\d+ +(\d+) +(\S+): *(?:[0-9a-f]+ (.*))?$", line):
            samples.append((head[2], int(head[1]), [head[3]] if head[3] else []))
        elif line.strip():
            samples[-1][2].insert(0, line.split(None, 1)[1])
    return samples


def dumped(path, *types):
    """The events of those types, from "pmccollect dump"."""
    done = tool.run("dump", "--format", "json", "-i", path)
    if "lacks libipt" in done.stderr:
        raise unittest.SkipTest("built without libipt")
    return [event for event in done.json()["events"] if event.get("name", event["type"]) in types]


def own_part(stack, functions):
    return tuple(name for name in stack if name in functions)


def assert_same(test, path, script_output, functions, *options):
    """The totals agree, and so do the stacks, as far as they are in those functions."""
    samples = parse(script_output)
    totals, theirs, ours = (collections.Counter() for _ in range(3))
    first = samples[0][0]
    for event, period, stack in samples:
        totals[event] += period
        theirs[own_part(stack, functions)] += period if event == first else 0
    report = tool.json("report", "-i", path, *options)
    test.assertEqual(+collections.Counter(report["total"]), totals)
    folded = tool.run("export", "--format", "folded", "--no-inline", "--event", first, "-i", path,
                      *options).stdout
    for line in folded.splitlines():
        stack, value = line.rsplit(" ", 1)
        ours[own_part(stack.split(";"), functions)] += int(value)
    test.assertEqual(ours, +theirs)
    return report, samples, ours
