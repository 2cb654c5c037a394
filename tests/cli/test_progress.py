# SPDX-License-Identifier: GPL-2.0-or-later
"""The line that shows how far a long read has come. The input is a pipe that the test holds up."""

import os
import pty
import select
import subprocess
import time
import unittest

from lib import perf_data, tool
from lib.terminal import all_shown

ERASE = b"\r\x1b[K"
DELAY_SECONDS = 0.7


def perf_pipe():
    made = perf_data.PerfData()
    for number in range(2000):
        made.sample(0x1000, time=1 + number)
    return made.pipe_bytes()


class Progress(unittest.TestCase):
    def start(self, data, errors, term="xterm", command=("report",)):
        """Returns the process, which has all but the end of its input."""
        process = subprocess.Popen([tool.PATH, *command, "-i-"], stderr=errors,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                                   env={**os.environ, "TERM": term})
        self.addCleanup(process.kill)
        process.stdin.write(data[:-300])
        return process

    def terminal(self):
        screen, device = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, device)
        return screen, device

    def test_a_terminal_gets_the_line_and_then_loses_it(self):
        screen, device = self.terminal()
        data = perf_pipe()
        process, rest = self.start(data, device), data[-300:]
        while rest and not select.select([screen], [], [], 0.2)[0]:
            process.stdin.write(rest[:1])
            rest = rest[1:]
        self.assertIn(b"2,000 samples", process.communicate(rest)[0])
        shown = all_shown(screen, device)
        self.assertRegex(shown, rb"^\r\x1b\[KReading standard input: [\d.]+ KB, [\d,]+ samples?\r")
        self.assertNotRegex(shown.rsplit(ERASE, 1)[1], b"Reading|Finding")

    def test_nothing_else_gets_it(self):
        screen, device = self.terminal()
        data = perf_pipe()
        piped, dumb = self.start(data, subprocess.PIPE), self.start(data, device, term="dumb")
        # Its output may reach the same screen through head or less, while it still reads.
        streaming = self.start(data, device, command=("export", "--format=script"))
        time.sleep(2 * DELAY_SECONDS)
        self.assertEqual(streaming.communicate(data[-300:])[0].count(b" cycles: "), 2000)
        self.assertEqual(piped.communicate(data[-300:])[1], b"")
        self.assertIn(b"2,000 samples", dumb.communicate(data[-300:])[0])
        self.assertEqual(all_shown(screen, device), b"")
