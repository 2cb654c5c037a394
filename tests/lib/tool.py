# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the built pmccollect, and other programs, on the host."""

import ctypes
import json as json_module
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import BUILD

PATH = Path(os.environ.get("PMCCOLLECT") or BUILD / "pmccollect").resolve()
PRCTL = ctypes.CDLL(None).prctl
PR_SET_THP_DISABLE = 41


@dataclass
class Result:
    command: str
    status: int
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self):
        return self.stderr_bytes.decode(errors="replace")

    def json(self):
        return json_module.loads(self.stdout_bytes)

    def expect(self, status):
        """Fail the test unless the command ended with status. None accepts any."""
        if status is not None and self.status != status:
            raise AssertionError(f"status {self.status}, not {status}, from: {self.command}\n"
                                 f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-8000:]}")
        return self


def command(*words, status=0, input=b"", cwd=None, env=None, timeout=600, preexec_fn=None):
    """Run any program. env adds to the environment, and input is bytes or text."""
    words = [str(word) for word in words]
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **(env or {})}, timeout=timeout,
                          input=input.encode() if isinstance(input, str) else input,
                          capture_output=True, preexec_fn=preexec_fn)
    return Result(shlex.join(words), done.returncode, done.stdout, done.stderr).expect(status)


def run(*arguments, **options):
    """Run pmccollect, with the options of command()."""
    return command(PATH, *arguments, **options)


def json(subcommand, *arguments, **options):
    """Run a subcommand with --format json, and parse what it prints."""
    return run(subcommand, "--format", "json", *arguments, **options).json()


def disable_huge_pages():
    """A preexec_fn."""
    PRCTL(PR_SET_THP_DISABLE, 1, 0, 0, 0)


def run_with_peak_kb(*arguments, **options):
    """Run pmccollect on small pages. Returns the result and its peak resident memory.

    On huge pages, the peak of one command varies by 2 MB with the heap's random start.
    """
    with tempfile.NamedTemporaryFile("r") as peak:
        result = command("/usr/bin/time", "-f%M", "-o", peak.name, PATH, *arguments, **options,
                         preexec_fn=disable_huge_pages)
        return result, int(peak.read())


def scratch(test):
    """A folder that lasts as long as the test case, or the test class, that is given."""
    folder = tempfile.TemporaryDirectory(prefix="pmc-test.")
    (test.addClassCleanup if isinstance(test, type) else test.addCleanup)(folder.cleanup)
    return Path(folder.name)
