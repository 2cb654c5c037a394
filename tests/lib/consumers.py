# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading exports with the programs that they are for."""

import re
from xml.etree import ElementTree

from . import tool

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
