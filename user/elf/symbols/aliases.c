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

static bool has_same_code(const struct symtab_entry *other, const struct symtab_entry *function)
{
	return other->sized && other->end == function->end && !symtab_is_old_version(other);
}

/* Without the linker's help, the only C functions that are folded are static. */
static bool may_be_folded(const struct aliases *aliases, const struct symtab_entry *entry)
{
	return is_mangled(entry) || aliases->linker_folds ||
	       (entry->file && !looks_like_alias(entry));
}

/* The symbols of @function's code that may be functions of their own, itself included. */
static void gather(const struct aliases *aliases, const struct symtab *symtab,
		   const struct symtab_entry *function, entry_vec *out)
{
	const struct symtab_entry *others = symtab->others.items;
	size_t count =
		count_starting_by(others, symtab->others.count, sizeof(*others), function->start);

	if (may_be_folded(aliases, function))
		vec_push(out, *function);
	for (; count && others[count - 1].start == function->start; count--) {
		const struct symtab_entry *other = &others[count - 1];

		if (has_same_code(other, function) && may_be_folded(aliases, other))
			vec_push(out, *other);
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
	auto_vec entry_vec suspects = { 0 }, all = { 0 }, functions = { 0 };
	scoped(strings_fini) struct strings seen = { 0 };
	const struct image *image = binaries_image(binaries, binary, REACH_NOWHERE);
	const struct image *debug = binaries_debug(binaries, binary, REACH_NOWHERE);
	bool dwarf_knows;

	if (!aliases->knows_linker)
		aliases->linker_folds = has_folding_linker(image) || has_folding_linker(debug);
	aliases->knows_linker = true;
	gather(aliases, symtab, function, &suspects);
	if (suspects.count < 2)
		return NULL;
	vec_for_each(entry, &suspects)
		add_distinct(&all, &seen, entry);
	if (all.count < 2)
		return NULL;
	if (!aliases->has_read_dwarf && vec_any(entry, &all, !is_mangled(entry))) {
		definitions_read(debug ?: image, &aliases->defined);
		aliases->has_read_dwarf = true;
	}
	dwarf_knows = vec_any(entry, &all, !is_mangled(entry) && is_defined(aliases, entry));
	vec_for_each(entry, &all) {
		if (is_mangled(entry) ? !is_new_or_delete(entry) :
		    dwarf_knows	      ? is_defined(aliases, entry) :
					!looks_like_alias(entry))
			vec_push(&functions, *entry);
	}
	return functions.count > 1 ? join(&functions) : NULL;
}

void aliases_fini(struct aliases *aliases)
{
	map_fini(&aliases->defined);
}
