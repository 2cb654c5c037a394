// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles the input as the text of --metric, and evaluates what compiles. */
#include <math.h>

#include "analyse/views/metric.h"
#include "util/alloc.h"
#include "util/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const double values[] = { 1000, 0, 1e308, 3 };
	const struct expression_inputs inputs = { .counters = values, .operations = NAN };
	auto_free char *text = alloc_printf("%.*s", (int)size, size ? (const char *)data : "");
	const char *const names[] = { "cycles", "instructions:u", "cpu_core/cache-misses/k",
				      text + size % 2 * strlen(text) / 2 };
	const text_vec definitions = { (const char *[]){ text }, 1, 1 };
	struct catalog catalog;
	metric_vec metrics;
	struct error err;

	catalog_init(&catalog);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		catalog_counter(&catalog, names[i], &err);
	if (metrics_init(&metrics, &catalog, &definitions, &err) == 0) {
		vec_for_each(metric, &metrics) {
			if (isinf(expression_value(&metric->expression, &inputs)))
				abort();
		}
		metrics_fini(&metrics);
	}
	catalog_fini(&catalog);
	return 0;
}
