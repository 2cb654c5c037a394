// SPDX-License-Identifier: GPL-2.0-or-later
/* The xctrace source. tables.h shows how the parts fit. */

#include "import/xctrace/document.h"
#include "util/scope.h"

#define EXPORT_HINT                                                                                \
	"xctrace export --input NAME.trace --xpath '/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]'"

static bool detect(const uint8_t *head, size_t size)
{
	char ascii[SOURCE_HEAD_SIZE + 1];
	size_t length = 0;

	/* Leaving out all but ASCII sees through a byte-order mark and through UTF-16. */
	for (size_t i = 0; i < MIN(size, SOURCE_HEAD_SIZE); i++) {
		if (head[i] > ' ' && head[i] < 0x7f)
			ascii[length++] = (char)head[i];
	}
	ascii[length] = '\0';
	return *ascii == '<' && (strstr(ascii, "trace-query-result") || strstr(ascii, "trace-toc"));
}

static void export_fini(struct xc_export *export)
{
	xc_tables_fini(&export->tables);
	xc_contents_fini(&export->contents);
}

static int fail_without_tables(const struct xc_export *export, struct error *err)
{
	if (export->other_schema)
		return fail(
			err, ENODATA,
			"the table '%.80s' has no samples; export time-profile, time-sample, cpu-profile, counters-profile or kdebug-counters-with-time-sample, as in: " EXPORT_HINT,
			catalog_text(export->tables.catalog, export->other_schema));
	return fail(
		err, ENODATA,
		"there is no table of samples, as a table of contents only lists them; export one, and add it with -i: " EXPORT_HINT);
}

static int read_export(struct source *source, struct error *err)
{
	scoped(export_fini) struct xc_export export = { .contents.catalog = source->catalog };

	xc_tables_init(&export.tables, source->catalog);
	for (size_t i = 0; i < source->stream_count; i++) {
		if (xc_read_document(&export, &source->streams[i], err) < 0)
			return fail_within(err, "%s", source->streams[i].path);
	}
	if (!export.tables.list.count && !source->catalog->census.incomplete)
		return fail_without_tables(&export, err);
	vec_for_each(table, &export.tables.list) {
		if (xc_name_counters(&export.contents, table, err) < 0)
			return error_result(err);
	}
	/* Times count from the start of the recording, as Instruments shows them. */
	catalog_last_run(source->catalog)->start_ns = 0;
	return xc_tables_send(&export.tables, source->sink, err);
}

const struct source_format xctrace_format = {
	.name = "xctrace",
	.combines_files = true,
	.detect = detect,
	.read = read_export,
};
