// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/document.h"

#if HAVE_EXPAT
#include <ctype.h>
#include <expat.h>
#include <iconv.h>
#include <inttypes.h>

#include "import/xctrace/cells.h"
#include "util/alloc.h"
#include "util/scope.h"

/* expat 2.9 deprecates the names on the right. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#define XML_GetCurrentByteCount64 XML_GetCurrentByteCount
#endif

#define CHUNK_SIZE ((size_t)256 * 1024)
#define DECLARATION_SIZE 128
#define MAX_NESTING 64
#define MAX_TEXT_BYTES (1U << 20)

struct document {
	struct xc_export *export;
	XML_Parser parser;
	struct error *err;
	bool failed;
	bool began;
	bool is_contents;
	bool takes_rows; /* the open table is one with samples */
	struct xc_place place;
	uint64_t whole_to; /* the end of the last whole row */
	byte_vec text;
	struct xc_cells cells;
	size_t depth;
	struct xc_element open[MAX_NESTING + 1]; /* 0 stands for the root's parent */
};

static int fail_here(struct document *document)
{
	return fail_within(document->err, "line %lu, offset %ld",
			   (unsigned long)XML_GetCurrentLineNumber64(document->parser),
			   (long)MAX(XML_GetCurrentByteIndex64(document->parser), 0));
}

static void stop_on_failure(struct document *document, int result)
{
	if (result >= 0)
		return;
	document->failed = fail_here(document);
	XML_StopParser(document->parser, XML_FALSE);
}

/* N, from "step[N]" in an xpath. */
static uint32_t index_in(const char *xpath, const char *step)
{
	const char *at = xpath ? strstr(xpath, step) : NULL;

	return at ? strtoul(at + strlen(step), NULL, 10) : 0;
}

static int open_table(struct document *document, const char *schema)
{
	struct xc_export *export = document->export;

	document->place.schema = xc_schema_named(schema);
	document->takes_rows = document->place.schema != XC_SCHEMA_COUNT;
	if (!document->takes_rows) {
		export->other_schema = catalog_string(export->tables.catalog, schema);
		return 0;
	}
	if (export->tables.list.count == XC_MAX_TABLES)
		return fail(document->err, E2BIG, "more than %d tables, which is the limit",
			    XC_MAX_TABLES);
	vec_add(&export->tables.list)->place = document->place;
	return 0;
}

static int open_element(struct document *document, const char *name, const char **attributes)
{
	const char *schema;

	if (document->depth == MAX_NESTING)
		return fail(document->err, E2BIG, "elements nest deeper than the limit of %d",
			    MAX_NESTING);
	document->text.count = 0;
	document->began = true;
	if (++document->depth == 1)
		document->is_contents = !strcmp(name, "trace-toc");
	if (document->is_contents) {
		xc_contents_take(&document->export->contents, &document->place, name, attributes);
		return 0;
	}
	if (document->depth == 2) {
		document->takes_rows = false;
		document->place.run = index_in(xc_attribute(attributes, "xpath"), "/run[");
		document->place.index = index_in(xc_attribute(attributes, "xpath"), "/table[");
	}
	if (!strcmp(name, "schema") && (schema = xc_attribute(attributes, "name")) &&
	    open_table(document, schema) < 0)
		return error_result(document->err);
	return xc_element_open(&document->cells, &document->open[document->depth], name, attributes,
			       document->err);
}

static int close_element(struct document *document)
{
	struct xc_element *element = &document->open[document->depth--];

	if (document->is_contents)
		return 0;
	document->cells.stacks.offset = XML_GetCurrentByteIndex64(document->parser);
	*vec_add(&document->text) = '\0';
	document->text.count = 0;
	if (xc_element_close(&document->cells, element, (char *)document->text.items, element - 1,
			     document->err) < 0)
		return error_result(document->err);
	if (element->tag != XC_ROW)
		return 0;
	document->whole_to =
		document->cells.stacks.offset + XML_GetCurrentByteCount64(document->parser);
	if (document->takes_rows)
		return xc_add_row(&document->cells, element, document->err);
	document->export->tables.catalog->census.unknown_records++;
	return 0;
}

/* expat may still call a handler after it has been told to stop. */
static void XMLCALL on_start(void *data, const char *name, const char **attributes)
{
	struct document *document = data;

	if (!document->failed)
		stop_on_failure(document, open_element(document, name, attributes));
}

static void XMLCALL on_end(void *data, const char *name maybe_unused)
{
	struct document *document = data;

	if (!document->failed)
		stop_on_failure(document, close_element(document));
}

static void XMLCALL on_text(void *data, const char *text, int length)
{
	struct document *document = data;

	if (document->failed || !xc_element_wants_text(&document->open[document->depth]))
		return;
	if (document->text.count + length <= MAX_TEXT_BYTES)
		vec_append(&document->text, text, (size_t)length);
	else
		stop_on_failure(document, fail(document->err, E2BIG,
					       "an element's text is past the limit of %u bytes",
					       MAX_TEXT_BYTES));
}

static void XMLCALL on_doctype(void *data, const char *name maybe_unused,
			       const char *system_id maybe_unused,
			       const char *public_id maybe_unused, int has_declarations)
{
	struct document *document = data;

	if (has_declarations)
		stop_on_failure(
			document,
			fail(document->err, EBADMSG,
			     "entity and other declarations are refused: xctrace writes none, so remove the DOCTYPE"));
}

static int explain_failure(struct document *document, const struct stream *stream, bool at_end)
{
	struct catalog *catalog = document->export->tables.catalog;
	enum XML_Error code = XML_GetErrorCode(document->parser);

	if (document->failed)
		return error_result(document->err);
	if (at_end &&
	    (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
	     code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION)) {
		catalog->census.incomplete = true;
		warnings_add(
			&catalog->warnings,
			"%s is cut short: it is incomplete, and its whole rows end at offset %" PRIu64,
			stream->path, document->whole_to);
		return 0;
	}
	error_set(document->err, EBADMSG, "not well-formed XML (%s); %s", XML_ErrorString(code),
		  !document->depth && document->began ? "give each document its own -i" :
							"export it again");
	return fail_here(document);
}

static int parse(struct document *document, struct stream *stream)
{
	const uint8_t *data;
	size_t size;

	XML_SetUserData(document->parser, document);
	XML_SetElementHandler(document->parser, on_start, on_end);
	XML_SetCharacterDataHandler(document->parser, on_text);
	XML_SetStartDoctypeDeclHandler(document->parser, on_doctype);
	do {
		size = stream_peek(stream, CHUNK_SIZE, &data);
		if (XML_Parse(document->parser, (const char *)data, (int)size, !size) !=
		    XML_STATUS_OK)
			return explain_failure(document, stream, !size);
		stream_skip(stream, size);
	} while (size);
	return 0;
}

/*
 * Saving to or from UTF-16 often leaves the declaration's encoding as it was, so the bytes decide.
 * NULL leaves it to the declaration.
 */
static const char *actual_encoding(struct stream *stream)
{
	const uint8_t *head, *end;
	size_t size = stream_peek(stream, DECLARATION_SIZE, &head);

	if (size < 2)
		return NULL;
	if (!head[0] || !head[1] || !memcmp(head, "\xff\xfe", 2) || !memcmp(head, "\xfe\xff", 2))
		return "UTF-16";
	end = memchr(head, '>', size);
	return end && memmem(head, end - head, "-16", 3) ? "UTF-8" : NULL;
}

/* Teaches expat a single-byte encoding that it lacks, such as windows-1252. */
static int describe_encoding(void *data maybe_unused, const char *name, XML_Encoding *encoding)
{
	iconv_t converter = iconv_open("WCHAR_T", name);

	if ((intptr_t)converter == -1)
		return XML_STATUS_ERROR;
	for (int byte = 0; byte < 256; byte++) {
		char in = (char)byte, *from = &in;
		wchar_t out = -1;
		char *to = (char *)&out;

		iconv(converter, &from, &(size_t){ 1 }, &to, &(size_t){ sizeof(out) });
		encoding->map[byte] = out;
	}
	iconv_close(converter);
	return XML_STATUS_OK;
}

/* XML allows nothing before its declaration, but pasting often leaves a blank line there. */
static void skip_leading_space(struct stream *stream)
{
	const uint8_t *head;

	while (stream_peek(stream, 2, &head) == 2 && isspace(head[0]) && head[1])
		stream_skip(stream, 1);
}

int xc_read_document(struct xc_export *export, struct stream *stream, struct error *err)
{
	auto_free struct document *document = alloc_one(struct document);
	int result;

	document->export = export;
	document->err = err;
	skip_leading_space(stream);
	document->parser = XML_ParserCreate(actual_encoding(stream));
	if (!document->parser)
		memory_exhausted();
	XML_SetUnknownEncodingHandler(document->parser, describe_encoding, NULL);
	xc_cells_init(&document->cells, &export->tables);
	result = parse(document, stream);

	XML_ParserFree(document->parser);
	xc_cells_fini(&document->cells);
	vec_fini(&document->text);
	for (size_t i = 0; i < ARRAY_SIZE(document->open); i++)
		vec_fini(&document->open[i].stack.frames);
	return result;
}

#else

int xc_read_document(struct xc_export *export maybe_unused, struct stream *stream maybe_unused,
		     struct error *err)
{
	return fail(
		err, ENOTSUP,
		"this build has no expat, which xctrace exports need; install libexpat1-dev and build again");
}

#endif
