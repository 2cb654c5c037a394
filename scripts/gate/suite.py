# SPDX-License-Identifier: GPL-2.0-or-later
"""The workloads that --suite ships. suite.c has their code."""

from dataclasses import dataclass
from pathlib import Path

from vm.arch import Arch
from vm.host import cached, digest, run

PROGRAM_SOURCE = Path(__file__).with_name("suite.c")


@dataclass(frozen=True)
class Workload:
    rounds: int
    limit_percent: float = 0.02


SUITE = {
    "syscalls": Workload(7000),
    "fork": Workload(20, 0.05),
    "exec": Workload(16, 0.05),
    "faults": Workload(55),
    "mmap": Workload(1100),
    "files": Workload(600),
    "pipes": Workload(2500),
    "futexes": Workload(3000),
    "signals": Workload(4000),
    "tcp": Workload(1100),
    "udp": Workload(1500),
}
# RCU's callbacks run in a thread, not in idle. One slab holds all that a run allocates of a kind:
# how objects lie across several decides how many take the allocator's slow path.
VM_OPTIONS = ("--append=rcutree.use_softirq=0 slub_min_order=10 slub_max_order=10", "--memory=3G",
              "--timeout=3600")


def suite_program(arch: Arch) -> Path:
    def fill(folder: Path) -> None:
        run([f"{arch.triplet}-gcc", "-O2", "-static", PROGRAM_SOURCE, "-o", folder / "suite"])

    return cached(f"suite/{arch.name}-{digest(PROGRAM_SOURCE.read_bytes())}", fill) / "suite"
