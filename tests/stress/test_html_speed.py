# SPDX-License-Identifier: GPL-2.0-or-later
"""How long the largest HTML report takes to draw."""

import sys
import unittest

from lib import tool
from lib.browser import Browser
from lib.recordings import sprawling


class LargestReport(unittest.TestCase):
    def test_a_million_samples_draw_within_two_seconds_of_cpu_time(self):
        folder, page = tool.scratch(self), Browser()
        self.addCleanup(page.close)
        path = folder / "report.html"
        tool.run("export", "-i", sprawling(1000000).save(folder / "pmc.data"), "-o", path)
        page.open(path)
        page.screenshot()
        # The CPU time of the page's own process, which other work on the host does not stretch.
        page.call("Performance.enable")
        seconds = {metric["name"]: metric["value"] for metric in
                   page.call("Performance.getMetrics")["metrics"]}["ProcessTime"]
        print(f"{path.stat().st_size} bytes, {seconds:.2f} s", file=sys.stderr)
        self.assertTrue(0.05 < seconds < 2, seconds)
