// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/tracepoints.h"

#include <fnmatch.h>
#include <glob.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define TRACEFS "/sys/kernel/tracing"
#define EVENTS TRACEFS "/events"

/* These are the tracer's own records. Its function event would fire in all that a sample calls. */
#define UNSAFE_SUBSYSTEM "ftrace:"

bool tracepoint_is_name(const char *name)
{
	return !fnmatch("+([]a-z0-9_*?[-]):+([]a-zA-Z0-9_*?[-])", name, FNM_EXTMATCH);
}

bool tracepoint_has_subsystem(const char *name)
{
	auto_free char *path = alloc_printf(EVENTS "/%.*s", (int)strcspn(name, ":"), name);

	return tracepoint_is_name(name) && !access(path, F_OK);
}

/* To be freed. */
static char *id_path(const char *name)
{
	int colon = (int)strcspn(name, ":");

	return alloc_printf(EVENTS "/%.*s/%s/id", colon, name, name + colon + 1);
}

uint64_t tracepoint_id(const char *name)
{
	auto_free char *path = id_path(name);
	auto_free char *text = file_read_text("%s", path);
	uint64_t id;

	return text && parse_u64(text, &id) ? id : 0;
}

static int fail_unmatched(const char *pattern, struct error *err)
{
	if (!strncmp(pattern, UNSAFE_SUBSYSTEM, strlen(UNSAFE_SUBSYSTEM)))
		return fail(
			err, EOPNOTSUPP,
			"'%s' is ftrace's own, and could fire inside pmccollect's handler: use a tracepoint, or a kprobe from 'perf probe'",
			pattern);
	if (!access(EVENTS, R_OK | X_OK))
		return fail(
			err, ENOENT,
			"unknown event '%s': no tracepoint matches it; see 'pmccollect list tracepoint'",
			pattern);
	if (errno == EACCES)
		return fail(err, EACCES,
			    "cannot look up the tracepoint '%s', as " TRACEFS
			    " is closed to this user: run as root",
			    pattern);
	return fail(err, ENOENT,
		    "cannot look up the tracepoint '%s': first 'sudo mount -t tracefs none " TRACEFS
		    "'",
		    pattern);
}

int tracepoints_match(const char *pattern, tracepoint_names *out, struct error *err)
{
	auto_free char *paths = id_path(pattern);
	scoped(globfree) glob_t found = { 0 };
	size_t before = out->count;

	if (glob(paths, 0, NULL, &found) == GLOB_NOSPACE)
		memory_exhausted();
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *name = found.gl_pathv[i] + sizeof(EVENTS);

		*strrchr(name, '/') = '\0';
		*strchr(name, '/') = ':';
		if (strncmp(name, UNSAFE_SUBSYSTEM, strlen(UNSAFE_SUBSYSTEM)) != 0)
			vec_push(out, alloc_string(name));
	}
	return out->count > before ? 0 : fail_unmatched(pattern, err);
}

int tracepoint_check(const char *name, struct error *err)
{
	scoped(tracepoint_names_fini) tracepoint_names unused = { 0 };

	return tracepoints_match(name, &unused, err);
}

void tracepoint_names_fini(tracepoint_names *names)
{
	vec_for_each(name, names)
		free(*name);
	vec_fini(names);
}
