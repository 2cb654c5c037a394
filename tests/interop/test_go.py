# SPDX-License-Identifier: GPL-2.0-or-later
"""Go's oldest and newest releases and Debian's, on both architectures; and real Go programs."""

from lib import go, registries, stacks
from lib.guest import Guest, step
from lib.workloads import Workload

RELEASES = {"oldest": "go-nocgo=1.18", "debian": None, "newest": "go-nocgo"}
FAULTS = "pmccollect record -e page-faults/period=1/ -o $release --save-raw $release.raw"
CLOCK = "pmccollect record -e cpu-clock"
EXTERNAL = "-ldflags=-s -w -linkmode=external"
BUILDS = {
    "shapes": ("shapes.go", [go.STRIPPED], False),
    "pie": ("shapes.go", ["-buildmode=pie", go.STRIPPED], False),
    "external": ("shapes.go", ["-buildmode=pie", EXTERNAL], True),
    "calls_c": ("calls_c.go", [], True),
    "busy": ("busy.go", [go.STRIPPED], False),
}


class Program(Workload):
    def build(self, arch, name):
        source, flags, cgo = BUILDS[self.sources]
        spec = RELEASES[self.options["release"]]
        command = registries.conda(spec) / "go" if spec else "go"
        return go.GoProgram(source, *flags, go=command, cgo=cgo).build(arch, name)


PROGRAMS = {f"{build}_{release}": Program(build, release=release)
            for build in BUILDS for release in RELEASES}
ROOT = go.root()
X86 = Guest(cpus=2, programs={**PROGRAMS, "gofmt": ROOT / "bin/gofmt",
                              "compile": ROOT / "pkg/tool/linux_amd64/compile"})
BOTH = [X86, Guest("arm64", cpus=2, programs=PROGRAMS)]


def for_each_release(command):
    return go.without_huge_pages(
        f"for release in {' '.join(RELEASES)}; do {command} 2>$release.out; done")


class Releases(go.Checks):
    def check_shapes(self, out):
        for release in RELEASES:
            with self.subTest(release):
                printed = out.path(f"{release}.out").read_text()
                self.assert_runtime_agrees(out.path(release), printed)
                self.assert_crosses_system_stack(out.path(release))
                self.assert_copies_are_small(out.path(release), out.path(f"{release}.raw"))

    @step(BOTH, for_each_release(f"{FAULTS} -- shapes_$release"))
    def test_stripped(self, out):
        self.check_shapes(out)

    @step(BOTH, for_each_release(f"{FAULTS} -- pie_$release"))
    def test_position_independent(self, out):
        self.check_shapes(out)

    @step(BOTH, for_each_release(f"{FAULTS} -- external_$release"))
    def test_linked_by_the_system(self, out):
        self.check_shapes(out)

    @step(BOTH, for_each_release(f"{FAULTS} -- calls_c_$release"))
    def test_calls_to_c_and_back(self, out):
        for release in RELEASES:
            with self.subTest(release):
                self.assert_crosses_c(out.path(release))

    @step(BOTH, for_each_release(f"{CLOCK} -o $release -- busy_$release 3s"))
    def test_a_busy_program_is_complete_in_the_vdso_and_in_handlers(self, out):
        for release in RELEASES:
            with self.subTest(release):
                share = go.share_complete(out.path(release))
                print(f"{out.guest.arch} {release}: {share:.2%} complete")
                self.assertGreaterEqual(share, 0.99)
                self.assert_no_caller_is_skipped(out.path(release))
                found = stacks.folded(out.path(release))
                for inner, outer in (("time.now", "main.readsClock"),
                                     ("runtime.sigtramp", "main.signalsItself"),
                                     ("runtime.systemstack", "runtime.gcBgMarkWorker")):
                    self.assertTrue(any(inner in stack[:-1] and outer in stack for stack in found),
                                    f"no {inner} under {outer}")


class RealPrograms(go.Checks):
    def check(self, out, function):
        share = go.share_complete(out.path("pmc.data"))
        print(f"{share:.2%} complete")
        self.assertGreaterEqual(share, 0.99)
        self.assertTrue(any(function in stack for stack in stacks.folded(out.path("pmc.data"))))

    @step(X86, f"{CLOCK} -- gofmt -l {ROOT}/src/go/types/*.go")
    def test_gofmt(self, out):
        self.check(out, "go/parser.ParseFile")

    @step(X86, f"""{CLOCK} -- compile -std -p regexp/syntax -o "$TMPDIR/out.a" \
        $(ls {ROOT}/src/regexp/syntax/*.go | grep -v _test)""")
    def test_the_compiler(self, out):
        self.check(out, "cmd/compile/internal/ssa.Compile")
