// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/encoding.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

static char *read_entry(const struct pmu *pmu, const char *part, const char *name)
{
	return strpbrk(name, "./") ? NULL : file_read_text("%s/%s/%s", pmu->folder, part, name);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	auto_free char *terms = read_entry(pmu, "events", name);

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
	auto_free char *format = read_entry(pmu, "format", name);
	uint64_t *word = config_word(event, name);
	uint64_t value = 1;

	if (term && !parse_u64(term, &value))
		return fail(err, EINVAL, "'%s' needs a number, not '%s'", name, term);
	if (format)
		return place_bits(format, name, value, event, err);
	if (!word && name[0] == 'r' && parse_hex(name + 1, &value))
		word = &event->config;
	if (!word)
		return fail(err, ENOENT,
			    "%s has no event or term '%s': see its events and format in %s",
			    pmu->name, name, pmu->folder);
	*word = value;
	return 0;
}

/* The terms of a named event. One whose value is "?" is for the user to give. */
static int encode_named(const struct pmu *pmu, char *terms, struct event_encoding *event,
			struct error *err)
{
	for (char *term; (term = strsep(&terms, ","));) {
		if (!strchr(term, '?') && encode_field(pmu, term, event, err) < 0)
			return error_result(err);
	}
	return 0;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct event_encoding *event,
	       struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	char *rest = copy;

	*event = (struct event_encoding){ .type = pmu->type };
	for (char *term; (term = strsep(&rest, ","));) {
		auto_free char *named = read_entry(pmu, "events", term);
		int result = named ? encode_named(pmu, named, event, err) :
				     encode_field(pmu, term, event, err);

		if (result < 0)
			return result;
	}
	return 0;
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
