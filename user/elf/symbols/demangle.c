// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/demangle.h"

#include "elf/symbols/demangle_cxx.h"
#include "elf/symbols/demangle_rust.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAX_MANGLED_LENGTH ((size_t)1 << 20)

/* The readable form may have this many bytes, and more for each byte of the name. */
#define BASE_LIMIT 65536
#define MAX_EXPANSION 64

static bool demangle_into(const char *name, struct demangled *out)
{
	/* Rust's legacy names are valid C++ names too, so Rust goes first. */
	if (demangle_rust_legacy(name, out))
		return true;
	out->text.count = 0;
	return strncmp(name, "_Z", 2) ? demangle_rust_v0(name, out) : demangle_cxx(name, out);
}

char *demangle(const char *name)
{
	auto_free char *bare = NULL;
	struct demangled out;
	size_t length;

	/* Mach-O puts one more underscore before every name. */
	if (!strncmp(name, "__Z", 3) || !strncmp(name, "__R", 3))
		name++;
	/* What follows an '@', such as "plt", stays as it is. */
	length = strcspn(name, "@");
	if (length > MAX_MANGLED_LENGTH)
		return NULL;
	if (name[length])
		bare = alloc_printf("%.*s", (int)length, name);
	out = (struct demangled){ .limit = BASE_LIMIT + MAX_EXPANSION * length };
	if (!demangle_into(bare ?: name, &out) || !out.text.count) {
		vec_fini(&out.text);
		return NULL;
	}
	vec_append(&out.text, name + length, strlen(name + length) + 1);
	return (char *)out.text.items;
}
