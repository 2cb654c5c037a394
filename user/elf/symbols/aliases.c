// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/aliases.h"

#include "elf/dwarf/definitions.h"
#include "elf/symbols/demangle.h"
#include "elf/symbols/folded.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/sorted.h"

/* A recording stores all the names as one, which must fit in a chunk. */
#define MAX_NAME_BYTES ((size_t)8 << 20)

typedef vec_of(struct symtab_entry) entry_vec;

/* Without a version, or a compiler's suffix such as ".localalias". */
static size_t stem_length(const char *name)
{
	return strcspn(name, ".@");
}

static bool is_mangled(const struct symtab_entry *entry)
{
	return !strncmp(entry->name, "_Z", 2) || !strncmp(entry->name, "_R", 2);
}

/* Allocators make operator new and delete aliases of their own functions. */
static bool is_new_or_delete(const struct symtab_entry *entry)
{
	return !strncmp(entry->name, "_Zn", 3) || !strncmp(entry->name, "_Zd", 3);
}

/* Libraries give their aliases reserved names, or make them weak. */
static bool looks_like_alias(const struct symtab_entry *entry)
{
	return entry->is_weak || *entry->name == '_';
}

/* GNU ld never folds. The others sign their work. */
static bool has_folding_linker(const struct image *image)
{
	Elf_Data *data =
		image ? elf_rawdata(section_named(image->elf, ".comment", NULL), NULL) : NULL;

	if (data && data->d_buf &&
	    (memmem(data->d_buf, data->d_size, "LLD ", 4) ||
	     memmem(data->d_buf, data->d_size, "mold ", 5)))
		return true;
	return image && section_named(image->elf, ".note.gnu.gold-version", NULL);
}

/* Add @entry unless its function is there already, as with the variants of a constructor. */
static void add_distinct(entry_vec *entries, struct strings *seen, const struct symtab_entry *entry)
{
	auto_free char *readable = demangle(entry->name);
	const char *name = readable ?: entry->name;
	const char *clone = readable ? strstr(readable, " [clone ") : NULL;
	size_t length = clone	 ? (size_t)(clone - name) :
			readable ? strcspn(name, "@") :
				   stem_length(name);

	if (strings_intern_bytes(seen, name, length) > entries->count)
		vec_push(entries, *entry);
}

static void gather(const struct symtab *symtab, const struct symtab_entry *function, entry_vec *out)
{
	scoped(strings_fini) struct strings seen = { 0 };
	const struct symtab_entry *others = symtab->others.items;
	size_t count =
		count_starting_by(others, symtab->others.count, sizeof(*others), function->start);

	for (; count && others[count - 1].start == function->start; count--) {
		const struct symtab_entry *other = &others[count - 1];

		if (!out->count)
			add_distinct(out, &seen, function);
		if (other->sized && other->end == function->end && !symtab_is_old_version(other))
			add_distinct(out, &seen, other);
	}
}

static bool is_defined(const struct aliases *aliases, const struct symtab_entry *entry)
{
	return definitions_have(&aliases->defined, entry->name, stem_length(entry->name));
}

static char *join(const entry_vec *functions)
{
	scoped(strings_fini) struct strings bare = { 0 };
	auto_vec text_vec names = { 0 };
	size_t bytes = 0;

	vec_for_each(function, functions) {
		size_t length = strcspn(function->name, "@");
		uint32_t name = strings_intern_bytes(&bare, function->name, length);

		if (bytes < MAX_NAME_BYTES)
			vec_push(&names, strings_text(&bare, name));
		bytes += length;
	}
	return folded_join(&names);
}

char *aliases_folded_name(struct aliases *aliases, struct binaries *binaries, uint32_t binary,
			  const struct symtab *symtab, const struct symtab_entry *function)
{
	auto_vec entry_vec all = { 0 }, functions = { 0 };
	const struct image *image, *debug;
	bool linker_folds, dwarf_knows;
	size_t suspects = 0;

	gather(symtab, function, &all);
	if (all.count < 2)
		return NULL;
	image = binaries_image(binaries, binary, REACH_NOWHERE);
	debug = binaries_debug(binaries, binary, REACH_NOWHERE);
	linker_folds = has_folding_linker(image) || has_folding_linker(debug);
	/* Without the linker's help, only static functions are folded. */
	vec_for_each(entry, &all)
		suspects += is_mangled(entry) || linker_folds ||
			    (entry->file && !looks_like_alias(entry));
	if (suspects < 2)
		return NULL;
	if (!aliases->has_read_dwarf && vec_any(entry, &all, !is_mangled(entry))) {
		definitions_read(debug ?: image, &aliases->defined);
		aliases->has_read_dwarf = true;
	}
	dwarf_knows = vec_any(entry, &all, !is_mangled(entry) && is_defined(aliases, entry));
	vec_for_each(entry, &all) {
		if (is_mangled(entry) ? !is_new_or_delete(entry) :
		    dwarf_knows	      ? is_defined(aliases, entry) :
					!looks_like_alias(entry) && (linker_folds || entry->file))
			vec_push(&functions, *entry);
	}
	return functions.count > 1 ? join(&functions) : NULL;
}

void aliases_fini(struct aliases *aliases)
{
	map_fini(&aliases->defined);
}
