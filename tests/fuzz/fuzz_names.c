// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols' names, and the parts of ELF files that are read without libdw. */
#include "elf/dwarf/package_index.h"
#include "elf/dwarf/relocate.h"
#include "elf/symbols/folded.h"
#include "elf/symbols/plt.h"
#include "util/alloc.h"
#include "util/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The index stands in for each section too. */
static void read_package_index(struct bytes bytes)
{
	struct package_index index = { 0 };

	package_index_read(bytes, &index);
	for (uint32_t row = 1; index.rows.count && row <= MIN(index.units, 64); row++) {
		struct bytes part = package_index_part(&index, row, row % 8 + 1, bytes);

		while (bytes_left(&part))
			bytes_u8(&part);
	}
	package_index_fini(&index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *name = alloc_zeroed(size + 1, 1);
	struct image *image = image_copy(data, size);
	auto_vec plt_stub_vec stubs = { 0 };

	if (image) {
		plt_read(image, &stubs);
		relocate_debug_sections(image->elf);
		image_free(image);
	} else if (size) {
		read_package_index(bytes_over(data, size));
		free(folded_demangle(memcpy(name, data, size)));
	}
	return 0;
}
