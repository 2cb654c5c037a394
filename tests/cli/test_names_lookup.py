# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding binaries and debug files, on the machine that recorded or on another."""

import functools
import http.server
import os
import shutil
import socket
import threading
from unittest import mock

from lib import names, tool
from vm.build_ids import publish_tree


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class LookupCase(names.NamesCase):
    """The input has one sample in mix(), of a binary that is at self.binary."""

    flags = ("-fuse-ld=lld",)  # whose addresses differ from its file offsets

    def setUp(self):
        super().setUp()
        self.subfolder("app")
        self.binary = self.build(*self.flags, to="app/mixer")
        self.build_id = names.build_id(self.binary)
        self.address = names.symbols(self.binary)["mix"].start
        self.place = names.llvm_chains(self.binary, [self.address])[0][0][1:]
        names.profile(self.binary, [self.address]).write(self.input)

    def assert_found(self, *options):
        row, = self.report(*options)
        self.assertEqual((row["function"], row["file"], row["line"], int(row["pc"], 16)),
                         ("mix", *self.place, self.address))
        self.assertEqual(self.warnings, [])

    def assert_unnamed(self, *options):
        row, = self.report(*options)
        self.assertRegex(row["function"], r"^mixer\+0x[0-9a-f]+$")
        self.assertIsNone(row["line"])


class DebugFiles(LookupCase):
    def test_a_debug_file_is_found_by_build_id(self):
        self.split(self.binary, names.by_id(self.folder / "debug", self.build_id, ".debug"))
        self.assert_unnamed()
        self.assert_found("--debug-dir", "debug")

    def test_a_debug_file_is_enough_without_its_binary(self):
        self.split(self.binary, names.by_id(self.folder / "debug", self.build_id, ".debug"))
        self.binary.unlink()
        self.assert_found("--debug-dir", "debug")

    def test_a_debug_file_is_found_by_debuglink(self):
        debug = self.split(self.binary, self.folder / "symbols.dbg")
        tool.command("objcopy", f"--add-gnu-debuglink={debug}", self.binary)
        for place in ("app", "app/.debug", "debug", f"debug{self.binary.parent}"):
            with self.subTest(place):
                debug = debug.rename(self.subfolder(place) / debug.name)
                self.assert_found("--debug-dir", self.subfolder("debug"))

    def test_binary_takes_a_debug_file_or_an_unstripped_copy_by_any_name(self):
        shutil.copy(self.binary, self.folder / "unstripped")
        self.split(self.binary, self.folder / "symbols")
        self.assert_found("--binary", "symbols")
        self.assert_found("--binary", "unstripped")

    def test_a_debug_file_of_another_build_is_refused(self):
        other = self.build("-DSEED=2", *self.flags)
        self.split(self.binary, self.folder / "unused")
        debug = self.split(other, names.by_id(self.folder, self.build_id, ".debug"))
        self.assert_unnamed("--debug-dir", self.folder)
        warning, = self.warnings
        for part in (str(debug), self.build_id, names.build_id(other)):
            self.assertIn(part, warning)

    def test_perfs_build_id_cache_stands_in_for_a_rebuilt_binary(self):
        tool.command("perf", "buildid-cache", "--add", shutil.copy(self.binary, self.folder),
                     env=self.env)
        self.build("-DSEED=2", to="app/mixer")
        self.assert_found()

    def serve(self, **files):
        root = self.subfolder("server")
        for name, path in files.items():
            path.rename(self.subfolder(f"server/buildid/{self.build_id}") / name)
        server = http.server.HTTPServer(("127.0.0.1", 0),
                                        functools.partial(QuietHandler, directory=root))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*",
                        DEBUGINFOD_CACHE_PATH=str(self.folder / "cache"))

    def test_debuginfod_supplies_a_debug_file(self):
        self.serve(debuginfo=self.split(self.binary, self.folder / "debug"))
        self.assert_found()

    def test_debuginfod_supplies_a_binary(self):
        self.serve(executable=self.binary)
        self.assert_found()

    def test_a_wrong_file_from_debuginfod_is_refused(self):
        self.binary.unlink()
        self.serve(debuginfo=self.build("-DSEED=2", *self.flags))
        self.assert_unnamed()
        self.assertIn(self.build_id, "".join(self.warnings))


class MovedBinaries(LookupCase):
    def test_symfs_is_the_root_of_the_recorded_paths(self):
        self.binary.rename(self.subfolder(f"root{self.binary.parent}") / "mixer")
        self.assert_unnamed()
        self.assert_found("--symfs", "root")

    def test_substitute_replaces_whole_leading_names(self):
        self.binary.parent.rename(self.folder / "moved")
        self.assert_found("--substitute", "/none=/x", "--substitute", f"{self.folder}/app=moved")
        self.assert_found("--substitute", f"{self.folder}/app/=moved")
        self.assert_found("--substitute", f"{self.binary}=moved/mixer")
        (self.folder / "moved").rename(self.folder / "movedp")
        self.assert_unnamed("--substitute", f"{self.folder}/ap=moved")

    def test_a_rebuilt_binary_is_refused_with_one_warning_that_has_both_ids(self):
        self.build("-DSEED=2", *self.flags, to="app/mixer")
        for options in ([], ["--binary", self.binary]):
            self.assert_unnamed(*options)
            warning, = self.warnings
            for part in (str(self.binary), self.build_id, names.build_id(self.binary)):
                self.assertIn(part, warning)

    def test_a_binary_option_that_fits_nothing_says_so(self):
        other = self.build("-DSEED=2", to="other")
        self.assertEqual(self.functions("--binary", other), {"mix"})
        warning, = self.warnings
        for part in (str(other), self.build_id, names.build_id(other)):
            self.assertIn(part, warning)

    def test_without_a_build_id_a_path_is_trusted_only_on_the_host_that_recorded(self):
        data = names.profile(self.binary, [self.address], with_id=False)
        data.write(self.input)
        self.assert_unnamed()
        self.assertIn("--symfs /", "".join(self.warnings))
        self.assert_found("--symfs", "/")
        data.features[3] = data.string(socket.gethostname())
        data.write(self.input)
        self.assert_found()

    def test_a_pipe_at_the_recorded_path_is_not_waited_for(self):
        self.binary.unlink()
        os.mkfifo(self.binary)
        self.assert_unnamed()

    def test_options_that_name_nothing_usable_are_refused(self):
        for options in (["--debug-dir", "absent"], ["--symfs", self.binary],
                        ["--binary", "absent"], ["--binary", self.input], ["--slide", "1000"],
                        ["--vmlinux", self.input], ["--substitute", "no-equals-sign"]):
            with self.subTest(options):
                self.assertIn(options[0], self.run_tool("report", *options, status=2).stderr)


class GuestsFiles(LookupCase):
    def publish(self):
        """Leave the binary and its debug file only in a guest's root, as pmc-vm does."""
        self.split(self.binary, self.subfolder("root/usr/lib/debug") / "symbols")
        (self.folder / "root/cut-short").write_bytes(self.binary.read_bytes()[:100])
        moved = self.binary.rename(self.folder / "root/program")
        with mock.patch.dict(os.environ, self.env):
            publish_tree(self.folder / "root")
        return moved

    def test_they_are_found_in_the_default_cache(self):
        self.publish()
        self.assert_found()

    def test_they_are_found_under_xdg_cache_home(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "xdg")
        self.publish()
        self.assert_found()

    def test_pmc_vm_cache_comes_before_xdg_cache_home(self):
        self.env.update(XDG_CACHE_HOME=str(self.folder / "xdg"),
                        PMC_VM_CACHE=str(self.folder / "vm"))
        self.publish()
        self.assert_found()

    def test_a_file_that_has_since_become_another_build_is_refused(self):
        moved = self.publish()
        (self.folder / "root/usr/lib/debug/symbols").unlink()
        self.build("-DSEED=2", *self.flags, to=moved)
        self.assert_unnamed()
        self.assertIn(names.build_id(moved), "".join(self.warnings))


class Archives(LookupCase):
    def test_modules_lists_the_binaries_that_were_hit(self):
        data = names.profile(self.binary, [self.address])
        data.mmap(names.PID, 0x1000, 0x1000, "/lib/idle.so", build_id=b"\1" * 20)
        data.mmap(names.PID, 0x2000, 0x1000, "/lib/new\nline.so")
        data.sample(0x2000, pid=names.PID, time=2)
        data.write(self.input)
        self.assertEqual(self.run_tool("modules").stdout,
                         f"- /lib/new\\nline.so\n{self.build_id} {self.binary}\n")
        self.assertEqual([(row["build_id"], row["path"]) for row in
                          self.run_tool("modules", "--format", "json").json()["rows"]],
                         [(None, "/lib/new\nline.so"), (self.build_id, str(self.binary))])

    def test_an_archive_has_exact_copies_and_gives_lines_once_the_files_are_gone(self):
        debug = self.split(self.binary, self.folder / "app/mixer.debug")
        tool.command("objcopy", "--compress-debug-sections", debug)
        self.run_tool("archive", "-o", "kept")
        self.run_tool("archive", "-o", "kept", "--debug-dir", "kept")
        for original, suffix in ((self.binary, ""), (debug, ".debug")):
            self.assertEqual(names.by_id(self.folder / "kept", self.build_id, suffix).read_bytes(),
                             original.read_bytes())
            original.unlink()
        self.assert_found("--debug-dir", "kept")

    def test_archive_names_what_it_could_not_find(self):
        self.binary.unlink()
        self.assertIn(f"{self.binary} is left out", self.run_tool("archive").stderr)

    def test_archive_refuses_a_folder_that_it_cannot_make(self):
        self.assertIn(str(self.binary), self.run_tool("archive", self.binary, status=2).stderr)
