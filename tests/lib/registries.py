# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs that Debian lacks, installed once into pmc-vm's cache. Only tests/interop uses them."""

import shutil
import unittest

from vm.host import cached, digest

from . import tool


def installed(installer, spec, arguments):
    if not shutil.which(installer):
        raise unittest.SkipTest(f"installing {spec} needs {installer}")
    return cached(f"interop/{installer}-{digest(spec)}",
                  lambda folder: tool.command(installer, *arguments(folder), spec))


def conda(spec):
    """The folder of programs of a conda-forge package, such as "python=3.13"."""
    return installed("micromamba", spec, lambda folder: (
        "create", "--yes", "--channel", "conda-forge", "--prefix", folder / "env")) / "env/bin"


def npm(spec):
    """The node_modules folder that holds an npm package, such as "speedscope@1"."""
    return installed("npm", spec, lambda folder: (
        "install", "--ignore-scripts", "--prefix", folder)) / "node_modules"
