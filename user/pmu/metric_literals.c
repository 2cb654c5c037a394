// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/metric_literals.h"

#include <glob.h>
#include <math.h>
#include <sys/sysinfo.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "machine/topology.h"
#include "util/file.h"
#include "util/scope.h"

#define TSC_LEAF 0x15

static double read_number(const char *path)
{
	auto_free char *text = file_read_text("%s", path);

	return text ? (double)strtoull(text, NULL, 0) : NAN;
}

/* How many different lists the online CPUs have in that file of their topology. */
static double count_groups(const char *list)
{
	auto_vec id_vec online = { 0 }, members = { 0 };
	size_t groups = 0;

	topology_list(&online, SYS_CPU "/online");
	vec_for_each(cpu, &online)
		groups += topology_list(&members, SYS_CPU "/cpu%u/topology/%s", *cpu, list) &&
			  members.items[0] == *cpu;
	return groups ? (double)groups : NAN;
}

static double arm_slots(void)
{
	glob_t found = { 0 };
	double slots = glob("/sys/bus/event_source/devices/*/caps/slots", 0, NULL, &found) ?
			       NAN :
			       read_number(found.gl_pathv[0]);

	globfree(&found);
	return slots ? slots : NAN;
}

static double tsc_hz(void)
{
#ifdef __x86_64__
	unsigned int divisor, multiplier, crystal_hz, unused;

	if (__get_cpuid(TSC_LEAF, &divisor, &multiplier, &crystal_hz, &unused) && divisor &&
	    crystal_hz)
		return (double)crystal_hz * multiplier / divisor;
#endif
	return NAN;
}

double metric_literal(const char *name)
{
	bool has_smt = read_number(SYS_CPU "/smt/active") == 1;

	if (!strcmp(name, "#smt_on"))
		return has_smt;
	/* Counts go to threads, and a thread has a whole core only without SMT. */
	if (!strcmp(name, "#core_wide"))
		return !has_smt;
	if (!strcmp(name, "#has_pmem"))
		return !access("/sys/firmware/acpi/tables/NFIT", F_OK);
	return !strcmp(name, "#num_cpus")	 ? get_nprocs_conf() :
	       !strcmp(name, "#num_cpus_online") ? get_nprocs() :
	       !strcmp(name, "#num_cores")	 ? count_groups("core_cpus_list") :
	       !strcmp(name, "#num_dies")	 ? count_groups("die_cpus_list") :
	       !strcmp(name, "#num_packages")	 ? count_groups("package_cpus_list") :
	       !strcmp(name, "#slots")		 ? arm_slots() :
	       !strcmp(name, "#system_tsc_freq") ? tsc_hz() :
						   NAN;
}
