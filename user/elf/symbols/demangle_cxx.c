// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One call to libiberty reads nearly every name, a long one on a stack of its own. The rest of this
 * file works on the graph that libiberty parses a name into, and is for names that it will not print
 * or would take too long over.
 */
#include "elf/symbols/demangle_cxx.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <xxhash.h>

#include "elf/symbols/libiberty.h"
#include "util/alloc.h"
#include "util/scope.h"

#define OPTIONS (DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT)

#define SHORT_NAME_LENGTH 1024
#define STACK_FOR_EACH_BYTE 512
#define STACK_FOR_PRINTING ((size_t)8 << 20)

/* The printer's stack also grows with each pair of a template and a reference. */
#define STACK_FOR_EACH_PAIR 64
#define MAX_PAIRS (1 << 22)

/* A pack's pattern is searched whole each time, even if nothing is printed. */
#define MAX_PATTERN_NODES 16384

/* In a conversion operator, the parser reads a template parameter's arguments twice over. */
#define MAX_REREADS 12

#define LONG_LIST 64
#define TOO_MANY UINT32_MAX

typedef struct demangle_component node;

struct job {
	const char *name;
	struct demangled *out;
	size_t pairs;
	bool succeeded;
	jmp_buf too_long;

	node *nodes;
	size_t capacity;
	uint32_t *sizes; /* by node: how many it expands to, or 0 until that is known */
	bool *is_indexed; /* by node: a list in which template parameters are looked up by number */
	vec_of(node *) long_lists;
	vec_of(node *) added;
};

static node *own_node(const struct job *job, node *candidate)
{
	uintptr_t offset = (uintptr_t)candidate - (uintptr_t)job->nodes;

	return offset < job->capacity * sizeof(node) && !(offset % sizeof(node)) ? candidate : NULL;
}

/* Whether the first word of @at is a number, where other nodes have a pointer. */
static bool is_number(const node *at)
{
	return at->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM ||
	       at->type == DEMANGLE_COMPONENT_FUNCTION_PARAM ||
	       at->type == DEMANGLE_COMPONENT_UNNAMED_TYPE ||
	       at->type == DEMANGLE_COMPONENT_NUMBER || at->type == DEMANGLE_COMPONENT_CHARACTER;
}

static bool has_kind_and_name(const node *at)
{
	return at->type == DEMANGLE_COMPONENT_CTOR || at->type == DEMANGLE_COMPONENT_DTOR ||
	       at->type == DEMANGLE_COMPONENT_EXTENDED_OPERATOR;
}

static node *left_of(const struct job *job, const node *at)
{
	return is_number(at) || has_kind_and_name(at) ? NULL : own_node(job, at->u.s_binary.left);
}

static node *right_of(const struct job *job, const node *at)
{
	if (has_kind_and_name(at))
		return own_node(job, at->u.s_binary.right);
	if (is_number(at) || at->type == DEMANGLE_COMPONENT_LAMBDA ||
	    at->type == DEMANGLE_COMPONENT_DEFAULT_ARG || at->type == DEMANGLE_COMPONENT_FIXED_TYPE)
		return NULL;
	/* A leaf, such as a name, points elsewhere, and its second word means nothing. */
	return left_of(job, at) || !at->u.s_binary.left ? own_node(job, at->u.s_binary.right) :
							  NULL;
}

static bool is_type(const node *at, enum demangle_component_type type)
{
	return at && at->type == type;
}

static bool is_list(const node *at)
{
	return is_type(at, DEMANGLE_COMPONENT_TEMPLATE_ARGLIST) ||
	       is_type(at, DEMANGLE_COMPONENT_ARGLIST);
}

static size_t list_length(const node *list)
{
	size_t length = 0;

	for (; is_list(list); list = list->u.s_binary.right)
		length++;
	return length;
}

/* Mark the template arguments of the function called @name, and the packs among them. */
static void mark_indexed(struct job *job, node *name)
{
	while (name && name->type != DEMANGLE_COMPONENT_TEMPLATE &&
	       name->type != DEMANGLE_COMPONENT_QUAL_NAME)
		name = name->type == DEMANGLE_COMPONENT_LOCAL_NAME ? right_of(job, name) :
								     left_of(job, name);
	if (!is_type(name, DEMANGLE_COMPONENT_TEMPLATE))
		return;
	for (node *list = right_of(job, name); list && !job->is_indexed[list - job->nodes];
	     list = right_of(job, list)) {
		job->is_indexed[list - job->nodes] = true;
		if (is_list(left_of(job, list)))
			job->is_indexed[left_of(job, list) - job->nodes] = true;
	}
}

/* How many nodes @at expands to. @continues says that it is the rest of a list. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by the name's length, as the stack's size is. */
static uint32_t measure(struct job *job, node *at, bool continues)
{
	uint32_t *known = at ? &job->sizes[at - job->nodes] : NULL;
	uint64_t size;

	if (!at || *known)
		return at ? *known : 0;
	*known = TOO_MANY;
	if (at->type == DEMANGLE_COMPONENT_TYPED_NAME)
		mark_indexed(job, left_of(job, at));
	if (!continues && list_length(at) > LONG_LIST)
		vec_push(&job->long_lists, at);
	size = 1 + (uint64_t)measure(job, left_of(job, at), false) +
	       measure(job, right_of(job, at), is_list(at));
	if (at->type != DEMANGLE_COMPONENT_PACK_EXPANSION || size <= MAX_PATTERN_NODES)
		*known = MIN(size, TOO_MANY);
	return *known;
}

static node *add_node(struct job *job, node contents)
{
	vec_push(&job->added, alloc_copy(&contents, sizeof(contents)));
	return *vec_last(&job->added);
}

/* The printer nests once for each item, at most 1,024 times. A list of lists prints the same. */
static void split_list(struct job *job, node *list)
{
	size_t part_length = (size_t)sqrt((double)list_length(list));
	node *rest = add_node(job, *list);

	for (node *holder = list; holder; holder = holder->u.s_binary.right) {
		node *last = rest;

		holder->u.s_binary.left = rest;
		for (size_t i = 1; i < part_length && last->u.s_binary.right; i++)
			last = last->u.s_binary.right;
		rest = take_pointer(&last->u.s_binary.right);
		holder->u.s_binary.right =
			rest ? add_node(job, (node){ .type = list->type }) : NULL;
	}
}

static void append(const char *text, size_t length, void *argument)
{
	struct job *job = argument;

	if (!demangled_add(job->out, text, length))
		longjmp(job->too_long, 1);
}

/* Print the graph at @root, or if that is NULL, the name. */
static bool print(struct job *job, node *root)
{
	if (setjmp(job->too_long))
		return false;
	return root ? cplus_demangle_print_callback(OPTIONS, root, append, job) :
		      cplus_demangle_v3_callback(job->name, OPTIONS, append, job);
}

static bool print_split(struct job *job, node *root)
{
	vec_for_each(list, &job->long_lists) {
		if (!job->is_indexed[*list - job->nodes])
			split_list(job, *list);
	}
	job->out->text.count = 0;
	return print(job, root);
}

static bool add_text(struct job *job, const char *text)
{
	return demangled_add(job->out, text, strlen(text));
}

/* Only the scopes and the function's own name. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by @depth. */
static bool print_outline(struct job *job, const node *at, int depth)
{
	if (!at || depth > LONG_LIST)
		return add_text(job, "...");
	switch (at->type) {
	case DEMANGLE_COMPONENT_NAME:
		return demangled_add(job->out, at->u.s_name.s, at->u.s_name.len);
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_OPERATOR:
		return print(job, &(node){ at->type, .u = at->u });
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
		return print_outline(job, left_of(job, at), depth + 1) && add_text(job, "::") &&
		       print_outline(job, right_of(job, at), depth + 1);
	case DEMANGLE_COMPONENT_TEMPLATE:
		return print_outline(job, left_of(job, at), depth + 1) && add_text(job, "<...>");
	case DEMANGLE_COMPONENT_TYPED_NAME:
		return print_outline(job, left_of(job, at), depth + 1) && add_text(job, "(...)");
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		return add_text(job, at->type == DEMANGLE_COMPONENT_DTOR ? "~" : "") &&
		       print_outline(job, right_of(job, at), depth + 1);
	case DEMANGLE_COMPONENT_LAMBDA:
		return add_text(job, "{lambda}");
	default:
		return print_outline(job, left_of(job, at), depth + 1);
	}
}

static bool print_abridged(struct job *job, const node *root)
{
	auto_free char *hash = alloc_printf(" [#%08x]", XXH32(job->name, strlen(job->name), 0));

	job->out->text.count = 0;
	return print_outline(job, root, 0) && add_text(job, hash);
}

static void *run_job(void *argument)
{
	struct job *job = argument;
	/* Only a pack expansion can take time without filling the output. */
	bool is_quick = job->pairs <= MAX_PAIRS && !strstr(job->name, "Dp") &&
			!strstr(job->name, "sp") && !strstr(job->name, "sZ");
	auto_free void *memory = NULL;
	bool fits;
	node *root;

	job->succeeded = is_quick && print(job, NULL);
	if (job->succeeded)
		return NULL;
	/* This parser tries only one of the two grammars for "sr", so it may fail on a good name. */
	root = cplus_demangle_v3_components(job->name, OPTIONS, &memory);
	if (!root) {
		memory = NULL; /* it has been freed, or was never set */
		job->succeeded = !is_quick && job->pairs <= MAX_PAIRS && print(job, NULL);
		return NULL;
	}
	job->nodes = memory;
	job->capacity = 2 * strlen(job->name);
	job->sizes = alloc_zeroed(job->capacity, sizeof(*job->sizes));
	job->is_indexed = alloc_zeroed(job->capacity, sizeof(*job->is_indexed));
	fits = job->pairs <= MAX_PAIRS && measure(job, root, false) <= job->out->limit;
	job->succeeded = (fits && ((!is_quick && print(job, NULL)) || print_split(job, root))) ||
			 print_abridged(job, root);
	vec_for_each(added, &job->added)
		free(*added);
	vec_fini(&job->added);
	vec_fini(&job->long_lists);
	free(job->is_indexed);
	free(job->sizes);
	return NULL;
}

static size_t count_rereads(const char *name)
{
	size_t count = 0;

	for (const char *at = strstr(name, "cv"); at && (at = strchr(at, 'T'));) {
		at += 1 + strspn(at + 1, "0123456789");
		count += !strncmp(at, "_I", 2);
	}
	return count;
}

/* An upper bound. */
static size_t count_pairs(const char *name)
{
	size_t templates = 0, references = 0;

	for (; *name; name++) {
		templates += *name == 'I';
		references += *name == 'R' || *name == 'O';
	}
	return templates * references;
}

bool demangle_cxx(const char *name, struct demangled *out)
{
	struct job job = { .name = name, .out = out };
	size_t length = strlen(name);
	pthread_attr_t attributes;
	pthread_t thread;

	if (count_rereads(name) > MAX_REREADS)
		return false;
	if (length <= SHORT_NAME_LENGTH) {
		run_job(&job);
		return job.succeeded;
	}
	job.pairs = count_pairs(name);
	pthread_attr_init(&attributes);
	if (!pthread_attr_setstacksize(&attributes,
				       STACK_FOR_PRINTING + STACK_FOR_EACH_BYTE * length +
					       STACK_FOR_EACH_PAIR * MIN(job.pairs, MAX_PAIRS)) &&
	    !pthread_create(&thread, &attributes, run_job, &job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	return job.succeeded;
}
