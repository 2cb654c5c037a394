/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_FUNCTIONS_H
#define ANALYSE_VIEWS_FUNCTIONS_H

/*
 * Functions as reports know them: one for each name in a module, whether it is called or inlined,
 * and whichever build of the module it came from. Static namesakes stay apart where their source
 * files are known. Ids start at 1.
 */

#include "elf/symbols/symbolizer.h"
#include "model/catalog.h"

struct function {
	uint32_t name; /* demangled; a string id, as are module and file */
	uint32_t module; /* 0 for what has none, such as "[unsampled]" */
	uint32_t file; /* of a static function, where known */
	uint32_t symbol; /* the first one that stood for it */
	bool has_namesake; /* in its module */
};

struct functions {
	struct catalog *catalog;
	struct symbolizer *symbolizer;
	vec_of(struct function) all; /* by id */

	/* Private. */
	struct map by_name; /* module and name */
	struct map by_file; /* first namesake and file */
	id_vec of_symbol;
	id_vec of_frame;
	id_vec chain_of_frame;
	id_vec chains;
	uint32_t lone_chain; /* takes their place where no inlined call is shown */
	byte_vec wait_uses; /* by function, for askers.c: 0 until known */
};

/* Both must outlive it. With no @symbolizer, only frames that have names can be looked up. */
void functions_init(struct functions *functions, struct catalog *catalog,
		    struct symbolizer *symbolizer);
void functions_fini(struct functions *functions);

uint32_t functions_of_symbol(struct functions *functions, uint32_t symbol);

/* The function whose symbol holds @frame. */
uint32_t functions_of_frame(struct functions *functions, uint32_t frame);

/*
 * The functions inlined at @frame, innermost first, and last the one that holds it. Returns their
 * number. *@out is valid until the next call on @functions.
 */
size_t functions_at(struct functions *functions, uint32_t frame, const uint32_t **out);

/* Replace @out with every function in @stack, inlined ones too, innermost first. */
void functions_of_stack(struct functions *functions, uint32_t stack, id_vec *out);

/* From now on, each function that has been looked up counts as function @into[id]. */
void functions_merge(struct functions *functions, const uint32_t *into);

/*
 * Of the functions looked up so far, the one that @name means. A C++ name needs no parameters, and
 * NAME@MODULE, NAME@FILE or NAME@MODULE:FILE picks among namesakes. Otherwise it fails, listing the
 * candidates or the nearest name.
 */
int functions_find(const struct functions *functions, const char *name, struct error *err);

/* Whether @typed is one way to write @function, as above. Unlike there, it may also fit others. */
bool function_is_named(const struct functions *functions, uint32_t function, const char *typed);

/* If @function is the one copy of several that were folded, add all their names to @out. */
void function_folded_names(const struct functions *functions, uint32_t function,
			   struct strings *out);

static inline const char *function_name(const struct functions *functions, uint32_t function)
{
	return catalog_text(functions->catalog, functions->all.items[function].name);
}

/* NULL when it has none. */
static inline const char *function_module(const struct functions *functions, uint32_t function)
{
	return catalog_name(functions->catalog, functions->all.items[function].module);
}

#endif
