// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/export.h"

#include <strings.h>

#include "util/alloc.h"
#include "util/scope.h"

enum export_ability {
	TAKES_EVENT = 1,
	TAKES_THREADS = 2,
	TAKES_SPLIT = 4,
	TAKES_STATES = 8,
	TAKES_NO_KERNEL = 16,
	TAKES_BASE = 32,
	DRAWS_STACKS = TAKES_EVENT | TAKES_THREADS | TAKES_STATES | TAKES_NO_KERNEL
};

struct export_format {
	const char *name;
	const char *suffixes[2]; /* of an output file that implies it */
	unsigned int abilities;
	exporter *write;
};

static const struct export_format formats[] = {
	{ "folded", { ".folded" }, DRAWS_STACKS | TAKES_SPLIT, export_folded },
	{ "svg", { ".svg" }, DRAWS_STACKS | TAKES_SPLIT | TAKES_BASE, export_svg },
	{ "html", { ".html", ".htm" }, DRAWS_STACKS | TAKES_BASE, export_html },
	{ "pprof", { ".pprof", ".gz" }, TAKES_EVENT | TAKES_NO_KERNEL, export_pprof },
	{ "trace", { ".json" }, 0, export_trace },
	{ "gmon", { NULL }, TAKES_EVENT | TAKES_NO_KERNEL, export_gmon },
};

static int set_format(void *field, const char *value, struct error *err)
{
	const char *names[ARRAY_SIZE(formats)];
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i].name;
	index = option_choose(value, "format", names, ARRAY_SIZE(names), err);
	if (index >= 0)
		*(const struct export_format **)field = &formats[index];
	return MIN(index, 0);
}

static int set_threads(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[THREADS_MERGE] = "merge", [THREADS_LABEL] = "label", [THREADS_SPLIT] = "split"
	};
	int index = option_choose(value, "mode", names, ARRAY_SIZE(names), err);

	if (index >= 0)
		*(enum flame_threads *)field = index;
	return MIN(index, 0);
}

#define AT(field) offsetof(struct export, field)

static const struct option_spec export_specs[] = {
	{ "format", 0, "FORMAT", set_format, AT(format),
	  "folded, svg, html, pprof, trace or gmon\n(default: by the suffix of -o, else folded)" },
	{ "event", 'e', "EVENT", option_text, AT(event),
	  "weigh stacks by this counter, or by samples (the default)" },
	{ "threads", 0, "MODE", set_threads, AT(flame.threads),
	  "merge them (the default), label stacks by thread,\nor split them into files in the folder -o" },
	{ "states", 0, NULL, option_true, AT(flame.states),
	  "time on and off the CPU, under separate roots" },
	{ "no-kernel", 0, NULL, option_true, AT(flame.no_kernel), "leave out kernel frames" },
	{ "base", 0, "FILE", option_text, AT(base),
	  "svg, html: colour by the change since this recording" },
	{ 0 }
};

static const struct export_format *format_by_suffix(const char *path)
{
	const char *suffix = path ? strrchr(path, '.') : NULL;

	for (size_t i = 0; suffix && i < ARRAY_SIZE(formats); i++) {
		for (size_t n = 0; n < ARRAY_SIZE(formats[i].suffixes); n++) {
			if (formats[i].suffixes[n] && !strcasecmp(suffix, formats[i].suffixes[n]))
				return &formats[i];
		}
	}
	return &formats[0];
}

static int check_abilities(const struct export *export, struct error *err)
{
	const struct {
		bool used;
		enum export_ability ability;
		const char *option;
	} uses[] = {
		{ export->event, TAKES_EVENT, "--event" },
		{ export->flame.threads == THREADS_LABEL, TAKES_THREADS, "--threads label" },
		{ export->flame.threads == THREADS_SPLIT, TAKES_SPLIT, "--threads split" },
		{ export->flame.states, TAKES_STATES, "--states" },
		{ export->flame.no_kernel, TAKES_NO_KERNEL, "--no-kernel" },
		{ export->base, TAKES_BASE, "--base" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		if (uses[i].used && !(export->format->abilities & uses[i].ability))
			return fail(
				err, EINVAL,
				"the %s format does not take %s; leave it out, or use --format svg",
				export->format->name, uses[i].option);
	}
	if (export->base && (export->flame.threads == THREADS_SPLIT || export->flame.states))
		return fail(
			err, EINVAL,
			"--base goes with neither --states nor --threads split; try --event off-cpu or --threads label");
	return 0;
}

int export_need_folder(const struct export *export, const char *what, struct error *err)
{
	const char *folder = export->reader.options.output;

	if (!folder || !strcmp(folder, "-"))
		return fail(err, EINVAL, "%s writes several files; name their folder with -o",
			    what);
	return 0;
}

static int open_base(struct export *export, struct error *err)
{
	reader_options_copy(&export->reader.options, export->base, &export->base_reader.options);
	return reader_open(&export->base_reader, err);
}

static int read_base(struct export *export, struct error *err)
{
	struct matching *matching = &export->matching;

	*matching = (struct matching){
		.profiles = { reader_profile(&export->base_reader,
					     &(struct profile_options){ .stacks = true }, err),
			      export->profile },
		.names = { reader_name(&export->base_reader), reader_name(&export->reader) },
	};
	if (!matching->profiles[SIDE_BASE] || matching_init(matching, err) < 0)
		return error_result(err);
	matching_cautions(matching, &export->cautions);
	return 0;
}

int export_read(struct export *export, struct profile_options options, struct error *err)
{
	options.stacks = true;
	if (export->flame.states) {
		options.window = run_times_add_window;
		options.window_argument = &export->run_times;
	}
	export->profile = reader_profile(&export->reader, &options, err);
	if (!export->profile)
		return error_result(err);
	if (!export->reader.catalog.census.events[EVENT_SAMPLE])
		vec_push(
			&export->cautions,
			alloc_printf(
				"%s has counts but no samples, so it has no stacks; use 'pmccollect record', for long enough to be sampled",
				reader_name(&export->reader)));
	if (measure_find(export->profile, export->event ? export->event : "samples",
			 &export->measure, err) < 0)
		return error_result(err);
	if (export->base)
		return read_base(export, err);
	profile_cautions(export->profile, &export->cautions);
	if (!export->flame.states)
		return 0;
	return measure_time(&export->measure, &export->run_times, &export->on_cpu_times,
			    &export->measure, err);
}

static void export_fini(struct export *export)
{
	matching_fini(&export->matching);
	profile_free(export->matching.profiles[SIDE_BASE]);
	reader_close(&export->base_reader);
	profile_free(export->profile);
	cautions_fini(&export->cautions);
	vec_fini(&export->run_times);
	vec_fini(&export->on_cpu_times);
	reader_close(&export->reader);
}

static int run_export(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(export_fini) struct export export = { 0 };
	const struct option_group groups[] = { { "Export", export_specs, &export },
					       READER_OPTION_GROUPS(&export.reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0)
		return error_result(err);
	if (!export.format)
		export.format = format_by_suffix(export.reader.options.output);
	if (check_abilities(&export, err) < 0 || reader_open(&export.reader, err) < 0 ||
	    (export.base && open_base(&export, err) < 0) || export.format->write(&export, err) < 0)
		return error_result(err);
	say_cautions(&export.cautions);
	return 0;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a flame graph, an HTML report, or input for another tool",
	.example = "pmccollect export -o report.html\n"
		   "pmccollect export --format folded --event cycles | flamegraph.pl >cycles.svg",
	.run = run_export,
};
