// SPDX-License-Identifier: GPL-2.0-or-later
#include "stages.h"

#include <err.h>
#include <unistd.h>

#define FLUSH_NS (600 * NS_PER_MS)

void stages_check(const struct stages *stages, int result)
{
	if (result < 0)
		errx(1, "%s", stages->error.message);
}

static void name_frame(void *symbolizer, uint32_t frame)
{
	symbolizer_symbol(symbolizer, frame);
}

void stages_open(struct stages *stages, const char *path)
{
	struct catalog *catalog = &stages->catalog;

	*stages = (struct stages){ .flush_due_ns = FLUSH_NS };
	unlink(path);
	catalog_init(catalog);
	stages->files = elf_files_new(&catalog->code, &catalog->facts, &catalog->warnings,
				      &stages->lookup, &stages->error);
	stages_check(stages, stages->files ? 0 : -1);
	stages->symbolizer = symbolizer_new(stages->files);
	stages->namer = (struct frame_namer){ name_frame, stages->symbolizer, NULL };
	stages->writer = writer_new(path, false, catalog, &stages->namer, &stages->error);
	stages_check(stages, stages->writer ? 0 : -1);
	stages->stacks =
		stack_stage_new(NULL, &catalog->code, stages->files, writer_sink(stages->writer));
}

void stages_tick(struct stages *stages, uint64_t elapsed_ns)
{
	if (elapsed_ns < stages->flush_due_ns)
		return;
	stages->flush_due_ns = elapsed_ns + FLUSH_NS;
	stages_check(stages, writer_flush(stages->writer, &stages->error));
}

void stages_close(struct stages *stages)
{
	stack_stage_free(stages->stacks);
	writer_free(stages->writer);
	symbolizer_free(stages->symbolizer);
	elf_files_free(stages->files);
	catalog_fini(&stages->catalog);
}
