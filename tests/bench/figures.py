# SPDX-License-Identifier: GPL-2.0-or-later
"""A measured figure beside perf's and its target, and the table of them."""

from dataclasses import dataclass

COLUMNS = "{:<58} {:>11} {:>11} {:>9}  {}"
HEADING = COLUMNS.format("", "pmccollect", "perf", "ratio", "target")


class Skipped(Exception):
    """Says what the row needs, and lacks here."""


def number(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:.3g}"


def ratio(value):
    return f"1/{1 / value:.1f}" if 0 < value < 0.2 else f"{value:.2f}"


@dataclass
class Figure:
    what: str
    ours: float | None
    theirs: float | None = None
    at_most_ratio: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    def target(self):
        """The target in words and whether it is met, or None."""
        if self.at_most_ratio is not None:
            return f"<= {ratio(self.at_most_ratio)}", self.ours <= self.at_most_ratio * self.theirs
        if self.at_most is not None:
            return f"<= {number(self.at_most)}", self.ours <= self.at_most
        if self.at_least is not None:
            return f">= {number(self.at_least)}", self.ours >= self.at_least
        return None

    def is_noise(self):
        """A cost is a difference of times, which a busy machine can make negative."""
        return self.theirs is not None and min(self.ours, self.theirs) < 0

    def is_short(self):
        return self.target() is not None and (self.is_noise() or not self.target()[1])

    def __str__(self):
        if self.is_noise():
            return COLUMNS.format(self.what, "", "", "", "lost in this machine's noise")
        verdict = self.target() and f"{self.target()[0]}: {'SHORT' if self.is_short() else 'met'}"
        both = self.ours is not None and self.theirs
        return COLUMNS.format(self.what, number(self.ours), number(self.theirs),
                              ratio(self.ours / self.theirs) if both else "",
                              "; ".join(filter(None, (verdict, self.note)))).rstrip()
