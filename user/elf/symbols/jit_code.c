// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_code.h"

#include "elf/symbols/jit_dump_file.h"
#include "elf/symbols/jit_map.h"
#include "elf/symbols/jit_trampoline.h"
#include "model/runtime.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define NAME_ANONYMOUS "[anon]"
#define MAX_HELD_FOLDERS 32
#define MAX_HELD_DUMPS 32
#define COMPARED_REACH 256
#define MAX_LINE ((1U << 30) - 1) /* that a frame holds */

struct jit_process {
	struct jit_map *map;
	struct jit_dump_file *dump;
	uint32_t dump_path; /* a string, as the process has it */
	bool is_dump_unread; /* that of an input is read only if it is needed */
	uint32_t life; /* as in struct moment, once that is known */
};

struct jit_code {
	const struct lookup *lookup;
	vec_of(struct jit_process) processes; /* by binary */
	struct jit_memory memory;
	size_t held_folders;
	uint32_t held_dumps[MAX_HELD_DUMPS]; /* the binaries of the latest */
	size_t dump_count;
	uint32_t last_life, last_binary; /* which saves interning a binary for each frame */
};

/* What lists an address: a function of a dump, or else a line of a map, or neither. */
struct listing {
	const struct jit_function *function;
	const struct range *line;
	uint32_t binary;
};

struct jit_code *jit_code_new(const struct lookup *lookup)
{
	return alloc_copy(&(struct jit_code){ .lookup = lookup }, sizeof(struct jit_code));
}

void jit_code_free(struct jit_code *jit)
{
	vec_for_each(process, &jit->processes) {
		jit_map_free(process->map);
		jit_dump_file_free(process->dump);
	}
	vec_fini(&jit->processes);
	jit_memory_fini(&jit->memory);
	free(jit);
}

static void drop_dump(struct jit_process *process)
{
	jit_dump_file_free(take_pointer(&process->dump));
	process->dump_path = 0;
	process->is_dump_unread = false;
}

uint32_t jit_code_binary(struct jit_code *jit, int32_t pid, uint32_t life)
{
	struct code *code = jit->lookup->code;
	struct binary anonymous = { BINARY_ANONYMOUS, code_string(code, NAME_ANONYMOUS),
				    .instance = pid };
	uint32_t binary = code_binary(code, &anonymous);
	struct jit_process *process = vec_slot(&jit->processes, binary);
	bool is_another = life && process->life && process->life != life;

	if (is_another)
		drop_dump(process);
	if (jit->lookup->options->live && (!process->map || is_another)) {
		jit->held_folders -= process->map && jit_map_holds_folder(process->map);
		jit_map_free(process->map);
		process->map = jit_map_of_process(pid, jit->held_folders < MAX_HELD_FOLDERS);
		jit->held_folders += jit_map_holds_folder(process->map);
	}
	process->life = life ?: process->life;
	return binary;
}

static uint32_t own_binary(struct jit_code *jit, const struct moment *moment)
{
	if (jit->last_life != moment->life || !jit->last_binary)
		jit->last_binary = jit_code_binary(jit, moment->pid, moment->life);
	jit->last_life = moment->life;
	return jit->last_binary;
}

/* Where the file that was at @path is now, to be freed; or NULL. */
static char *find_listing(const struct lookup *lookup, const char *path)
{
	const struct lookup_options *options = lookup->options;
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
	return alloc_string(path);
}

/*
 * A file that is still in its place and older than the recording was stale, or has its names in the
 * recording. Returns the recording's time for such a file, or else 0.
 */
static time_t oldest_allowed(const struct lookup *lookup, const char *path, const char *found)
{
	return found && !strcmp(found, path) ? facts_date(lookup->facts) : 0;
}

/* The up-to-date map of @binary; empty if there is none. */
static struct jit_map *map_of(struct jit_code *jit, uint32_t binary)
{
	const struct lookup *lookup = jit->lookup;
	struct jit_process *process = vec_slot(&jit->processes, binary);
	bool is_new = !process->map;

	if (is_new) {
		auto_free char *path = alloc_printf("/tmp/perf-%u.map",
						    lookup->code->binaries.items[binary].instance);
		auto_free char *found = find_listing(lookup, path);

		process->map = jit_map_new(found, oldest_allowed(lookup, path, found));
	}
	if (is_new || lookup->options->live)
		jit_map_refresh(process->map, !lookup->options->live);
	return process->map;
}

/* NULL if there is none. */
static struct jit_dump_file *dump_file_of(struct jit_code *jit, uint32_t binary)
{
	const struct lookup *lookup = jit->lookup;
	struct jit_process *process = vec_slot(&jit->processes, binary);

	if (process->is_dump_unread) {
		const char *path = code_text(lookup->code, process->dump_path);
		auto_free char *found = find_listing(lookup, path);

		process->is_dump_unread = false;
		if (found)
			process->dump = jit_dump_file_read(lookup, found,
							   oldest_allowed(lookup, path, found));
		if (!process->dump)
			warnings_add(
				lookup->warnings,
				"the jitdump %s was not found, so some generated code is not named; give its folder with --debug-dir",
				path);
	}
	return process->dump;
}

/* The up-to-date dump of @binary, or NULL. */
static const struct jit_dump *dump_of(struct jit_code *jit, uint32_t binary)
{
	struct jit_dump_file *file = dump_file_of(jit, binary);

	if (file)
		jit_dump_file_refresh(file, clock_monotonic_ns());
	return file ? file->dump : NULL;
}

bool jit_code_claims(struct jit_code *jit, int32_t pid, const struct mapping *map, uint32_t binary)
{
	const struct binary *file = &jit->lookup->code->binaries.items[binary];
	const char *path = code_text(jit->lookup->code, file->path);
	bool is_live = jit->lookup->options->live, is_deleted = strcmp(path, map->path) != 0;
	const struct jit_dump *dump;
	uint32_t own;

	if (file->kind != BINARY_FILE || file->build_id.size || is_jit_dump_path(path))
		return false;
	/* While recording, each ELF file that could be opened has been given an id. */
	if (is_live && is_deleted)
		return true;
	if (!is_deleted && !(is_live && *path == '/'))
		return false;
	own = jit_code_binary(jit, pid, 0);
	dump = dump_of(jit, own);
	if (jit_map_overlaps(map_of(jit, own), map->start, map->end) ||
	    (dump && jit_dump_overlaps(dump, map->start, map->end)))
		return true;
	/* It was deleted just after it was mapped, and its code may not be listed yet. */
	return is_live && access(path, F_OK) < 0 && (dump || jit_map_source(map_of(jit, own)));
}

void jit_code_note_map(struct jit_code *jit, const struct moment *moment, const struct mapping *map)
{
	const struct lookup *lookup = jit->lookup;
	uint32_t path = lookup->code->binaries.items[map->binary].path;
	struct jit_process *process;
	uint32_t binary, *held;

	if (!is_jit_dump_path(code_text(lookup->code, path)))
		return;
	binary = own_binary(jit, moment);
	process = &jit->processes.items[binary];
	/* Mappings are listed again after a loss. */
	if (process->dump_path == path)
		return;
	drop_dump(process);
	process->dump_path = path;
	process->is_dump_unread = !lookup->options->live;
	if (process->is_dump_unread)
		return;
	held = &jit->held_dumps[jit->dump_count++ % MAX_HELD_DUMPS];
	if (jit->processes.items[*held].dump)
		jit_dump_file_release(jit->processes.items[*held].dump);
	*held = binary;
	process->dump =
		jit_dump_file_of_process(lookup, moment->pid, map, code_text(lookup->code, path));
}

/*
 * Compilers buffer their dumps, so the record that replaces a function can be long in coming. The
 * process's memory shows it sooner, around @address: the old start may be intact, and prologues are
 * alike. A few bytes differ anyway, where calls and constants are patched.
 */
static bool is_overwritten(struct jit_code *jit, const struct moment *moment,
			   const struct segment *listed, uint64_t address)
{
	uint64_t start = address - MIN(address - listed->address, COMPARED_REACH);
	uint64_t size = MIN(listed->address + listed->size - start, 2 * COMPARED_REACH);
	const uint8_t *present, *old = segment_at(listed, start, size);
	struct segment text;
	size_t changed = 0;

	if (!old ||
	    !jit_memory_read(&jit->memory, moment,
			     &(struct code_span){ start, address, start + size }, &text) ||
	    !jit_memory_is_fresh(&jit->memory, moment, address) ||
	    !(present = segment_at(&text, start, size)) || !memcmp(present, old, size))
		return false;
	for (size_t i = 0; i < size; i++)
		changed += present[i] != old[i];
	return changed > size / 8;
}

static const struct jit_function *function_at(struct jit_code *jit, const struct moment *moment,
					      uint32_t binary, uint64_t address)
{
	struct jit_dump_file *file = dump_file_of(jit, binary);
	const struct jit_function *function =
		file ? jit_dump_file_find_at(file, address, moment->time_ns) : NULL;

	if (!function || !jit->lookup->options->live ||
	    jit_dump_last_time(file->dump) > moment->time_ns ||
	    !is_overwritten(jit, moment, &function->text, address))
		return function;
	jit_dump_forget(file->dump, function);
	return NULL;
}

static bool find_own(struct jit_code *jit, const struct moment *moment, uint64_t address,
		     struct listing *out)
{
	out->function = function_at(jit, moment, out->binary, address);
	if (out->function)
		return true;
	out->line = jit->lookup->options->live ?
			    jit_map_find_at(jit->processes.items[out->binary].map, address,
					    moment->time_ns) :
			    jit_map_find(map_of(jit, out->binary), address);
	return out->line;
}

static struct listing find_ever(struct jit_code *jit, uint32_t binary, uint64_t address)
{
	const struct jit_dump *dump = dump_of(jit, binary);
	const struct jit_function *function = dump ? jit_dump_find(dump, address) : NULL;

	return (struct listing){ function,
				 function ? NULL : jit_map_find(map_of(jit, binary), address),
				 binary };
}

/* A forked child has the code of its parent, who mapped @binary, until it lists its own there. */
static struct listing find_at(struct jit_code *jit, const struct moment *moment, uint32_t binary,
			      uint64_t address)
{
	struct listing own = { .binary = own_binary(jit, moment) }, parents = { .binary = binary };
	const struct jit_dump_file *file;

	if (find_own(jit, moment, address, &own) || own.binary == binary)
		return own;
	file = dump_file_of(jit, binary);
	if (file)
		return find_ever(jit, binary, address);
	if (find_own(jit, moment, address, &parents))
		parents.line = jit_map_find(jit->processes.items[binary].map, address);
	return parents;
}

static bool name_from(struct jit_code *jit, const struct listing *listing, struct frame *frame)
{
	const struct jit_function *function = listing->function;
	const char *name = function ? function->name : listing->line ? listing->line->name : "";
	struct code *code = jit->lookup->code;
	struct symbol symbol = { .binary = listing->binary };
	const char *file;
	uint32_t line;

	if (!*name)
		return false;
	symbol.name = code_string(code, name);
	symbol.start = function ? function->text.address : listing->line->start;
	frame->binary = listing->binary;
	frame->symbol = code_symbol(code, &symbol);
	line = function ? jit_function_line(function, lookup_offset(frame), &file) : 0;
	if (line && line <= MAX_LINE) {
		frame->file = code_string(code, file);
		frame->line = line;
	}
	return true;
}

bool jit_code_name_at(struct jit_code *jit, const struct moment *moment, struct frame *frame)
{
	struct listing listing = find_at(jit, moment, frame->binary, lookup_offset(frame));

	return name_from(jit, &listing, frame);
}

bool jit_code_name(struct jit_code *jit, struct frame *frame)
{
	struct listing listing = find_ever(jit, frame->binary, lookup_offset(frame));

	return name_from(jit, &listing, frame);
}

/* Memory that is yet to be filled holds zeros. So may an old copy of it. */
static bool is_blank(const struct segment *text, uint64_t address)
{
	const uint8_t *bytes = segment_at(text, address - 4, 12);

	return bytes && !memcmp(bytes, (const uint8_t[12]){ 0 }, 12);
}

bool jit_code_text(struct jit_code *jit, const struct moment *moment, uint32_t binary,
		   const struct code_span *span, struct segment *text)
{
	struct listing listing = find_at(jit, moment, binary, span->address);

	if (listing.function) {
		*text = listing.function->text;
		return true;
	}
	if (jit->lookup->options->live &&
	    !jit_map_is_changing(jit->processes.items[own_binary(jit, moment)].map,
				 span->address) &&
	    jit_memory_read(&jit->memory, moment, span, text) && !is_blank(text, span->address))
		return true;
	return listing.line && jit_trampoline_code(jit->lookup->code->arch, listing.line, text);
}

const char *jit_code_listed(struct jit_code *jit, const struct moment *moment, uint32_t binary,
			    uint64_t address, uint64_t *start)
{
	struct listing listing = find_at(jit, moment, binary, address);

	if (listing.function) {
		*start = listing.function->text.address;
		return listing.function->name;
	}
	*start = listing.line ? listing.line->start : 0;
	return listing.line ? listing.line->name : NULL;
}

bool jit_code_row(struct jit_code *jit, const struct moment *moment, uint32_t binary,
		  uint64_t address, struct cfi_row *row)
{
	struct listing listing = find_at(jit, moment, binary, address);

	return listing.function && jit_function_row(listing.function, address, row);
}

void jit_code_sources(struct jit_code *jit, uint32_t binary, text_vec *paths)
{
	const char *map = jit_map_source(map_of(jit, binary));
	const struct jit_dump_file *dump = dump_file_of(jit, binary);

	if (map)
		vec_push(paths, map);
	if (dump)
		vec_push(paths, dump->path);
}

void jit_code_explain_unnamed(struct jit_code *jit)
{
	enum {
		HAS_STAND_IN = 1,
		HAS_NAME = 2
	};
	const struct code *code = jit->lookup->code;
	auto_vec byte_vec found = { 0 };

	vec_for_each(frame, &code->frames) {
		if (frame->symbol && code->binaries.items[frame->binary].kind == BINARY_ANONYMOUS)
			*vec_slot(&found, frame->binary) |=
				code->symbols.items[frame->symbol].synthetic ? HAS_STAND_IN :
									       HAS_NAME;
	}
	for (size_t binary = 0; binary < found.count; binary++) {
		if (found.items[binary] == HAS_STAND_IN && code->binaries.items[binary].instance)
			warnings_add(jit->lookup->warnings, "generated code has no names; %s",
				     runtime_name_advice(code->binaries.items[binary].runtimes));
	}
}
