// SPDX-License-Identifier: GPL-2.0-or-later
/* The exports that show a tree of stacks. */
#include "cmd/export.h"
#include "output/folded.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

static int write_tree(const struct flame *flame, uint32_t top, const char *path, struct error *err)
{
	struct destination destination;

	if (destination_open(&destination, path, false, err) < 0)
		return error_result(err);
	folded_write(destination.terminal.file, flame, top);
	return destination_close(&destination, err);
}

int export_folded(struct export *export, struct error *err)
{
	const char *output = export->reader.options.output;
	bool split = export->flame.threads == THREADS_SPLIT;
	scoped(flame_fini) struct flame flame = { 0 };

	if ((split && export_need_folder(export, "--threads split", err) < 0) ||
	    export_read(export, (struct profile_options){ 0 }, err) < 0)
		return error_result(err);
	export->flame.by_name = true;
	flame_init(&flame, &export->flame, 1);
	flame_add(&flame, &export->measure, 1, 0);
	flame_finish(&flame);
	if (!split)
		return write_tree(&flame, FLAME_ROOT, output, err);
	if (file_make_folders(output, err) < 0)
		return error_result(err);
	for (uint32_t top = flame.nodes.items[FLAME_ROOT].first_child; top;
	     top = flame.nodes.items[top].next_sibling) {
		auto_free char *path =
			alloc_printf("%s/%s.folded", output, flame_name(&flame, top));

		if (write_tree(&flame, top, path, err) < 0)
			return error_result(err);
	}
	return 0;
}
