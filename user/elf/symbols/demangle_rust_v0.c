// SPDX-License-Identifier: GPL-2.0-or-later
/* The grammar is in the rustc book, under "v0 Symbol Format". This prints as it parses. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "elf/symbols/demangle_rust.h"
#include "elf/symbols/unicode.h"

#define MAX_DEPTH 1000
#define MAX_LIFETIMES 1024
#define HEX_DIGITS "0123456789abcdef"

/* NOLINTBEGIN(misc-no-recursion): bounded by MAX_DEPTH. */

struct parser {
	const char *start; /* back-references count from here */
	const char *at;
	const char *end;
	struct demangled *out;
	bool failed; /* it stays set, and then every letter reads as NUL */
	bool quiet; /* in a part that is not shown */
	unsigned int depth;
	size_t steps_left;
	uint64_t lifetimes; /* that the enclosing binders have named */
};

struct word {
	const char *text;
	size_t length;
	bool is_punycode;
};

/* Where a path, type or constant stands, which decides its punctuation. */
enum position {
	IN_TYPE,
	IN_VALUE,
	IN_DYN /* a trait whose bindings follow: leave the '<' of its arguments open */
};

typedef bool rule(struct parser *parser, enum position place);
static rule path, type, constant;

static char next(struct parser *parser)
{
	parser->failed |= parser->at >= parser->end;
	return parser->failed ? '\0' : *parser->at++;
}

static bool accept(struct parser *parser, char letter)
{
	return !parser->failed && *parser->at == letter && next(parser);
}

static void put_bytes(struct parser *parser, const char *text, size_t length)
{
	parser->failed |= !parser->quiet && !demangled_add(parser->out, text, length);
}

static void put(struct parser *parser, const char *text)
{
	put_bytes(parser, text, strlen(text));
}

static void put_number(struct parser *parser, uint64_t number, bool in_hex)
{
	char text[24];

	snprintf(text, sizeof(text), in_hex ? "%" PRIx64 : "%" PRIu64, number);
	put(parser, text);
}

static void put_word(struct parser *parser, struct word word)
{
	if (!word.is_punycode)
		put_bytes(parser, word.text, word.length);
	else if (!parser->quiet)
		parser->failed |= !unicode_add_punycode(parser->out, word.text, word.length);
}

static uint64_t base_62(struct parser *parser)
{
	uint64_t value = 0;

	if (accept(parser, '_'))
		return 0;
	for (int letter; (letter = (uint8_t)next(parser)) != '_' && !parser->failed;) {
		parser->failed |= !isalnum(letter);
		value = value * 62 + (isdigit(letter) ? letter - '0' :
				      islower(letter) ? letter - 'a' + 10 :
							letter - 'A' + 36);
	}
	return value + 1;
}

static uint64_t optional_number(struct parser *parser, char tag)
{
	return accept(parser, tag) ? base_62(parser) + 1 : 0;
}

static struct word identifier(struct parser *parser)
{
	struct word word = { "", .is_punycode = accept(parser, 'u') };
	size_t length = 0;
	char *rest;

	parser->failed |= !isdigit((uint8_t)*parser->at);
	if (!parser->failed && !accept(parser, '0')) {
		length = strtoull(parser->at, &rest, 10);
		parser->at = rest;
	}
	accept(parser, '_');
	parser->failed |= length > (size_t)(parser->end - parser->at);
	if (!parser->failed) {
		word = (struct word){ parser->at, length, word.is_punycode };
		parser->at += length;
	}
	return word;
}

/* Apply @parse here, or where a back-reference points. Returns whether a '<' was left open. */
static bool descend(struct parser *parser, rule *parse, enum position place)
{
	const char *origin = parser->at;
	bool is_open = false;

	parser->failed |= parser->depth == MAX_DEPTH || !parser->steps_left--;
	if (parser->failed)
		return false;
	parser->depth++;
	if (accept(parser, 'B')) {
		uint64_t target = base_62(parser);
		const char *resume = parser->at;

		parser->failed |= target >= (uint64_t)(origin - parser->start);
		if (!parser->failed && !parser->quiet) {
			parser->at = parser->start + target;
			is_open = descend(parser, parse, place);
			parser->at = resume;
		}
	} else {
		is_open = parse(parser, place);
	}
	parser->depth--;
	return is_open;
}

/* Items up to an 'E'. Returns their number. */
static size_t list(struct parser *parser, rule *parse, enum position place, const char *separator)
{
	size_t count = 0;

	while (!parser->failed && !accept(parser, 'E')) {
		put(parser, count++ ? separator : "");
		parse(parser, place);
	}
	return count;
}

static bool any_type(struct parser *parser, enum position place)
{
	return descend(parser, type, place);
}

static bool any_constant(struct parser *parser, enum position place)
{
	return descend(parser, constant, place);
}

static void tuple(struct parser *parser, rule *parse, enum position place)
{
	put(parser, "(");
	put(parser, list(parser, parse, place, ", ") == 1 ? ",)" : ")");
}

static void skip_path(struct parser *parser)
{
	bool was_quiet = parser->quiet;

	parser->quiet = true;
	descend(parser, path, IN_TYPE);
	parser->quiet = was_quiet;
}

/* @index counts back from the innermost binder; 0 is an erased lifetime. */
static void put_lifetime(struct parser *parser, uint64_t index)
{
	uint64_t number = parser->lifetimes - index;

	parser->failed |= index > parser->lifetimes && !parser->quiet;
	put(parser, !index || number >= 26 ? "'_" : "'");
	if (index && number < 26)
		put_bytes(parser, &(char){ (char)('a' + number) }, 1);
	else if (index)
		put_number(parser, number, false);
}

/* The caller restores ->lifetimes at the end of its scope. */
static void binder(struct parser *parser)
{
	uint64_t count = optional_number(parser, 'G');

	parser->failed |= count > MAX_LIFETIMES;
	for (uint64_t i = 0; i < count && !parser->failed && !parser->quiet; i++) {
		put(parser, i ? ", " : "for<");
		parser->lifetimes++;
		put_lifetime(parser, 1);
	}
	put(parser, count ? "> " : "");
}

static bool generic_argument(struct parser *parser, enum position place)
{
	if (accept(parser, 'L'))
		put_lifetime(parser, base_62(parser));
	else
		descend(parser, accept(parser, 'K') ? constant : type, place);
	return false;
}

static void nested_path(struct parser *parser, enum position place)
{
	char namespace[] = { next(parser), '\0' };
	uint64_t number;
	struct word name;

	parser->failed |= !isalpha((uint8_t) * namespace);
	descend(parser, path, place);
	number = optional_number(parser, 's');
	name = identifier(parser);
	if (islower((uint8_t) * namespace)) {
		put(parser, name.length ? "::" : "");
		put_word(parser, name);
		return;
	}
	put(parser, "::{");
	put(parser, *namespace == 'C' ? "closure" : *namespace == 'S' ? "shim" : namespace);
	put(parser, name.length ? ":" : "");
	put_word(parser, name);
	put(parser, "#");
	put_number(parser, number, false);
	put(parser, "}");
}

static bool path(struct parser *parser, enum position place)
{
	enum position inner = place == IN_DYN ? IN_TYPE : place;
	char tag = next(parser);

	if (tag == 'C') {
		optional_number(parser, 's');
		put_word(parser, identifier(parser));
	} else if (tag == 'N') {
		nested_path(parser, inner);
	} else if (tag == 'I') {
		descend(parser, path, inner);
		put(parser, place == IN_VALUE ? "::<" : "<");
		list(parser, generic_argument, IN_TYPE, ", ");
		put(parser, place == IN_DYN ? "" : ">");
	} else if (tag == 'M' || tag == 'X' || tag == 'Y') {
		if (tag != 'Y') {
			optional_number(parser, 's');
			skip_path(parser);
		}
		put(parser, "<");
		any_type(parser, IN_TYPE);
		if (tag != 'M') {
			put(parser, " as ");
			descend(parser, path, IN_TYPE);
		}
		put(parser, ">");
	} else {
		parser->failed = true;
	}
	return tag == 'I' && place == IN_DYN;
}

static void function_type(struct parser *parser)
{
	uint64_t outer = parser->lifetimes;

	binder(parser);
	put(parser, accept(parser, 'U') ? "unsafe " : "");
	if (accept(parser, 'K')) {
		struct word abi = accept(parser, 'C') ? (struct word){ "C", .length = 1 } :
							identifier(parser);

		put(parser, "extern \"");
		for (size_t i = 0; i < abi.length; i++)
			put_bytes(parser, abi.text[i] == '_' ? "-" : &abi.text[i], 1);
		put(parser, "\" ");
	}
	put(parser, "fn(");
	list(parser, any_type, IN_TYPE, ", ");
	put(parser, ")");
	if (!accept(parser, 'u')) {
		put(parser, " -> ");
		any_type(parser, IN_TYPE);
	}
	parser->lifetimes = outer;
}

static bool dyn_trait(struct parser *parser, enum position place)
{
	bool is_open = descend(parser, path, place);

	for (; accept(parser, 'p'); is_open = true) {
		put(parser, is_open ? ", " : "<");
		put_word(parser, identifier(parser));
		put(parser, " = ");
		generic_argument(parser, IN_TYPE);
	}
	put(parser, is_open ? ">" : "");
	return false;
}

static void dyn_type(struct parser *parser)
{
	uint64_t outer = parser->lifetimes, lifetime;

	put(parser, "dyn ");
	binder(parser);
	list(parser, dyn_trait, IN_DYN, " + ");
	parser->lifetimes = outer;
	parser->failed |= next(parser) != 'L';
	lifetime = base_62(parser);
	if (lifetime) {
		put(parser, " + ");
		put_lifetime(parser, lifetime);
	}
}

static void reference_type(struct parser *parser, bool is_mutable)
{
	uint64_t lifetime = accept(parser, 'L') ? base_62(parser) : 0;

	put(parser, "&");
	if (lifetime) {
		put_lifetime(parser, lifetime);
		put(parser, " ");
	}
	put(parser, is_mutable ? "mut " : "");
	any_type(parser, IN_TYPE);
}

static bool type(struct parser *parser, enum position place)
{
	static const char *const basic[26] = { "i8",  "bool", "char",  "f64",	"str", "f32",
					       NULL,  "u8",   "isize", "usize", NULL,  "i32",
					       "u32", "i128", "u128",  "_",	NULL,  NULL,
					       "i16", "u16",  "()",    "...",	NULL,  "i64",
					       "u64", "!" };
	char tag = next(parser);

	if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
		put(parser, basic[tag - 'a']);
	} else if (tag == 'R' || tag == 'Q') {
		reference_type(parser, tag == 'Q');
	} else if (tag == 'P' || tag == 'O') {
		put(parser, tag == 'P' ? "*const " : "*mut ");
		any_type(parser, place);
	} else if (tag == 'A' || tag == 'S') {
		put(parser, "[");
		any_type(parser, place);
		if (tag == 'A') {
			put(parser, "; ");
			any_constant(parser, IN_VALUE);
		}
		put(parser, "]");
	} else if (tag == 'T') {
		tuple(parser, any_type, place);
	} else if (tag == 'F') {
		function_type(parser);
	} else if (tag == 'D') {
		dyn_type(parser);
	} else if (tag) {
		parser->at--;
		path(parser, place);
	}
	return false;
}

static struct word hex_digits(struct parser *parser)
{
	struct word digits = { parser->at,
			       .length = parser->failed ? 0 : strspn(parser->at, HEX_DIGITS) };

	parser->at += digits.length;
	parser->failed |= next(parser) != '_';
	return digits;
}

static uint64_t hex_value(const char *digits, size_t count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 4 | (strchr(HEX_DIGITS, *digits++) - HEX_DIGITS);
	return value;
}

/* As in a literal between two of @quote. */
static void put_character(struct parser *parser, uint64_t point, char quote)
{
	static const char plain[] = "\t\r\n\\", escaped[] = "trn\\0";
	const char *special = point < 0x80 ? strchr(plain, (int)point) : NULL;

	if (special || point == (uint8_t)quote) {
		put(parser, "\\");
		put_bytes(parser, special ? &escaped[special - plain] : &quote, 1);
	} else if (unicode_is_control(point)) {
		put(parser, "\\u{");
		put_number(parser, point, true);
		put(parser, "}");
	} else if (!parser->quiet) {
		parser->failed |= !unicode_add(parser->out, point);
	}
}

static void string_constant(struct parser *parser)
{
	struct word digits = hex_digits(parser);

	parser->failed |= digits.length % 2;
	put(parser, "\"");
	for (size_t i = 0; i < digits.length && !parser->failed; i += 2) {
		char byte = (char)hex_value(digits.text + i, 2);

		/* It is UTF-8 already. */
		if (byte & 0x80)
			put_bytes(parser, &byte, 1);
		else
			put_character(parser, (uint8_t)byte, '"');
	}
	put(parser, "\"");
}

static void scalar_constant(struct parser *parser, char tag)
{
	bool is_negative = strchr("aslxni", tag) && accept(parser, 'n');
	struct word digits = hex_digits(parser);
	uint64_t value = hex_value(digits.text, digits.length);

	put(parser, is_negative ? "-" : "");
	if (digits.length > 2 * sizeof(value)) {
		put(parser, "0x");
		put_word(parser, digits);
	} else if (tag == 'b') {
		parser->failed |= value > 1;
		put(parser, value ? "true" : "false");
	} else if (tag == 'c') {
		put(parser, "'");
		put_character(parser, value, '\'');
		put(parser, "'");
	} else {
		put_number(parser, value, false);
	}
}

static bool named_field(struct parser *parser, enum position place)
{
	optional_number(parser, 's');
	put_word(parser, identifier(parser));
	put(parser, ": ");
	return any_constant(parser, place);
}

static void struct_constant(struct parser *parser)
{
	char shape;

	descend(parser, path, IN_VALUE);
	shape = next(parser);
	if (shape == 'U')
		return;
	parser->failed |= shape != 'T' && shape != 'S';
	put(parser, shape == 'T' ? "(" : " { ");
	list(parser, shape == 'T' ? any_constant : named_field, IN_VALUE, ", ");
	put(parser, shape == 'T' ? ")" : " }");
}

static void compound_constant(struct parser *parser, char tag)
{
	if (tag == 'e') {
		put(parser, "*");
		string_constant(parser);
	} else if (tag == 'R' || tag == 'Q') {
		put(parser, tag == 'R' ? "&" : "&mut ");
		any_constant(parser, IN_VALUE);
	} else if (tag == 'A') {
		put(parser, "[");
		list(parser, any_constant, IN_VALUE, ", ");
		put(parser, "]");
	} else if (tag == 'T') {
		tuple(parser, any_constant, IN_VALUE);
	} else if (tag == 'V') {
		struct_constant(parser);
	} else {
		parser->failed = true;
	}
}

static bool constant(struct parser *parser, enum position place)
{
	char tag = next(parser);

	if (tag == 'p') {
		put(parser, "_");
	} else if (tag && strchr("htmyojaslxnibc", tag)) {
		scalar_constant(parser, tag);
	} else if (tag == 'R' && accept(parser, 'e')) {
		string_constant(parser);
	} else {
		put(parser, place == IN_VALUE ? "" : "{");
		compound_constant(parser, tag);
		put(parser, place == IN_VALUE ? "" : "}");
	}
	return false;
}

/* NOLINTEND(misc-no-recursion) */

bool demangle_rust_v0(const char *name, struct demangled *out)
{
	struct parser parser = { .end = name + strlen(name), out, .steps_left = out->limit };

	if (strncmp(name, "_R", 2) != 0)
		return false;
	parser.start = parser.at = name + 2;
	descend(&parser, path, IN_VALUE);
	/* The crate that instantiated it. */
	if (isupper((uint8_t)*parser.at))
		skip_path(&parser);
	return !parser.failed && strchr(".$", *parser.at);
}
