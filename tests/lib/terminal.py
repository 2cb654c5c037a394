# SPDX-License-Identifier: GPL-2.0-or-later
"""A terminal for the interactive commands: a shell in a tmux server of its own."""

import os
import re
import shlex
import termios
import time
from pathlib import Path

from . import tool

PATIENCE_SECONDS = 120


def poll(attempt, describe):
    """The first result of attempt() that is true."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.005
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(pause)
        pause = min(2 * pause, 0.2)
    return result


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
            for child in path.read_text().split()]


class Terminal:
    """It starts in folder, and lasts until close()."""

    def __init__(self, folder, width=80, height=24):
        self.socket = folder / f"tmux.{time.monotonic_ns()}"
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", width, "-y", height,
                  "-c", folder, "env", "LC_ALL=C.UTF-8", "PS1=$ ", "TERM=screen", "HISTFILE=",
                  "bash", "--norc", "--noediting", ";", "set", "-g", "status", "off")
        self.resize(width, height)
        self.wait(r"\A\$")

    def tmux(self, *words):
        return tool.command("tmux", "-S", self.socket, *words).stdout

    def close(self):
        self.tmux("kill-server")

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def start(self, *arguments, before="", after='; echo "status $?."'):
        """Run pmccollect. Both other arguments are shell text."""
        command = shlex.join(map(str, (tool.PATH, *arguments)))
        self.type(f"printf '\\033[H\\033[J'; {before} {command} {after}")
        return self

    def pid(self):
        """That of the shell's command."""
        return children(self.ask("pane_pid"))[0]

    def keys(self, *keys):
        """By tmux's names for them."""
        self.tmux("send-keys", *keys)
        return self

    def type(self, line):
        self.tmux("send-keys", "-l", line, ";", "send-keys", "Enter")
        return self

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, *patterns, without=None):
        """The screen, once it matches all of the patterns."""
        def attempt():
            text = self.text()
            is_there = all(re.search(pattern, text, re.M) for pattern in patterns)
            return is_there and not (without and re.search(without, text, re.M)) and text

        return poll(attempt, lambda: f"no {patterns} without {without!r} in:\n{self.text()}")

    def status(self):
        return int(re.search(r"status (\d+)\.", self.wait(r"status \d+\."))[1])

    def modes(self):
        """All that a program must put back."""
        with open(os.open(self.ask("pane_tty"), os.O_RDONLY | os.O_NOCTTY)) as tty:
            return (termios.tcgetattr(tty),
                    self.ask("alternate_on} #{cursor_flag} #{keypad_cursor_flag"))


def terminal(test, folder, **size):
    opened = Terminal(folder, **size)
    test.addCleanup(opened.close)
    return opened
