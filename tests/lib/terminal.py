# SPDX-License-Identifier: GPL-2.0-or-later
"""A terminal for the interactive commands: a shell in a tmux server of its own."""

import contextlib
import os
import re
import shlex
import tempfile
import termios
import time
from pathlib import Path

from . import tool

PATIENCE_SECONDS = 120

# To put before a command that a signal ends, after which bash would tidy up the terminal itself.
PLAIN_SHELL = """sh -c 'ulimit -c 0; trap : INT; "$0" "$@"; exit'"""


def poll(attempt, describe):
    """The first result of attempt() that is true."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.005
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(pause)
        pause = min(2 * pause, 0.2)
    return result


def all_shown(screen, device):
    """All that was written to a pty's device. One read can miss the end, which arrives later."""
    os.write(device, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(screen, 1 << 16)
    return shown.removesuffix(b"END")


def children(pid):
    """Not every kernel lists them in /proc/PID/task."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if path.read_bytes().rpartition(b")")[2].split()[1] == str(pid).encode():
                found.append(int(path.parent.name))
    return found


class Terminal:
    """It starts in folder, and lasts until close()."""

    def __init__(self, folder, width=80, height=24):
        self.home = tempfile.TemporaryDirectory(prefix="pmc-tmux.")
        self.socket = Path(self.home.name) / "socket"
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", width, "-y", height,
                  "-c", folder, "env", "LC_ALL=C.UTF-8", "PS1=$ ", "TERM=screen", "HISTFILE=",
                  "bash", "--norc", "--noediting", ";", "set", "-g", "status", "off")
        self.resize(width, height)
        self.wait(r"\A\$")

    def tmux(self, *words):
        return tool.command("tmux", "-S", self.socket, *words).stdout

    def close(self):
        self.tmux("kill-server")
        self.home.cleanup()

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def start(self, *arguments, before="", after='; echo "status $?."', program=tool.PATH):
        """Clear the screen, and run pmccollect. before and after are shell text."""
        marker = f"cleared{time.monotonic_ns()}"
        self.type(f"printf '\\033[H\\033[J%s\\n' {marker}").wait(rf"\A{marker}$")
        return self.type(f"{before} {shlex.join(map(str, (program, *arguments)))} {after}")

    def pid(self, depth=1):
        """That of the shell's command; or of its child, and so on."""
        pid = self.ask("pane_pid")
        for _ in range(depth):
            pid = children(pid)[0]
        return pid

    def keys(self, *keys):
        """By tmux's names for them."""
        for key in keys:
            self.tmux("send-keys", key)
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
