# SPDX-License-Identifier: GPL-2.0-or-later
"""Top-down and the vendors' metrics on modelled counters, against the kernel's own formulas."""

import re
import unittest

from lib import event_tables, model, tool
from lib.browser import Browser
from lib.guest import Guest, step

INTEL, ZEN4 = (Guest(pmu=name, exact=True, programs=model.PROGRAMS) for name in ("intel", "amd"))
LEVEL_1 = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
LEVEL_2 = ["light_operations", "heavy_operations", "branch_mispredicts", "machine_clears",
           "fetch_latency", "fetch_bandwidth", "memory_bound", "core_bound"]
AMD_LEVEL_2 = ["retiring_fastpath", "retiring_microcode", "bad_speculation_mispredicts",
               "bad_speculation_pipeline_restarts", "frontend_bound_latency",
               "frontend_bound_bandwidth", "backend_bound_memory", "backend_bound_cpu"]
MS = 1_000_000

# In each microsecond the model has 1,000 cycles and 6,000 of Intel's slots.
FIXED = dict.fromkeys(["cpu_clk_unhalted.thread", "ls_not_halted_cyc", "cpu_cycles"], 1000)
FIXED["topdown.slots"] = 6000
# What Intel's top-down register would hold, by the events that its manual gives for each field.
REGISTER = {"topdown-retiring": "uops_retired.slots",
            "topdown-fe-bound": "idq_uops_not_delivered.core",
            "topdown-be-bound": "topdown.backend_bound_slots",
            "topdown-bad-spec": "topdown.slots - uops_retired.slots - idq_uops_not_delivered.core"
                                " - topdown.backend_bound_slots",
            "topdown-heavy-ops": "uops_retired.heavy",
            "topdown-br-mispredict": "topdown.br_mispredict_slots",
            "topdown-fetch-lat": "6 * idq_bubbles.cycles_0_uops_deliv.core",
            "topdown-mem-bound": "topdown.memory_bound_slots"}
SLOTS = {"uops_retired.slots": 1500, "idq_uops_not_delivered.core": 1100,
         "topdown.backend_bound_slots": 2600, "int_misc.uop_dropping": 70}
RAPIDS = {**SLOTS, "uops_retired.heavy": 230, "topdown.br_mispredict_slots": 510,
          "idq_bubbles.cycles_0_uops_deliv.core": 120, "topdown.memory_bound_slots": 1900}
ZEN = {"ex_ret_ops": 1500, "de_src_op_disp.all": 2100, "ex_ret_ucode_ops": 230,
       "de_no_dispatch_per_slot.no_ops_from_frontend": 1100, "ex_ret_brn_misp": 30,
       "de_no_dispatch_per_slot.backend_stalls": 2600, "ex_no_retire.not_complete": 500,
       "ex_no_retire.load_not_complete": 350}
NEOVERSE = {"op_retired": 1500, "op_spec": 1900, "br_mis_pred": 30, "stall_slot": 3100,
            "stall_slot_frontend": 1400, "stall_slot_backend": 1700}


class Processor:
    """Its events happen at these rates, by name. Its metrics are worked out from its JSON."""

    def __init__(self, cpu_id, folder, theirs, rates):
        self.cpu_id, self.folder, self.rates = cpu_id, event_tables.ARCHES / folder, rates
        self.theirs = dict(zip(LEVEL_1 + LEVEL_2, theirs))

    def configs(self, rates):
        if not self.folder.exists():
            return {}
        events, found = event_tables.core_events(self.folder), {}
        for name, rate in rates.items():
            event, _, mask = name.partition(",cmask=")
            found[int(events[event, "all"].split("/")[0], 16) | int(mask or 0) << 24] = rate
        return found

    def operand(self, name):
        name = name.replace("\\", "").lower().removeprefix("cpu@").removesuffix("@")
        name = re.sub(r"0x(\d)$", r"\1", name)
        formulas = {entry["MetricName"].lower(): entry["MetricExpr"]
                    for entry in event_tables.entries(self.folder) if "MetricName" in entry}
        known = {**FIXED, **self.rates, "#smt_on": 0, "#core_wide": 1,
                 "#slots": 5 if "d49" in self.cpu_id else 8}
        return known[name] if name in known else self.value({**formulas, **REGISTER}[name])

    def value(self, formula):
        """Python's grammar is near enough to perf's."""
        text = re.sub(r"strcmp_cpuid_str\((\w+)\)",
                      lambda call: str(int(self.is_at_least(int(call[1], 16)))), formula)
        text = re.sub(r"(?<![\w.])(?!(?:if|else|min|max|d_ratio)\b)[#a-zA-Z](?:[\w.@]|\\.)*",
                      lambda name: f"operand({name[0]!r})", text)
        return eval(text, {"operand": self.operand, "d_ratio": lambda a, b: a / b})

    def is_at_least(self, midr):
        own = int(self.cpu_id, 16)
        return own & 0xff0ffff0 == midr & 0xff0ffff0 and own & 0xf0000f >= midr & 0xf0000f

    def percents(self):
        scales = {entry["MetricName"]: float(re.match(r"\d+", entry["ScaleUnit"])[0])
                  for entry in event_tables.entries(self.folder)
                  if entry.get("MetricName") in self.theirs.values()}
        return {f"{ours}_percent": scales[theirs] * self.operand(theirs)
                for ours, theirs in self.theirs.items()}


TMA = [f"tma_{name}" for name in LEVEL_1 + LEVEL_2]
SAPPHIRE = Processor("GenuineIntel-6-8F-8", "x86/sapphirerapids", TMA, RAPIDS)
ON_INTEL = {
    "sapphire": SAPPHIRE,
    "emerald": Processor("GenuineIntel-6-CF-2", "x86/emeraldrapids", TMA, RAPIDS),
    "icelake": Processor("GenuineIntel-6-6A-6", "x86/icelakex", TMA[:4],
                         {**SLOTS, "int_misc.clears_count": 20}),
    "skylake": Processor("GenuineIntel-6-5E-3", "x86/skylake", TMA[:4],
                         {"uops_retired.retire_slots": 1000, "uops_issued.any": 1400,
                          "int_misc.recovery_cycles": 30, "idq_uops_not_delivered.core": 900}),
}
ON_AMD = {
    "zen4": Processor("AuthenticAMD-25-11-1", "x86/amdzen4", LEVEL_1 + AMD_LEVEL_2,
                      {**ZEN, "resyncs_or_nc_redirects": 7,
                       "de_no_dispatch_per_slot.no_ops_from_frontend,cmask=6": 120}),
    "zen5": Processor("AuthenticAMD-26-2-1", "x86/amdzen5", LEVEL_1,  ZEN),
    "v1": Processor("0x411fd401", "arm64/arm/neoverse-v1", LEVEL_1, NEOVERSE),
    "early-n2": Processor("0x410fd490", "arm64/arm/neoverse-n2-v2", LEVEL_1, NEOVERSE),
    "n2": Processor("0x410fd493", "arm64/arm/neoverse-n2-v2", LEVEL_1, NEOVERSE),
    "v2": Processor("0x410fd4f1", "arm64/arm/neoverse-n2-v2", LEVEL_1, NEOVERSE),
}


def count_each(processors):
    """With no table, and in passes, so that nothing is scaled."""
    return "".join(f"""
        PERF_CPUID={each.cpu_id} PMCCOLLECT_EVENT_TABLE= pmccollect stat --passes --save {name} \\
            -M topdown{"2" * (len(each.theirs) > 4)}:u \\
            -- {model.phases(1, (20 * MS, each.configs(each.rates)))} >&2"""
                   for name, each in processors.items())


def bound_by(**rates):
    named = {name.replace("__", "."): rate for name, rate in rates.items()}
    return 40 * MS, SAPPHIRE.configs(named)


RETIRING = bound_by(uops_retired__slots=5400, idq_uops_not_delivered__core=190,
                    topdown__backend_bound_slots=300)
WAITING = bound_by(uops_retired__slots=600, idq_uops_not_delivered__core=310,
                   topdown__backend_bound_slots=4800, topdown__memory_bound_slots=4200)
FETCHING = bound_by(uops_retired__slots=1200, idq_uops_not_delivered__core=3610,
                    topdown__backend_bound_slots=600)


@event_tables.needs_table
class Formulas(unittest.TestCase):
    def check(self, out, processors):
        for name, processor in processors.items():
            rows = tool.json("report", "-i", out.path(name), "--by", "region")["rows"]
            found = next(row["metrics"] for row in rows if row["region"] == "phases")
            for metric, percent in processor.percents().items():
                with self.subTest(processor=name, metric=metric):
                    self.assertGreater(percent, 0.5)
                    self.assertAlmostEqual(found[metric], percent, delta=0.01)

    @step(INTEL, count_each(ON_INTEL))
    def test_intels_agree_with_the_kernels(self, out):
        self.check(out, ON_INTEL)

    @step(ZEN4, count_each(ON_AMD))
    def test_amds_and_arms_agree_with_the_kernels(self, out):
        self.check(out, ON_AMD)

    @step(INTEL, f"""
        pmccollect stat -M tma_fetch_latency:u,tma_info_thread_uoppi:u --save pmc.data \\
            -- {model.phases(1, (20 * MS, SAPPHIRE.configs(RAPIDS)))}""")
    def test_a_metric_of_the_table_reports_where_there_is_no_table(self, out):
        rows = tool.json("report", "-i", out.path("pmc.data"), "--by", "region",
                         env={"PMCCOLLECT_EVENT_TABLE": ""})["rows"]
        found = next(row["metrics"] for row in rows if row["region"] == "phases")
        self.assertAlmostEqual(found["tma_fetch_latency"], 100 * (6 * 120 - 70) / 6000, delta=0.01)
        self.assertAlmostEqual(found["tma_info_thread_uoppi"], 1.5, delta=0.001)

    @step([INTEL, ZEN4], """
        for name in $(pmccollect list metric --format csv | tail -n +2 | cut -d, -f1); do
            echo "$name $(pmccollect stat --passes -M $name -- /no/such/command 2>&1)"
        done""")
    def test_each_metric_of_the_table_is_accepted_or_says_what_it_lacks(self, out):
        lines = out.stdout.splitlines()
        refused = [line for line in lines if "/no/such/command" not in line]
        self.assertGreater(len(lines) - len(refused), len(lines) / 2)
        for line in refused:
            self.assertRegex(line, "this machine lacks|not known here|no PMU named|has no event|"
                                   "the limit is 64")


@event_tables.needs_table
class Views(unittest.TestCase):
    @step(INTEL, f"""
        record() {{ pmccollect record -M topdown:u -r 3 -o "$@" >&2; }}
        record base -- {model.phases(1, RETIRING, WAITING, FETCHING)}
        record new -- {model.phases(1, WAITING, WAITING, FETCHING)}""")
    def test_each_function_has_its_own_bottleneck_in_every_view(self, out):
        rows = model.by_function(tool.json("report", "-i", out.path("base")))
        for function, part, percent in (("phase_0", "retiring", 90),
                                        ("phase_1", "backend_bound", 80),
                                        ("phase_2", "frontend_bound", 60)):
            self.assertEqual(rows[function]["bottleneck"], f"{part}_percent")
            self.assertAlmostEqual(rows[function]["metrics"][f"{part}_percent"], percent, delta=0.5)
        table = tool.run("report", "-i", out.path("base")).stdout
        self.assertRegex(table, r"RRsFb{16} .*phase_1")
        self.assertIn("bound by the back end", table)
        self.assertRegex(tool.run("diff", out.path("base"), out.path("new")).stdout,
                         r"back%\ntotal .* 31\.\d+ to 56\.\d+\n")

        tool.run("export", "-i", out.path("base"), "-o", out.path("page.html"))
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(out.path("page.html"))
        self.assertEqual(browser.problems, [])
        self.assertIn("bound by the back end", browser.evaluate("document.body.innerText"))

    @step(INTEL, f"""
        pmccollect stat -M topdown2:u -e cycles:u --rotate --format json -o json \\
            -- {model.phases(1, WAITING)}
        pmccollect record -M topdown2 -- true 2>refused && exit 1
        pmccollect stat -d --format json -- true >detailed""")
    def test_stat_goes_a_level_down_and_scales_only_if_asked(self, out):
        self.assertEqual(out.json("json")["bottleneck"], "memory_bound_percent")
        self.assertIn("dTLB-load-misses", out.json("json")["next_events"])
        self.assertIn("--rotate", out.text("refused"))
        self.assertEqual(out.json("detailed")["counters"][4:], [
            "L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"])
