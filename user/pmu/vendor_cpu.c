// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/vendor_cpu.h"

#include <regex.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define MIDR_PATH "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1"
#define MIDR_VERSION 0xf0000fULL /* the variant, and below it the revision */

#ifdef __x86_64__
static char *read_cpu_id(void)
{
	unsigned int vendor[3], signature, unused[3], family, model;

	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	return alloc_printf("%.12s-%u-%X-%X", (const char *)vendor, family, model, signature & 0xf);
}
#else
static char *read_cpu_id(void)
{
	auto_free char *online = file_read_text("/sys/devices/system/cpu/online");
	unsigned int first = online ? strtoul(online, NULL, 10) : 0;

	return file_read_text(MIDR_PATH, first) ?: alloc_string("");
}
#endif

static const char *chosen_id(void)
{
	const char *id = getenv("PERF_CPUID");

	return id && id[0] ? id : NULL;
}

const char *vendor_cpu_id(void)
{
	static char *own;

	if (!own)
		own = read_cpu_id();
	return chosen_id() ?: own;
}

char *vendor_cpu_id_of(const struct pmu *pmu)
{
	const char *sys = strstr(pmu->folder, "/sys/bus/event_source/");
	char *id = NULL;

	if (sys && pmu->cpus.count && !chosen_id())
		id = file_read_text("%.*s" MIDR_PATH, (int)(sys - pmu->folder), pmu->folder,
				    pmu->cpus.items[0]);
	return id ?: alloc_string(vendor_cpu_id());
}

static bool has_stepping(const char *id)
{
	size_t dashes = 0;
	bool in_brackets = false;

	for (; *id; id++) {
		in_brackets = *id == '[' || (in_brackets && *id != ']');
		dashes += *id == '-' && !in_brackets;
	}
	return dashes == 3;
}

bool vendor_cpu_id_matches(const char *pattern, const char *id)
{
	size_t length = strlen(id);
	auto_free char *compared = NULL;
	uint64_t first, midr;
	regex_t expression;
	regmatch_t match;
	bool matches;

	if (parse_hex(pattern, &first))
		return parse_hex(id, &midr) && !((first ^ midr) & ~MIDR_VERSION) &&
		       (midr & MIDR_VERSION) >= (first & MIDR_VERSION);
	if (has_stepping(id) && !has_stepping(pattern))
		length = strrchr(id, '-') - id;
	if (regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE) != 0)
		return false;
	compared = alloc_printf("%.*s", (int)length, id);
	matches = !regexec(&expression, compared, 1, &match, 0) && match.rm_so == 0 &&
		  (size_t)match.rm_eo == length;
	regfree(&expression);
	return matches;
}
