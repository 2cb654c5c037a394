# SPDX-License-Identifier: GPL-2.0-or-later
"""The vendors' events and metrics: making the table, looking names up, and listing them."""

import ctypes
import json
import os
import platform
import resource
import unittest
from pathlib import Path
from typing import Any, Optional
from unittest import mock

from lib import ROOT, tool
from lib.event_tables import (AMD, ARCHES, ARM, INTEL, TABLE, Machine, core_events, entries, field,
                              needs_table, processors)

SAPPHIRE_RAPIDS = "GenuineIntel-6-8F-8"
ALDER_LAKE = "GenuineIntel-6-97-2"
ZEN4 = "AuthenticAMD-25-11-1"
needs_x86 = unittest.skipUnless(platform.machine() == "x86_64",
                                "libpfm4 knows only the host's architecture")


def run_list(cpu_id: str, *arguments: str, table: Optional[Path] = TABLE,
             status: int = 0) -> tool.Result:
    return tool.run("list", "--cpu-id", cpu_id, *arguments, status=status,
                    env={"PMCCOLLECT_EVENT_TABLE": str(table or "")})


def rows(cpu_id: str, *patterns: str, table: Path = TABLE) -> list[dict[str, Any]]:
    return run_list(cpu_id, "--format", "json", *patterns, table=table).json()["rows"]


class Case(unittest.TestCase):
    def machine(self, cpu_id: str, formats: dict[str, str] = INTEL, *pmus: str) -> Machine:
        return Machine(tool.scratch(self), cpu_id, formats, pmus or ["cpu"])

    def assert_same(self, found: dict[Any, Any], expected: dict[Any, Any]) -> None:
        """assertEqual takes minutes to show how two large dictionaries differ."""
        self.assertEqual([(key, found.get(key), expected.get(key)) for key in found | expected
                          if found.get(key) != expected.get(key)][:5], [])

    def assert_encodes(self, machine: Machine, expected: dict[str, str], **options: Any) -> None:
        self.assert_same(machine.encode(expected, **options), expected)

    def assert_refuses(self, machine: Machine, expected: dict[str, str], **options: Any) -> None:
        for name, said in machine.encode(expected, **options).items():
            self.assertRegex(said, f"^error: .*{expected[name]}", name)


@needs_table
class EveryTable(Case):
    def test_each_core_event_resolves_to_the_registers_of_its_json(self) -> None:
        self.assertGreater(len(processors()), 60)
        for cpu_id, folder in processors().items():
            with self.subTest(folder.name):
                events = core_events(folder)
                pmus = sorted({pmu for _, pmu in events})
                formats = {"G": INTEL, "A": AMD, "0": ARM}[cpu_id[0]]
                machine = self.machine(cpu_id, formats, *(pmu for pmu in pmus if pmu != "all"))
                self.assertTrue(events)
                self.assert_encodes(machine, {
                    name.upper(): " ".join(events.get((name, pmu), "-") for pmu in pmus)
                    for name, _ in events})

    def test_list_has_each_event_and_metric(self) -> None:
        for cpu_id, folder in processors().items():
            with self.subTest(folder.name):
                listed = rows(cpu_id)
                self.assert_same({(row["name"], row.get("core_types", "all")):
                                  f"{row['config'][2:]}/{row['config1'][2:]}"
                                  for row in listed if row["kind"] == "vendor"},
                                 core_events(folder))
                self.assertEqual({(row["name"], row["definition"], row["groups"] or "")
                                  for row in listed if row["kind"] == "metric"} ^
                                 {(entry["MetricName"], entry["MetricExpr"],
                                   entry.get("MetricGroup", ""))
                                  for entry in entries(folder) if "MetricName" in entry}, set())
                self.check_uncore(listed, folder)

    def check_uncore(self, listed: list[dict[str, Any]], folder: Path) -> None:
        keys = {"event": "EventCode", "config": "ConfigCode", "umask": "UMask",
                "ch_mask": "PortMask", "fc_mask": "FCMask", "rdwrmask": "RdWrMask"}
        found = set()
        for row in listed:
            if row["kind"] == "uncore":
                # Backwards, since a filter may repeat a term.
                terms = dict(term.split("=") for term in row["definition"].split("/")[1]
                             .split(",")[::-1])
                found.add((row["name"], *(int(terms.get(term, "0"), 0) for term in keys)))
        expected = set()
        for entry in entries(folder):
            if "EventName" in entry and not entry.get("Unit", "cpu_").startswith("cpu_"):
                filtered = dict(term.partition("=")[::2]
                                for term in entry.get("Filter", "").split(","))
                expected.add((entry["EventName"].lower(),
                              *(field(entry, key) or int(filtered.get(term, "0"), 0)
                                for term, key in keys.items())))
        self.assertEqual(found ^ expected, set())


@needs_table
class Names(Case):
    def test_terms_and_modifiers_go_with_a_name(self) -> None:
        self.assert_encodes(self.machine(SAPPHIRE_RAPIDS), {
            "Uops_Issued.Any:u": "1ae/0",
            "cpu/UOPS_ISSUED.ANY,cmask=1,inv/k": "18001ae/0",
            "uops_issued.any/cmask=2,period=1000/": "20001ae/0",
            "cpu/cmask=2,arith.idiv_active/": "20008b0/0",
            "cpu/mem_trans_retired.load_latency_gt_4,ldlat=9/": "1cd/9",
            "cpu/topdown.slots_p/": "1a4/0"})

    def test_a_mistake_gets_its_cause(self) -> None:
        self.assert_refuses(self.machine(SAPPHIRE_RAPIDS), {
            "uops_isued.any": "did you mean uops_issued.any",
            "serialization.c01_ms_scc": "unknown event",
            "int_misc.mba_stalls/cmask=256/": "too large",
            "cpu/uops_issued.any,arith.idiv_active/": "both events",
            "ocr.demand_rfo.l3_miss:z": "unknown modifier",
            "topdown-retiring": "perf stat --topdown"}, LIBPFM_FORCE_PMU="amd64_k7")

    def test_an_event_whose_term_the_kernel_lacks_is_refused(self) -> None:
        formats = {term: bits for term, bits in INTEL.items() if term != "frontend"}
        self.assert_refuses(self.machine(SAPPHIRE_RAPIDS, formats),
                            {"frontend_retired.l2_miss": "frontend=0x13.* does not fit"})

    def test_without_a_pmu_a_good_name_is_not_called_unknown(self) -> None:
        self.assert_refuses(Machine(tool.scratch(self), ZEN4, AMD, []),
                            {"ex_ret_ops": "needs a PMU", "ex_ret_opz": "unknown event"})

    def test_each_type_of_core_has_its_own_encoding(self) -> None:
        machine = self.machine(ALDER_LAKE, INTEL, "cpu_atom", "cpu_core")
        self.assert_encodes(machine, {"icache.misses": "280/0 -",
                                      "ld_blocks.address_alias": "403/0 403/0",
                                      "cpu_core/LD_BLOCKS.ADDRESS_ALIAS,cmask=1/": "- 1000403/0"})
        self.assert_refuses(machine, {"cpu_core/icache.misses/": "cpu_core has no event"})

    def test_arms_big_and_little_cores_each_have_their_table(self) -> None:
        machine = self.machine("", ARM, "armv8_cortex_a53", "armv8_cortex_a72")
        for cpu, midr in enumerate(["0x00000000410fd034", "0x00000000410fd083"]):
            machine.write(f"devices/system/cpu/cpu{cpu}/regs/identification/midr_el1", midr)
        self.assert_encodes(machine, {"ext_mem_req": "c0/0 -", "ld_spec": "- 70/0",
                                      "armv8_cortex_a72/LD_SPEC,long/": "- 70/1"})

    def test_an_uncore_event_keeps_its_pmu_and_is_refused(self) -> None:
        self.assertEqual([row["definition"] for row in rows(ZEN4, "l3_lookup_state.l3_miss")],
                         ["amd_l3/event=0x4,umask=0x1/"])
        self.assert_refuses(self.machine(ZEN4, AMD), {"l3_lookup_state.l3_miss": "uncore"})

    def test_a_look_up_in_the_largest_table_takes_under_10_ms(self) -> None:
        machine = self.machine("GenuineIntel-6-55-7")

        def cost_s(name: str) -> float:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            self.assertNotIn("error", machine.encode([name])[name])
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

        self.assertLess(min(cost_s("uops_retired.total_cycles") for _ in range(5)) -
                        min(cost_s("cycles") for _ in range(5)), 0.010)


@needs_x86
class Libpfm(Case):
    FOLDERS = {"spr": "sapphirerapids", "icx": "icelakex", "icl": "icelake", "skl": "skylake",
               "skx": "skylakex", "clx": "cascadelakex", "bdw": "broadwell", "bdw_ep": "broadwellx",
               "hsw": "haswell", "hsw_ep": "haswellx", "ivb": "ivybridge", "ivb_ep": "ivytown",
               "snb": "sandybridge", "snb_ep": "jaketown", "nhm": "nehalemep",
               "nhm_ex": "nehalemex", "wsm": "westmereep-sp", "wsm_dp": "westmereep-dp",
               "atom": "bonnell", "slm": "silvermont", "glm": "goldmont", "tmt": "snowridgex",
               "knl": "knightslanding", "knm": "knightslanding"}
    ONLY_IN_DEBIAN_13 = {"emr": "emeraldrapids", "gnr": "graniterapids"}

    @staticmethod
    def known_to_libpfm(names: dict[str, str]) -> dict[str, str]:
        library = ctypes.CDLL("libpfm.so.4")
        with mock.patch.dict(os.environ, LIBPFM_ENCODE_INACTIVE="1"):
            library.pfm_initialize()
        return {name: value for name, value in names.items()
                if library.pfm_find_event(name.encode()) >= 0}

    @needs_table
    def test_no_name_gets_an_encoding_that_the_table_contradicts(self) -> None:
        ids = {folder.name: cpu_id for cpu_id, folder in processors().items()}
        for pmu, folder in (self.FOLDERS | self.ONLY_IN_DEBIAN_13).items():
            with self.subTest(pmu):
                machine = self.machine(ids[folder])
                # The prefix sends a name to libpfm4, though the table has it.
                right = self.known_to_libpfm({
                    f"{pmu}::{name.upper().replace('.', ':')}": value
                    for (name, _), value in core_events(ARCHES / "x86" / folder).items()})
                if not right and pmu in self.ONLY_IN_DEBIAN_13:
                    continue
                for table in TABLE, None:
                    found = {name: said for name, said in
                             machine.encode(right, table, LIBPFM_FORCE_PMU=pmu).items()
                             if not said.startswith("error")}
                    self.assertGreater(len(found), len(right) / 2)
                    self.assert_same(found, {name: right[name] for name in found})

    @needs_table
    def test_its_spellings_work_with_the_tables_encodings(self) -> None:
        self.assert_encodes(self.machine(SAPPHIRE_RAPIDS), {
            "CPU_CLK_UNHALTED:THREAD": "3c/0",
            "spr::ARITH:IDIV_ACTIVE": "10008b0/0",
            "UOPS_RETIRED:MS:c=2:i:u": "28004c2/8",
            "TOPDOWN:BACKEND_BOUND_SLOTS": "2a4/0",
            "spr::UOPS_RETIRED:MS:c=3": "30004c2/8",
            "UNHALTED_CORE_CYCLES": "3c/0"}, LIBPFM_FORCE_PMU="spr")

    @needs_table
    def test_a_wrong_encoding_with_more_attributes_gets_perfs_spelling(self) -> None:
        self.assert_refuses(self.machine(SAPPHIRE_RAPIDS),
                            {"UOPS_RETIRED:MS:intx=1": "wrongly: write cpu/uops_retired.ms/"},
                            LIBPFM_FORCE_PMU="spr")

    def test_a_mask_named_like_a_modifier_is_a_mask(self) -> None:
        self.assert_encodes(self.machine("GenuineIntel-6-4F-1"),
                            {"L2_LINES_IN:S:u": "2f1/0", "L2_LINES_IN:ALL:S": "7f1/0",
                             "L2_LINES_IN:E": "4f1/0"}, LIBPFM_FORCE_PMU="bdw_ep")

    def test_without_a_table_its_wrong_names_are_refused_and_the_rest_work(self) -> None:
        machine = self.machine(SAPPHIRE_RAPIDS)
        self.assert_refuses(machine, dict.fromkeys(
            ["CPU_CLK_UNHALTED:THREAD", "inst_retired.any", "ARITH:IDIV_ACTIVE:c=2",
             "topdown.bad_spec_slots"], "not installed: run scripts/setup"),
            table=None, LIBPFM_FORCE_PMU="spr")
        self.assert_encodes(machine, {"MEM_LOAD_RETIRED:L1_HIT": "1d1/0"},
                            table=None, LIBPFM_FORCE_PMU="spr")


@needs_table
class List(Case):
    def names(self, *patterns: str) -> list[str]:
        return [row["name"] for row in rows(ZEN4, *patterns)]

    def test_it_searches_names_and_groups_and_only_then_descriptions(self) -> None:
        self.assertEqual(self.names("EX_DIV"), ["ex_div_busy", "ex_div_count"])
        self.assertEqual(self.names("ex_*_busy"), ["ex_div_busy"])
        self.assertIn("retiring", self.names("pipelinel1"))
        self.assertEqual(self.names("divider is busy"), ["ex_div_busy"])
        self.assertEqual(self.names("smt_cont"), ["de_no_dispatch_per_slot.smt_contention",
                                                  "smt_contention"])

    def test_a_whole_name_is_described_in_full(self) -> None:
        said = run_list(SAPPHIRE_RAPIDS, "MEM_LOAD_RETIRED.L1_HIT").stdout
        self.assertIn("mem_load_retired.l1_hit = cpu/event=0xd1,umask=0x1/", said)
        self.assertIn("with at least one uop that hit in the L1 data cache", said)

    def test_an_id_that_is_unknown_or_lacks_its_stepping_is_refused(self) -> None:
        for cpu_id in "GenuineIntel-6-8-1", "GenuineIntel-6-55", "GenuineIntel-6-8FF-8", "0x41":
            self.assertIn(f"no processor '{cpu_id}'", run_list(cpu_id, status=2).stderr)

    def test_a_damaged_table_is_named_and_spares_the_generic_events(self) -> None:
        whole, damaged = TABLE.read_bytes(), tool.scratch(self) / "table"
        flipped = bytearray(whole)
        flipped[5000::64] = bytes(byte ^ 1 for byte in whole[5000::64])
        bad_sum = bytearray(whole)
        bad_sum[15 + int.from_bytes(whole[8:12], "little")] ^= 1
        machine = self.machine(ZEN4, AMD)
        for content in (b"", whole[:10], whole[:5000], flipped, bad_sum, b"PMCEVT00" + whole[8:],
                        whole[:8] + b"\xff" * 8 + whole[16:]):
            damaged.write_bytes(content)
            self.assertIn(f"{damaged} is damaged", run_list(ZEN4, table=damaged, status=2).stderr)
            self.assert_refuses(machine, {"ex_ret_ops": "is damaged"}, table=damaged)
            self.assert_encodes(machine, {"cycles": "0/0", "cpu/event=0xc1,inv/": "8000c1/0"},
                                table=damaged)

    def test_a_table_that_is_missing_gets_the_remedy(self) -> None:
        self.assertIn("run scripts/setup", run_list(ZEN4, table=None, status=2).stderr)
        self.assert_refuses(self.machine(ZEN4, AMD), {"ex_ret_ops": "(?<=error: )the event table"},
                            table=tool.scratch(self) / "none")


class Making(Case):
    def setUp(self) -> None:
        self.tree, self.build = tool.scratch(self), tool.scratch(self)
        self.write("x86/mapfile.csv", "Family-model,Version,Filename,EventType\n")
        self.write("arm64/mapfile.csv", "0x00000000411fd002,v1,new,core\n"
                                        "0x00000000410fd000,v1,old,core\n")
        self.write("arm64/common.json", json.dumps([{"EventName": "A", "EventCode": "0x4004"}]))
        self.write("arm64/new/events.json", json.dumps([{"ArchStdEvent": "a"}]))
        self.write("arm64/old/events.json", json.dumps([{"EventName": "B", "EventCode": "7"}]))

    def write(self, name: str, text: str) -> None:
        path = self.tree / "tools/perf/pmu-events/arch" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def make(self, *variables: str, status: int = 0) -> tool.Result:
        return tool.command("make", "-s", "-C", ROOT, f"O={self.build}", "event-table", *variables,
                            status=status, env={"MAKEFLAGS": ""})

    def test_any_kernel_tree_will_do_and_a_later_make_keeps_its_table(self) -> None:
        self.make(f"KERNEL_TREE={self.tree}")
        self.make()
        found = {midr: [row["config"] for row in rows(midr, table=self.build / TABLE.name)]
                 for midr in ("0x410fd00f", "0x411fd001", "0x411fd002", "0x412fd000")}
        self.assertEqual(found, {"0x410fd00f": ["0x7"], "0x411fd001": ["0x7"],
                                 "0x411fd002": ["0x4004"], "0x412fd000": ["0x4004"]})

    def test_without_the_source_make_says_how_to_get_it(self) -> None:
        self.assertIn("run scripts/setup", self.make(f"KERNEL_ARCHIVE={self.tree}/none").stdout)

    def test_a_broken_tree_gives_no_table(self) -> None:
        for text, cause in (("[{", "events.json"), ('[{"ArchStdEvent": "c"}]', "'c'"),
                            ('[{"EventName": "B", "MSRIndex": "0x1"}]', "unknown register")):
            self.write("arm64/old/events.json", text)
            self.assertIn(cause, self.make(f"KERNEL_TREE={self.tree}", status=2).stderr)
            self.assertFalse((self.build / TABLE.name).exists())
