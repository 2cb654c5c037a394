# SPDX-License-Identifier: GPL-2.0-or-later
"""Parses and compiles the first N modules of the standard library."""

import ast
import sys
from pathlib import Path

for path in sorted(Path(ast.__file__).parent.glob("*.py"))[:int(sys.argv[1])]:
    compile(ast.parse(path.read_bytes()), path.name, "exec")
