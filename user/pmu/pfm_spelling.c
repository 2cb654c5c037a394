// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/pfm_spelling.h"

#include <fnmatch.h>

#include "pmu/event_names.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

/* Where the libpfm4 of Debian 12 or 13 differs from the tables of Linux 6.12. */
static const char *const disputed[] = {
	"@(spr|emr|adl_glc)::ARITH:@(IDIV|INT_DIVIDER)_ACTIVE",
	"@(spr|emr|gnr|adl_glc)::@(CPU_CLK_UNHALTED:THREAD|INT_MISC:UNKNOWN_BRANCH_CYCLES)",
	"@(spr|emr|gnr|adl_glc)::@(EXE:AMX_BUSY|MEM_TRANS_RETIRED:STORE_SAMPLE|UOPS_RETIRED:MS)",
	"@(spr|emr|gnr|adl_glc|icl|icx)::@(INST_RETIRED:ANY|TOPDOWN:*_SLOTS)",
	"adl_glc::CPU_CLK_UNHALTED:@(C0*|DISTRIBUTED|PAUSE*|REF_TSC)",
	"adl_glc::@(INST_RETIRED:PREC_DIST|MEM_TRANS_RETIRED:LOAD_LATENCY_GT_512)",
	"adl_grt::@(CPU_CLK_UNHALTED:CORE|CPU_CLK_UNHALTED:THREAD|INST_RETIRED:ANY)",
	"gnr::FRONTEND_RETIRED:@(LATE_SWPF|MISP_ANT)",
	"@(icl|icx)::MEM_LOAD_MISC_RETIRED:UC",
	"@(skl|skx|clx)::UOPS_RETIRED:STALL_CYCLES",
	"@(skl|skx|clx|bdw*|hsw*)::UOPS_RETIRED:TOTAL_CYCLES",
	"@(bdw*|hsw*)::L2_RQSTS:@(CODE_RD_HIT|DEMAND_DATA_RD_HIT|L2_PF_HIT|L2_PF_MISS|RFO_HIT)",
	"ivb*::MOVE_ELIMINATION:INT_*",
	"ivb_ep::MEM_LOAD_UOPS_LLC_MISS_RETIRED:LOCAL_DRAM",
	"@(snb*|wsm*)::BR_@(INST|MISP)_RETIRED:ALL_BRANCHES",
	"wsm*::INST_RETIRED:ANY*",
	"nhm*::@(BR_INST_RETIRED:ALL_BRANCHES|MACRO_INSTS:FUSIONS_DECODED)",
	"@(knl|knm)::PAGE_WALKS:*WALKS",
	"glm::CPU_CLK_UNHALTED:CORE*",
	"@(glm|slm|tmt)::CPU_CLK_UNHALTED:REF",
	"atom::@(BUS_*|SNOOP_STALL_DRV:*|L1D_CACHE:LD|L1D_CACHE:ST|PREFETCH:*|HW_INT_RCV|BOGUS_BR)",
	"atom::@(BR_INST_RETIRED:MISPRED|CYCLES_DIV_BUSY|UOPS_RETIRED:STALL*)",
};

/* perf's term for an attribute such as "c=2", to be freed; or NULL. */
static char *attribute_as_term(const char *attribute)
{
	static const char *const terms[][2] = {
		{ "c", "cmask" }, { "i", "inv" },	{ "e", "edge" },
		{ "t", "any" },	  { "ldlat", "ldlat" },
	};
	size_t length = strcspn(attribute, "=");
	uint64_t value;

	if (attribute[length] && !parse_u64(attribute + length + 1, &value))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (length == strlen(terms[i][0]) && !strncmp(attribute, terms[i][0], length))
			return alloc_printf("%s%s", terms[i][1], attribute + length);
	}
	return NULL;
}

static void append(char **text, const char *separator, const char *more)
{
	auto_free char *before = *text;

	*text = alloc_printf("%s%s%s", before, separator, more);
}

char *pfm_spelling_as_terms(const char *name)
{
	auto_free char *copy = alloc_string(name);
	auto_free char *terms = alloc_string("");
	char *rest = copy;
	char *event = alloc_string(strsep(&rest, ":"));

	for (char *part; (part = strsep(&rest, ":"));) {
		auto_free char *term = attribute_as_term(part);

		append(term ? &terms : &event, term ? "," : ".", term ?: part);
	}
	append(&event, "", terms);
	return event;
}

bool pfm_spelling_ends_in_mask(const char *name)
{
	auto_free char *full = NULL;
	auto_free char *mask = NULL;

	if (strchr(name, '.') || fnmatch("*:[A-Z]", name, 0) != 0)
		return false;
	full = pfm_event_full_name(name);
	mask = alloc_printf("%s:", strrchr(name, ':'));
	return full && strstr(full, mask);
}

static const char *without_model(const char *name)
{
	const char *colons = strstr(name, "::");

	return colons ? colons + strlen("::") : name;
}

static bool is_same(const struct event_encoding *a, const struct event_encoding *b)
{
	return a->config == b->config && a->config1 == b->config1;
}

static int check_undisputed(const char *plain, const struct error *no_table, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(disputed); i++) {
		if (!fnmatch(disputed[i], plain, FNM_EXTMATCH | FNM_CASEFOLD))
			return fail(err, EINVAL, "libpfm4 is known to encode %s wrongly, and %s",
				    plain, no_table->message);
	}
	return 0;
}

/* @plain is "PMU::EVENT" or "PMU::EVENT:MASK", and is all or a part of what @event counts. */
static int correct_part(const struct pmu *pmu, const char *plain, struct event_encoding *event,
			struct error *err)
{
	auto_free char *name = alloc_string(without_model(plain));
	struct event_encoding theirs, right;
	struct vendor_event known;
	struct error no_table;
	int found;

	if (strchr(name, ':'))
		*strchr(name, ':') = '.';
	found = vendor_find_core_event(pmu, name, &known, err);
	if (!found && vendor_table_check(pmu, &no_table) < 0)
		return check_undisputed(plain, &no_table, err);
	if (found <= 0)
		return found;
	if (pmu_encode(pmu, name, &right, err) < 0)
		return error_result(err);
	/* A mask that libpfm4 takes only along with others has no encoding to compare. */
	if (pfm_event_encode(plain, &theirs, err) <= 0 || is_same(&theirs, &right))
		return 0;
	if (!is_same(&theirs, event))
		return fail(
			err, EINVAL,
			"libpfm4 encodes %s wrongly: write %s/%s/, with any other terms after a comma",
			plain, pmu->name, known.name);
	*event = right;
	return 0;
}

/* Check each mask of "EVENT:MASK...", a name in libpfm4's @model. */
static int correct_parts(const struct pmu *pmu, const char *model, const char *name,
			 struct event_encoding *event, struct error *err)
{
	auto_free char *copy = alloc_string(name);
	char *rest = copy;
	auto_free char *stem = alloc_printf("%s::%s", model, strsep(&rest, ":."));
	bool has_masks = false;

	for (char *mask; (mask = strsep(&rest, ":."));) {
		auto_free char *plain = alloc_printf("%s:%s", stem, mask);

		if (strchr(mask, '='))
			continue;
		has_masks = true;
		if (correct_part(pmu, plain, event, err) < 0)
			return error_result(err);
	}
	return has_masks ? 0 : correct_part(pmu, stem, event, err);
}

int pfm_spelling_correct(const struct pmu *pmu, const char *name, struct event_encoding *event,
			 struct error *err)
{
	auto_free char *full = pfm_event_full_name(name);
	auto_free char *terms = pfm_spelling_as_terms(without_model(name));
	auto_free char *first = alloc_printf("%.*s", (int)strcspn(terms, ","), terms);
	auto_free char *model = NULL;
	struct vendor_event known;
	int found = vendor_find_core_event(pmu, first, &known, err);

	if (found)
		return found < 0 ? found : pmu_encode(pmu, terms, event, err);
	if (!full)
		return fail(err, EINVAL, "libpfm4 cannot spell it out: see 'pmccollect list'");
	model = alloc_printf("%.*s", (int)strcspn(full, ":"), full);
	/* The table may know an alias as it was typed, or only what the alias stands for. */
	if (correct_parts(pmu, model, without_model(name), event, err) < 0)
		return error_result(err);
	return correct_parts(pmu, model, without_model(full), event, err);
}
