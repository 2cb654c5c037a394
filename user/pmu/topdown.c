// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/topdown.h"

#include <string.h>

#include "pmu/vendor_tables.h"

/* With SMT, a thread has all of the core's slots while its sibling is idle, and else half. */
static const struct topdown_term skylake[] = {
	{ "td_slots",
	  "4 * cycles * ((1 + cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk) / 2 if #smt_on else 1)",
	  0 },
	{ "td_issued", "uops_issued.any + 4 * int_misc.recovery_cycles", 0 },
	{ "retiring_percent", "100 * uops_retired.retire_slots / td_slots", 0 },
	{ "bad_speculation_percent", "100 * (td_issued - uops_retired.retire_slots) / td_slots",
	  0 },
	{ "frontend_bound_percent", "100 * idq_uops_not_delivered.core / td_slots", 0 },
	{ "backend_bound_percent", "100 - frontend_bound_percent - 100 * td_issued / td_slots", 0 },
	{ "uops_issued.any", NULL, 0x010e },
	{ "uops_retired.retire_slots", NULL, 0x02c2 },
	{ "int_misc.recovery_cycles", NULL, 0x010d },
	{ "cpu_clk_unhalted.one_thread_active", NULL, 0x023c },
	{ "cpu_clk_unhalted.ref_xclk", NULL, 0x013c },
	{ 0 }
};

static const struct topdown_term icelake[] = {
	{ "backend_bound_percent",
	  "100 * (topdown.backend_bound_slots + 5 * int_misc.clears_count) / topdown.slots", 0 },
	{ "int_misc.clears_count", NULL, 0x104010d },
	{ "int_misc.uop_dropping", NULL, 0x100d },
	{ 0 }
};

static const struct topdown_term sapphire_rapids[] = {
	{ "backend_bound_percent", "100 * topdown.backend_bound_slots / topdown.slots", 0 },
	{ "heavy_operations_percent", "100 * uops_retired.heavy / topdown.slots", 0 },
	{ "branch_mispredicts_percent", "100 * topdown.br_mispredict_slots / topdown.slots", 0 },
	{ "fetch_latency_percent",
	  "100 * (topdown\\-fetch\\-lat - int_misc.uop_dropping) / topdown.slots", 0 },
	{ "memory_bound_percent", "100 * topdown.memory_bound_slots / topdown.slots", 0 },
	{ "topdown-heavy-ops", "uops_retired.heavy", 0 },
	{ "topdown-br-mispredict", "topdown.br_mispredict_slots", 0 },
	{ "topdown-fetch-lat", "6 * idq_bubbles.cycles_0_uops_deliv.core", 0 },
	{ "topdown-mem-bound", "topdown.memory_bound_slots", 0 },
	{ "int_misc.uop_dropping", NULL, 0x10ad },
	{ "uops_retired.heavy", NULL, 0x01c2 },
	{ "topdown.br_mispredict_slots", NULL, 0x08a4 },
	{ "topdown.memory_bound_slots", NULL, 0x10a4 },
	{ "idq_bubbles.cycles_0_uops_deliv.core", NULL, 0x600019c },
	{ 0 }
};

/* From Ice Lake on, a fixed counter counts the slots. */
static const struct topdown_term intel_slots[] = {
	{ "retiring_percent", "100 * uops_retired.slots / topdown.slots", 0 },
	{ "bad_speculation_percent",
	  "max(100 - retiring_percent - frontend_bound_percent - backend_bound_percent, 0)", 0 },
	{ "frontend_bound_percent",
	  "100 * max(idq_uops_not_delivered.core - int_misc.uop_dropping, 0) / topdown.slots", 0 },
	{ "topdown-retiring", "uops_retired.slots", 0 },
	{ "topdown-fe-bound", "idq_uops_not_delivered.core", 0 },
	{ "topdown-be-bound", "topdown.backend_bound_slots", 0 },
	{ "topdown-bad-spec",
	  "topdown.slots - topdown\\-retiring - topdown\\-fe\\-bound - topdown\\-be\\-bound", 0 },
	{ "slots", "topdown.slots", 0 },
	{ "topdown.slots", NULL, 0x0400 },
	{ "topdown.backend_bound_slots", NULL, 0x02a4 },
	{ "uops_retired.slots", NULL, 0x02c2 },
	{ 0 }
};

static const struct topdown_term intel[] = {
	{ "heavy_operations_percent", "100 * tma_heavy_operations", 0 },
	{ "branch_mispredicts_percent", "100 * tma_branch_mispredicts", 0 },
	{ "fetch_latency_percent", "100 * tma_fetch_latency", 0 },
	{ "memory_bound_percent", "100 * tma_memory_bound", 0 },
	{ "cpu_clk_unhalted.thread", "cycles", 0 },
	{ "inst_retired.any", "instructions", 0 },
	{ "idq_uops_not_delivered.core", NULL, 0x019c },
	{ 0 }
};

static const struct topdown_term zen4[] = { { "td_width", "6", 0 },
					    { "cycles_with_no_ops_from_frontend", NULL,
					      0x1060001a0 },
					    { "td_restarts", "resyncs_or_nc_redirects", 0 },
					    { "resyncs_or_nc_redirects", NULL, 0x96 },
					    { 0 } };

static const struct topdown_term zen5[] = { { "td_width", "8", 0 },
					    { "cycles_with_no_ops_from_frontend", NULL,
					      0x1080001a0 },
					    { "td_restarts", "bp_redirects.resync", 0 },
					    { "bp_redirects.resync", NULL, 0x019f },
					    { 0 } };

static const struct topdown_term amd[] = {
	{ "td_slots", "td_width * cycles", 0 },
	{ "retiring_percent", "100 * ex_ret_ops / td_slots", 0 },
	{ "bad_speculation_percent", "100 * (de_src_op_disp.all - ex_ret_ops) / td_slots", 0 },
	{ "frontend_bound_percent", "100 * de_no_dispatch_per_slot.no_ops_from_frontend / td_slots",
	  0 },
	{ "backend_bound_percent", "100 * de_no_dispatch_per_slot.backend_stalls / td_slots", 0 },
	{ "heavy_operations_percent", "100 * ex_ret_ucode_ops / td_slots", 0 },
	{ "branch_mispredicts_percent",
	  "bad_speculation_percent * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + td_restarts)", 0 },
	{ "fetch_latency_percent", "100 * cycles_with_no_ops_from_frontend / cycles", 0 },
	{ "memory_bound_percent",
	  "backend_bound_percent * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)",
	  0 },
	{ "ls_not_halted_cyc", "cycles", 0 },
	{ "ex_ret_instr", "instructions", 0 },
	{ "ex_ret_ops", NULL, 0xc1 },
	{ "de_src_op_disp.all", NULL, 0x07aa },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", NULL, 0x1000001a0 },
	{ "de_no_dispatch_per_slot.backend_stalls", NULL, 0x100001ea0 },
	{ "ex_ret_ucode_ops", NULL, 0x1000000c2 },
	{ "ex_ret_brn_misp", NULL, 0xc3 },
	{ "ex_no_retire.load_not_complete", NULL, 0xa2d6 },
	{ "ex_no_retire.not_complete", NULL, 0x02d6 },
	{ 0 }
};

/* It counts only the cycles in which either end stalls. */
static const struct topdown_term neoverse_n1[] = {
	{ "frontend_bound_percent", "100 * stall_frontend / cycles", 0 },
	{ "backend_bound_percent", "100 * stall_backend / cycles", 0 },
	{ "retiring_percent", "nan", 0 },
	{ "bad_speculation_percent", "nan", 0 },
	{ "stall_frontend", NULL, 0x23 },
	{ "stall_backend", NULL, 0x24 },
	{ 0 }
};

/* A misprediction's four cycles of refill are taken from the front end, or from both ends. */
static const struct topdown_term neoverse_v1[] = { { "td_front_refill", "4", 0 }, { 0 } };

/* Before r0p3, it counts one stalled slot too many in each cycle. */
static const struct topdown_term neoverse_n2[] = {
	{ "td_width", "5", 0 },
	{ "td_excess", "0 if strcmp_cpuid_str(0x410fd493) else cycles", 0 },
	{ 0 }
};

static const struct topdown_term neoverse[] = {
	{ "td_width", "8", 0 },
	{ "td_excess", "0", 0 },
	{ "td_front_refill", "1", 0 },
	{ "td_slots", "td_width * cycles", 0 },
	{ "td_busy", "1 - (stall_slot - td_excess) / td_slots", 0 },
	{ "retiring_percent", "100 * td_busy * op_retired / op_spec", 0 },
	{ "bad_speculation_percent",
	  "100 * (td_busy * (1 - op_retired / op_spec) + 4 * br_mis_pred / cycles)", 0 },
	{ "frontend_bound_percent",
	  "100 * ((stall_slot_frontend - td_excess) / td_slots - td_front_refill * br_mis_pred / cycles)",
	  0 },
	{ "backend_bound_percent",
	  "100 * (stall_slot_backend / td_slots - (4 - td_front_refill) * br_mis_pred / cycles)",
	  0 },
	{ "cpu_cycles", "cycles", 0 },
	{ "inst_retired", "instructions", 0 },
	{ "br_mis_pred", NULL, 0x10 },
	{ "op_retired", NULL, 0x3a },
	{ "op_spec", NULL, 0x3b },
	{ "stall_slot_backend", NULL, 0x3d },
	{ "stall_slot_frontend", NULL, 0x3e },
	{ "stall_slot", NULL, 0x3f },
	{ 0 }
};

static const struct topdown_term halves[] = {
	{ "light_operations_percent", "max(retiring_percent - heavy_operations_percent, 0)", 0 },
	{ "machine_clears_percent", "max(bad_speculation_percent - branch_mispredicts_percent, 0)",
	  0 },
	{ "fetch_bandwidth_percent", "max(frontend_bound_percent - fetch_latency_percent, 0)", 0 },
	{ "core_bound_percent", "max(backend_bound_percent - memory_bound_percent, 0)", 0 },
	{ 0 }
};

/* The first pattern that matches holds, and in it the first list that has a name. */
static const struct {
	const char *pattern;
	const struct topdown_term *lists[4];
} processors[] = {
	{ "GenuineIntel-6-(4E|55|5E|8E|9E|A5|A6)", { skylake, intel, halves } },
	{ "GenuineIntel-6-(6A|6C|7D|7E|8C|8D|A7)", { icelake, intel_slots, intel, halves } },
	{ "GenuineIntel-6-(8F|AD|AE|CF)", { sapphire_rapids, intel_slots, intel, halves } },
	{ "AuthenticAMD-25-([245][[:xdigit:]]|[[:xdigit:]])", { NULL } }, /* Zen 3 */
	{ "AuthenticAMD-25-[[:xdigit:]]+", { zen4, amd, halves } },
	{ "AuthenticAMD-26-[[:xdigit:]]+", { zen5, amd, halves } },
	{ "0x00000000410fd0c0", { neoverse_n1, neoverse } },
	{ "0x00000000410fd400", { neoverse_v1, neoverse } },
	{ "0x00000000410fd490", { neoverse_n2, neoverse } },
	{ "0x00000000410fd4f0", { neoverse } }, /* V2 */
};

static const struct topdown_term *find_in(const struct topdown_term *list, const char *name)
{
	for (; list && list->name; list++) {
		if (!strcmp(list->name, name))
			return list;
	}
	return NULL;
}

const struct topdown_term *topdown_find(const char *cpu_id, const char *name)
{
	const struct topdown_term *term = NULL;
	size_t at = 0;

	while (at < ARRAY_SIZE(processors) &&
	       !vendor_cpu_id_matches(processors[at].pattern, cpu_id))
		at++;
	for (size_t i = 0;
	     at < ARRAY_SIZE(processors) && !term && i < ARRAY_SIZE(processors[at].lists); i++)
		term = find_in(processors[at].lists[i], name);
	return term;
}
