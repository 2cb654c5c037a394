// SPDX-License-Identifier: GPL-2.0-or-later
/* The settings that stop or disturb a measurement. */
#include "machine/machine_parts.h"

#include <ctype.h>
#include <dirent.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

/* The fact is the file's first word. */
static void copy_word(struct machine *machine, const char *key, const char *path)
{
	auto_free char *text = machine_text(machine, path);

	if (!text)
		return;
	text[strcspn(text, " ")] = '\0';
	/* Some kernels print an empty CPU list as "(null)". */
	facts_set(&machine->catalog->facts, key, "%s", *text && *text != '(' ? text : "none");
}

static void copy_switch(struct machine *machine, const char *key, const char *path,
			const char *off_value)
{
	auto_free char *text = machine_text(machine, path);

	if (text)
		facts_set(&machine->catalog->facts, key, "%s",
			  strcmp(text, off_value) ? "on" : "off");
}

static void read_secure_boot(struct machine *machine)
{
	auto_free char *path = alloc_printf("%s" SECURE_BOOT, machine->root);
	auto_vec byte_vec variable = { 0 };

	if (!file_read_all(path, 64, &variable) && variable.count > EFI_ATTRIBUTE_BYTES)
		facts_set(&machine->catalog->facts, FACT_SECURE_BOOT, "%s",
			  variable.items[EFI_ATTRIBUTE_BYTES] ? "on" : "off");
}

static void read_lockdown(struct machine *machine)
{
	auto_free char *modes = machine_text(machine, "/sys/kernel/security/lockdown");
	const char *chosen = modes ? strchr(modes, '[') : NULL;

	if (chosen)
		facts_set(&machine->catalog->facts, FACT_LOCKDOWN, "%.*s",
			  (int)strcspn(chosen + 1, "]"), chosen + 1);
}

static void read_governors(struct machine *machine)
{
	vec_for_each(cpu, &machine->online) {
		auto_free char *name = file_read_text(
			"%s" SYS_CPU "/cpu%u/cpufreq/scaling_governor", machine->root, *cpu);

		if (name)
			machine_add_to_fact(machine, FACT_GOVERNOR, name);
	}
}

const char *machine_turbo_switch(const char *root, const char **off_value)
{
	static const struct {
		const char *path, *off_value;
	} switches[] = { { SYS_CPU "/intel_pstate/no_turbo", "1" },
			 { SYS_CPU "/cpufreq/boost", "0" } };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		auto_free char *text = file_read_text("%s%s", root, switches[i].path);

		if (text) {
			*off_value = switches[i].off_value;
			return switches[i].path;
		}
	}
	return NULL;
}

static void read_smt(struct machine *machine)
{
	bool shared = false;

	vec_for_each(cpu, &machine->online)
		shared |= catalog_cpu(machine->catalog, (int32_t)*cpu)->core != (int32_t)*cpu;
	if (machine->online.count)
		facts_set(&machine->catalog->facts, FACT_SMT, "%s", shared ? "on" : "off");
}

static bool irq_reaches(const struct machine *machine, const char *irq, const struct map *cpus)
{
	auto_vec id_vec targets = { 0 };
	auto_free char *effective =
		file_read_text("%s/proc/irq/%s/effective_affinity_list", machine->root, irq);

	/* An empty effective list means that nothing has asked for this IRQ. */
	machine_list(machine, &targets, "/proc/irq/%s/%s_affinity_list", irq,
		     effective ? "effective" : "smp");
	vec_for_each(target, &targets) {
		if (map_get(cpus, *target))
			return true;
	}
	return false;
}

/* A server has thousands of IRQs, so they are read only where there are CPUs to keep clear. */
static void count_irqs_on_isolated_cpus(struct machine *machine)
{
	auto_free char *path = alloc_printf("%s/proc/irq", machine->root);
	scoped(map_fini) struct map isolated = { 0 };
	auto_vec id_vec cpus = { 0 };
	unsigned int count = 0;
	struct dirent *entry;
	DIR *folder;

	if (!machine_list(machine, &cpus, SYS_CPU "/isolated"))
		return;
	vec_for_each(cpu, &cpus)
		map_set(&isolated, *cpu, 1);
	folder = opendir(path);
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			count += irq_reaches(machine, entry->d_name, &isolated);
	}
	closedir(folder);
	facts_set(&machine->catalog->facts, FACT_ISOLATED_IRQS, "%u", count);
}

void machine_read_settings(struct machine *machine)
{
	const char *turbo_off, *turbo = machine_turbo_switch(machine->root, &turbo_off);

	read_secure_boot(machine);
	read_lockdown(machine);
	copy_switch(machine, FACT_NMI_WATCHDOG, "/proc/sys/kernel/nmi_watchdog", "0");
	copy_word(machine, FACT_RATE_CAP, "/proc/sys/kernel/perf_event_max_sample_rate");
	read_governors(machine);
	if (turbo)
		copy_switch(machine, FACT_TURBO, turbo, turbo_off);
	read_smt(machine);
	copy_word(machine, FACT_ISOLATED, SYS_CPU "/isolated");
	copy_word(machine, FACT_TICKLESS, SYS_CPU "/nohz_full");
	copy_word(machine, FACT_IRQ_AFFINITY, "/proc/irq/default_smp_affinity");
	count_irqs_on_isolated_cpus(machine);
	copy_word(machine, FACT_LOAD, "/proc/loadavg");
	copy_switch(machine, FACT_ASLR, "/proc/sys/kernel/randomize_va_space", "0");
	copy_switch(machine, FACT_NUMA_BALANCING, "/proc/sys/kernel/numa_balancing", "0");
}
