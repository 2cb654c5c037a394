// SPDX-License-Identifier: GPL-2.0-or-later
#include "perf_harness.h"

extern const struct source_format perf_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (perf_format.detect(data, size))
		fuzz_import(&perf_format, data, size);
	return 0;
}
