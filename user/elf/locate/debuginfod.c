// SPDX-License-Identifier: GPL-2.0-or-later
/* libdwfl loads the debuginfod client, and with it libcurl, only when it is first asked to fetch. */
#include "elf/locate/debuginfod.h"

#include <elfutils/libdwfl.h>

#include "util/alloc.h"
#include "util/scope.h"

static int fetch(Dwfl_Module *module, enum debuginfod_kind kind)
{
	auto_free char *name = NULL;
	void *user_data = NULL;
	Elf *elf = NULL;
	int fd;

	if (kind == DEBUGINFOD_DEBUG)
		return dwfl_standard_find_debuginfo(module, &user_data, "", 0, NULL, NULL, 0,
						    &name);
	fd = dwfl_build_id_find_elf(module, &user_data, "", 0, &name, &elf);
	elf_end(elf);
	return fd;
}

static char *fetch_path(Dwfl *session, const struct build_id *id, enum debuginfod_kind kind)
{
	Dwfl_Module *module = dwfl_report_module(session, "", 0, 1);
	auto_free char *link = NULL;
	auto_close int fd = -1;

	if (!module || dwfl_module_report_build_id(module, id->bytes, id->size, 0) < 0)
		return NULL;
	dwfl_report_end(session, NULL, NULL);
	fd = fetch(module, kind);
	if (fd < 0)
		return NULL;
	link = alloc_printf("/proc/self/fd/%d", fd);
	return realpath(link, NULL);
}

char *debuginfod_fetch(const struct build_id *id, enum debuginfod_kind kind)
{
	/* The disk has been searched already, so give libdwfl no folder of its own. */
	char *no_folders = "";
	const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
					   .find_debuginfo = dwfl_standard_find_debuginfo,
					   .debuginfo_path = &no_folders };
	const char *servers = getenv("DEBUGINFOD_URLS");
	Dwfl *session;
	char *path;

	if (!servers || !*servers || !id->size || !(session = dwfl_begin(&callbacks)))
		return NULL;
	path = fetch_path(session, id, kind);
	dwfl_end(session);
	return path;
}
