# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the host's programs, and the cache that all checkouts share."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence, Union

Command = Sequence[Union[str, Path]]

SOURCE = Path(__file__).resolve().parents[2]
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Failure(Exception):
    """Something that stops the run. The text has the cause and the remedy."""


def say(message: str) -> None:
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr, flush=True)


def progress(message: str) -> None:
    """Explain a wait, but only to a person: standard error belongs to the command."""
    if sys.stderr.isatty():
        say(message)


def exit_on_signals() -> None:
    """By an exception, so that guests are ended and files put back."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def program(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path=SYSTEM_PATH)
    if not path:
        raise Failure(f"{name} is not installed: run {SOURCE}/scripts/setup")
    return path


def run(command: Command, cwd: Optional[Path] = None,
        variables: Optional[dict[str, str]] = None) -> str:
    """Return the command's output, or fail with all that it printed."""
    words = [program(str(command[0])), *map(str, command[1:])]
    # A calling make's options and variables are not meant for our builds.
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
    with subprocess.Popen(words, cwd=cwd, env={**inherited, "LC_ALL": "C", **(variables or {})},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, errors="replace") as process:
        try:
            output, errors = process.communicate()
        finally:
            # If we are stopped: make passes this signal on to its jobs, which a kill would leave.
            process.terminate()
    if process.returncode:
        raise Failure(f"this failed: {shlex.join(words)}\n{output}{errors}".rstrip())
    return output


def make(*arguments: Union[str, Path]) -> Command:
    return ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *arguments]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def cache_dir() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmccollect"
    return Path(os.environ.get("PMC_VM_CACHE") or default).resolve()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from working on path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder of that name, which fill() makes once.

    The folder is filled in place, because its files may hold its path. One
    whose filling was interrupted is made again.
    """
    folder = cache_dir() / name
    complete = folder / ".complete"
    if not complete.exists():
        with locked(folder):
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                complete.touch()
    return folder


def read(path: Path) -> str:
    """The file's text, which is empty until the file exists."""
    return path.read_text(errors="replace") if path.exists() else ""
