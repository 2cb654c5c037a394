# SPDX-License-Identifier: GPL-2.0-or-later
"""One kernel's results: measuring them in a guest, and using them again."""

import argparse
import contextlib
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from vm.arch import ARCHES, Arch
from vm.host import SOURCE, Failure, digest, program, read, run

from .method import method_for
from .suite import SUITE, VM_OPTIONS, suite_program

GUEST_SCRIPT = Path(__file__).with_name("measure")
RECORDINGS = ("counts", "contexts", "samples")
# The description comes last, so that only whole results can be used again.
KINDS = (*RECORDINGS, "log", "json")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Results:
    """The files STEM.KIND. For the suite, each kind of recording is a folder of them."""

    stem: Path

    def path(self, kind: str, workload: str = "") -> Path:
        return Path(f"{self.stem}.{kind}", workload and f"{workload}.data")

    def clear(self) -> None:
        for kind in KINDS:
            remove(self.path(kind))

    def copy_from(self, other: "Results") -> None:
        self.clear()
        for kind in KINDS:
            if other.path(kind).is_dir():
                shutil.copytree(other.path(kind), self.path(kind))
            elif other.path(kind).exists():
                shutil.copy(other.path(kind), self.path(kind))


def command(options: argparse.Namespace, arch: Arch) -> list[str]:
    return [str(suite_program(arch))] if options.suite else list(options.workload)


def conditions(options: argparse.Namespace, arch: Arch) -> dict[str, Any]:
    """All but the kernel that a count depends on. The keys are shown in messages."""
    # The module's readings are kernel instructions too.
    ours = [GUEST_SCRIPT, *(path for folder in ("kmod", "scripts/vm/guest")
                            for path in sorted((SOURCE / folder).rglob("*")) if path.is_file())]
    executable = shutil.which(command(options, arch)[0])
    return {
        "architecture": arch.name,
        # Each of the suite's leaves the kernel a little different for the next.
        "workload": list(options.limits) if options.suite else options.workload,
        "working directory": None if options.suite else str(Path.cwd()),
        "build of the workload": executable and digest(Path(executable).read_bytes()),
        "version of pmccollect": digest(SUITE, VM_OPTIONS, [path.read_bytes() for path in ours]),
        "version of QEMU": run([program(f"qemu-system-{arch.machine}"), "--version"]).split()[3],
        **{f"--{name}": getattr(options, name) for name in ("runs", "period", "prepare")},
        "--vm": [option for option in options.vm if not option.startswith("--timeout=")],
    }


@contextlib.contextmanager
def guest(options: argparse.Namespace, arch: Arch, side: str, kernel: str, results: Results,
          vm_options: tuple[str, ...]) -> Iterator["subprocess.Popen[bytes]"]:
    """A guest that runs all the workloads, and does not outlive us."""
    method = method_for(arch, options.suite)
    suite = " ".join(f"{name}:{SUITE[name].rounds}" for name in options.limits if options.suite)
    settings = {"PMC_GATE_SIDE": side, "prepare": options.prepare, "period": options.period,
                "runs": options.runs, "results": results.stem.resolve(), "suite": suite,
                "event": method.event, "sampled": method.sampled, "target": method.target}
    with open(results.path("log"), "w") as log, subprocess.Popen(
            [SOURCE / "scripts/pmc-vm", "--tally", f"--arch={arch.name}", f"--kernel={kernel}",
             f"--share={options.output}", *(VM_OPTIONS if options.suite else ()),
             *vm_options, *options.vm, "--",
             "env", *(f"{name}={value}" for name, value in settings.items()),
             "sh", "-c", GUEST_SCRIPT.read_text(), "measure", *command(options, arch)],
            stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.terminate()


def measure(options: argparse.Namespace, arch: Arch, sides: dict[str, tuple[str, Results]],
            vm_options: tuple[str, ...] = ()) -> None:
    """Measure each side's kernel into its results, all at once."""
    with contextlib.ExitStack() as stack:
        guests = {}
        for side, (kernel, results) in sides.items():
            results.clear()
            guests[side] = stack.enter_context(
                guest(options, arch, side, kernel, results, vm_options))
        for side, (kernel, results) in sides.items():
            if status := guests[side].wait():
                ending = "\n".join(read(results.path("log")).splitlines()[-15:])
                raise Failure(f"the run on the {side} kernel failed with status {status}. "
                              f"The end of {results.path('log')}:\n{ending}")
            description = {"schema": 1, "kernel": kernel, "conditions": conditions(options, arch)}
            results.path("json").write_text(json.dumps(description, indent=1) + "\n")


def is_kept(name: str) -> bool:
    return name.endswith(".json") and not Path(name).is_dir()


def kept_results(options: argparse.Namespace, name: str) -> tuple[Results, Arch]:
    """Earlier results, if they can be compared with what the options would measure now."""
    remedy = "name the kernel instead, to measure it again"
    try:
        kept = json.loads(Path(name).read_bytes())["conditions"]
        arch = ARCHES[kept["architecture"]]
    except (ValueError, KeyError, TypeError):
        raise Failure(f"{name} is not a base.json or new.json of this gate: {remedy}") from None
    for key, value in conditions(options, arch).items():
        if kept.get(key) != value:
            raise Failure(f"{name} was measured with another {key}: {json.dumps(kept.get(key))}, "
                          f"and now it is {json.dumps(value)}; {remedy}")
    results = Results(Path(name).resolve().with_suffix(""))
    for workload in options.limits:
        for kind in RECORDINGS:
            if not results.path(kind, workload).is_file():
                raise Failure(f"{name} needs {results.path(kind, workload)}, which is missing: "
                              f"keep all of {results.stem}.* together, or {remedy}")
    return results, arch
