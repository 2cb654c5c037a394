// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/symtab.h"

#include "elf/go/module.h"
#include "elf/go/table.h"
#include "elf/locate/unpack.h"
#include "elf/symbols/dynamic.h"
#include "elf/symbols/plt.h"
#include "util/alloc.h"
#include "util/radix_sort.h"
#include "util/sorted.h"

#define VERSION_HIDDEN 0x8000

/* Why an alias is less likely to be the name in the source, most telling first. */
enum {
	OBSCURE_UNSIZED = 0x40,
	OBSCURE_LOCAL = 0x20,
	OBSCURE_OLD_VERSION = 0x10,
	OBSCURE_UNDERSCORE = 0x04, /* each, up to three */
	OBSCURE_WEAK = 0x01,
};

struct symbol_section {
	Elf *elf;
	Elf_Data *versions; /* or NULL */
	const char *names;
	bool has_thumb_bit;
	bool partial;
	const char *file;
	const struct image *sectionless; /* the file, if it has no section headers */
	GElf_Section last_section; /* most symbols are in the same one as the last */
	uint64_t last_code_end;
};

/* The part of the rank that needs no look at the name. full_obscurity() adds the rest. */
static uint8_t obscurity(const struct symbol_section *table, const GElf_Sym *symbol, int index)
{
	unsigned int binding = GELF_ST_BIND(symbol->st_info);
	GElf_Versym version = 0;

	if (table->versions)
		gelf_getversym(table->versions, index, &version);
	return (symbol->st_size ? 0 : OBSCURE_UNSIZED) |
	       (binding == STB_LOCAL ? OBSCURE_LOCAL : 0) |
	       (version & VERSION_HIDDEN ? OBSCURE_OLD_VERSION : 0) |
	       (binding == STB_WEAK ? OBSCURE_WEAK : 0);
}

/* Where the code around @symbol ends, or 0 if it is not in code. */
static uint64_t end_of_code(struct symbol_section *table, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	size_t left;

	if (symbol->st_shndx == table->last_section)
		return table->last_code_end;
	/* Without sections, only its type tells a function from data. */
	if (table->sectionless && GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE &&
	    image_bytes_at(table->sectionless, symbol->st_value, &left))
		return symbol->st_value + left;
	if (!gelf_getshdr(elf_getscn(table->elf, symbol->st_shndx), &section))
		return 0;
	table->last_section = symbol->st_shndx;
	table->last_code_end =
		section.sh_flags & SHF_EXECINSTR ? section.sh_addr + section.sh_size : 0;
	return table->last_code_end;
}

static void add_symbol(struct symtab *symtab, struct symbol_section *table, const GElf_Sym *symbol,
		       int index)
{
	const char *name = table->names + symbol->st_name;
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	struct symtab_entry entry = { .name = name,
				      .sized = symbol->st_size,
				      .partial = table->partial,
				      .is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK };
	uint64_t code_end;

	if (type == STT_FILE)
		table->file = *name && *name != '<' ? name : NULL;
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !symbol->st_name ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return;
	code_end = end_of_code(table, symbol);
	/* Arm's mapping symbols, and labels that an assembler or annobin left behind. */
	if (!code_end || (type == STT_NOTYPE && (name[0] == '$' || name[0] == '.')))
		return;
	entry.start = symbol->st_value & ~(uint64_t)table->has_thumb_bit;
	entry.end = entry.sized ? entry.start + symbol->st_size : code_end;
	entry.obscurity = obscurity(table, symbol, index);
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL &&
	    GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT)
		entry.file = table->file;
	if (entry.start < entry.end)
		vec_push(&symtab->entries, entry);
}

static Elf_Data *section_contents(Elf_Scn *section)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header))
		return NULL;
	data = header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0 ?
		       NULL :
		       elf_getdata(section, NULL);
	if (!data)
		alloc_check_errno();
	return data && data->d_buf ? data : NULL;
}

/* Returns whether @image has a table of that @type. */
static bool add_table(struct symtab *symtab, const struct image *image, GElf_Word type,
		      bool partial)
{
	struct symbol_section table = { .elf = image->elf, .partial = partial };
	GElf_Shdr header;
	Elf_Data *symbols = section_contents(section_of_type(image->elf, type, &header));
	Elf_Data *names = symbols ? section_contents(elf_getscn(image->elf, header.sh_link)) : NULL;
	struct dynamic_tables dynamic;
	GElf_Sym symbol;

	if (type == SHT_DYNSYM && names) {
		table.versions =
			section_contents(section_of_type(image->elf, SHT_GNU_versym, NULL));
	} else if (type == SHT_DYNSYM && dynamic_tables_find(image, &dynamic)) {
		symbols = dynamic.symbols;
		names = dynamic.names;
		table.versions = dynamic.versions;
		table.sectionless = image;
	}
	if (!names)
		return false;
	table.names = names->d_buf;
	if (image->is_transient || !names->d_size || table.names[names->d_size - 1])
		table.names = arena_text(&symtab->owned, names->d_buf, names->d_size);
	vec_reserve(&symtab->entries, symtab->entries.count + symbols->d_size / sizeof(Elf64_Sym));
	table.has_thumb_bit = image->header.e_machine == EM_ARM;
	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_name < names->d_size)
			add_symbol(symtab, &table, &symbol, i);
	}
	return true;
}

/* MiniDebugInfo is an ELF file with a symbol table, compressed into .gnu_debugdata. */
static void add_minidebug(struct symtab *symtab, const struct image *image)
{
	Elf_Data *data = section_contents(section_named(image->elf, ".gnu_debugdata", NULL));
	auto_vec byte_vec contents = { 0 };
	struct image *inner;

	if (!data || !unpack(data->d_buf, data->d_size, &contents))
		return;
	inner = image_copy(contents.items, contents.count);
	if (!inner)
		return;
	inner->is_transient = true;
	add_table(symtab, inner, SHT_SYMTAB, true);
	image_free(inner);
}

/* These replace the symbols of Go code, so a program has the same names stripped or not. */
static void add_go_functions(struct symtab *symtab, const struct image *image)
{
	struct go_table *table = go_table_new(image->elf);
	struct go_function function;
	size_t kept = 0;

	symtab->has_unread_go_table = !table && go_has_sections(image->elf);
	if (!table)
		return;
	vec_for_each(entry, &symtab->entries) {
		if (!go_table_find(table, entry->start, &function) ||
		    function.start != entry->start)
			symtab->entries.items[kept++] = *entry;
	}
	symtab->entries.count = kept;
	for (size_t i = 0; i < go_table_count(table); i++) {
		if (!go_table_function(table, i, &function))
			continue;
		if (image->is_transient)
			function.name =
				arena_text(&symtab->owned, function.name, strlen(function.name));
		vec_push(&symtab->entries, (struct symtab_entry){ function.start, function.end,
								  function.name, .sized = true });
	}
	go_table_free(table);
}

bool symtab_is_old_version(const struct symtab_entry *entry)
{
	const char *version = strchr(entry->name, '@');

	return entry->obscurity & OBSCURE_OLD_VERSION || (version && version[1] != '@');
}

static unsigned int full_obscurity(const struct symtab_entry *entry)
{
	return entry->obscurity | (symtab_is_old_version(entry) ? OBSCURE_OLD_VERSION : 0) |
	       MIN(strspn(entry->name, "_"), 3) * OBSCURE_UNDERSCORE;
}

static bool is_better_alias(const struct symtab_entry *a, const struct symtab_entry *b)
{
	size_t a_length, b_length;

	if (full_obscurity(a) != full_obscurity(b))
		return full_obscurity(a) < full_obscurity(b);
	a_length = strcspn(a->name, "@");
	b_length = strcspn(b->name, "@");
	return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

/*
 * The innermost of the sorted @entries that holds @address, or NULL. @count of their @total start by
 * it. @same is narrowed to the addresses with that answer.
 */
static const struct symtab_entry *innermost(const struct symtab_entry *entries, size_t count,
					    size_t total, uint64_t address,
					    struct address_span *same)
{
	span_narrow(same, count ? entries[count - 1].start : 0,
		    count < total ? entries[count].start : UINT64_MAX);
	for (; count && entries[count - 1].end <= address; count = entries[count - 1].enclosing)
		span_narrow(same, entries[count - 1].end, UINT64_MAX);
	if (!count)
		return NULL;
	span_narrow(same, 0, entries[count - 1].end);
	return &entries[count - 1];
}

static in_line uint64_t entry_start(const void *entries, size_t index)
{
	return ((const struct symtab_entry *)entries)[index].start;
}

/* Sort by address, keep the best of each set of aliases, and link nested symbols. */
static void index_entries(struct symtab *symtab)
{
	struct symtab_entry *entries;
	uint32_t kept = 0;

	vec_sort_by(&symtab->entries, start);
	entries = symtab->entries.items;
	for (size_t i = 0; i < symtab->entries.count; i++) {
		struct symtab_entry entry = entries[i], *last = kept ? &entries[kept - 1] : NULL;
		const struct symtab_entry *outer;

		if (last && last->start == entry.start) {
			bool is_better = is_better_alias(&entry, last);

			entry.enclosing = last->enclosing;
			/* A binary and its debug file may both have the whole table. */
			if (strcmp(entry.name, last->name) != 0)
				vec_push(&symtab->others, is_better ? *last : entry);
			if (is_better)
				*last = entry;
			continue;
		}
		if (last && !last->sized)
			last->end = MIN(last->end, entry.start);
		outer = innermost(entries, kept, kept, entry.start, &(struct address_span){ 0 });
		entry.enclosing = outer ? outer - entries + 1 : 0;
		/* Drop labels inside functions. */
		if (entry.sized || !entry.enclosing)
			entries[kept++] = entry;
	}
	symtab->entries.count = kept;
	guide_init(&symtab->guide, entries, kept, entry_start);
}

/* The stub of an IFUNC goes by the name of its resolver. */
static void add_stubs(struct symtab *symtab, const struct image *image)
{
	auto_vec plt_stub_vec stubs = { 0 };
	auto_vec vec_of(char) text = { 0 };

	plt_read(image, &stubs);
	vec_for_each(stub, &stubs) {
		const struct symtab_entry *resolver =
			stub->name ? NULL : last_starting_by(&symtab->entries, stub->resolver);
		const char *name = stub->name ?:
					   resolver && resolver->start == stub->resolver ?
					   resolver->name :
					   "";

		if (!*name)
			continue;
		text.count = 0;
		vec_append(&text, name, strcspn(name, "@"));
		vec_append(&text, "@plt", strlen("@plt"));
		name = arena_text(&symtab->owned, text.items, text.count);
		vec_push(&symtab->stubs, (struct symtab_entry){ stub->start, stub->end, name,
								.sized = true, .is_plt = true });
	}
	vec_sort_by(&symtab->stubs, start);
}

bool symtab_load(struct symtab *symtab, struct binaries *binaries, uint32_t binary)
{
	const struct image *image = binaries_image(binaries, binary, REACH_NETWORK);
	bool complete = image && add_table(symtab, image, SHT_SYMTAB, false);
	const struct image *debug =
		binaries_debug(binaries, binary, complete ? REACH_DISK : REACH_NETWORK);

	complete |= debug && add_table(symtab, debug, SHT_SYMTAB, false);
	if (image && !complete) {
		add_table(symtab, image, SHT_DYNSYM, true);
		add_minidebug(symtab, image);
	}
	if (image)
		add_go_functions(symtab, image);
	index_entries(symtab);
	if (image)
		add_stubs(symtab, image);
	if (image && !image_intact(image))
		symtab_fini(symtab);
	return image || debug;
}

void symtab_fini(struct symtab *symtab)
{
	arena_fini(&symtab->owned);
	vec_fini(&symtab->entries);
	vec_fini(&symtab->guide.firsts);
	vec_fini(&symtab->others);
	vec_fini(&symtab->stubs);
}

const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address,
				       struct address_span *same)
{
	const struct symtab_entry *stubs = symtab->stubs.items, *entries = symtab->entries.items;
	size_t stub_count = count_starting_by(stubs, symtab->stubs.count, sizeof(*stubs), address);
	size_t count = guide_count(&symtab->guide, entries, address, entry_start);

	return innermost(stubs, stub_count, symtab->stubs.count, address, same) ?:
		       innermost(entries, count, symtab->entries.count, address, same);
}
