# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading exports with the programs that they are for."""

import functools
import json
import re
import sys
from xml.etree import ElementTree

import junitparser

from . import BUILD, ROOT, tool
from vm.host import locked

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SVG = "{http://www.w3.org/2000/svg}"


def folded_counts(text):
    lines = [line.rsplit(" ", 1) for line in text.split("\n")[:-1]]
    assert len(dict(lines)) == len(lines), "a stack has two lines"
    return {stack: int(count) for stack, count in lines}


def svg_boxes(svg):
    """Each box's (name, count, attributes), once xmllint has accepted the document."""
    tool.command("xmllint", "--noout", "--nonet", "-", input=svg)
    boxes = []
    for group in ElementTree.fromstring(svg).iter(SVG + "g"):
        if group.find(SVG + "title") is not None:
            name, count = re.fullmatch(r"(.*) \(([\d,]+) .*\)", group.find(SVG + "title").text,
                                       re.DOTALL).groups()
            boxes.append((name, int(count.replace(",", "")), group.find(SVG + "rect").attrib))
    return boxes


def flamegraph_boxes(folded):
    """The boxes that flamegraph.pl draws. It must understand every line."""
    result = tool.command("perl", FLAMEGRAPH, "--minwidth=0", input=folded)
    assert not result.stderr, result.stderr
    return svg_boxes(result.stdout_bytes)


def pprof(path, *arguments):
    return tool.command("go", "tool", "pprof", "-symbolize=none", "-nodefraction=0", *arguments,
                        path, env={"GOCACHE": str(path.parent / "go-cache")}).stdout


def pprof_top(path, *arguments):
    """Each name's flat and cumulative count."""
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", pprof(path, "-top", *arguments),
                      re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def gprof_flat(program, path, gprof="gprof"):
    """The flat profile's (name, own count) in gprof's order, without those that have none."""
    text = tool.command(gprof, "--brief", "--flat-profile", program, path).stdout
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\S+)$", text, re.MULTILINE)
    return [(name, float(count)) for count, name in rows if float(count)]


def junit_cases(xml):
    """Each test case's name, and the kind and message of its result; those are None for a pass."""
    suite, = junitparser.JUnitXml.fromstring(xml)
    claimed = suite.tests, suite.failures, suite.errors
    suite.update_statistics()
    assert claimed == (suite.tests, suite.failures, suite.errors), claimed
    return [(case.name, type(case.result[0]).__name__, case.result[0].message) if case.result
            else (case.name, None, None) for case in suite]


@functools.cache
def kunit():
    stamp = BUILD / "kernel-events/unpacked"
    with locked(stamp.parent):
        tool.command("make", "-s", stamp.relative_to(ROOT), cwd=ROOT, env={"MAKEFLAGS": ""})
    return stamp.parent / "tools/testing/kunit/kunit.py"


def ktap_cases(text):
    """Each test's name and status, as the kernel's parser has them. It must find no error."""
    result = tool.command(sys.executable, "-B", kunit(), "parse", "--json", input=text, status=None)
    assert "[ERROR]" not in result.stdout, result.stdout
    report, _ = json.JSONDecoder().raw_decode(result.stdout, result.stdout.index("\n{") + 1)
    group, = report["sub_groups"]
    cases = [(case["name"], case["status"]) for case in group["test_cases"]]
    assert (result.status == 0) == all(status == "PASS" for _, status in cases), result.stdout
    return cases


def callgrind_costs(path, event, *arguments):
    """Each function's cost as callgrind_annotate has it. It must understand every line."""
    result = tool.command("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no",
                          f"--show={event}", f"--sort={event}", *arguments, path, cwd=path.parent)
    assert not result.stderr, result.stderr
    rows = re.findall(r"^ *([\d,]+) +[^:]*:(.*?)(?: \[[^\n]*\])?$",
                      result.stdout.split("file:function")[1], re.MULTILINE)
    assert len({name for _, name in rows}) == len(rows), "a function has two rows"
    return {name: int(cost.replace(",", "")) for cost, name in rows if cost != "0"}


def script_samples(text):
    """perf script's text as (comm, tid, period, event, stack), with stacks outermost first."""
    samples = []
    for line in text.split("\n"):
        if line.startswith("\t"):
            samples[-1][4].insert(0, re.fullmatch(r"\s+\w+ (.+?)(\+0x\w+)? \(\S+\)", line)[1])
        elif line and not line.startswith("#"):
            comm, tid, period, event = re.fullmatch(
                r"(\S.*?) +\d+/(\d+) +(?:\[\d+\] +)?\d+\.\d{6}: +(\d+) +(\S+): ", line).groups()
            samples.append((comm, int(tid), int(period), event, []))
    return samples
