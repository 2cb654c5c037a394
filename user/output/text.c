// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text.h"

#include <math.h>
#include <string.h>

#include "util/alloc.h"
#include "util/scope.h"

void text_set_style(const struct terminal *terminal, enum text_style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0", [STYLE_BOLD] = "1",    [STYLE_DIM] = "2",
		[STYLE_RED] = "31",  [STYLE_YELLOW] = "33", [STYLE_GREEN] = "32",
	};

	if (terminal->colour)
		fprintf(terminal->file, "\033[%sm", codes[style]);
}

uint32_t utf8_next(const char **text)
{
	static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *at = (const unsigned char *)(*text)++;
	unsigned int more = (at[0] >= 0xc0) + (at[0] >= 0xe0) + (at[0] >= 0xf0);
	uint32_t character = at[0] & (0x3f >> more);

	if (at[0] < 0x80)
		return at[0];
	if (!more || at[0] >= 0xf8)
		return UTF8_INVALID;
	for (unsigned int i = 1; i <= more; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return UTF8_INVALID;
		character = character << 6 | (at[i] & 0x3f);
	}
	if (character < smallest[more] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return UTF8_INVALID;
	*text += more;
	return character;
}

bool utf8_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       /* Line separators, and the marks that reorder text. */
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
	       character == 0xffff || character == UTF8_INVALID;
}

/* The length of @text if it is all printable ASCII, as most is; else SIZE_MAX. */
static size_t plain_length(const char *text)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at >= ' ' && *at <= '~')
		at++;
	return *at ? SIZE_MAX : (size_t)((const char *)at - text);
}

char *text_escaped(const char *text)
{
	char *escaped, *out;

	if (plain_length(text) != SIZE_MAX)
		return alloc_string(text);
	out = escaped = alloc_resize(NULL, strlen(text) + 1, 4);
	while (*text) {
		const char *start = text;
		bool control = utf8_is_control(utf8_next(&text));

		for (; start < text; start++) {
			if (!control)
				*out++ = *start;
			else if (*start == '\n')
				out = stpcpy(out, "\\n");
			else
				out += snprintf(out, 5, "\\x%02x", (unsigned char)*start);
		}
	}
	*out = '\0';
	return escaped;
}

void text_write(FILE *out, const char *text)
{
	text_write_within(out, text, SIZE_MAX);
}

/* wcwidth() would need a UTF-8 locale, which a test image often lacks. */
static size_t character_width(uint32_t character)
{
	static const uint32_t wide[][2] = {
		{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf },	  { 0xac00, 0xd7a3 },	{ 0xf900, 0xfaff },
		{ 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};

	if (character >= 0x300 && character <= 0x36f)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(wide) && character >= wide[i][0]; i++) {
		if (character <= wide[i][1])
			return 2;
	}
	return 1;
}

/* The end of the longest start of @text that fits @width, and in *@used its columns. */
static const char *fitting_end(const char *text, size_t width, size_t *used)
{
	for (*used = 0; *text;) {
		const char *next = text;
		size_t columns = character_width(utf8_next(&next));

		if (*used + columns > width)
			break;
		*used += columns;
		text = next;
	}
	return text;
}

size_t text_width(const char *text)
{
	auto_free char *escaped = NULL;
	size_t width = plain_length(text);

	if (width != SIZE_MAX)
		return width;
	escaped = text_escaped(text);
	fitting_end(escaped, SIZE_MAX, &width);
	return width;
}

static size_t write_escaped_within(FILE *out, const char *text, size_t width)
{
	auto_free char *escaped = text_escaped(text);
	size_t used;
	const char *end = fitting_end(escaped, width, &used);
	bool mark_cut = *end && width > 2;

	if (mark_cut)
		end = fitting_end(escaped, width - 2, &used);
	fwrite(escaped, 1, end - escaped, out);
	if (mark_cut)
		fputs("..", out);
	return used + (mark_cut ? 2 : 0);
}

size_t text_write_within(FILE *out, const char *text, size_t width)
{
	size_t length = plain_length(text);

	if (length == SIZE_MAX || length > width)
		return write_escaped_within(out, text, width);
	fwrite_unlocked(text, 1, length, out);
	return length;
}

void text_write_xml(FILE *out, const char *text, size_t room)
{
	auto_free char *escaped = text_escaped(text);
	bool is_cut = text_width(text) > room;
	size_t written = 0;

	for (const char *at = escaped; *at && (!is_cut || written + 2 < room); written++) {
		const char *start = at;
		uint32_t character = utf8_next(&at);

		if (character == '<' || character == '>' || character == '&')
			fputs(character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;", out);
		else if (character == '"')
			fputs("&quot;", out);
		else
			fwrite(start, 1, at - start, out);
	}
	if (is_cut)
		fputs("..", out);
}

void text_paragraph(const struct terminal *terminal, const char *format, ...)
{
	auto_free char *raw = NULL;
	auto_free char *escaped = NULL;
	va_list args;

	va_start(args, format);
	raw = alloc_vprintf(format, args);
	va_end(args);
	escaped = text_escaped(raw);
	for (const char *line = escaped;;) {
		size_t used;
		const char *end =
			fitting_end(line, terminal->width >= 2 ? terminal->width : SIZE_MAX, &used);
		const char *space = *end ? memrchr(line, ' ', end - line + 1) : NULL;

		if (space && space > line)
			end = space;
		fprintf(terminal->file, "%.*s\n", (int)(end - line), line);
		line = end + (*end == ' ');
		if (!*line)
			break;
	}
}

struct short_text text_count(uint64_t count)
{
	struct short_text result;
	char digits[24], *out = result.text;
	int length = 0;

	do {
		digits[length++] = '0' + count % 10;
	} while (count /= 10);
	while (length--) {
		*out++ = digits[length];
		if (length && length % 3 == 0)
			*out++ = ',';
	}
	*out = '\0';
	return result;
}

/* By hand where the rounding is beyond doubt: printf takes a thousand instructions. */
struct short_text text_fixed(double value, int decimals)
{
	static const double scales[] = { 1, 10, 100, 1000 };
	double scaled = value * scales[decimals];
	struct short_text result;
	char digits[16], *out = result.text;
	int length = 0;

	if (signbit(value) || !(scaled < 1e9) || fabs(scaled - floor(scaled) - 0.5) < 1e-6) {
		snprintf(result.text, sizeof(result.text), "%.*f", decimals, value);
		return result;
	}
	for (uint32_t left = lround(scaled); left || length <= decimals; left /= 10)
		digits[length++] = '0' + left % 10;
	while (length--) {
		*out++ = digits[length];
		if (length && length == decimals)
			*out++ = '.';
	}
	*out = '\0';
	return result;
}

struct short_text text_duration(double ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	struct short_text result;
	size_t unit = 0, length;

	for (; fabs(ns) >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	result = text_fixed(ns, unit ? 3 : 0);
	length = strlen(result.text);
	memccpy(result.text + length, units[unit], '\0', sizeof(result.text) - 1 - length);
	result.text[sizeof(result.text) - 1] = '\0';
	return result;
}

struct short_text text_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KB", "MB", "GB", "TB" };
	struct short_text result;
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit && size != floor(size) ? 1 : 0,
		 size, units[unit]);
	return result;
}

struct short_text text_real(double value)
{
	double size = fabs(value);
	struct short_text result;

	if (size >= 1000 && size < 1e18)
		snprintf(result.text, sizeof(result.text), "%s%.30s", value < 0 ? "-" : "",
			 text_count(llround(size)).text);
	else if (size == 0 || (size >= 0.1 && size < 1000))
		result = text_fixed(value, 2);
	else
		snprintf(result.text, sizeof(result.text), "%.3g", value);
	return result;
}

struct short_text text_change(double percent)
{
	struct short_text result = { "0%" };
	double size = fabs(percent);

	if (isinf(percent))
		strcpy(result.text, "from 0");
	else if (size >= 1e6)
		snprintf(result.text, sizeof(result.text), "%+.3g%%", percent);
	else if (size)
		snprintf(result.text, sizeof(result.text), "%+.*f%%",
			 size >= 10  ? 1 :
			 size >= 0.1 ? 2 :
				       4,
			 percent);
	return result;
}
