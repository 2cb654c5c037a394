// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader_options.h"

#include "import/aspt/rows.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

void reader_options_fini(struct reader_options *options)
{
	vec_fini(&options->inputs);
	if (options->is_copy)
		return;
	filter_options_fini(&options->filter);
	vec_fini(&options->lookup.debug_dirs);
	vec_fini(&options->lookup.substitutions);
}

void reader_options_copy(const struct reader_options *options, const char *input,
			 struct reader_options *out)
{
	*out = *options;
	out->inputs = (text_vec){ 0 };
	vec_push(&out->inputs, input);
	out->is_copy = true;
}

static int set_time(void *field, const char *value, struct error *err)
{
	struct filter_options *filter = field;
	auto_free char *from = alloc_string(value);
	char *to = strchr(from, ',');

	filter->time = value;
	filter->from_ns = 0;
	filter->to_ns = UINT64_MAX;
	if (to)
		*to++ = '\0';
	if (!to || (*from && !parse_seconds(from, &filter->from_ns)) ||
	    (*to && !parse_seconds(to, &filter->to_ns)))
		return fail(err, EINVAL,
			    "'%s' is not FROM,TO in seconds from the start, such as 0.5,2 or 3,",
			    value);
	if (filter->to_ns <= filter->from_ns)
		return fail(err, EINVAL, "'%s' does not end after it starts", value);
	return 0;
}

static int set_substitution(void *field, const char *value, struct error *err)
{
	if (!strchr(value, '=') || *value == '=')
		return fail(err, EINVAL, "'%s' is not OLD=NEW, such as /build=/home/me/src", value);
	return option_texts(field, value, err);
}

static int set_slide(void *field, const char *value, struct error *err)
{
	struct lookup_options *lookup = field;

	lookup->has_slide = true;
	if (!parse_hex(value, &lookup->slide))
		return fail(err, EINVAL, "'%s' is not a hexadecimal address, such as 0x4000",
			    value);
	return 0;
}

static int set_rate(void *field, const char *value, struct error *err)
{
	double hz;

	if (!parse_real(value, &hz) || hz < 1 || hz > 1e12)
		return fail(err, EINVAL, "'%s' is not a rate in Hz, such as 2400000000 or 2.4e9",
			    value);
	*(uint64_t *)field = (uint64_t)hz;
	return 0;
}

static int set_aspt_layout(void *field, const char *value, struct error *err)
{
	const char *names[ASPT_LAYOUT_COUNT];
	int choice;

	for (size_t i = 0; i < ASPT_LAYOUT_COUNT; i++)
		names[i] = aspt_layouts[i].name;
	choice = option_choose(value, "layout", names, ARRAY_SIZE(names), err);
	*(const struct aspt_layout **)field = choice < 0 ? NULL : &aspt_layouts[choice];
	return choice;
}

int option_unwinder(void *field, const char *value, struct error *err)
{
	const char *const names[] = { cached_unwinder.name, libdwfl_unwinder.name };
	int choice = option_choose(value, "unwinder", names, ARRAY_SIZE(names), err);

	*(const struct unwinder **)field = choice > 0 ? &libdwfl_unwinder : NULL;
	return choice;
}

int option_call_graph(void *field, const char *value, struct error *err maybe_unused)
{
	/* perf record's other modes all ask for what is done anyway. */
	*(bool *)field = !strcmp(value, "fp") || !strncmp(value, "fp,", 3);
	return 0;
}

/* perf report's modes ask for a view. */
static int set_call_graph(void *field, const char *value, struct error *err)
{
	if (!strcmp(value, "fp") || !strcmp(value, "dwarf"))
		return option_call_graph(field, value, err);
	return fail(
		err, EINVAL,
		"it takes fp or dwarf; for call graphs use 'pmccollect report' with --tree or --children");
}

#define AT(field) offsetof(struct reader_options, field)

const struct option_spec reader_input_specs[] = {
	{ "input", 'i', "FILE", option_texts, AT(inputs),
	  "a recording, perf.data, xentrace, xctrace XML or .aspt;\n- is standard input (default: " DEFAULT_RECORDING
	  ")" },
	{ "output", 'o', "FILE", option_text, AT(output), "write here, not to standard output" },
	{ "tsc-hz", 0, "HZ", set_rate, AT(source.tsc_hz), "the clock rate of a Xen trace" },
	{ "aspt-layout", 0, "W/F", set_aspt_layout, AT(source.aspt_layout),
	  "the bytes in a word and in a frame of an .aspt file\n(default: those that fit)" },
	{ "bridge-frames", 0, NULL, option_true, AT(source.shows_bridges),
	  "show the runtime's own frames in an .aspt file" },
	{ "unwinder", 0, "NAME", option_unwinder, AT(unwinder),
	  "for the stacks of perf.data: cached (default) or libdwfl" },
	{ "call-graph", 0, "fp", set_call_graph, AT(trusts_frame_pointers),
	  "for those stacks, trust frame pointers where there is no CFI" },
	{ "no-work-limit", 0, NULL, option_ignore, 0, NULL },
	{ "stdio", 0, NULL, option_ignore, 0, NULL },
	{ 0 }
};

const struct option_spec reader_filter_specs[] = {
	{ "pid", 0, "PID,...", option_ids, AT(filter.pids), "only these processes" },
	{ "tid", 0, "TID,...", option_ids, AT(filter.tids), "only these threads" },
	{ "comm", 0, "NAME,...", option_texts, AT(filter.comms), "only threads with these names" },
	{ "cpu", 'C', "CPUS", option_cpus, AT(filter.cpus), "only these CPUs, such as 0,2-5" },
	{ "domain", 0, "NAME,...", option_texts, AT(filter.domains),
	  "only these domains: a cgroup path, idle, vm:PID, d14v2" },
	{ "region", 0, "NAME,...", option_texts, AT(filter.regions), "only these marked regions" },
	{ "time", 0, "FROM,TO", set_time, AT(filter),
	  "only these seconds from the start of each run" },
	{ "context", 0, "NAME,...", option_texts, AT(filter.contexts),
	  "only these contexts: user, kernel, syscall:read, softirq, 'irq:eth*'" },
	{ "module", 0, "NAME,...", option_texts, AT(filter.modules),
	  "only samples in these binaries, such as libc or '[kernel]'" },
	{ "function", 0, "NAME,...", option_texts, AT(filter.functions),
	  "only samples in these functions, even where inlined" },
	{ "dsos", 0, "NAME,...", option_texts, AT(filter.modules), NULL },
	{ "symbols", 0, "NAME,...", option_texts, AT(filter.functions), NULL },
	{ "no-kernel", 0, NULL, option_true, AT(filter.no_kernel),
	  "leave out kernel frames: their counts go to the user caller" },
	{ "subtract-overhead", 0, NULL, option_true, AT(filter.subtracts_overhead),
	  "leave out what the readings of --contexts counted themselves" },
	{ 0 }
};

const struct option_spec reader_lookup_specs[] = {
	{ "debug-dir", 0, "DIR", option_texts, AT(lookup.debug_dirs),
	  "look here for binaries and debug files; repeatable" },
	{ "symfs", 0, "DIR", option_text, AT(lookup.symfs), "the recorded machine's root folder" },
	{ "substitute", 0, "OLD=NEW", set_substitution, AT(lookup.substitutions),
	  "replace the start of a recorded path; repeatable" },
	{ "binary", 0, "FILE", option_text, AT(lookup.binary),
	  "take names and lines from this binary" },
	{ "slide", 0, "HEX", set_slide, AT(lookup),
	  "how far from its link address --binary was loaded" },
	{ "vmlinux", 0, "FILE", option_text, AT(lookup.vmlinux),
	  "take kernel lines from this file" },
	{ "no-inline", 0, NULL, option_true, AT(lookup.no_inline), "do not show inlined calls" },
	{ "inline", 0, NULL, option_false, AT(lookup.no_inline), NULL },
	{ 0 }
};

/* The key that @name means, by our name or perf's; or -1. */
static int row_key_from_name(const char *name)
{
	static const struct {
		const char *name;
		enum row_key key;
	} aliases[] = {
		{ "sym", KEY_FUNCTION }, { "symbol", KEY_FUNCTION }, { "srcline", KEY_LINE },
		{ "dso", KEY_MODULE },	 { "tid", KEY_THREAD },	     { "pid", KEY_PROCESS },
		{ "comm", KEY_PROCESS }, { "cgroup", KEY_DOMAIN },   { "core-type", KEY_CORE_TYPE },
	};

	for (int key = 0; key < KEY_COUNT; key++) {
		if (!strcmp(name, row_key_names[key]))
			return key;
	}
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!strcmp(name, aliases[i].name))
			return aliases[i].key;
	}
	return -1;
}

int option_grouping(void *field, const char *value, struct error *err)
{
	struct grouping *grouping = field;
	auto_free char *copy = alloc_string(value);

	grouping->key_count = 0;
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		int key = row_key_from_name(name);

		if (key < 0)
			return option_choose(name, "key", row_key_names, KEY_COUNT, err);
		grouping_add(grouping, key);
	}
	return 0;
}
