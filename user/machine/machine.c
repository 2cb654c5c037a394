// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine/machine_parts.h"

#include <sys/utsname.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

char *machine_text(const struct machine *machine, const char *path)
{
	return file_read_text("%s%s", machine->root, path);
}

bool machine_list(const struct machine *machine, id_vec *out, const char *path_format, ...)
{
	auto_free char *path = NULL, *text = NULL;
	va_list args;

	va_start(args, path_format);
	path = alloc_vprintf(path_format, args);
	va_end(args);
	text = machine_text(machine, path);
	out->count = 0;
	if (text && !parse_number_list(text, MAX_CPUS, out))
		out->count = 0;
	return out->count;
}

void machine_add_to_fact(struct machine *machine, const char *key, const char *word)
{
	const char *known = facts_get(&machine->catalog->facts, key);
	size_t length = strlen(word);

	for (const char *at = known; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		if (!strncmp(at, word, length) && (!at[length] || at[length] == ','))
			return;
	}
	facts_set(&machine->catalog->facts, key, "%s%s%s", known ? known : "", known ? "," : "",
		  word);
}

static void read_identity(struct machine *machine)
{
	auto_free char *hostname = machine_text(machine, "/proc/sys/kernel/hostname");
	auto_free char *release = machine_text(machine, "/proc/sys/kernel/osrelease");
	auto_free char *arch = machine_text(machine, "/proc/sys/kernel/arch");
	struct utsname names;

	if (hostname)
		facts_set(&machine->catalog->facts, FACT_HOSTNAME, "%s", hostname);
	if (release)
		facts_set(&machine->catalog->facts, FACT_KERNEL, "%s", release);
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
			facts_set(&machine->catalog->facts, FACT_CPU_MODEL, "%s", value);
		else if ((value = cpuinfo_value(line, "flags")))
			is_virtual = strstr(value, " hypervisor");
		else if ((value = cpuinfo_value(line, "CPU implementer")) && !implementer)
			implementer = alloc_string(value);
		else if ((value = cpuinfo_value(line, "CPU part")) && implementer)
			facts_set(&machine->catalog->facts, FACT_CPU_MODEL,
				  "Arm implementer %s part %s", implementer, value);
	}
	return is_virtual;
}

/* arm64 has no flag for it, so there the firmware's description of the board has to tell. */
static bool board_is_virtual(const struct machine *machine, const char *vendor)
{
	static const char *const marks[] = {
		"dummy-virt",	   "QEMU",	     "KVM",	      "VMware",
		"Virtual Machine", "Compute Engine", "Virtualization"
	};
	auto_free char *board = machine_text(machine, "/sys/firmware/devicetree/base/compatible");
	auto_free char *product = machine_text(machine, "/sys/class/dmi/id/product_name");
	auto_free char *names = alloc_printf("%s %s %s", board ? board : "", vendor ? vendor : "",
					     product ? product : "");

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
	facts_set(&machine->catalog->facts, FACT_HYPERVISOR, "%s", name);
}

static void read_module(struct machine *machine)
{
	auto_free char *state = machine_text(machine, "/sys/module/pmcsample/initstate");
	auto_free char *version = machine_text(machine, "/sys/module/pmcsample/version");
	const char *unversioned = state ? "unknown" : MODULE_NOT_LOADED;

	facts_set(&machine->catalog->facts, FACT_MODULE, "%s", version ? version : unversioned);
}

void machine_describe(const char *root, struct catalog *catalog)
{
	struct machine machine = { .root = root, .catalog = catalog };
	bool cpu_is_virtual;

	read_identity(&machine);
	cpu_is_virtual = read_cpu_model(&machine);
	machine_read_topology(&machine);
	read_module(&machine);
	machine_read_pmus(&machine);
	read_hypervisor(&machine, cpu_is_virtual);
	machine_read_settings(&machine);
	vec_fini(&machine.online);
}
