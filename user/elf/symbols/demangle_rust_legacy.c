// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/demangle_rust.h"
#include "elf/symbols/unicode.h"

#define HEX_DIGITS "0123456789abcdef"
#define HASH_DIGITS 16
#define HASH_LENGTH (1 + HASH_DIGITS)

static bool is_hash(const char *text)
{
	return *text == 'h' && strspn(text + 1, HEX_DIGITS) == HASH_DIGITS;
}

/* The character for the @code between two dollar signs, or 0. */
static uint64_t unescape(const char *code, size_t length)
{
	static const char *const escapes[] = {
		"@SP", "*BP", "&RF", "<LT", ">GT", "(LP", ")RP", ",C"
	};

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (strlen(escapes[i] + 1) == length && !memcmp(escapes[i] + 1, code, length))
			return (uint8_t)escapes[i][0];
	}
	if (*code != 'u' || strspn(code + 1, HEX_DIGITS) != length - 1)
		return 0;
	return strtoull(code + 1, NULL, 16);
}

/* From an escape that makes no sense onwards, the text stays as it is. */
static bool add_element(struct demangled *out, const char *at, const char *end)
{
	if (end - at > 1 && !strncmp(at, "_$", 2))
		at++;
	while (at < end) {
		if (*at == '$') {
			const char *close = memchr(at + 1, '$', end - at - 1);
			uint64_t point = close ? unescape(at + 1, close - at - 1) : 0;

			if (unicode_is_control(point) || !unicode_add(out, point))
				break;
			at = close + 1;
		} else {
			size_t length = end - at > 1 && !strncmp(at, "..", 2) ? 2 : 1;

			if (!demangled_add(out, length == 2 ? "::" : at, length))
				return false;
			at += length;
		}
	}
	return demangled_add(out, at, end - at);
}

static bool add_mangled(struct demangled *out, const char *at, const char *end)
{
	for (bool is_first = true; *at >= '1' && *at <= '9'; is_first = false) {
		char *text;
		size_t length = strtoull(at, &text, 10);

		if (length >= (size_t)(end - text))
			return false;
		at = text + length;
		if (*at == 'E')
			return !is_first && length == HASH_LENGTH && is_hash(text) &&
			       (!at[1] || at[1] == '.');
		if ((!is_first && !demangled_add(out, "::", 2)) || !add_element(out, text, at))
			return false;
	}
	return false;
}

bool demangle_rust_legacy(const char *name, struct demangled *out)
{
	size_t length = strlen(name), tail = strlen("::") + HASH_LENGTH;
	const char *end = name + length;

	if (!strncmp(name, "_ZN", 3))
		return strstr(name, "17h") && add_mangled(out, name + 3, end);
	/* Taken as one element, it keeps the '_' of "::_{{closure}}", as stack collapsers do. */
	return length > tail && !strncmp(end - tail, "::", 2) && is_hash(end - HASH_LENGTH) &&
	       add_element(out, name, end - tail);
}
