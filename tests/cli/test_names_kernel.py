# SPDX-License-Identifier: GPL-2.0-or-later
"""Kernel names in perf.data files."""

import gzip
import lzma
import re
import shutil
from collections import Counter

from lib import names, perf_data, tool

TEXT = 0xffffffff81000000
MODULE = 0xffffffffc0000000
KASLR = 0x1e200000
ID = "ab" * 20
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{TEXT:x} T _text
{TEXT:x} T startup_64
{TEXT + 0x100:x} t __do_sys_getpid
{TEXT + 0x100:x} T sys_getpid
{TEXT + 0x200:x} t last_function
{TEXT + 0x300:x} T _etext
{TEXT + 0x400:x} D some_data
{MODULE + 0x8000:x} t other_work\t[other]
{MODULE + 0x100:x} t svm_vcpu_run\t[kvm_amd]
{MODULE:x} t svm_init\t[kvm_amd]
"""


class Kernel(names.NamesCase):
    def write(self, addresses, slide=0, identity=ID, mappings=()):
        data = perf_data.PerfData()
        data.mmap(-1, TEXT + slide, 0x1000000, "[kernel.kallsyms]_text", TEXT + slide,
                  bytes.fromhex(identity))
        for mapping in mappings:
            data.mmap(-1, *mapping)
        for address in addresses:
            data.sample(address, time=1, mode=perf_data.IN_KERNEL,
                        chain=[perf_data.KERNEL, address])
        data.write(self.input)

    def cache_listing(self, modules=None):
        folder = names.by_id(self.folder / ".debug", ID)
        folder.mkdir(exist_ok=True)
        (folder / "kallsyms").write_text(f"{TEXT:x} T _text\n{modules}" if modules else KALLSYMS)

    def test_a_cached_listing_from_another_boot_is_moved_by_kaslr(self):
        self.cache_listing()
        base = TEXT + KASLR
        expected = {base: "startup_64", base + 0x1ff: "sys_getpid", base + 0x200: "last_function",
                    base + 0x300: f"[kernel]+{base + 0x300:#x}",
                    base + 0x408: f"[kernel]+{base + 0x408:#x}"}
        self.write(expected, KASLR)
        self.assertEqual(self.names(), expected)

    def test_a_module_is_named_only_where_it_was_loaded(self):
        self.cache_listing()
        expected = {MODULE + 0x10: "svm_init", MODULE + 0x110: "svm_vcpu_run",
                    MODULE + 0x3000: f"[kernel]+{MODULE + 0x3000:#x}",
                    MODULE + 0x8000: f"[kernel]+{MODULE + 0x8000:#x}",
                    MODULE + 0x9010: "bpf_prog_0123456789abcdef_filter"}
        self.write(expected, mappings=[(MODULE, 0x4000, "/lib/modules/6.1/kvm-amd.ko.xz"),
                                       (MODULE + 0x8000, 0x1000, "[replacement]"),
                                       (MODULE + 0x9000, 0x40, expected[MODULE + 0x9010])])
        self.assertEqual(self.names(), expected)

    def test_a_bpf_address_has_the_name_of_the_program_that_was_there_at_the_time(self):
        data = perf_data.PerfData()
        for time, (name, has_gone) in enumerate([("old", 0), ("old", 1), ("new", 0)], 1):
            body = data.pack("QIHH", MODULE, 0x40, 1, has_gone) + perf_data.terminated(name)
            data.side_band(17, body, time=10 * time)
            for _ in range(time):
                data.sample(MODULE + 8, time=10 * time + 1, mode=perf_data.IN_KERNEL,
                            chain=[perf_data.KERNEL, MODULE + 8])
        data.write(self.input)
        self.assertEqual({row["function"]: row["samples"] for row in self.report(by="function")},
                         {"old": 1, f"[kernel]+{MODULE + 8:#x}": 2, "new": 3})

    def test_another_kernel_never_gets_the_running_kernels_names(self):
        self.write([TEXT + 0x1000])
        self.assertEqual(self.functions(), {f"[kernel]+{TEXT + 0x1000:#x}"})

    def test_an_archive_carries_the_listing(self):
        self.cache_listing()
        self.write([TEXT + 0x100])
        self.run_tool("archive", "kept")
        shutil.rmtree(self.folder / ".debug")
        self.assertEqual(self.functions("--debug-dir", "kept"), {"sys_getpid"})

    def build_vmlinux(self, identity):
        return self.build("-nostdlib", "-static", "-fno-pie", "-mcmodel=kernel",
                          f"-Wl,-Ttext={TEXT + 0x1000:#x},--defsym=_text={TEXT:#x},-e,main",
                          f"-Wl,--defsym=strtoul=mix,--build-id=0x{identity}", to="vmlinux")

    def test_vmlinux_gives_names_and_lines_under_kaslr(self):
        vmlinux = self.build_vmlinux(ID)
        addresses = names.instructions(vmlinux, "mix")
        self.write([address + KASLR for address in addresses], KASLR)
        self.assertEqual(self.functions("--vmlinux", vmlinux), {"mix"})
        self.assertEqual(self.lines("--vmlinux", vmlinux),
                         {address + KASLR: chain[0][1:] for address, chain in
                          zip(addresses, names.llvm_chains(vmlinux, addresses))})

    def test_a_vmlinux_of_another_build_is_refused(self):
        vmlinux = self.build_vmlinux("cd" * 20)
        self.write(names.instructions(vmlinux, "mix"))
        self.assertNotIn("mix", self.functions("--vmlinux", vmlinux))
        warning, = self.warnings
        self.assertRegex(warning, f"{vmlinux}.*{'cd' * 20}.*{ID}")

    def build_module(self, *flags, arch="x86_64"):
        """Write a profile of every instruction in a module. Returns it, and LLVM's chains."""
        module = self.build("-r", "-nostdlib", "-Wl,--build-id", "-fno-reorder-functions", *flags,
                            arch=arch, to="my_mod.ko")
        listed = tool.command("nm", module).stdout
        self.cache_listing("".join(f"{MODULE + int(start, 16):x} t {name}\t[my_mod]\n" for
                                   start, name in re.findall(r"(\w+) [Tt] (\w+)", listed)))
        offsets = names.instructions(module, "main", "mix", "helper", "second_file")
        self.write([MODULE + offset for offset in offsets], mappings=[
            (MODULE, 0x4000, "/lib/modules/none/my_mod.ko.xz", 0,
             bytes.fromhex(names.build_id(module)))])
        return module, {MODULE + offset: chain for offset, chain in
                        zip(offsets, names.llvm_chains(module, offsets))}

    def check_module(self, chains, *options):
        self.assertEqual(self.lines(*options),
                         {address: chain[0][1:] for address, chain in chains.items()})
        self.assertEqual(self.folded(*options), Counter(
            ";".join(step[0] for step in reversed(chain)) for chain in chains.values()))

    def test_a_module_has_lines_and_inlined_calls_even_in_static_namesakes(self):
        for arch in ("x86_64", "arm64"):
            with self.subTest(arch):
                module, chains = self.build_module(arch=arch)
                self.check_module(chains, "--binary", module)

    def test_a_module_may_be_compressed_or_a_debug_file_and_is_archived(self):
        module, chains = self.build_module()
        whole = module.read_bytes()
        for suffix, packed in (("xz", lzma.compress(whole)), ("gz", gzip.compress(whole)),
                               ("zst", perf_data.zstd(whole))):
            (self.subfolder(suffix) / f"my_mod.ko.{suffix}").write_bytes(packed)
            self.check_module(chains, "--debug-dir", suffix)
        self.run_tool("archive", "--debug-dir", "xz", "kept")
        self.check_module(chains, "--debug-dir", "kept")
        tool.command("objcopy", "--only-keep-debug", "--compress-debug-sections", module,
                     names.by_id(self.folder / "debug", names.build_id(module), ".debug"))
        self.check_module(chains, "--debug-dir", "debug")

    def test_a_module_of_another_build_is_refused(self):
        module, _ = self.build_module()
        identity = bytes.fromhex(names.build_id(module))
        module.write_bytes(module.read_bytes().replace(identity, identity[::-1]))
        self.assertEqual(set(self.lines("--debug-dir", self.folder).values()), {(None, None)})
        self.assertRegex("".join(self.warnings), f"my_mod.ko is not used.*{identity.hex()}")

    def test_the_running_kernel_is_named_as_perf_names_it(self):
        self.perf_record("dd", "if=/dev/urandom", "of=/dev/null", "bs=64k", "count=500")
        script = tool.command("perf", "script", "-i", self.input, "-F", "ip,sym", env=self.env)
        theirs = Counter(name for address, name in map(str.split, script.stdout.splitlines())
                         if address.startswith("ffff") and name != "[unknown]")
        if not theirs:
            self.skipTest("perf may not sample or name the kernel here")
        shutil.rmtree(self.folder / ".debug")
        ours = {row["function"]: row["samples"] for row in self.report(by="function")}
        name, count = theirs.most_common(1)[0]
        self.assertEqual(ours.get(name), count)
