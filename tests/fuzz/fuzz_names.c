// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols' names, and the parts of ELF files that are read without libdw. */
#include "elf/dwarf/relocate.h"
#include "elf/symbols/folded.h"
#include "elf/symbols/plt.h"
#include "util/alloc.h"
#include "util/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
		free(folded_demangle(memcpy(name, data, size)));
	}
	return 0;
}
