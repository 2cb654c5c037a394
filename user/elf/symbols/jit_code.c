// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_code.h"

#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define NAME_ANONYMOUS "[anon]"
#define MAP_PREFIX "/tmp/perf-"
#define MAX_HELD_FOLDERS 32

struct jit_process {
	struct jit_map *map;
	uint32_t life; /* as in struct moment, once the process has been sampled */
};

struct jit_code {
	const struct lookup *lookup;
	vec_of(struct jit_process) processes; /* by binary */
	size_t held_folders;
};

struct jit_code *jit_code_new(const struct lookup *lookup)
{
	return alloc_copy(&(struct jit_code){ .lookup = lookup }, sizeof(struct jit_code));
}

void jit_code_free(struct jit_code *jit)
{
	vec_for_each(process, &jit->processes)
		jit_map_free(process->map);
	vec_fini(&jit->processes);
	free(jit);
}

uint32_t jit_code_binary(struct jit_code *jit, int32_t pid, uint32_t life)
{
	struct code *code = jit->lookup->code;
	struct binary anonymous = { BINARY_ANONYMOUS, code_string(code, NAME_ANONYMOUS),
				    .instance = pid };
	uint32_t binary = code_binary(code, &anonymous);
	struct jit_process *process = vec_slot(&jit->processes, binary);

	if (jit->lookup->options->live &&
	    (!process->map || (life && process->life && process->life != life))) {
		jit->held_folders -= process->map && jit_map_holds_folder(process->map);
		jit_map_free(process->map);
		process->map = jit_map_of_process(pid, jit->held_folders < MAX_HELD_FOLDERS);
		jit->held_folders += jit_map_holds_folder(process->map);
	}
	process->life = life ?: process->life;
	return binary;
}

static char *jit_map_path(const struct lookup *lookup, uint32_t pid)
{
	const struct lookup_options *options = lookup->options;
	auto_free char *path = alloc_printf(MAP_PREFIX "%u.map", pid);
	char *elsewhere = lookup_substitute(options, path);

	if (!elsewhere && options->symfs)
		elsewhere = alloc_printf("%s%s", options->symfs, path);
	vec_for_each(folder, &options->debug_dirs) {
		if (elsewhere && !access(elsewhere, R_OK))
			break;
		free(elsewhere);
		elsewhere = alloc_printf("%s/%s", *folder, file_base_name(path));
	}
	if (elsewhere && !access(elsewhere, R_OK))
		return elsewhere;
	free(elsewhere);
	if (facts_get(lookup->facts, FACT_HOSTNAME) && !lookup_is_this_host(lookup))
		return NULL;
	return take_pointer(&path);
}

/* 0 if unknown. A map that is older than this was stale, or has its names in the recording. */
static time_t recording_time(const struct lookup *lookup)
{
	const char *date = facts_get(lookup->facts, FACT_DATE);
	struct tm parts = { 0 };

	return date && strptime(date, "%FT%TZ", &parts) ? timegm(&parts) : 0;
}

struct jit_map *jit_code_map(struct jit_code *jit, uint32_t binary)
{
	const struct lookup *lookup = jit->lookup;
	struct jit_process *process = vec_slot(&jit->processes, binary);
	bool is_new = !process->map;

	if (is_new) {
		auto_free char *path =
			jit_map_path(lookup, lookup->code->binaries.items[binary].instance);
		bool is_in_place = path && !strncmp(path, MAP_PREFIX, strlen(MAP_PREFIX));

		process->map = jit_map_new(path, is_in_place ? recording_time(lookup) : 0);
	}
	if (is_new || lookup->options->live)
		jit_map_refresh(process->map, !lookup->options->live);
	return process->map;
}

static const struct range *find_at(struct jit_code *jit, uint32_t binary, uint64_t address,
				   uint64_t time_ns)
{
	if (jit->lookup->options->live)
		return jit_map_find_at(jit->processes.items[binary].map, address, time_ns);
	return jit_map_find(jit_code_map(jit, binary), address);
}

const struct range *jit_code_find_at(struct jit_code *jit, uint32_t own, uint64_t address,
				     uint64_t time_ns, uint32_t *binary)
{
	const struct range *found = find_at(jit, own, address, time_ns);

	/* A forked child has its parent's code, until it lists its own there. */
	if (found)
		*binary = own;
	else if (*binary != own && find_at(jit, *binary, address, time_ns))
		found = jit_map_find(jit->processes.items[*binary].map, address);
	return found;
}
