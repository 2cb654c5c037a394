// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/cautions.h"
#include "cmd/command.h"
#include "output/text.h"
#include "util/alloc.h"
#include "util/blocking.h"
#include "util/scope.h"

void say(const char *format, ...)
{
	auto_free char *message = NULL;
	const char *prefix = "pmccollect: ";
	va_list args;

	va_start(args, format);
	message = alloc_vprintf(format, args);
	va_end(args);
	/* Later lines are indented, so a newline in a name cannot pass for another message. */
	for (char *rest = message; rest; prefix = "  ") {
		auto_free char *line = text_escaped(strsep(&rest, "\n"));
		auto_free char *whole = alloc_printf("%s%s\n", prefix, line);

		blocking_write(STDERR_FILENO, whole, strlen(whole));
	}
}

void say_warnings(struct catalog *catalog)
{
	vec_for_each(warning, &catalog->warnings)
		say("warning: %s", *warning);
	warnings_fini(&catalog->warnings);
}

void say_cautions(const warning_vec *cautions)
{
	vec_for_each(caution, cautions) {
		if (!strstr(*caution, CAUTION_CUT))
			say("warning: %s", *caution);
	}
}
