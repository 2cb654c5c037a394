// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/encoding.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "pmu/vendor_tables.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

static char *read_entry(const struct pmu *pmu, const char *part, const char *name)
{
	return strpbrk(name, "./") ? NULL : file_read_text("%s/%s/%s", pmu->folder, part, name);
}

static char *read_event(const struct pmu *pmu, const char *name)
{
	auto_free char *lower = alloc_string(name);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return read_entry(pmu, "events", name) ?: read_entry(pmu, "events", lower);
}

/* With no @pmu, the format that x86's drivers agree on. Arm's events need none. */
static char *read_format(const struct pmu *pmu, const char *name)
{
	static const char *const standard[][2] = {
		{ "event", "config:0-7,32-35" },
		{ "umask", "config:8-15,40-47" },
		{ "edge", "config:18" },
		{ "any", "config:21" },
		{ "inv", "config:23" },
		{ "cmask", "config:24-31" },
		{ "ldlat", "config1:0-15" },
		{ "frontend", "config1:0-23" },
		{ "offcore_rsp", "config1:0-63" },
	};

	if (pmu)
		return read_entry(pmu, "format", name);
	for (size_t i = 0; i < ARRAY_SIZE(standard); i++) {
		if (!strcmp(name, standard[i][0]))
			return alloc_string(standard[i][1]);
	}
	return NULL;
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	auto_free char *terms = read_event(pmu, name);

	return terms != NULL;
}

static uint64_t *config_word(struct event_encoding *event, const char *name)
{
	if (!strcmp(name, "config"))
		return &event->config;
	if (!strcmp(name, "config1"))
		return &event->config1;
	return strcmp(name, "config2") ? NULL : &event->config2;
}

/* Spread @value over the bits that a format such as "config:0-7,32-35" names. */
static int place_bits(char *format, const char *term, uint64_t value, struct event_encoding *event,
		      struct error *err)
{
	uint64_t *word = config_word(event, strsep(&format, ":"));
	auto_vec id_vec bits = { 0 };

	if (!word || !format || !parse_number_list(format, 64, &bits))
		return fail(err, EINVAL, "the term '%s' has a format that is not supported", term);
	vec_for_each(bit, &bits) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	if (value)
		return fail(err, EINVAL, "the value of '%s' is too large: it has %zu bits", term,
			    bits.count);
	return 0;
}

static int encode_field(const struct pmu *pmu, char *term, struct event_encoding *event,
			struct error *err)
{
	const char *name = strsep(&term, "=");
	auto_free char *format = read_format(pmu, name);
	uint64_t *word = config_word(event, name);
	uint64_t value = 1;

	if (term && !parse_u64(term, &value))
		return fail(err, EINVAL, "'%s' needs a number, not '%s'", name, term);
	if (format)
		return place_bits(format, name, value, event, err);
	if (!word && name[0] == 'r' && parse_hex(name + 1, &value))
		word = &event->config;
	if (!word && !pmu)
		return fail(err, ENOENT, "the term '%s' has no standard format", name);
	if (!word)
		return fail(
			err, ENOENT,
			"%s has no event or term '%s': see 'pmccollect list', and the terms in %s/format",
			pmu->name, name, pmu->folder);
	*word = value;
	return 0;
}

/* The terms of a named event. One whose value is "?" is for the user to give. */
static int encode_fields(const struct pmu *pmu, const char *terms, struct event_encoding *event,
			 struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	char *rest = copy;

	for (char *term; (term = strsep(&rest, ","));) {
		if (!strchr(term, '?') && encode_field(pmu, term, event, err) < 0)
			return error_result(err);
	}
	return 0;
}

/* Returns 1 if @term names an event, which is then encoded, and 0 if it does not. */
static int encode_named(const struct pmu *pmu, const char *term, struct event_encoding *event,
			struct error *err)
{
	auto_free char *terms = read_event(pmu, term);
	auto_free char *format = read_format(pmu, term);
	struct vendor_event known;
	int found;

	if (terms)
		return encode_fields(pmu, terms, event, err) ?: 1;
	if (pmu->kind != PMU_CORE || format || strchr(term, '='))
		return 0;
	found = vendor_find_core_event(pmu, term, &known, err);
	if (found <= 0)
		return found;
	/* Not -ENOENT, which would let a hybrid machine leave this type of core out in silence. */
	if (encode_fields(pmu, known.terms, event, err) < 0)
		return fail(
			err, EINVAL,
			"it is %s, which does not fit the terms that this kernel offers in %s/format: choose another event",
			known.terms, pmu->folder);
	return 1;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct event_encoding *event,
	       struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	auto_vec vec_of(char *) fields = { 0 };
	const char *named = NULL;
	char *rest = copy;

	*event = (struct event_encoding){ .type = pmu->type };
	for (char *term; (term = strsep(&rest, ","));) {
		int found = encode_named(pmu, term, event, err);

		if (found < 0)
			return found;
		if (found && named)
			return fail(err, EINVAL,
				    "'%s' and '%s' are both events: give each its own %s/.../",
				    named, term, pmu->name);
		if (found)
			named = term;
		else
			vec_push(&fields, term);
	}
	vec_for_each(field, &fields) {
		if (encode_field(pmu, *field, event, err) < 0)
			return error_result(err);
	}
	return 0;
}

int standard_encode(const char *terms, struct event_encoding *event, struct error *err)
{
	*event = (struct event_encoding){ .type = PERF_TYPE_RAW };
	return encode_fields(NULL, terms, event, err);
}

int event_open(struct perf_event_attr *attr, int tid, int cpu, int leader_fd)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno == EOPNOTSUPP && !attr->exclude_guest) {
		attr->exclude_guest = 1;
		fd = syscall(SYS_perf_event_open, attr, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
	}
	return (int)fd;
}
