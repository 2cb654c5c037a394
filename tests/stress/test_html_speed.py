# SPDX-License-Identifier: GPL-2.0-or-later
"""How long the largest HTML report takes to draw, and to change its view."""

import sys
import unittest

from lib import tool
from lib.browser import Browser
from lib.recordings import sprawling


CHANGES = ["time=0.2,0.7", "time=0.2,0.7&search=Key12", "width=instructions", "function=9",
           "zoom=3"]


def cpu_seconds(page):
    """Those of the page's own process, which other work on the host does not stretch."""
    page.screenshot()
    return {metric["name"]: metric["value"] for metric in
            page.call("Performance.getMetrics")["metrics"]}["ProcessTime"]


class LargestReport(unittest.TestCase):
    def test_a_million_samples_draw_in_two_seconds_of_cpu_time_and_change_in_half_of_one(self):
        folder, page = tool.scratch(self), Browser()
        self.addCleanup(page.close)
        path = folder / "report.html"
        tool.run("export", "-i", sprawling(1000000).save(folder / "pmc.data"), "-o", path)
        page.open(path)
        page.call("Performance.enable")
        seconds = cpu_seconds(page)
        print(f"{path.stat().st_size} bytes, {seconds:.2f} s", file=sys.stderr)
        self.assertTrue(0.05 < seconds < 2, seconds)
        for change in CHANGES:
            before = cpu_seconds(page)
            page.evaluate(f"location.hash = '{change}'")
            page.settle()
            seconds = cpu_seconds(page) - before
            print(f"{change}: {seconds:.2f} s", file=sys.stderr)
            self.assertLess(seconds, 0.5, change)
        self.assertEqual(page.problems, [])
