// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine/findings.h"

#include "machine/machine.h"
#include "machine/rate_cap.h"
#include "machine/topology.h"

#define FEW_COUNTERS 2
#define QUIET_LOAD 0.5

struct examination {
	const char *root;
	const struct catalog *catalog;
	uint32_t max_rate_hz;
	void (*check_device)(struct finding *finding);
	const char *value; /* of the check's own fact */
	struct finding *finding;
};

#define find(exam, ...) finding_set((exam)->finding, __VA_ARGS__)
#define advise(exam, ...) finding_advise((exam)->finding, __VA_ARGS__)

static bool fact_is(const struct examination *exam, const char *key, const char *value)
{
	const char *found = facts_get(&exam->catalog->facts, key);

	return found && !strcmp(found, value);
}

static bool value_is(const struct examination *exam, const char *value)
{
	return !strcmp(exam->value, value);
}

static void check_module(struct examination *exam)
{
	if (value_is(exam, MODULE_NOT_LOADED)) {
		find(exam, FINDING_WARN, "pmcsample is not loaded, so perf_event_open is used");
		advise(exam, "modprobe pmcsample, or insmod build/pmcsample.ko");
		return;
	}
	if (value_is(exam, PMCCOLLECT_VERSION)) {
		find(exam, FINDING_OK, "version %s is loaded", exam->value);
	} else {
		find(exam, FINDING_NOTE, "its version is %s, and pmccollect's " PMCCOLLECT_VERSION,
		     exam->value);
		advise(exam, "install both from one release, then: " RELOAD_MODULE);
	}
	if (!*exam->root)
		exam->check_device(exam->finding);
}

static void require_signature(struct examination *exam)
{
	if (!fact_is(exam, FACT_MODULE, MODULE_NOT_LOADED)) {
		find(exam, FINDING_OK, "%s, and the module was accepted", exam->value);
		return;
	}
	find(exam, FINDING_WARN, "%s: only a signed module loads", exam->value);
	advise(exam, "let DKMS sign it, then: mokutil --import /var/lib/dkms/mok.pub");
}

static void check_lockdown(struct examination *exam)
{
	if (value_is(exam, "confidentiality")) {
		find(exam, FINDING_STOP, "confidentiality: the kernel may not be profiled");
		advise(exam, "boot with lockdown=integrity");
	} else {
		require_signature(exam);
	}
}

static void check_paranoid(struct examination *exam)
{
	if (strtol(exam->value, NULL, 10) <= PARANOID_FOR_CAP_PERFMON) {
		find(exam, FINDING_OK,
		     "%s: any user can record their own programs, and CAP_PERFMON all",
		     exam->value);
		return;
	}
	find(exam, FINDING_NOTE, "%s: recording takes root, and not just CAP_PERFMON", exam->value);
	advise(exam, PARANOID_REMEDY);
}

static void check_pmu(struct examination *exam)
{
	if (!value_is(exam, "none")) {
		find(exam, FINDING_OK, "%s", exam->value);
		return;
	}
	find(exam, FINDING_WARN, "none: only cpu-clock and software events count");
	advise(exam, "%s",
	       fact_is(exam, FACT_HYPERVISOR, "none") ?
		       "dmesg | grep -i pmu, for the reason" :
		       "give the guest one (qemu -cpu host,pmu=on)");
}

static void check_counters(struct examination *exam)
{
	bool enough = strtol(exam->value, NULL, 10) > FEW_COUNTERS;

	find(exam, enough ? FINDING_OK : FINDING_WARN, "%s general counters are free", exam->value);
	if (!enough)
		advise(exam, "stop their other users: find /proc/[0-9]*/fd -lname '*perf_event*'");
}

static void check_rate_cap(struct examination *exam)
{
	bool enough = strtol(exam->value, NULL, 10) >= exam->max_rate_hz;

	find(exam, enough ? FINDING_OK : FINDING_WARN, "%s samples a second%s", exam->value,
	     enough ? "" : ": faster sampling is throttled");
	if (!enough)
		advise(exam, RATE_CAP_REMEDY);
}

static void check_turbo(struct examination *exam)
{
	const char *off_value, *path = machine_turbo_switch(exam->root, &off_value);

	find(exam, FINDING_WARN, "on: the clock speed follows heat and load");
	if (path)
		advise(exam, "echo %s > %s", off_value, path);
}

static void check_isolation(struct examination *exam)
{
	const char *tickless = facts_get(&exam->catalog->facts, FACT_TICKLESS);

	if (value_is(exam, "none")) {
		find(exam, FINDING_NOTE, "none: other tasks may share the workload's CPUs");
		advise(exam, "boot with isolcpus=CPUS, and record with --pin CPUS");
	} else if (tickless && strcmp(tickless, "none") != 0) {
		find(exam, FINDING_OK, "%s, with no tick on %s", exam->value, tickless);
	} else {
		find(exam, FINDING_OK, "%s", exam->value);
	}
}

static void check_irq_affinity(struct examination *exam)
{
	const char *count = facts_get(&exam->catalog->facts, FACT_ISOLATED_IRQS);

	if (count && !strcmp(count, "0")) {
		find(exam, FINDING_OK, "no IRQ goes to an isolated CPU");
		return;
	}
	if (count)
		find(exam, FINDING_WARN, "IRQs that go to isolated CPUs: %s", count);
	else
		find(exam, FINDING_NOTE, "IRQs may go to any CPU of the mask %s", exam->value);
	advise(exam,
	       "systemctl stop irqbalance; echo OTHER_CPUS | tee /proc/irq/*/smp_affinity_list");
}

static void check_load(struct examination *exam)
{
	bool quiet = strtod(exam->value, NULL) < QUIET_LOAD;

	find(exam, quiet ? FINDING_OK : FINDING_WARN, "%s over the last minute%s", exam->value,
	     quiet ? "" : ": other work is running");
	if (!quiet)
		advise(exam, "stop what this lists: ps -eo pcpu,pid,comm --sort=-pcpu | head");
}

static void check_hypervisor(struct examination *exam)
{
	find(exam, FINDING_WARN, "present (%s): the host's load disturbs times", exam->value);
	advise(exam, "use bare metal, or count instructions: pmc-vm --exact");
}

static void check_core_types(struct examination *exam)
{
	find(exam, FINDING_WARN, "%s: a thread's speed depends on its core", exam->value);
	advise(exam, "keep to one type: pmccollect record --pin %s ...",
	       strrchr(exam->value, '=') + 1);
}

static void check_irqs_off(struct examination *exam)
{
	if (value_is(exam, "on")) {
		find(exam, FINDING_OK, "sampled, by hardware events");
		return;
	}
	find(exam, FINDING_NOTE, "not sampled: its cost lands where IRQs return");
	advise(exam, "%s",
	       fact_is(exam, FACT_PMU, "none") ?
		       "use a machine with a PMU" :
		       "boot a CONFIG_ARM64_PSEUDO_NMI kernel with irqchip.gicv3_pseudo_nmi=1");
}

static const struct {
	const char *name;
	const char *fact;
	const char *ideal; /* a value that needs no judging; or NULL */

	/* For a machine that lacks the fact. */
	enum finding_status status;
	const char *text;

	/* Any other value goes to the judge. Without one, it has this harm, effect and remedy. */
	void (*judge)(struct examination *exam);
	enum finding_status harm;
	const char *effect;
	const char *remedy;
} checks[] = {
	{ "module", FACT_MODULE, NULL, FINDING_UNKNOWN, "not known", .judge = check_module },
	{ "secure-boot", FACT_SECURE_BOOT, "off", FINDING_OK, "no sign of it",
	  .judge = require_signature },
	{ "lockdown", FACT_LOCKDOWN, "none", FINDING_UNKNOWN, "/sys/kernel/security does not say",
	  .judge = check_lockdown },
	{ "perf-paranoid", FACT_PARANOID, NULL, FINDING_UNKNOWN, "no setting in /proc/sys",
	  .judge = check_paranoid },
	{ "pmu", FACT_PMU, NULL, FINDING_UNKNOWN, "not known", .judge = check_pmu },
	{ "free-counters", FACT_FREE_COUNTERS, NULL, FINDING_UNKNOWN,
	  "counting them takes a PMU, and root", .judge = check_counters },
	{ "nmi-watchdog", FACT_NMI_WATCHDOG, "off", FINDING_OK, "the kernel has none",
	  .harm = FINDING_WARN, "it holds a counter on each CPU", "sysctl kernel.nmi_watchdog=0" },
	{ "sample-rate-cap", FACT_RATE_CAP, NULL, FINDING_UNKNOWN,
	  "the kernel shows none; has it CONFIG_PERF_EVENTS?", .judge = check_rate_cap },
	{ "governor", FACT_GOVERNOR, "performance", FINDING_UNKNOWN,
	  "the kernel does not set the clock speed", .harm = FINDING_WARN,
	  "the clock speed follows the load",
	  "echo performance | tee " SYS_CPU "/cpu*/cpufreq/scaling_governor" },
	{ "turbo", FACT_TURBO, "off", FINDING_UNKNOWN, "the kernel has no switch for it",
	  .judge = check_turbo },
	{ "smt", FACT_SMT, "off", FINDING_UNKNOWN, "no topology in /sys", .harm = FINDING_WARN,
	  "CPUs share cores, and slow each other", "echo off > " SYS_CPU "/smt/control" },
	{ "isolated-cpus", FACT_ISOLATED, NULL, FINDING_UNKNOWN, "no list in /sys",
	  .judge = check_isolation },
	{ "irq-affinity", FACT_IRQ_AFFINITY, NULL, FINDING_UNKNOWN, "no /proc/irq",
	  .judge = check_irq_affinity },
	{ "load", FACT_LOAD, NULL, FINDING_UNKNOWN, "no /proc/loadavg", .judge = check_load },
	{ "address-randomisation", FACT_ASLR, "off", FINDING_UNKNOWN, "no setting in /proc/sys",
	  .harm = FINDING_NOTE, "layout, and so cache behaviour, varies by run",
	  "sysctl kernel.randomize_va_space=0, or use -r to average over it" },
	{ "numa-balancing", FACT_NUMA_BALANCING, "off", FINDING_OK, "not in this kernel",
	  .harm = FINDING_WARN, "it adds page faults, and moves memory",
	  "sysctl kernel.numa_balancing=0" },
	{ "hypervisor", FACT_HYPERVISOR, "none", FINDING_UNKNOWN, "not known",
	  .judge = check_hypervisor },
	{ "hybrid-cores", FACT_CORE_TYPES, NULL, FINDING_OK, "one type of core",
	  .judge = check_core_types },
	{ "irqs-off-code", FACT_IRQS_OFF, NULL, FINDING_UNKNOWN, "only the loaded module can tell",
	  .judge = check_irqs_off },
};

void findings_collect(const char *root, const struct catalog *catalog, uint32_t max_rate_hz,
		      void (*check_device)(struct finding *finding), finding_vec *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct examination exam = { root,
					    catalog,
					    max_rate_hz,
					    check_device,
					    .value = facts_get(&catalog->facts, checks[i].fact),
					    .finding = vec_add(out) };

		exam.finding->check = checks[i].name;
		if (!exam.value) {
			find(&exam, checks[i].status, "%s", checks[i].text);
		} else if (checks[i].ideal && value_is(&exam, checks[i].ideal)) {
			find(&exam, FINDING_OK, "%s", exam.value);
		} else if (checks[i].judge) {
			checks[i].judge(&exam);
		} else {
			find(&exam, checks[i].harm, "%s: %s", exam.value, checks[i].effect);
			advise(&exam, "%s", checks[i].remedy);
		}
	}
}

const char *finding_status_name(enum finding_status status)
{
	static const char *const names[FINDING_STATUS_COUNT] = {
		[FINDING_OK] = "ok",	 [FINDING_NOTE] = "note",	[FINDING_WARN] = "warn",
		[FINDING_STOP] = "stop", [FINDING_UNKNOWN] = "unknown",
	};

	return names[status];
}
