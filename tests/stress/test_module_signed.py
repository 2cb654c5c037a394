# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's kernel under Secure Boot, with the test key that Debian's UEFI firmware ships."""

import shutil
import unittest
from pathlib import Path

from lib import BUILD, tool
from lib.guest import PMC_VM, Guest
from lib.survival import PROGRAMS, module_step

FIRMWARE = Path("/usr/share/OVMF")
KEY = Path("/usr/share/ovmf/PkKek-1-snakeoil")
SIGNED = BUILD / "signed/pmcsample.ko"
IMAGE = SIGNED.with_name("vmlinuz")
PASSWORD = "snakeoil"  # published with the key

LOCKED = Guest(programs=PROGRAMS, load=False, cpus=1, timeout=600, qemu_opts=(
    f"-kernel {IMAGE} "
    f"-drive if=pflash,format=raw,readonly=on,file={FIRMWARE}/OVMF_CODE_4M.fd "
    f"-drive if=pflash,format=raw,snapshot=on,file={FIRMWARE}/OVMF_VARS_4M.snakeoil.fd"))


def printed(what):
    return Path(tool.command(PMC_VM, "--print", what).stdout.strip())


class Lockdown(unittest.TestCase):
    def setUp(self):
        SIGNED.parent.mkdir(exist_ok=True)
        shutil.copy(printed("module"), SIGNED)
        kdir, key = printed("kdir"), SIGNED.with_name("key")
        tool.command("openssl", "rsa", "-in", f"{KEY}.key", "-passin", f"pass:{PASSWORD}",
                     "-out", key)
        tool.command(kdir / "scripts/sign-file", "sha256", key, f"{KEY}.pem", SIGNED)
        tool.command("sbsign", "--key", key, "--cert", f"{KEY}.pem", "--output", IMAGE,
                     *kdir.parents[2].glob("boot/vmlinuz-*"))

    @module_step(LOCKED, f"""
        if insmod "$PMCSAMPLE_KO"; then exit 1; fi
        insmod {SIGNED}
        kmtest watch $SAMPLE kmload spin 100
        """)
    def test_only_the_signed_module_loads_and_it_samples(self, outcome):
        self.assertGreater(outcome.json()["marked_stacks"], 0)
