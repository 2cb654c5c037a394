// SPDX-License-Identifier: GPL-2.0-or-later
/* Code that is made at run time, by a JIT compiler or by the kernel. Its addresses are reused. */
#include "elf/locate/binaries.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define NAME_ANONYMOUS "[anon]"
#define MAP_PREFIX "/tmp/perf-"
#define MAX_HELD_FOLDERS 32

static void watch_process(struct elf_files *files, struct binary_files *of, int32_t pid)
{
	files->held_folders -= of->jit && jit_map_holds_folder(of->jit);
	jit_map_free(of->jit);
	of->jit = jit_map_of_process(pid, files->held_folders < MAX_HELD_FOLDERS);
	files->held_folders += jit_map_holds_folder(of->jit);
}

uint32_t elf_files_anonymous(struct elf_files *files, int32_t pid)
{
	struct binary anonymous = { .kind = BINARY_ANONYMOUS, .instance = pid };
	struct binary_files *of;

	anonymous.path = code_string(files->code, NAME_ANONYMOUS);
	of = elf_files_of(files, code_binary(files->code, &anonymous));
	if (files->options->live && !of->jit)
		watch_process(files, of, pid);
	return of->id;
}

static char *jit_map_path(const struct elf_files *files, uint32_t pid)
{
	const struct lookup_options *options = files->options;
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
	if (facts_get(files->facts, FACT_HOSTNAME) && !elf_files_from_this_host(files))
		return NULL;
	return take_pointer(&path);
}

/* The recorder has read all that was older, and found it stale or stored its names. 0 if unknown. */
static time_t recording_time(const struct elf_files *files)
{
	const char *date = facts_get(files->facts, FACT_DATE);
	struct tm parts = { 0 };

	return date && strptime(date, "%FT%TZ", &parts) ? timegm(&parts) : 0;
}

struct jit_map *elf_files_jit_map(struct elf_files *files, uint32_t binary)
{
	struct binary_files *of = elf_files_of(files, binary);
	bool is_new = !of->jit;

	if (is_new) {
		auto_free char *path = jit_map_path(files, binary_entry(files, of)->instance);
		bool is_in_place = path && !strncmp(path, MAP_PREFIX, strlen(MAP_PREFIX));

		of->jit = jit_map_new(path, is_in_place ? recording_time(files) : 0);
	}
	if (is_new || files->options->live)
		jit_map_refresh(of->jit, !files->options->live);
	return of->jit;
}

static uint32_t named_frame(struct elf_files *files, struct frame frame, const struct range *code)
{
	struct symbol symbol = { .binary = frame.binary, .start = code->start };

	symbol.name = code_string(files->code, code->name);
	frame.symbol = code_symbol(files->code, &symbol);
	return code_frame(files->code, &frame);
}

static const struct range *find_jit_code(struct elf_files *files, uint32_t binary, uint64_t address,
					 uint64_t time_ns)
{
	struct binary_files *of = elf_files_of(files, binary);

	if (files->options->live)
		return jit_map_find_at(of->jit, address, time_ns);
	return jit_map_find(elf_files_jit_map(files, binary), address);
}

/* The anonymous binary of the sampled process. One that had its pid before had another map. */
static uint32_t own_binary(struct elf_files *files, const struct moment *moment)
{
	struct binary_files *of = elf_files_of(files, elf_files_anonymous(files, moment->pid));

	if (files->options->live && of->life && of->life != moment->life)
		watch_process(files, of, moment->pid);
	of->life = moment->life;
	return of->id;
}

uint32_t elf_files_note_kernel_symbol(struct elf_files *files, const struct mapping *map)
{
	ranges_set(&files->kernel_names.programs, map->start, map->end, map->path,
		   strlen(map->path));
	return elf_files_kernel(files);
}

void elf_files_note_unload(struct elf_files *files, const struct mapping *map)
{
	ranges_merge(&files->kernel_names.reused, map->start, map->end, "", 0);
	ranges_set(&files->kernel_names.newcomers, map->start, map->end, "", 0);
}

void elf_files_name_generated(struct elf_files *files, const struct moment *moment,
			      uint32_t *frames, size_t count)
{
	const struct code *code = files->code;
	uint32_t own = 0;

	for (uint32_t *id = frames; id < frames + count; id++) {
		struct frame frame = code->frames.items[*id];
		enum binary_kind kind = code->binaries.items[frame.binary].kind;
		uint64_t address = frame.offset - (frame.kind == FRAME_RETURN);
		const struct range *found = NULL;

		if (kind == BINARY_KERNEL) {
			found = kernel_names_find_at(files, address, moment->time_ns);
		} else if (kind == BINARY_ANONYMOUS) {
			own = own ?: own_binary(files, moment);
			found = find_jit_code(files, own, address, moment->time_ns);
			/* A forked child has its parent's code, until it lists its own there. */
			if (found)
				frame.binary = own;
			else if (frame.binary != own &&
				 find_jit_code(files, frame.binary, address, moment->time_ns))
				found = jit_map_find(elf_files_of(files, frame.binary)->jit,
						     address);
		}
		if (found && *found->name)
			*id = named_frame(files, frame, found);
	}
}
