// SPDX-License-Identifier: GPL-2.0-or-later
/* The exports for other profilers' tools: pprof and gprof. */
#include "cmd/export.h"
#include "output/gmon.h"
#include "output/pprof/pprof.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

int export_pprof(struct export *export, struct error *err)
{
	const char *output = export->reader.options.output;
	struct destination destination;

	if ((!output || !strcmp(output, "-")) && isatty(STDOUT_FILENO))
		return fail(err, EINVAL, "a pprof profile is not text; name a file with -o");
	if (export_read(export, (struct profile_options){ .cpus = true }, err) < 0 ||
	    destination_open(&destination, output, false, err) < 0)
		return error_result(err);
	pprof_write(destination.terminal.file, &export->measure, export->flame.no_kernel);
	return destination_close(&destination, err);
}

static int write_gmon_file(const struct export *export, const struct gmon *gmon,
			   const struct gmon_file *file, struct error *err)
{
	const struct catalog *catalog = &export->reader.catalog;
	const struct binary *binary = &catalog->code.binaries.items[file->binary];
	struct destination destination;
	char id[BUILD_ID_TEXT_SIZE];
	auto_free char *path = NULL;

	if (!*build_id_text(&binary->build_id, id))
		snprintf(id, sizeof(id), "unknown-%u", file->binary);
	path = alloc_printf("%s/gmon.%s.out", export->reader.options.output, id);
	if (destination_open(&destination, path, false, err) < 0)
		return error_result(err);
	gmon_write(destination.terminal.file, gmon, file);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say("%s has %s %s in %s", path, text_count(file->total).text, export->measure.name,
	    catalog_text(catalog, binary->path));
	return 0;
}

int export_gmon(struct export *export, struct error *err)
{
	scoped(gmon_fini) struct gmon gmon = { 0 };

	if (export_need_folder(export, "the gmon format", err) < 0 ||
	    export_read(export, (struct profile_options){ 0 }, err) < 0 ||
	    file_make_folders(export->reader.options.output, err) < 0)
		return error_result(err);
	gmon_init(&gmon, &export->measure, export->flame.no_kernel);
	vec_for_each(file, &gmon.files) {
		if (write_gmon_file(export, &gmon, file, err) < 0)
			return error_result(err);
	}
	if (gmon.homeless)
		say("%s %s are at no address in a binary, and so in no file",
		    text_count(gmon.homeless).text, export->measure.name);
	return 0;
}
