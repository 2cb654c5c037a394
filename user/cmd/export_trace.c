// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cmd/export.h"
#include "output/trace.h"

static int write_trace(struct reader *reader, FILE *out, struct error *err)
{
	struct trace_writer *writer = trace_writer_new(out, &reader->functions, &reader->filter);
	int status = reader_run(reader, trace_writer_sink(writer), err);

	if (status >= 0 && !trace_writer_finish(writer))
		status = fail(
			err, ENODATA,
			"%s (%s) has neither context switches nor samples with times; try 'pmccollect info'",
			reader_name(reader), reader->catalog.format);
	trace_writer_free(writer);
	return status;
}

int export_trace(struct export *export, struct error *err)
{
	struct reader *reader = &export->reader;
	struct destination destination;

	if (destination_open(&destination, reader->options.output, false, err) < 0)
		return error_result(err);
	reader->no_progress = isatty(fileno(destination.terminal.file));
	if (write_trace(reader, destination.terminal.file, err) >= 0)
		return destination_close(&destination, err);
	destination_abandon(&destination);
	return error_result(err);
}
