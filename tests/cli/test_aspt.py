# SPDX-License-Identifier: GPL-2.0-or-later
"""ArkCompiler's .aspt files, all generated, and the .abc files that name their frames."""

import gzip
import re
import struct
import unittest
import zipfile

from lib import ROOT, aspt, data, perf_data, tool
from lib.aspt import BRIDGE, OTHER_VM, RUNNING, SUSPENDED, UNDECLARED

MAIN, WAIT = "Lapp/Main::main", "Lapp/Main::wait"
PARSE, CONCAT = "Lapp/Parser::parse", "Lstd/core/String::concat"
STACKS = {f"{MAIN};{PARSE}": 2, f"{MAIN};{WAIT}": 4, f"{MAIN};{PARSE};{CONCAT}": 1}
MODULE = 0x7F001000
ROWS = aspt.Rows()


def parse_folded(text):
    return {stack: int(count) for stack, count in
            (line.rsplit(" ", 1) for line in text.splitlines())}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.abc = aspt.app()
        self.path = self.write("app.abc", self.abc.data)
        self.profile = aspt.profile(self.abc, self.path)
        self.module = ROWS.module(MODULE, self.abc.checksum, self.path)
        self.main = (MODULE, self.abc.offsets["main"])

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def folded(self, content, *options, warning=None):
        done = tool.run("export", "-i-", *options, input=content, cwd=self.folder)
        self.assertRegex(re.sub(".*too few samples.*\n", "", done.stderr), warning or r"\A\Z")
        return parse_folded(done.stdout)

    def refusal(self, content, *arguments):
        return tool.run(*arguments or ["report"], "-i-", input=content, status=2).stderr


class Detection(Case):
    def test_each_layout_is_found(self):
        for word, frame in aspt.LAYOUTS:
            content = aspt.profile(self.abc, self.path, aspt.Rows(word, frame))
            self.assertEqual(self.folded(content), STACKS)
            self.assertRegex(tool.run("info", "-i", self.write("in", content)).stdout,
                             f"aspt.layout +{word}/{frame}\n")

    def test_a_module_may_come_after_its_samples(self):
        self.assertEqual(self.folded(self.profile[len(self.module):] * 20 + self.module),
                         {stack: 20 * count for stack, count in STACKS.items()})

    def test_an_ambiguous_file_needs_the_option(self):
        # Five rows of 24 bytes, or six of 20.
        content = struct.pack("<I", 1) * 30
        self.assertRegex(self.refusal(content), "ambiguous.* 4/8 and 4/12 .*--aspt-layout")
        self.assertEqual(self.folded(content, "--aspt-layout=4/8"), {"[bridge]": 6})
        self.assertEqual(self.folded(content, "--aspt-layout=4/12"), {"[bridge]": 5})

    def test_a_wrong_layout_is_refused(self):
        self.assertRegex(self.refusal(self.profile, "report", "--aspt-layout=8/16"),
                         "another layout.*offset")

    def test_other_files_are_not_taken_for_one(self):
        recording = next((ROOT / "tests/recordings/v1").glob("*.data")).read_bytes()
        for content in (bytes(4800), b"\xff" * 4800, b"some text\n" * 480, bytes(self.abc.data),
                        bytes(8) + recording[8:], b"\1" + bytes(7) + recording[8:],
                        struct.pack("<1200I", *range(1200)), struct.pack("<600Q", *range(1, 601)),
                        struct.pack("<IIQ", 7, 1, 0) * 300):
            self.assertIn("is not a recording", self.refusal(content))
        self.assertIn("zcat", self.refusal(gzip.compress(self.profile, mtime=0)))

    def test_samples_without_any_module_need_the_option(self):
        content = ROWS.sample(1, RUNNING, (0x5000, 0x40)) * 3
        self.assertRegex(self.refusal(content), "not a recording.*--aspt-layout")
        self.assertEqual(self.folded(content, "--aspt-layout=8/24", warning="3 of 3 frames"),
                         {"[module 0x5000]+0x40": 3})

    def test_a_cut_last_row_keeps_the_rest(self):
        for layout in aspt.LAYOUTS:
            rows = aspt.Rows(*layout)
            whole = aspt.profile(self.abc, self.path, rows)
            sample = rows.sample(11, RUNNING, self.main, self.main)
            for tail in (sample[:3], sample[:-layout[1]], sample[:-1], rows.module(9, 9, "a")[:-1]):
                self.assertEqual(self.folded(whole + tail, warning=f"offset {len(whole)}, is cut"),
                                 STACKS)

    def test_a_cut_in_the_first_sample_invents_no_frames(self):
        content = self.module + ROWS.sample(11, RUNNING, *[self.main] * 3)
        for missing in (1, 8, 23):
            self.assertRegex(self.refusal(content[:-missing]),
                             f"(?s)offset {len(self.module)}, is cut.*has no samples")

    def test_a_file_that_may_be_whole_or_cut_says_so(self):
        for layout, missing, doubt in (((8, 24), 8, "as 8/16, .* layout 8/24 "),
                                       ((4, 12), 4, "as 4/8, .* layout 4/12 ")):
            rows = aspt.Rows(*layout)
            content = (rows.module(MODULE, self.abc.checksum, self.path)
                       + rows.sample(1, RUNNING, self.main))[:-missing]
            self.folded(content, warning=doubt + ".*--aspt-layout")
        self.folded(content, "--aspt-layout=4/8")
        self.folded(self.module + ROWS.sample(1, RUNNING, *[self.main] * 3))

    def test_a_short_cut_file_is_not_read_as_more_rows_of_another_layout(self):
        rows = aspt.Rows(4, 12)
        sample = rows.sample(1, RUNNING, self.main, self.main).replace(b"\xa5", b"\0")
        content = rows.module(MODULE, self.abc.checksum, self.path) + sample * 2
        for missing in range(1, len(sample)):
            self.assertEqual(self.folded(content[:-missing], warning="is cut"),
                             {f"{MAIN};{MAIN}": 1})

    def test_damage_is_refused_with_its_offset(self):
        for row, fault in ((ROWS.sample(1, 3, self.main), "status"),
                           (ROWS.sample(1, RUNNING, *[self.main] * 101), "limit of 100"),
                           (struct.pack("<IIQ", 1, 1, 1 << 62), "limit of 100"),
                           (ROWS.words(0xFFFFFFFF, 5) + bytes(4) + ROWS.words(1 << 40), "4096"),
                           (bytes(64), "zeros")):
            self.assertRegex(self.refusal(self.profile + row + self.profile),
                             f"damaged.*offset {len(self.profile)} has .*{fault}")


class Views(Case):
    def test_a_report_counts_each_state_and_goes_by_all_samples(self):
        report = tool.json("report", "-i-", input=self.profile)
        self.assertEqual([(row["function"], row["module"], row["samples"], row["values"])
                          for row in report["rows"]],
                         [(WAIT, "app.abc", 4, {"running": 0, "suspended": 4}),
                          (PARSE, "app.abc", 2, {"running": 2, "suspended": 0}),
                          (CONCAT, "app.abc", 1, {"running": 1, "suspended": 0})])
        self.assertIn(WAIT, tool.run("export", "-i-", "--format=svg", input=self.profile).stdout)
        tree = tool.run("report", "--tree", "-i-", input=self.profile).stdout
        self.assertLess(tree.index(WAIT), tree.index(PARSE))

    def test_threads_are_labelled_split_and_selected(self):
        second = {f"{MAIN};{WAIT}": 4, f"{MAIN};{PARSE};{CONCAT}": 1}
        self.assertEqual(self.folded(self.profile, "--threads=label"), {
            f"[unknown]--1/11;{MAIN};{PARSE}": 2,
            **{f"[unknown]--1/12;{stack}": count for stack, count in second.items()}})
        self.folded(self.profile, "--threads=split", "-o", "split")
        self.assertEqual({path.name: parse_folded(path.read_text())
                          for path in (self.folder / "split").iterdir()},
                         {"0-11.folded": {f"{MAIN};{PARSE}": 2}, "0-12.folded": second})
        self.assertEqual(self.folded(self.profile, "--tid=12"), second)

    def test_all_threads_are_of_one_process(self):
        for rows in (tool.json("report", "--by=process", "-i-", input=self.profile)["rows"],
                     tool.json("info", "-i-", input=self.profile)["processes"]):
            self.assertEqual([(row["pid"], row["samples"]) for row in rows], [(None, 7)])

    def test_another_input_without_pids_keeps_its_file_names_and_keys(self):
        recording = perf_data.PerfData()
        for time in range(1, 4):
            recording.sample(0x1000, pid=-1, tid=7, time=time)
        path = recording.write(self.folder / "perf.data")
        tool.run("export", "-i", path, "--threads=split", "-o", self.folder / "split")
        self.assertEqual([file.name for file in (self.folder / "split").iterdir()], ["0-7.folded"])
        self.assertEqual([row["samples"] for row in
                          tool.json("report", "--by=process", "-i", path)["rows"]], [3])

    def test_modules_of_one_name_go_by_their_paths(self):
        paths = ["/a.hap!/ets/modules.abc", "/b/ets/modules.abc"]
        content = self.profile + ROWS.module(7, self.abc.checksum, "/copy/app.abc") + b"".join(
            ROWS.module(number, number, path) + ROWS.sample(1, RUNNING, (number, 0x40))
            for number, path in enumerate(paths, 8))
        self.assertEqual(self.folded(content, warning="not found"),
                         {**STACKS, **{f"{path}+0x40": 1 for path in paths}})
        for options, modules in (([], ["app.abc", *paths]), (["--module=modules.abc"], paths),
                                 ([f"--module={paths[0]}"], paths[:1])):
            rows = tool.json("report", "--by=module", "-i-", *options, input=content)["rows"]
            self.assertCountEqual([row["module"] for row in rows], modules)

    def test_annotate_does_not_ask_for_debug_information(self):
        said = tool.run("annotate", PARSE, "-i-", input=self.profile).stderr
        self.assertIn("placed only by method", said)
        self.assertNotIn("-g", said)

    def test_odd_thread_ids_are_neither_idle_nor_a_module(self):
        content = self.module + b"".join(ROWS.sample(tid, RUNNING, self.main)
                                         for tid in (0, 0xFFFFFFFF, 1 << 31))
        self.assertEqual(self.folded(content, "--threads=label", warning="2 of 3 .* past 31 bits"),
                         {f"[unknown]--1/0;{MAIN}": 1, f"[unknown];{MAIN}": 2})

    def test_states_part_running_from_suspended(self):
        content = self.profile + ROWS.sample(11, UNDECLARED, self.main) + ROWS.sample(
            11, SUSPENDED, self.main, (MODULE, self.abc.offsets["parse"]))
        self.assertEqual(self.folded(content, "--states", warning="1 of 9 .* no status"), {
            f"[on-cpu];{MAIN};{PARSE}": 2, f"[on-cpu];{MAIN};{PARSE};{CONCAT}": 1,
            f"[off-cpu];{MAIN};{WAIT}": 4, f"[off-cpu];{MAIN};{PARSE}": 1,
            f"[unknown state];{MAIN}": 1})
        self.assertEqual(self.folded(self.profile, "-e", "suspended"), {f"{MAIN};{WAIT}": 4})

    def test_bridges_are_shown_on_request_and_other_vms_always(self):
        content = (self.module + ROWS.sample(1, RUNNING, self.main, BRIDGE, OTHER_VM, BRIDGE)
                   + ROWS.sample(1, RUNNING, BRIDGE, BRIDGE))
        self.assertEqual(self.folded(content), {f"{MAIN};[other VM]": 1, "[bridge]": 1})
        self.assertEqual(self.folded(content, "--bridge-frames"),
                         {f"{MAIN};[bridge];[other VM];[bridge]": 1, "[bridge];[bridge]": 1})

    def test_a_stack_of_100_frames_is_not_called_complete(self):
        content = (self.module + ROWS.sample(1, RUNNING, *[self.main] * 99)
                   + ROWS.sample(1, RUNNING, BRIDGE, *[self.main] * 99))
        stack = ";".join([MAIN] * 99)
        self.assertEqual(self.folded(content, warning="1 of 2 stacks .* may have lost"),
                         {stack: 1, f"[truncated];{stack}": 1})
        events = tool.json("dump", "-i-", input=content)["events"]
        self.assertEqual([event["stack"] for event in events], ["complete", "depth_limit"])

    def test_no_time_or_pid_is_invented(self):
        event = tool.json("dump", "-i-", input=self.profile)["events"][0]
        self.assertEqual([event[key] for key in ("time_ns", "cpu", "pid", "tid")],
                         [None, None, None, 11])
        for arguments, reason in ((["report", "--time=0,1"], "no times"),
                                  (["report", "--pid=11"], "no process ids"),
                                  (["export", "--format=script"], "a time and a pid"),
                                  (["export", "--format=firefox"], "times of samples"),
                                  (["sched"], "no context switches"),
                                  (["export", "--format=trace"], "samples with times")):
            self.assertIn(reason, self.refusal(self.profile, *arguments))

    def test_modules_lists_every_checksum_and_path(self):
        content = self.profile + ROWS.module(0x9000, 0xABC, "/system/unsampled.abc")
        line = f"{self.abc.checksum:08x} {self.path}\n"
        self.assertEqual(tool.run("modules", "-i-", input=content).stdout,
                         line + "00000abc /system/unsampled.abc\n")
        self.assertEqual(tool.run("modules", "-i-", "--tid=11", input=content).stdout, line)
        self.assertEqual([row["checksum"] for row in
                          tool.json("modules", "-i-", input=content)["rows"]],
                         [self.abc.checksum, 0xABC])

    def test_diff_matches_methods_whose_offsets_moved(self):
        moved = aspt.app(aspt.DYNAMIC)
        new = aspt.profile(moved, self.write("new/app.abc", moved.data), aspt.Rows(4, 8))
        done = tool.json("diff", self.write("a", self.profile), self.write("b", new))
        self.assertCountEqual([(row["function"], row["base"], row["new"])
                               for row in done["rows"] if row["base"] or row["new"]],
                              [(WAIT, 4, 4), (PARSE, 2, 2), (CONCAT, 1, 1)])


class Names(Case):
    def offsets(self, module):
        return {";".join(f"{module}+{self.abc.offsets[name.split('::')[1]]:#x}"
                         for name in stack.split(";")): count for stack, count in STACKS.items()}

    def test_a_real_file(self):
        content = (ROWS.module(MODULE, 0x504FFAB4, data.path("abc/demo.abc"))
                   + ROWS.sample(1, RUNNING, (MODULE, 1373)) * 2)
        self.assertEqual(self.folded(content), {
            "Lcom.example.myapplication/entry/ets/entryability/EntryAbility::onCreate": 2})

    def test_each_header(self):
        for version in aspt.HEADER_SIZES:
            abc = aspt.app(version)
            self.assertEqual(self.folded(aspt.profile(abc, self.write("v.abc", abc.data))), STACKS)

    def test_mutf8_becomes_utf8(self):
        names = {"é類😀": "é類😀", "a\0b\ud800": "a\ufffdb\ufffd", "x" * 200: "x" * 200}
        abc = aspt.Abc({"L类;": list(names)})
        content = ROWS.module(MODULE, abc.checksum, self.write("wide.abc", abc.data)) + b"".join(
            ROWS.sample(1, RUNNING, (MODULE, offset)) for offset in abc.offsets.values())
        self.assertEqual(self.folded(content), {f"L类::{name}": 1 for name in names.values()})

    def test_each_lookup_option_finds_a_file_or_an_entry(self):
        entries = {"other.abc": aspt.app(aspt.DYNAMIC).data, "ets/m.abc": self.abc.data}
        for recorded, name, content in (
                ("/device/m.abc", "m.abc", self.abc.data),
                ("device/r.abc", "r.abc", self.abc.data),
                ("/device/d.hap!/ets/m.abc", "d.hap", aspt.archive(entries)),
                ("/device/s.hap!/ets/m.abc", "s.hap", aspt.archive(entries, zipfile.ZIP_STORED)),
                ("/device/c.zip", "c.zip", aspt.archive({"classes.abc": self.abc.data}))):
            path = self.write(f"{name}.root/device/{name}", content)
            outer = recorded.split("!")[0]
            for option in (f"--substitute={outer}={path}", f"--symfs={name}.root",
                           f"--substitute={outer.rpartition('/')[0]}={path.parent}",
                           f"--debug-dir={path.parent}", f"--binary={path}",
                           f"--binary={self.write('renamed', content)}"):
                with self.subTest(recorded=recorded, option=option):
                    self.assertEqual(self.folded(aspt.profile(self.abc, recorded), option), STACKS)

    def test_an_entry_and_a_plain_file_stand_in_for_each_other(self):
        self.write("a.hap", aspt.archive({"ets/m.abc": self.abc.data}))
        self.assertEqual(self.folded(aspt.profile(self.abc, "/data/m.abc"),
                                     "--substitute=/data=a.hap!/ets"), STACKS)
        for option in ("--binary=app.abc", "--debug-dir=."):
            self.assertEqual(self.folded(aspt.profile(self.abc, "/b.hap!/ets/app.abc"), option),
                             STACKS)

    def test_an_archive_folder_serves_without_the_files(self):
        hap = self.write("a.hap", aspt.archive({"m.abc": self.abc.data}))
        content = aspt.profile(self.abc, f"{hap}!/m.abc")
        tool.run("archive", "-i-", "kept", input=content, cwd=self.folder)
        hap.unlink()
        self.assertEqual(self.folded(content, "--debug-dir=kept"), STACKS)

    def test_a_missing_file_leaves_offsets(self):
        self.path.unlink()
        self.assertEqual(self.folded(self.profile, warning="app.abc was not found.*--substitute"),
                         self.offsets("app.abc"))

    def test_a_wrong_file_is_refused_by_name(self):
        other, good = aspt.app(aspt.DYNAMIC), bytes(self.abc.data)
        for content, reason in (
                (other.data, f"checksum is {other.checksum:08x}.* {self.abc.checksum:08x}"),
                (good[:-1], "cut short"), (b"text" * 40, "not an .abc"),
                (good[:16] + b"\xff" * 4 + good[20:], "limit of 256 MiB"),
                (good[:68] + b"\xff" * 4 + good[72:], "regions"),
                (aspt.archive({"m.abc": good}), "no entry classes.abc"),
                (aspt.archive({"classes.abc": good})[:-30], "archive is damaged")):
            self.path.write_bytes(content)
            self.assertEqual(self.folded(self.profile, warning=f"app.abc is not used.*{reason}"),
                             self.offsets("app.abc"))

    def test_the_search_goes_on_past_a_wrong_file(self):
        self.write("debug/app.abc", aspt.app(aspt.DYNAMIC).data)
        self.assertEqual(self.folded(self.profile, "--debug-dir=debug"), STACKS)

    def test_an_unused_binary_option_is_reported(self):
        self.write("x.abc", aspt.app(aspt.DYNAMIC).data)
        self.assertEqual(self.folded(self.profile, "--binary=x.abc", warning="x.abc is not used"),
                         STACKS)

    def test_changed_contents_bring_a_warning(self):
        self.path.write_bytes(self.abc.data.replace(b"wait", b"wail"))
        self.folded(self.profile, warning="app.abc .* names may be wrong")

    def test_an_intact_copy_wins_and_is_not_replaced(self):
        changed = self.abc.data.replace(b"wait", b"wail")
        self.write("debug/app.abc", changed)
        for option in ("--debug-dir=debug", "--binary=debug/app.abc"):
            self.assertEqual(self.folded(self.profile, option), STACKS)
        for content in (self.abc.data, changed):
            self.path.write_bytes(content)
            tool.run("archive", "-i-", "kept", input=self.profile, cwd=self.folder)
        self.assertEqual(self.folded(self.profile, "--debug-dir=kept"), STACKS)

    def test_what_is_no_method_stays_an_offset(self):
        content = self.profile + ROWS.sample(1, RUNNING, (MODULE, 1 << 40), (0x5000, 0x40))
        self.assertEqual(
            self.folded(content, warning="(?s)fits best.*1 of 18.*no method .* 0x10000000000"),
            {**STACKS, "app.abc+0x10000000000;[module 0x5000]+0x40": 1})

    def test_the_first_row_of_a_repeated_id_wins(self):
        self.assertEqual(self.folded(self.profile + self.module), STACKS)
        self.assertEqual(self.folded(self.profile + ROWS.module(MODULE, 5, "/other.abc"),
                                     warning="one module id"), STACKS)
