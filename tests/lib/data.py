# SPDX-License-Identifier: GPL-2.0-or-later
"""Other projects' recordings, which are kept beside the checkout and not in it."""

import os
import unittest
from pathlib import Path

from . import ROOT

FOLDER = Path(os.environ.get("PMC_TEST_DATA") or ROOT.parent / "shared/data")


def path(name=""):
    """The file or folder of that name. Skips the test when the collection is absent."""
    if not FOLDER.is_dir():
        raise unittest.SkipTest(f"{FOLDER} is absent")
    if not (FOLDER / name).exists():
        raise FileNotFoundError(FOLDER / name)
    return FOLDER / name
