# SPDX-License-Identifier: GPL-2.0-or-later
"""Helpers for the tests in tests/cli and tests/vm. docs/testing.md shows them in use."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

# The tests share pmc-vm's helpers.
sys.path.append(str(ROOT / "scripts"))
