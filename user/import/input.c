// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/input.h"

#include "import/aspt/rows.h"
#include "import/perf/file.h"
#include "import/xctrace/tables.h"
#include "import/xentrace/records.h"
#include "store/reader.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* An .aspt file has no magic, so it comes last. */
static const struct source_format *const formats[] = {
	&recording_format, &perf_format, &spe_format, &xentrace_format,
	&xctrace_format,   &aspt_format, NULL
};

static bool is_bundle(const char *path)
{
	return strstr(file_base_name(path), ".trace") || strstr(path, ".trace/");
}

bool input_is_one_folder(const char *path)
{
	auto_free char *header = alloc_printf("%s/data", path);
	auto_fclose FILE *file = fopen(header, "re");
	char magic[8];

	return is_bundle(path) || (file && fread(magic, sizeof(magic), 1, file) &&
				   !memcmp(magic, "PERFILE2", sizeof(magic)));
}

static int refuse_folder(const char *path, struct error *err)
{
	if (!is_bundle(path))
		return error_result(err);
	return fail(
		err, EISDIR,
		"%s is an Instruments bundle; on a Mac, export a table from it, and read that:\n"
		"xctrace export --input %s --xpath '/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]' --output profile.xml",
		path, path);
}

/* With --threads or --kcore, perf makes a folder, and puts the header in its file "data". */
static int open_stream(struct stream *stream, const char *path, text_vec *made_paths,
		       struct error *err)
{
	int status = stream_open(stream, path, err);
	struct error ignored;

	if (status != -EISDIR)
		return status;
	vec_push(made_paths, alloc_printf("%s/data", path));
	return stream_open(stream, *vec_last(made_paths), &ignored) < 0 ? status : 0;
}

static const char *unpacker(const uint8_t *head, size_t size)
{
	static const char *const magics[][2] = {
		{ "\x1f\x8b", "zcat" },
		{ "\x28\xb5\x2f\xfd", "zstdcat" },
		{ "\xfd\x37zXZ", "xzcat" },
		{ "BZh", "bzcat" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (size >= strlen(magics[i][0]) &&
		    !memcmp(head, magics[i][0], strlen(magics[i][0])))
			return magics[i][1];
	}
	return NULL;
}

static const struct source_format *detect(struct stream *stream, struct error *err)
{
	const uint8_t *head;
	size_t size = stream_peek(stream, SOURCE_HEAD_SIZE, &head);

	for (const struct source_format *const *format = formats; size && *format; format++) {
		if ((*format)->detect(head, size))
			return *format;
	}
	if (stream_check(stream, err))
		return NULL;
	if (!size)
		error_set(
			err, ENODATA,
			"%s is empty, so it is not a recording; make one with 'pmccollect record'",
			stream->path);
	else if (unpacker(head, size))
		error_set(err, EBADMSG,
			  "%s is compressed; unpack it with '%s', into a file or into '-i -'",
			  stream->path, unpacker(head, size));
	else
		error_set(
			err, EBADMSG,
			"%s is not a recording: no known header at offset 0. Name a file from 'pmccollect record', perf, xentrace, 'xctrace export' or ArkCompiler's sampler with -i",
			stream->path);
	return NULL;
}

int input_open(struct input *input, const char *const *paths, size_t count, struct error *err)
{
	*input = (struct input){ 0 };
	for (size_t i = 0; i < count; i++) {
		struct stream *stream = vec_add(&input->streams);
		int status = open_stream(stream, paths[i], &input->made_paths, err);
		const struct source_format *format;

		if (status == -ENOENT)
			return fail(
				err, ENOENT,
				"%s does not exist; name an input with -i, or make one with 'pmccollect record'",
				paths[i]);
		if (status < 0)
			return status == -EISDIR ? refuse_folder(paths[i], err) : status;
		format = detect(stream, err);
		if (!format)
			return error_result(err);
		if (i && (format != input->format || !format->combines_files))
			return fail(
				err, EINVAL,
				"cannot read %s together with %s: only xctrace exports combine; give -i once",
				paths[i], paths[0]);
		input->format = format;
	}
	return 0;
}

void input_open_view(struct input *view, const struct input *of)
{
	*view = (struct input){ .format = of->format };
	vec_for_each(stream, &of->streams)
		stream_open_view(vec_add(&view->streams), stream);
}

void input_close(struct input *input)
{
	vec_for_each(stream, &input->streams)
		stream_close(stream);
	vec_fini(&input->streams);
	vec_for_each(path, &input->made_paths)
		free((char *)*path);
	vec_fini(&input->made_paths);
}

static int read_as_one_run(const struct source_format *format, struct source *source,
			   struct error *err)
{
	struct event begin = event_of(EVENT_RUN_BEGIN), end = event_of(EVENT_RUN_END);

	catalog_add_run(source->catalog);
	if (sink_take(source->sink, &begin, 1, err) < 0 || format->read(source, err) < 0)
		return error_result(err);
	catalog_last_run(source->catalog)->finished = !source->catalog->census.incomplete;
	return sink_take(source->sink, &end, 1, err);
}

int input_read(struct input *input, const struct source_options *options, struct catalog *catalog,
	       struct sink *sink, struct error *err)
{
	struct source source = { input->streams.items, input->streams.count, options, catalog,
				 sink };
	int status;

	catalog->format = input->format->name;
	status = input->format->has_runs ? input->format->read(&source, err) :
					   read_as_one_run(input->format, &source, err);
	vec_for_each(stream, &input->streams) {
		if (stream_check(stream, err))
			return error_result(err);
	}
	return status;
}
