// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/archive.h"

#include "cmd/reader.h"
#include "util/file.h"

#define DEFAULT_FOLDER "pmc.debug"

static const char *contents(const struct archived *archived)
{
	if (archived->binary)
		return archived->debug ? "binary, debug information" : "binary";
	return archived->debug ? "debug information" : "symbols";
}

static void report_missing(const struct catalog *catalog, const struct binary *binary)
{
	const char *path = catalog_text(catalog, binary->path);

	/* The recording itself holds the names of kernel and JIT functions. */
	if (binary->kind == BINARY_ANONYMOUS || binary->kind == BINARY_KERNEL)
		return;
	if (binary->kind == BINARY_FOREIGN)
		say("%s is left out: it is from another system; give it with --binary when you report",
		    path);
	else if (!binary->build_id.size)
		say("%s is left out: the input has no build id for it; copy it yourself and use --symfs",
		    path);
	else
		say("%s is left out: it was not found; run archive where it was recorded, or use --symfs",
		    path);
}

static int copy_all(struct reader *reader, const id_vec *binaries, const char *folder, FILE *out,
		    struct error *err)
{
	struct catalog *catalog = &reader->catalog;
	uint64_t bytes = 0;
	size_t count = 0;

	vec_for_each(id, binaries) {
		struct archived archived;

		if (archive_binary(reader->files, *id, folder, &archived, err) < 0)
			return error_result(err);
		say_warnings(catalog);
		if (!archived.binary && !archived.debug && !archived.listing) {
			report_missing(catalog, &catalog->code.binaries.items[*id]);
			continue;
		}
		text_write(out, catalog_text(catalog, catalog->code.binaries.items[*id].path));
		fprintf(out, ": %s\n", contents(&archived));
		bytes += archived.bytes;
		count++;
	}
	fflush(out);
	say("archived %zu %s (%s); on another machine, add --debug-dir %s", count,
	    count == 1 ? "binary" : "binaries", text_size(bytes).text, folder);
	return 0;
}

static int run_archive(const struct command *command, int argc, char **argv, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	const struct option_group groups[] = { READER_OPTION_GROUPS(&reader.options) };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	auto_vec id_vec binaries = { 0 };
	struct destination destination;
	const char *folder;

	if (first < 0)
		return first;
	folder = first < argc ? argv[first] : reader.options.output ?: DEFAULT_FOLDER;
	if (argc - first + !!reader.options.output > 1 || !*folder || !strcmp(folder, "-"))
		return fail(err, EINVAL,
			    "archive fills one folder; name it, as in 'archive -o " DEFAULT_FOLDER
			    "'");
	if (reader_open(&reader, err) < 0 || reader_binaries(&reader, &binaries, err) < 0 ||
	    file_make_folders(folder, err) < 0 ||
	    copy_all(&reader, &binaries, folder, stdout, err) < 0 ||
	    destination_open(&destination, NULL, false, err) < 0)
		return error_result(err);
	return destination_close(&destination, err);
}

const struct command archive_command = {
	.name = "archive",
	.summary = "Copy the binaries and debug files that a recording hit into a folder",
	.operands = "[FOLDER]",
	.details = "The folder, which -o can name too, is " DEFAULT_FOLDER
		   " by default. Files go in by build\n"
		   "id, so one folder can serve many recordings.",
	.example = "pmccollect archive -o symbols\n"
		   "pmccollect report --by line --debug-dir symbols",
	.run = run_archive,
};
