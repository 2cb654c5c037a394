// SPDX-License-Identifier: GPL-2.0-or-later
/* The setters that many commands share. */
#include "cmd/options.h"
#include "output/table.h"
#include "util/parse.h"

int option_ignore(void *field maybe_unused, const char *value maybe_unused,
		  struct error *err maybe_unused)
{
	return 0;
}

int option_true(void *field, const char *value maybe_unused, struct error *err maybe_unused)
{
	*(bool *)field = true;
	return 0;
}

int option_false(void *field, const char *value maybe_unused, struct error *err maybe_unused)
{
	*(bool *)field = false;
	return 0;
}

int option_text(void *field, const char *value, struct error *err)
{
	*(const char **)field = value;
	return *value ? 0 : fail(err, EINVAL, "the value is empty");
}

int option_texts(void *field, const char *value, struct error *err)
{
	return option_text((void *)vec_add((text_vec *)field), value, err);
}

int option_u64(void *field, const char *value, struct error *err)
{
	if (!parse_u64(value, field))
		return fail(err, EINVAL, "'%s' is not a whole number of 0 or more", value);
	return 0;
}

int option_positive(void *field, const char *value, struct error *err)
{
	if (!parse_u64(value, field) || !*(uint64_t *)field)
		return fail(err, EINVAL, "'%s' is not a whole number of 1 or more", value);
	return 0;
}

int option_size(void *field, const char *value, struct error *err)
{
	if (!parse_size(value, field))
		return fail(err, EINVAL, "'%s' is not a size; write bytes, or as 512K or 4M",
			    value);
	return 0;
}

int option_seconds(void *field, const char *value, struct error *err)
{
	if (!parse_seconds(value, field))
		return fail(err, EINVAL, "'%s' is not a time; write seconds, such as 2.5", value);
	return 0;
}

int option_cpus(void *field, const char *value, struct error *err)
{
	if (!parse_number_list(value, MAX_CPUS, field))
		return fail(err, EINVAL, "'%s' is not a list of CPUs below %d, such as 0,2-5",
			    value, MAX_CPUS);
	return 0;
}

int option_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
	};
	int choice = option_choose(value, "format", names, ARRAY_SIZE(names), err);

	if (choice >= 0)
		*(enum table_format *)field = choice;
	return choice;
}
