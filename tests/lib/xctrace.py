# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the XML of "xctrace export". An element is (tag, attributes, text or children)."""

from xml.sax.saxutils import escape, quoteattr

EMPTY = ("sentinel", (), ())


def element(tag, *content, **attributes):
    names = tuple((name.replace("_", "-"), str(value)) for name, value in attributes.items())
    is_text = content and not isinstance(content[0], tuple)
    return (tag, names, " ".join(map(str, content)) if is_text else content)


def thread(tid, pid=500, program="bench", name="Main Thread"):
    process = element("process", element("pid", pid), fmt=f"{program} ({pid})")
    return element("thread", element("tid", tid), process,
                   fmt=f"{name} ({tid:#x}) ({program}, pid: {pid})")


def row(time, who, core, *cells, state="Running"):
    return (element("sample-time", time, fmt="00:00.001"), who,
            EMPTY if core is None else element("core", core, fmt=f"CPU {core}"),
            element("thread-state", state, fmt=state), *cells)


def frame(name, address, line=None):
    binary = element("binary", name="bench", path="/opt/bench", load_addr="0x100000000",
                     UUID="01234567-89AB-CDEF-0123-456789ABCDEF", arch="arm64")
    source = [element("source", element("path", "/src/bench.c"), line=line)] if line else []
    return element("frame", binary, *source, name=name, addr=hex(address))


def backtrace(*names):
    """Frames of those names, leaf first."""
    frames = (frame(name, 0x100001000 + 4 * sum(name.encode())) for name in names)
    return element("backtrace", *frames)


def kperf(pc, *callers):
    return element("kperf-bt", element("text-addresses", *callers, 0), element("text-address", pc))


def counts(*values):
    return element("pmc-events", *values)


def spell(item, ids):
    """Repeats become references, as xctrace writes them."""
    tag, attributes, content = item
    if item == EMPTY:
        return "<sentinel/>"
    if item in ids:
        return f'<{tag} ref="{ids[item]}"/>'
    number = ids[item] = len(ids) + 1
    start = "".join(f" {name}={quoteattr(value)}" for name, value in attributes)
    inner = escape(content) if isinstance(content, str) else "".join(spell(c, ids) for c in content)
    return f'<{tag} id="{number}"{start}>{inner}</{tag}>'


def document(*tables):
    """Each table is (schema, rows)."""
    ids, text = {}, '<?xml version="1.0"?>\n<trace-query-result>\n'
    for index, (schema, rows) in enumerate(tables, 1):
        text += f"<node xpath='//trace-toc[1]/run[1]/data[1]/table[{index}]'>"
        text += f'<schema name="{schema}"></schema>\n'
        text += "".join(f"<row>{''.join(spell(c, ids) for c in cells)}</row>\n" for cells in rows)
        text += "</node>"
    return text + "</trace-query-result>\n"


def contents(*tables):
    """Each table is a dict of attributes."""
    lines = ("".join(f" {name}={quoteattr(value)}" for name, value in t.items()) for t in tables)
    listed = "".join(f"<table{line}/>" for line in lines)
    return ('<?xml version="1.0"?>\n'
            f'<trace-toc><run number="1"><data>{listed}</data></run></trace-toc>')


def time_profile():
    """parse has 3 ms, and naïve<T> 1 ms."""
    stacks = [backtrace("parse", "main")] * 2 + [backtrace("naïve<T>", "parse", "main"),
                                                 backtrace("parse", "main")]
    return "time-profile", [row(1000 * (i + 1), thread(0x7001), 2, element("weight", 10**6), stack)
                            for i, stack in enumerate(stacks)]


def core_counters():
    """Two processes that share two cores: a time-sample table, and its cumulative counters."""
    ours, theirs = thread(0x7001), thread(0x7002, 600, "daemon")
    moments = [(10, ours, 0, 0xA0, (1000, 10)), (11, theirs, 1, 0xF0, (50000, 500)),
               (20, theirs, 0, 0xF0, (1700, 17)), (21, ours, 1, 0xB0, (5000050000, 503)),
               (30, ours, 0, 0xA0, (1900, 57)), (40, ours, 0, 0xA0, (1930, 58))]
    blocked = [row(5, ours, None, EMPTY, kperf(0xC0), state="Blocked")] * 2
    samples = [row(time, who, core, EMPTY, kperf(pc, 0x99)) for time, who, core, pc, _ in moments]
    readings = [row(time, who, core, counts(*values)) for time, who, core, _, values in moments]
    return ("time-sample", blocked + samples), ("kdebug-counters-with-time-sample", readings)
