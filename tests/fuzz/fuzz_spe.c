// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/file.h"
#include "perf_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	spe_format.detect(data, size);
	fuzz_import(&spe_format, data, size);
	return 0;
}
