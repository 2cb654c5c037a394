/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_MACHINE_H
#define MACHINE_MACHINE_H

/*
 * What a machine is and how it is set up, from its /proc and /sys. machine.c writes that down as
 * facts, with the help of topology.c and pmus.c; a recording keeps them. findings.c judges them for
 * "pmccollect check".
 */

#include "model/catalog.h"

/* Facts beside the catalog's own. Each is absent where the machine does not tell. */
#define FACT_CPUS "online_cpus"
#define FACT_LOAD "load"
#define FACT_MODULE "module" /* its version, or MODULE_NOT_LOADED */
#define FACT_FREE_COUNTERS "free_counters"
#define FACT_RATE_CAP "max_sample_rate"
#define FACT_PARANOID "perf_event_paranoid"
#define FACT_SECURE_BOOT "secure_boot"
#define FACT_LOCKDOWN "lockdown"
#define FACT_ISOLATED_IRQS "irqs_on_isolated_cpus"

/* These change results, so diff compares them. A switch is "on" or "off"; an empty list "none". */
#define FACT_PMU FACT_SETTING "pmu"
#define FACT_CORE_TYPES FACT_SETTING "core_types"
#define FACT_NMI_WATCHDOG FACT_SETTING "nmi_watchdog"
#define FACT_GOVERNOR FACT_SETTING "governor"
#define FACT_TURBO FACT_SETTING "turbo"
#define FACT_SMT FACT_SETTING "smt"
#define FACT_ISOLATED FACT_SETTING "isolated_cpus"
#define FACT_TICKLESS FACT_SETTING "nohz_full"
#define FACT_IRQ_AFFINITY FACT_SETTING "irq_affinity"
#define FACT_ASLR FACT_SETTING "address_randomisation"
#define FACT_NUMA_BALANCING FACT_SETTING "numa_balancing"
#define FACT_HYPERVISOR FACT_SETTING "hypervisor"
#define FACT_IRQS_OFF FACT_SETTING "sampling_with_irqs_off"

#define MODULE_NOT_LOADED "not loaded"

/* Debian and Ubuntu add higher levels, at which perf_event_open needs CAP_SYS_ADMIN. */
#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define PARANOID_FOR_CAP_PERFMON 2
#define PARANOID_REMEDY "sysctl kernel.perf_event_paranoid=2"

/*
 * Put the architecture, the CPU topology and the facts into @catalog. @root is "" for this
 * machine, or a folder that holds a copy of another's proc and sys. It changes nothing and cannot
 * fail. Call it before a session takes its counters, since it counts the free ones.
 */
void machine_describe(const char *root, struct catalog *catalog);

/* The file, from the root, that switches turbo, with the value that turns it off; or NULL. */
const char *machine_turbo_switch(const char *root, const char **off_value);

#endif
