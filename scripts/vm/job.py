# SPDX-License-Identifier: GPL-2.0-or-later
"""What the guest is to do, as files for its init."""

import shlex
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .host import SYSTEM_PATH
from .initramfs import GUEST_SOURCES, Cpio
from .kernel import Kernel
from .sysroot import sysroot
from .tally import GUEST_DEVICE
from .watchdog import Patience

# Where init puts the archive's "payload" folder.
PAYLOAD = "/run/pmc-vm"
EXACT_PERIOD = 100003


@dataclass(frozen=True)
class Job:
    kernel: Kernel
    command: list[str]
    writable: list[Path]  # the current directory first
    packages: Optional[Path]  # the files to lay over the guest's own
    exact: bool
    tally: bool
    load: bool
    tool: Path
    event_table: Optional[Path]
    pmcsample: Path
    modules: list[Path]
    patience: Patience

    def environment(self) -> dict[str, str]:
        programs = SYSTEM_PATH if self.kernel.arch.native else "/usr/sbin:/usr/bin"
        variables = {
            "PATH": f"{PAYLOAD}/bin:{programs}:{PAYLOAD}/busybox",
            "HOME": f"{PAYLOAD}/home",
            "TMPDIR": "/run/tmp",
            "LANG": "C.UTF-8",
            "PMCSAMPLE_KO": f"{PAYLOAD}/modules/pmcsample.ko",
            "PMC_VM_MODULES": f"{PAYLOAD}/modules",
        }
        if self.exact:
            # The guest's random numbers repeat only while all its input does.
            variables.update(PMCCOLLECT_PERIOD=str(EXACT_PERIOD), PYTHONHASHSEED="0",
                             PERL_HASH_SEED="0")
        if self.tally:
            variables["PMCCOLLECT_TALLY"] = f"{GUEST_DEVICE}/resource2"
        return variables

    def settings(self) -> str:
        """Shell text that sets init's variables and its arguments."""
        arch = self.kernel.arch
        variables = {
            "directory": self.writable[0],
            "sysroot": "" if arch.native else sysroot(arch),
            "packages_share": len(self.writable) + 2 if self.packages else "",
            "module_root": self.kernel.module_root,
            "exact": "yes" if self.exact else "",
            "tally_device": GUEST_DEVICE if self.tally else "",
            "load": "yes" if self.load else "",
            "pulse_s": self.patience.pulse_s or "",
        }
        lines = [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]
        mounts = "; ".join(f"share_writable {index} {shlex.quote(str(folder))}"
                           for index, folder in enumerate(sorted(self.writable)))
        lines.append(f"share_folders() {{ {mounts}; }}")
        assignments = [f"{name}={value}" for name, value in self.environment().items()]
        # The host's sh finds the command: BusyBox's would prefer its own tools to PATH.
        launcher = ["/bin/sh", "-c", 'exec "$@"', "pmc-vm"]
        lines.append("set -- " + shlex.join([*assignments, *launcher, *self.command]))
        return "\n".join(lines) + "\n"

    def archive(self) -> bytes:
        files = {"init": GUEST_SOURCES / "init", "payload/run": GUEST_SOURCES / "run",
                 "payload/pulse": GUEST_SOURCES / "pulse",
                 "payload/bin/modprobe": GUEST_SOURCES / "modprobe",
                 "payload/bin/pmccollect": self.tool,
                 "payload/modules/pmcsample.ko": self.pmcsample}
        files.update({f"payload/modules/{module.name}": module for module in self.modules})
        if self.event_table:
            files[f"payload/share/pmccollect/{self.event_table.name}"] = self.event_table
        archive = Cpio()
        for name, path in files.items():
            archive.add(name, path.read_bytes())
        archive.add("bin/sh", b"busybox", stat.S_IFLNK | 0o777)
        archive.add("payload/settings", self.settings().encode(errors="surrogateescape"))
        return archive.finish()
