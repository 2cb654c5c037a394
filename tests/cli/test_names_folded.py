# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions that the linker folded into one copy."""

from lib import names, tool

BOTH = "drain [or fill]"
LLD = ("-fuse-ld=lld", "-Wl,--icf=all")


class Folded(names.NamesCase):
    def sample(self, *flags, functions=("fill", "reset"), source="folded.c", to="folded", **how):
        binary = self.build("-ffunction-sections", *flags, sources=f"names/{source}", to=to, **how)
        symbols = names.symbols(binary)
        self.input = self.folder / f"{to}.data"
        names.profile(binary, [[symbols[function].start, symbols["main"].start + 1]
                               for function in functions]).write(self.input)
        return binary

    def test_each_linkers_copy_has_both_names_and_an_alias_has_one(self):
        for arch, linker in (("x86_64", "lld"), ("x86_64", "gold"), ("x86_64", "mold"),
                             ("arm64", "gold")):
            with self.subTest(arch=arch, linker=linker):
                self.sample(f"-fuse-ld={linker}", "-Wl,--icf=all", "-DWITH_ALIAS", arch=arch)
                self.assertEqual(self.functions(), {BOTH, "clear"})

    def test_without_debug_information_reserved_names_count_as_aliases(self):
        self.sample(*LLD, "-g0")
        self.assertEqual(self.functions(), {BOTH, "reset"})

    def test_gcc_folds_static_functions_itself(self):
        for flags in ([], ["-g0"]):
            self.sample("-DLINKAGE=static", *flags, functions=["fill"])
            self.assertEqual(self.functions(), {BOTH})

    def test_gnu_ld_folds_nothing(self):
        self.sample("-g0", "-DWITH_ALIAS")
        self.assertEqual(self.functions(), {"fill", "clear"})

    def test_either_name_finds_it(self):
        self.sample(*LLD)
        self.assertEqual(set(self.folded()), {f"main;{BOTH}", "main;reset"})
        for name in ("drain", "fill", "fill@folded", BOTH):
            self.assertIn(BOTH, self.run_tool("annotate", name).stdout)
            self.assertIn("main", self.run_tool("report", "--callers", name).stdout)
        self.assertEqual(self.functions("--function", "fill"), {BOTH})

    def test_many_are_counted_and_a_constructors_variants_are_one(self):
        self.sample(*LLD, source="folded.cc", functions=["_Z4stepILi0EEvi", "_ZN6gadgetC1Ev"])
        label = "step<0>(int) [or step<1>(int)] [or 3 more]"
        self.assertEqual(self.functions(), {label, "gadget::gadget()"})
        self.assertIn(label, self.run_tool("annotate", "step<4>").stdout)

    def test_json_lists_every_name_and_a_mangled_one_finds_it(self):
        self.sample(*LLD, source="folded.cc", functions=["_Z4stepILi0EEvi", "_ZN6gadgetC1Ev"])
        steps = [f"step<{number}>(int)" for number in range(5)]
        for rows in (self.report(by="function"), self.report(),
                     self.run_tool("report", "--tree", "--format", "json").json()["rows"],
                     [self.run_tool("annotate", "step<4>", "--format", "json").json()]):
            self.assertEqual([row["folded"] for row in rows if "folded" in row], [steps])
        for number in range(5):
            row, = self.report("--function", f"_Z4stepILi{number}EEvi", by="function")
            self.assertEqual(row["folded"], steps)

    def test_an_inlined_copy_does_not_hide_the_folded_one(self):
        binary = self.sample(*LLD, "-DWITH_INLINED")
        symbols = names.symbols(binary)
        names.profile(binary, [symbols["fill"].start, *names.instructions(binary, "refill")]
                      ).write(self.input)
        refusal = self.run_tool("report", "--callers", "fill", status=None).stderr
        self.assertIn("'fill' is ambiguous", refusal)
        self.assertIn(BOTH, refusal)

    def test_diff_sets_the_copy_against_the_functions_that_it_replaced(self):
        self.sample(functions=["drain", "fill", "fill"], to="plain")
        self.sample(*LLD, functions=["fill"] * 3)
        for sides in (["plain.data", "folded.data"], ["folded.data", "plain.data"]):
            result = tool.run("diff", "--format", "json", *sides, cwd=self.folder, env=self.env)
            rows = [row for row in result.json()["rows"] if row.get("function")]
            self.assertEqual([(row["function"], row["base"], row["new"]) for row in rows],
                             [(BOTH, 3, 3)])
