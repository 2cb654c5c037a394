# SPDX-License-Identifier: GPL-2.0-or-later
"""Many shell steps in one boot, each handed to the tests that check it."""

import functools
import inspect
import json
import os
import shlex
import shutil
import textwrap
from pathlib import Path

from . import BUILD, ROOT, tool
from .workloads import Workload

PMC_VM = ROOT / "scripts/pmc-vm"

DRIVER = """\
top=$PWD
PATH=$top/bin:$PATH
for name; do
    echo "<4>test step $name" >/dev/kmsg
    (cd "$name" && exec sh -e "../$name.sh") >"$TMPDIR/.stdout" 2>"$TMPDIR/.stderr"
    echo $? >"$name.status"
    cat "$TMPDIR/.stdout" >"$name.stdout"
    cat "$TMPDIR/.stderr" >"$name.stderr"
    rm "$TMPDIR/.stdout" "$TMPDIR/.stderr"
done
"""


class Outcome(tool.Result):
    """What a step left: the fields of tool.Result, and the files in its folder."""

    def __init__(self, guest, name):
        self.guest = guest
        self.folder = guest.folder / name
        status, stdout, stderr = (Path(f"{self.folder}.{part}").read_bytes()
                                  for part in ("status", "stdout", "stderr"))
        super().__init__(f"step {self.folder}.sh", int(status), stdout, stderr)

    def path(self, name):
        return self.folder / name

    def text(self, name):
        return self.path(name).read_text()

    def json(self, name=None):
        """Parse the file of that name, or else standard output."""
        return json.loads(self.text(name)) if name else super().json()


class Guest:
    """One boot, made when the first test asks for a step's outcome.

    programs maps a command's name in the guest to a Workload or a path. modules lists folders
    with a Kbuild, relative to the checkout, for steps to load with modprobe. kernel may be a
    function that returns a build folder. The other keywords are pmc-vm's options.
    """

    def __init__(self, arch="x86_64", kernel="6.1", *, programs=None, modules=(), exact=False,
                 load=True, cpus=None, memory=None, append=None, qemu=None, qemu_opts=None,
                 pmu=None, tally=False, packages=(), timeout=1800):
        variable = "PMC_TEST_KERNEL" if arch == "x86_64" else "PMC_TEST_KERNEL_ARM64"
        kernel = None if pmu else os.environ.get(variable) or kernel
        self.arch, self.kernel, self.programs = arch, kernel, programs or {}
        valued = {"--arch": arch, "--cpus": cpus, "--memory": memory, "--append": append,
                  "--qemu": qemu, "--qemu-opts": qemu_opts, "--pmu": pmu, "--timeout": timeout}
        self.options = [f"{option}={value}" for option, value in valued.items() if value]
        self.options += [f"--module={ROOT / folder}" for folder in modules]
        self.options += [f"--package={name}" for name in packages]
        self.options += ["--exact"] * exact + ["--tally"] * tally + ["--no-load"] * (not load)
        kernel_name = pmu or (kernel.__name__ if callable(kernel) else Path(kernel).name)
        self.name = f"{arch}-{kernel_name}{'-exact' * exact}{'-tally' * tally}"
        self.scripts = {}
        self.unwanted = set()
        self.failure = None
        self.booted = False
        self.folder = unused_folder(Path(inspect.stack(0)[1].filename).stem, self.name)

    def add(self, name, script):
        """Add a step for "sh -e" to run in a folder of its own. Steps run in this order."""
        assert not self.booted and name not in self.scripts, f"cannot add step {name}"
        self.scripts[name] = textwrap.dedent(script)

    def outcome(self, name, status=0):
        """Fails the test unless the step ended with status. None accepts any."""
        if not self.booted:
            self.booted = True
            try:
                self._boot()
            except Exception as failure:
                self.failure = failure
        if self.failure:
            raise self.failure.with_traceback(None)
        return Outcome(self, name).expect(status)

    def _boot(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "bin").mkdir(parents=True)
        for name, program in self.programs.items():
            path = program.build(self.arch, name) if isinstance(program, Workload) else program
            shutil.copy(path, self.folder / "bin" / name)
        names = [name for name in self.scripts if name not in self.unwanted]
        for name in names:
            (self.folder / name).mkdir()
            (self.folder / f"{name}.sh").write_text(f"ROOT={shlex.quote(str(ROOT))}\n"
                                                    f"{self.scripts[name]}\n")
        (self.folder / "steps").write_text(DRIVER)
        kernel = self.kernel() if callable(self.kernel) else self.kernel
        options = self.options + [f"--kernel={kernel}"] * bool(kernel)
        tool.command(PMC_VM, *options, "--", "sh", "steps", *names, cwd=self.folder, timeout=None)


FOLDERS_IN_USE = []


def unused_folder(test_file, guest_name):
    folder = BUILD / "guests" / test_file / guest_name
    FOLDERS_IN_USE.append(folder)
    count = FOLDERS_IN_USE.count(folder)
    return folder if count == 1 else Path(f"{folder}-{count}")


def step(guests, script, status=0):
    """Decorate test(self, outcome) with its own step, in one guest or in each of a list.

    script may be a function that returns one for a guest.
    """
    guests = guests if isinstance(guests, (list, tuple)) else [guests]

    def decorate(test):
        name = test.__qualname__
        for guest in guests:
            guest.add(name, script(guest) if callable(script) else script)
            guest.unwanted.add(name)

        def want():
            for guest in guests:
                guest.unwanted.discard(name)

        @functools.wraps(test)
        def run_on_each(self):
            for guest in guests:
                with self.subTest(guest=guest.name):
                    test(self, guest.outcome(name, status))

        # tests/run calls this for the selected tests, so that no other step runs.
        run_on_each.want_steps = want
        return run_on_each

    return decorate
