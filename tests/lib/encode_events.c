// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * encode-events ROOT: resolve each line of standard input as -e would on the machine whose sys is
 * in ROOT. Prints "CONFIG/CONFIG1" or "-" for each type of core, or else the error.
 */
#include <inttypes.h>

#include "pmu/counters.h"
#include "util/scope.h"

static void encode(const struct pmus *pmus, const char *name)
{
	scoped(counters_fini) counter_specs specs = { 0 };
	struct error err;

	if (counters_parse(pmus, name, &specs, &err) < 0) {
		printf("error: %s\n", err.message);
		return;
	}
	for (size_t type = 0; type < pmus_core_types(pmus); type++) {
		const struct event_encoding *event = &specs.items[0].events[type];

		fputs(type ? " " : "", stdout);
		if (event->type == TYPE_ABSENT)
			putchar('-');
		else
			printf("%" PRIx64 "/%" PRIx64, event->config, event->config1);
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct pmus pmus;
	char line[512];

	if (argc != 2)
		return 2;
	pmus_init(&pmus, argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		encode(&pmus, line);
	}
	pmus_fini(&pmus);
	return 0;
}
