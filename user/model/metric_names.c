// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/metric_names.h"

#include <strings.h>

const struct builtin_metric builtin_metrics[] = {
	{ "ipc", "IPC", "instructions", "cycles", 1 },
	{ "ghz", "GHz", "cycles", "cpu-clock", 1 },
	{ "ghz", "GHz", "cycles", "task-clock", 1 },
	{ "cache_miss_percent", "cache miss%", "cache-misses", "cache-references", 100 },
	{ "branch_miss_percent", "branch miss%", "branch-misses", "branches", 100 },
	{ "l1d_miss_percent", "L1d miss%", "L1-dcache-load-misses", "L1-dcache-loads", 100 },
	{ "llc_miss_percent", "LLC miss%", "LLC-load-misses", "LLC-loads", 100 },
	{ "cache_mpki", "cache MPKI", "cache-misses", "instructions", 1000 },
	{ "branch_mpki", "branch MPKI", "branch-misses", "instructions", 1000 },
	{ "l1d_mpki", "L1d MPKI", "L1-dcache-load-misses", "instructions", 1000 },
	{ "llc_mpki", "LLC MPKI", "LLC-load-misses", "instructions", 1000 },
};

const size_t builtin_metric_count = ARRAY_SIZE(builtin_metrics);

const struct topdown_metric topdown_metrics[TOPDOWN_PARTS] = {
	{ "retiring_percent", "retire%", "retiring", "instructions" },
	{ "bad_speculation_percent", "bad spec%", "bad speculation", "branch-misses,branches" },
	{ "frontend_bound_percent", "front%", "the front end",
	  "L1-icache-load-misses,iTLB-load-misses" },
	{ "backend_bound_percent", "back%", "the back end",
	  "cache-misses,L1-dcache-load-misses,dTLB-load-misses" },
	{ "light_operations_percent", "light%", "retiring simple instructions", "instructions" },
	{ "heavy_operations_percent", "heavy%", "retiring complex instructions", "instructions" },
	{ "branch_mispredicts_percent", "mispred%", "mispredicted branches",
	  "branch-misses,branches" },
	{ "machine_clears_percent", "clears%", "pipeline restarts", "page-faults,cache-misses" },
	{ "fetch_latency_percent", "fetch lat%", "waiting for instructions",
	  "L1-icache-load-misses,iTLB-load-misses" },
	{ "fetch_bandwidth_percent", "fetch bw%", "the rate of decoding", "branches,instructions" },
	{ "memory_bound_percent", "memory%", "waiting for memory",
	  "cache-misses,L1-dcache-load-misses,dTLB-load-misses" },
	{ "core_bound_percent", "core%", "busy or dependent execution units", "instructions" },
};

size_t topdown_group_size(const char *name)
{
	return !strcasecmp(name, "topdown")  ? TOPDOWN_LEVEL_1 :
	       !strcasecmp(name, "topdown2") ? TOPDOWN_PARTS :
					       0;
}
