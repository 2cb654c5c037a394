// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/dynamic.h"

#include "util/bytes.h"

static uint64_t value_of(Elf_Data *entries, int64_t tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

static struct bytes bytes_from(const struct image *image, uint64_t address)
{
	size_t size = 0;
	const uint8_t *start = address ? image_bytes_at(image, address, &size) : NULL;

	return bytes_over(start, size);
}

static Elf_Data *table_at(const struct image *image, uint64_t address, uint64_t count,
			  Elf_Type type)
{
	struct bytes bytes = bytes_from(image, address);
	size_t item_size = gelf_fsize(image->elf, type, 1, EV_CURRENT);

	if (!count || !item_size || count > bytes_left(&bytes) / item_size)
		return NULL;
	return elf_getdata_rawchunk(image->elf, bytes.at - image->data, count * item_size, type);
}

/* The GNU table has no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(struct bytes table, size_t word_size)
{
	uint32_t buckets = bytes_u32(&table), first = bytes_u32(&table);
	uint64_t filter_words = bytes_u32(&table), last = 0;

	bytes_take(&table, sizeof(uint32_t) + filter_words * word_size);
	for (; buckets && !table.overrun; buckets--) {
		uint32_t start = bytes_u32(&table);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	bytes_take(&table, (last - first) * sizeof(uint32_t));
	while (!(bytes_u32(&table) & 1) && !table.overrun)
		last++;
	return table.overrun ? 0 : last + 1;
}

static uint64_t count_symbols(const struct image *image, Elf_Data *entries)
{
	struct bytes table = bytes_from(image, value_of(entries, DT_HASH));

	bytes_u32(&table); /* buckets */
	return bytes_u32(&table) ?:
		       count_by_gnu_hash(bytes_from(image, value_of(entries, DT_GNU_HASH)),
					 gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT));
}

bool dynamic_tables_find(const struct image *image, struct dynamic_tables *out)
{
	Elf_Data *entries = NULL;
	GElf_Phdr segment;
	uint64_t count;

	if (segment_of_type(image->elf, PT_DYNAMIC, 0, &segment))
		entries = table_at(image, segment.p_vaddr,
				   segment.p_filesz /
					   gelf_fsize(image->elf, ELF_T_DYN, 1, EV_CURRENT),
				   ELF_T_DYN);
	if (!entries)
		return false;
	count = count_symbols(image, entries);
	out->symbols = table_at(image, value_of(entries, DT_SYMTAB), count, ELF_T_SYM);
	out->names = table_at(image, value_of(entries, DT_STRTAB), value_of(entries, DT_STRSZ),
			      ELF_T_BYTE);
	out->versions = table_at(image, value_of(entries, DT_VERSYM), count, ELF_T_HALF);
	out->plt_relocations =
		table_at(image, value_of(entries, DT_JMPREL),
			 value_of(entries, DT_PLTRELSZ) / sizeof(Elf64_Rela), ELF_T_RELA);
	return out->symbols && out->names;
}

const char *dynamic_name(const struct dynamic_tables *tables, uint64_t offset)
{
	struct bytes names = bytes_over(tables->names->d_buf, tables->names->d_size);
	const char *name;

	bytes_take(&names, offset);
	name = bytes_string(&names);
	return names.overrun ? NULL : name;
}
