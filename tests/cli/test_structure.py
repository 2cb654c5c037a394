# SPDX-License-Identifier: GPL-2.0-or-later
"""The source keeps the shape that docs/architecture.md gives it."""

import collections
import graphlib
import re
import unittest

from lib import ROOT

LAYERS = re.findall(r"^\| `(user/[a-z/]+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)


def sources(top):
    """The text of each C file, less its comments."""
    return {path.relative_to(ROOT): re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
            for path in sorted((ROOT / top).rglob("*.[ch]"))}


USER, MODULE = sources("user"), sources("kmod")


def includes(text):
    return re.findall(r'^#\s*include [<"](.*)[>"]', text, re.M)


def layer(path):
    """The row of the longest folder that holds it."""
    rows = [row for row, folder in enumerate(LAYERS) if str(path).startswith(folder + "/")]
    assert rows, f"docs/architecture.md does not list the folder of {path}"
    return max(rows, key=lambda row: len(LAYERS[row]))


def calls(files):
    """For each C file, the others whose functions it names."""
    definition = r"^(?!static|typedef)[a-z][\w *]*?\b(\w+)\([^;{]*\)\n\{"
    owners = {name: path for path, text in files.items() if path.suffix == ".c"
              for name in re.findall(definition, text, re.M)}
    # A program may replace this hook of util/alloc.c's.
    owners.pop("memory_exhausted", None)
    graph = {}
    for path in set(owners.values()):
        inline = re.findall(r"^\{.*?^\}", files.get(path.with_suffix(".h"), ""), re.M | re.S)
        code = re.sub(r'"(\\.|[^"\\\n])*"', "", files[path] + "".join(inline))
        words = set(re.findall(r"(?<![\w.>])(?<!struct )\w+", code))
        graph[path] = {owners[word] for word in words & owners.keys()} - {path}
    return graph


def users_of(pattern):
    return {str(path) for path, text in USER.items() if re.search(pattern, text)}


class Structure(unittest.TestCase):
    def test_includes_point_down_the_table_of_folders(self):
        upward = {str(path) for path, text in USER.items() for name in includes(text)
                  if (ROOT / "user" / name).exists() and layer(f"user/{name}") < layer(path)}
        self.assertEqual(upward, {"user/live/backend.c"})

    def test_no_files_call_each_other(self):
        for files in USER, MODULE:
            graph = calls(files)
            self.assertGreater(sum(map(len, graph.values())), len(graph))
            graphlib.TopologicalSorter(graph).prepare()

    def test_only_the_modules_backend_knows_the_devices_abi(self):
        self.assertEqual({path.rpartition("/")[0] for path in users_of(r"pmcsample\.h|PMCSAMPLE_")},
                         {"user/live/module"})

    def test_only_elf_and_the_libdwfl_unwinder_include_elfutils(self):
        users = users_of(r"#include <(elfutils/|libelf|gelf|dwarf)")
        self.assertEqual({path for path in users if not path.startswith("user/elf/")},
                         {"user/unwind/libdwfl.c"})

    def test_what_finds_code_sees_no_threads_or_runs(self):
        self.assertEqual([path for path in users_of(r'#include "model/(catalog|threads|run)\.h"')
                          if path.startswith(("user/elf/", "user/unwind/"))], [])

    def test_a_struct_has_one_meaning(self):
        for files in USER, MODULE:
            tags = collections.Counter(
                tag for text in files.values()
                for tag in set(re.findall(r"^(?:struct|union|enum) (\w+) \{", text, re.M)))
            self.assertEqual([tag for tag, count in tags.items() if count > 1], [])
