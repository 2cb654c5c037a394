# SPDX-License-Identifier: GPL-2.0-or-later
"""Facts about this machine, for tests that record on it."""

import os
import platform
from pathlib import Path

ARCH = {"aarch64": "arm64"}.get(platform.machine(), "x86_64")
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * IS_ROOT
