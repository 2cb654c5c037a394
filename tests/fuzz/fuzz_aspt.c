// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/aspt/rows.h"
#include "perf_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (aspt_format.detect(data, MIN(size, SOURCE_HEAD_SIZE)))
		fuzz_import(&aspt_format, data, size);
	return 0;
}
