// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/package_index.h"

#define MAX_COLUMNS 16

void package_index_read(struct bytes bytes, struct package_index *out)
{
	struct bytes ids, rows;
	uint64_t slots;

	out->version = bytes_u32(&bytes);
	out->columns = bytes_u32(&bytes);
	out->units = bytes_u32(&bytes);
	slots = bytes_u32(&bytes);
	ids = bytes_split(&bytes, slots * sizeof(uint64_t));
	rows = bytes_split(&bytes, slots * sizeof(uint32_t));
	if ((out->version != 2 && out->version != 5) || out->columns > MAX_COLUMNS)
		return;
	out->table = bytes_split(&bytes,
				 (2 * (uint64_t)out->units + 1) * out->columns * sizeof(uint32_t));
	while (!bytes.overrun && bytes_left(&rows)) {
		uint64_t id = bytes_u64(&ids);
		uint32_t row = bytes_u32(&rows);

		if (row && row <= out->units)
			map_set(&out->rows, id, row);
	}
}

void package_index_fini(struct package_index *index)
{
	map_fini(&index->rows);
}

static uint32_t cell(const struct package_index *index, uint64_t row, uint32_t column)
{
	struct bytes table = index->table;

	bytes_take(&table, (row * index->columns + column) * sizeof(uint32_t));
	return bytes_u32(&table);
}

struct bytes package_index_part(const struct package_index *index, uint32_t row, uint32_t id,
				struct bytes section)
{
	for (uint32_t column = 0; column < index->columns; column++) {
		if (cell(index, 0, column) != id)
			continue;
		bytes_take(&section, cell(index, row, column));
		return bytes_split(&section, cell(index, (uint64_t)index->units + row, column));
	}
	return bytes_over(NULL, 0);
}
