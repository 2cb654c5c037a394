# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's kernel in lockdown, trusting the test key that Debian's UEFI firmware ships enrolled."""

import shutil
import unittest
from pathlib import Path

from lib import BUILD, tool
from lib.guest import PMC_VM, Guest
from lib.survival import PROGRAMS, module_step

FIRMWARE = Path("/usr/share/OVMF")
KEY = Path("/usr/share/ovmf/PkKek-1-snakeoil")
SIGNED = BUILD / "signed/pmcsample.ko"

LOCKED = Guest(programs=PROGRAMS, load=False, append="lockdown=integrity", qemu_opts=(
    f"-drive if=pflash,format=raw,readonly=on,file={FIRMWARE}/OVMF_CODE_4M.fd "
    f"-drive if=pflash,format=raw,snapshot=on,file={FIRMWARE}/OVMF_VARS_4M.snakeoil.fd"))


def printed(what):
    return Path(tool.command(PMC_VM, "--print", what).stdout.strip())


class Lockdown(unittest.TestCase):
    def setUp(self):
        SIGNED.parent.mkdir(exist_ok=True)
        shutil.copy(printed("module"), SIGNED)
        tool.command(printed("kdir") / "scripts/sign-file", "sha256", f"{KEY}.key", f"{KEY}.pem",
                     SIGNED, env={"KBUILD_SIGN_PIN": "snakeoil"})

    @module_step(LOCKED, f"""
        if insmod "$PMCSAMPLE_KO"; then exit 1; fi
        insmod {SIGNED}
        kmtest watch $SAMPLE kmload spin 100
        """)
    def test_only_the_signed_module_loads_and_it_samples(self, outcome):
        self.assertGreater(outcome.json()["marked_stacks"], 0)
