// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine/machine.h"

#include <sys/utsname.h>

#include "machine/pmus.h"
#include "machine/rate_cap.h"
#include "machine/topology.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

struct machine {
	const char *root;
	struct catalog *catalog;
	struct facts *facts; /* the catalog's */
	id_vec online;
};

static char *machine_text(const struct machine *machine, const char *path)
{
	return file_read_text("%s%s", machine->root, path);
}

/* Add @word to the comma-separated fact @key, unless it is there. */
static void add_to_fact(struct machine *machine, const char *key, const char *word)
{
	const char *known = facts_get(machine->facts, key);
	auto_free char *list = alloc_printf(",%s,", known ?: "");
	auto_free char *item = alloc_printf(",%s,", word);

	if (!known || !strstr(list, item))
		facts_set(machine->facts, key, "%s%s%s", known ?: "", known ? "," : "", word);
}

static void read_identity(struct machine *machine)
{
	auto_free char *hostname = machine_text(machine, "/proc/sys/kernel/hostname");
	auto_free char *release = machine_text(machine, "/proc/sys/kernel/osrelease");
	auto_free char *arch = machine_text(machine, "/proc/sys/kernel/arch");
	struct utsname names;

	if (hostname)
		facts_set(machine->facts, FACT_HOSTNAME, "%s", hostname);
	if (release)
		facts_set(machine->facts, FACT_KERNEL, "%s", release);
	if (arch)
		machine->catalog->code.arch = arch_from_name(arch);
	else if (!uname(&names))
		machine->catalog->code.arch = arch_from_name(names.machine);
}

/* The value in a line "key : value" of /proc/cpuinfo, if the line has that key. */
static const char *cpuinfo_value(const char *line, const char *key)
{
	size_t length = strlen(key);

	if (strncmp(line, key, length) != 0)
		return NULL;
	line += length + strspn(line + length, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

/*
 * Reads only the first CPU's entry: the kernel takes milliseconds to format a large machine's.
 * Returns whether the CPU says that it is virtual.
 */
static bool read_cpu_model(struct machine *machine)
{
	auto_free char *path = alloc_printf("%s/proc/cpuinfo", machine->root);
	auto_fclose FILE *file = fopen(path, "re");
	auto_free char *line = NULL, *implementer = NULL;
	bool is_virtual = false;
	size_t capacity = 0;

	while (file && getline(&line, &capacity, file) > 1) {
		const char *value;

		line[strcspn(line, "\n")] = '\0';
		if ((value = cpuinfo_value(line, "model name")))
			facts_set(machine->facts, FACT_CPU_MODEL, "%s", value);
		else if ((value = cpuinfo_value(line, "flags")))
			is_virtual = strstr(value, " hypervisor");
		else if ((value = cpuinfo_value(line, "CPU implementer")) && !implementer)
			implementer = alloc_string(value);
		else if ((value = cpuinfo_value(line, "CPU part")) && implementer)
			facts_set(machine->facts, FACT_CPU_MODEL, "Arm implementer %s part %s",
				  implementer, value);
	}
	return is_virtual;
}

/* arm64 CPUs do not say that they are virtual, so look at what the firmware calls the board. */
static bool board_is_virtual(const struct machine *machine, const char *vendor)
{
	static const char *const marks[] = {
		"dummy-virt",	   "QEMU",	     "KVM",	      "VMware",
		"Virtual Machine", "Compute Engine", "Virtualization"
	};
	auto_free char *board = machine_text(machine, "/sys/firmware/devicetree/base/compatible");
	auto_free char *product = machine_text(machine, "/sys/class/dmi/id/product_name");
	auto_free char *names = alloc_printf("%s %s %s", board ?: "", vendor ?: "", product ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (strstr(names, marks[i]))
			return true;
	}
	return strstr(names, "Amazon EC2") && !strstr(names, ".metal");
}

static void read_hypervisor(struct machine *machine, bool cpu_is_virtual)
{
	auto_free char *type = machine_text(machine, "/sys/hypervisor/type");
	auto_free char *vendor = machine_text(machine, "/sys/class/dmi/id/sys_vendor");
	const char *name = "none";

	if (type)
		name = type;
	else if (cpu_is_virtual ||
		 (machine->catalog->code.arch == ARCH_ARM64 && board_is_virtual(machine, vendor)))
		name = vendor && *vendor ? vendor : "unnamed";
	facts_set(machine->facts, FACT_HYPERVISOR, "%s", name);
}

static void read_module(struct machine *machine)
{
	auto_free char *state = machine_text(machine, "/sys/module/pmcsample/initstate");
	auto_free char *version = machine_text(machine, "/sys/module/pmcsample/version");
	const char *unversioned = state ? "unknown" : MODULE_NOT_LOADED;

	facts_set(machine->facts, FACT_MODULE, "%s", version ?: unversioned);
}

static void read_cpus(struct machine *machine)
{
	auto_free char *online = machine_text(machine, SYS_CPU "/online");

	if (!online || !parse_number_list(online, MAX_CPUS, &machine->online))
		return;
	facts_set(machine->facts, FACT_CPUS, "%s", online);
	topology_read(machine->root, &machine->online, machine->catalog);
}

static void read_core_type(struct catalog *catalog, const struct pmu *pmu)
{
	const char *others = facts_get(&catalog->facts, FACT_CORE_TYPES);
	auto_free char *list = file_read_text("%s/cpus", pmu->folder);
	uint32_t name = catalog_string(catalog, pmu->name);

	vec_for_each(cpu, &pmu->cpus)
		catalog_cpu(catalog, (int32_t)*cpu)->core_type = name;
	facts_set(&catalog->facts, FACT_CORE_TYPES, "%s%s%s=%s", others ?: "", others ? " " : "",
		  pmu->name, list ?: "");
}

static void read_pmus(struct machine *machine)
{
	struct catalog *catalog = machine->catalog;
	scoped(pmus_fini) struct pmus pmus;
	int free_counters;

	pmus_init(&pmus, machine->root);
	for (size_t i = 0; i < pmus.core_count; i++)
		add_to_fact(machine, FACT_PMU, pmus.all.items[i].name);
	if (!pmus.core_count)
		facts_set(&catalog->facts, FACT_PMU, "none");
	else if (!*machine->root && (free_counters = pmu_free_counters()) >= 0)
		facts_set(&catalog->facts, FACT_FREE_COUNTERS, "%d", free_counters);
	for (size_t i = 0; pmus_are_hybrid(&pmus) && i < pmus.core_count; i++)
		read_core_type(catalog, &pmus.all.items[i]);
}

/* The fact is the file's first word. */
static void copy_word(struct machine *machine, const char *key, const char *path)
{
	auto_free char *text = machine_text(machine, path);

	if (!text)
		return;
	text[strcspn(text, " ")] = '\0';
	/* Some kernels print an empty CPU list as "(null)". */
	facts_set(machine->facts, key, "%s", *text && *text != '(' ? text : "none");
}

static void copy_switch(struct machine *machine, const char *key, const char *path,
			const char *off_value)
{
	auto_free char *text = machine_text(machine, path);

	if (text)
		facts_set(machine->facts, key, "%s", strcmp(text, off_value) ? "on" : "off");
}

/* On arm64 that depends on the kernel's build, its command line and the GIC: only it can tell. */
static void read_irqs_off(struct machine *machine)
{
	if (!strcmp(facts_get(machine->facts, FACT_PMU), "none"))
		facts_set(machine->facts, FACT_IRQS_OFF, "off");
	else if (machine->catalog->code.arch == ARCH_X86_64)
		facts_set(machine->facts, FACT_IRQS_OFF, "on");
	else
		copy_switch(machine, FACT_IRQS_OFF, "/sys/class/misc/pmcsample/overflows_are_nmis",
			    "0");
}

static void read_secure_boot(struct machine *machine)
{
	auto_free char *path = alloc_printf("%s" SECURE_BOOT, machine->root);
	auto_vec byte_vec variable = { 0 };

	if (!file_read_all(path, 64, &variable) && variable.count > EFI_ATTRIBUTE_BYTES)
		facts_set(machine->facts, FACT_SECURE_BOOT, "%s",
			  variable.items[EFI_ATTRIBUTE_BYTES] ? "on" : "off");
}

static void read_lockdown(struct machine *machine)
{
	auto_free char *modes = machine_text(machine, "/sys/kernel/security/lockdown");
	const char *chosen = modes ? strchr(modes, '[') : NULL;

	if (chosen)
		facts_set(machine->facts, FACT_LOCKDOWN, "%.*s", (int)strcspn(chosen + 1, "]"),
			  chosen + 1);
}

static void read_governors(struct machine *machine)
{
	vec_for_each(cpu, &machine->online) {
		auto_free char *name = file_read_text(
			"%s" SYS_CPU "/cpu%u/cpufreq/scaling_governor", machine->root, *cpu);

		if (name)
			add_to_fact(machine, FACT_GOVERNOR, name);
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
	bool shared = vec_any(cpu, &machine->online,
			      catalog_cpu(machine->catalog, (int32_t)*cpu)->core != (int32_t)*cpu);

	if (machine->online.count)
		facts_set(machine->facts, FACT_SMT, "%s", shared ? "on" : "off");
}

static bool irq_reaches(const struct machine *machine, uint32_t irq, const struct map *cpus)
{
	auto_vec id_vec targets = { 0 };
	auto_free char *effective =
		file_read_text("%s/proc/irq/%u/effective_affinity_list", machine->root, irq);

	/* An empty effective list means that nothing has asked for this IRQ. */
	topology_list(&targets, "%s/proc/irq/%u/%s_affinity_list", machine->root, irq,
		      effective ? "effective" : "smp");
	return vec_any(target, &targets, map_get(cpus, *target));
}

/* A server has thousands of IRQs, so they are read only where there are CPUs to keep clear. */
static void count_irqs_on_isolated_cpus(struct machine *machine)
{
	auto_free char *path = alloc_printf("%s/proc/irq", machine->root);
	scoped(map_fini) struct map isolated = { 0 };
	auto_vec id_vec cpus = { 0 }, irqs = { 0 };
	unsigned int count = 0;

	if (!topology_list(&cpus, "%s" SYS_CPU "/isolated", machine->root) ||
	    access(path, R_OK) < 0)
		return;
	vec_for_each(cpu, &cpus)
		map_set(&isolated, *cpu, 1);
	file_list_numbers(path, &irqs);
	vec_for_each(irq, &irqs)
		count += irq_reaches(machine, *irq, &isolated);
	facts_set(machine->facts, FACT_ISOLATED_IRQS, "%u", count);
}

/* The settings that stop or disturb a measurement. */
static void read_settings(struct machine *machine)
{
	const char *turbo_off, *turbo = machine_turbo_switch(machine->root, &turbo_off);

	read_secure_boot(machine);
	read_lockdown(machine);
	copy_switch(machine, FACT_NMI_WATCHDOG, "/proc/sys/kernel/nmi_watchdog", "0");
	copy_word(machine, FACT_RATE_CAP, RATE_CAP_PATH);
	copy_word(machine, FACT_PARANOID, PARANOID_PATH);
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

void machine_describe(const char *root, struct catalog *catalog)
{
	struct machine machine = { .root = root, .catalog = catalog, .facts = &catalog->facts };
	bool cpu_is_virtual;

	read_identity(&machine);
	cpu_is_virtual = read_cpu_model(&machine);
	read_cpus(&machine);
	read_module(&machine);
	read_pmus(&machine);
	read_irqs_off(&machine);
	read_hypervisor(&machine, cpu_is_virtual);
	read_settings(&machine);
	vec_fini(&machine.online);
}
