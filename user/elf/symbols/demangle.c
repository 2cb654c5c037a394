// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/demangle.h"

#include <setjmp.h>

/* libiberty would declare these again. */
#define HAVE_DECL_BASENAME 1
#undef ARRAY_SIZE
#include <demangle.h>

#include "util/alloc.h"
#include "util/scope.h"
#include "util/vec.h"

#define RUST_HASH_MARK "::h"
#define RUST_HASH_DIGITS 16

/* Back-references let a short name stand for gigabytes. */
#define MAX_DEMANGLED_LENGTH 65536

struct output {
	byte_vec text;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *argument)
{
	struct output *output = argument;

	if (output->text.count + length > MAX_DEMANGLED_LENGTH)
		longjmp(output->too_long, 1);
	vec_append(&output->text, text, length);
}

static bool demangle_into(const char *name, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's legacy names are valid C++ names too, so Rust goes first. */
	if (rust_demangle_callback(name, 0, append, output))
		return true;
	output->text.count = 0;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append,
					  output);
}

/* What follows the first @length bytes, such as "@plt", stays as it is. */
static char *demangle_symbol(const char *name, size_t length)
{
	auto_free char *bare = alloc_printf("%.*s", (int)length, name);
	struct output output = { 0 };

	if (!demangle_into(bare, &output)) {
		vec_fini(&output.text);
		return NULL;
	}
	vec_append(&output.text, name + length, strlen(name + length) + 1);
	return (char *)output.text.items;
}

/* The length of @name without Rust's hash, or 0 when it has none. */
static size_t length_before_rust_hash(const char *name)
{
	size_t length = strlen(name), tail = strlen(RUST_HASH_MARK) + RUST_HASH_DIGITS;

	if (length <= tail ||
	    strncmp(name + length - tail, RUST_HASH_MARK, strlen(RUST_HASH_MARK)) != 0 ||
	    strspn(name + length - RUST_HASH_DIGITS, "0123456789abcdef") != RUST_HASH_DIGITS)
		return 0;
	return length - tail;
}

/*
 * A C++ demangler, such as Instruments', leaves the escapes ($LT$) in a legacy Rust name. Mangle
 * the name again, with any valid hash, so that libiberty decodes them.
 */
static char *decode_rust(const char *name, int length)
{
	auto_free char *mangled =
		alloc_printf("_ZN%d%.*s17h0123456789abcdefE", length, length, name);

	return demangle_symbol(mangled, strlen(mangled)) ?: alloc_printf("%.*s", length, name);
}

char *demangle(const char *name)
{
	size_t length;

	/* Mach-O puts one more underscore before every name. */
	if (!strncmp(name, "__Z", 3))
		name++;
	if (!strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2)) {
		char *demangled = demangle_symbol(name, strcspn(name, "@"));

		if (demangled)
			return demangled;
	}
	length = length_before_rust_hash(name);
	return length ? decode_rust(name, (int)length) : NULL;
}
