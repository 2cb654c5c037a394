# SPDX-License-Identifier: GPL-2.0-or-later
"""One kernel's results: measuring them in a guest, and using them again."""

import argparse
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vm.arch import ARCHES, Arch
from vm.host import SOURCE, Failure, digest, program, run

from .method import method_for
from .suite import SUITE, VM_OPTIONS, suite_program

GUEST_SCRIPT = Path(__file__).with_name("measure")
RECORDINGS = ("counts", "contexts", "samples")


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
        for kind in (*RECORDINGS, "log", "json"):
            remove(self.path(kind))

    def copy_from(self, other: "Results", workloads: list[str]) -> None:
        self.clear()
        parts = [(kind, name) for kind in RECORDINGS for name in workloads]
        for part in (*parts, ("log",)):
            self.path(*part).parent.mkdir(exist_ok=True)
            shutil.copy(other.path(*part), self.path(*part))
        shutil.copy(other.path("json"), self.path("json"))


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
        "workload": "--suite" if options.suite else options.workload,
        "working directory": None if options.suite else str(Path.cwd()),
        "build of the workload": executable and digest(Path(executable).read_bytes()),
        "version of pmccollect": digest(SUITE, VM_OPTIONS, [path.read_bytes() for path in ours]),
        "version of QEMU": run([program(f"qemu-system-{arch.machine}"), "--version"]).split()[3],
        **{f"--{name}": getattr(options, name) for name in ("runs", "period", "prepare", "vm")},
    }


def measure(options: argparse.Namespace, arch: Arch, kernel: str, side: str, results: Results,
            vm_options: tuple[str, ...] = ()) -> None:
    """Run the workloads in one boot."""
    results.clear()
    method, log = method_for(arch, options.suite), results.path("log")
    suite = " ".join(f"{name}:{SUITE[name].rounds}" for name in options.limits if options.suite)
    settings = {"PMC_GATE_SIDE": side, "prepare": options.prepare, "period": options.period,
                "runs": options.runs, "results": results.stem.resolve(), "suite": suite,
                "event": method.event, "sampled": method.sampled, "target": method.target}
    with open(log, "w") as output:
        done = subprocess.run(
            [SOURCE / "scripts/pmc-vm", "--tally", f"--arch={arch.name}", f"--kernel={kernel}",
             f"--share={options.output}", *(VM_OPTIONS if options.suite else ()),
             *vm_options, *options.vm, "--",
             "env", *(f"{name}={value}" for name, value in settings.items()),
             "sh", "-c", GUEST_SCRIPT.read_text(), "measure", *command(options, arch)],
            stdout=output, stderr=output)
    if done.returncode:
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
        raise Failure(f"the run on the {side} kernel failed with status {done.returncode}. "
                      f"The end of {log}:\n{ending}")
    # Written last, so that only whole results can be used again.
    results.path("json").write_text(json.dumps(
        {"schema": 1, "kernel": kernel, "conditions": conditions(options, arch)}, indent=1) + "\n")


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
    results = Results(Path(name).with_suffix(""))
    for workload in options.limits:
        for kind in RECORDINGS:
            if not results.path(kind, workload).is_file():
                raise Failure(f"{name} needs {results.path(kind, workload)}, which is missing: "
                              f"keep all of {results.stem}.* together, or {remedy}")
    return results, arch
