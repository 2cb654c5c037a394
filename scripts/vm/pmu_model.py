# SPDX-License-Identifier: GPL-2.0-or-later
"""For --pmu: the test kernel whose PMU is a model, and the processors that it can pose as."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .arch import X86_64
from .host import digest, locked, read
from .source import FRAGMENTS, compile_kernel, configuration, workspace

MODEL = FRAGMENTS / "pmu-model"
MOST_CPUS = 8
# Each CPU has a channel of the HPET, which sends it the overflows' NMIs.
QEMU_OPTIONS = ("-global", "hpet.msi=on", "-global", f"hpet.timers={MOST_CPUS}")


@dataclass(frozen=True)
class Processor:
    name: str  # as the model knows it
    vendor: str
    family: int
    model: int
    stepping: int

    @property
    def qemu_properties(self) -> str:
        return (f"vendor={self.vendor},family={self.family},model={self.model},"
                f"stepping={self.stepping},model-id=pmc-vm model of {self.name}")

    @property
    def kernel_arguments(self) -> list[str]:
        return [f"pmu_model={self.name}", "hpet=disable", "tsc=reliable"]


PROCESSORS = {
    "intel": Processor("sapphire-rapids", "GenuineIntel", 6, 0x8f, 8),
    "amd": Processor("zen4", "AuthenticAMD", 0x19, 0x11, 1),
    "zen3": Processor("zen3", "AuthenticAMD", 0x19, 0x01, 1),
    "broadwell": Processor("broadwell", "GenuineIntel", 6, 0x4f, 1),
}


def model_kernel() -> Path:
    """The build folder. It is built again only when the model or the configuration changes."""
    work = workspace("pmu-model")
    objects, wanted = work / "objects", configuration(["pmu-model"])
    state = digest(wanted, [(path.name, path.read_bytes()) for path in sorted(MODEL.iterdir())])
    with locked(objects):
        if read(work / "built") != state:
            (work / "built").unlink(missing_ok=True)
            shutil.copytree(MODEL, work / "source/arch/x86/events/model", dirs_exist_ok=True,
                            copy_function=shutil.copyfile)
            compile_kernel(work, X86_64, wanted, MODEL / "kernel.patch")
            (work / "built").write_text(state)
    return objects
