// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"
#include "elf/locate/abc.h"
#include "import/aspt/rows.h"
#include "output/table.h"

static const struct option_spec specs[] = {
	FORMAT_OPTION(0),
	{ 0 },
};

static void write_binaries(const struct catalog *catalog, const id_vec *binaries,
			   enum table_format format, const struct terminal *terminal)
{
	bool has_checksums = vec_any(binary, &catalog->code.binaries, binary->kind == BINARY_ABC);
	auto_table struct table table = { 0 };

	table_column(&table, "build_id", NULL, COLUMN_LEFT);
	table_column(&table, "path", NULL, COLUMN_LEFT);
	table_column(&table, "id_is_hash", NULL, 0);
	if (has_checksums)
		table_column(&table, "checksum", NULL, 0);
	vec_for_each(id, binaries) {
		const struct binary *binary = &catalog->code.binaries.items[*id];
		const char *path = catalog_text(catalog, binary->path);
		char text[BUILD_ID_TEXT_SIZE];

		if (binary->kind == BINARY_ANONYMOUS)
			continue;
		build_id_text(&binary->build_id, text);
		if (format == FORMAT_TABLE) {
			fprintf(terminal->file, "%s ", *text ? text : "-");
			text_write(terminal->file, path);
			putc('\n', terminal->file);
			continue;
		}
		table_text(&table, *text ? text : NULL);
		table_text(&table, path);
		table_bool(&table, binary->id_is_hash);
		if (has_checksums)
			table_count(&table, abc_checksum(&binary->build_id));
	}
	if (format != FORMAT_TABLE)
		table_write(&table, format, terminal);
}

static int discard(struct sink *sink maybe_unused, struct event *events maybe_unused,
		   size_t count maybe_unused, struct error *err maybe_unused)
{
	return 0;
}

/* An .aspt file lists what the runtime loaded, sampled or not. A filter narrows that to stacks. */
static int find_binaries(struct reader *reader, id_vec *out, struct error *err)
{
	if (reader->input.format != &aspt_format || reader->filter.active)
		return reader_binaries(reader, out, err);
	if (reader_run(reader, &(struct sink){ discard }, err) < 0)
		return error_result(err);
	for (uint32_t id = 1; id < reader->catalog.code.binaries.count; id++)
		vec_push(out, id);
	return 0;
}

static int run_modules(const struct command *command, int argc, char **argv, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	enum table_format format = FORMAT_TABLE;
	const struct option_group groups[] = { { "Options", specs, &format },
					       READER_OPTION_GROUPS(&reader.options) };
	auto_vec id_vec binaries = { 0 };
	struct destination destination;

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err) < 0 || find_binaries(&reader, &binaries, err) < 0 ||
	    destination_open(&destination, reader.options.output, false, err) < 0)
		return error_result(err);
	if (!binaries.count)
		say("no selected stack in %s has a frame in a known binary", reader_name(&reader));
	write_binaries(&reader.catalog, &binaries, format, &destination.terminal);
	return destination_close(&destination, err);
}

const struct command modules_command = {
	.name = "modules",
	.summary = "List the binaries in a recording's stacks, with their build ids",
	.details =
		"Each line is BUILD_ID PATH. A binary without a build id has a hash of its content\n"
		"there, or '-' if the input has neither. For an .aspt file they are the checksums of all\n"
		"the .abc files that were loaded.",
	.example = "pmccollect modules -i pmc.data",
	.run = run_modules,
};
