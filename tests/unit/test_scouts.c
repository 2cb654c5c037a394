// SPDX-License-Identifier: GPL-2.0-or-later
/* Forecasts of this program's own stack. glibc's backtrace() says what that is. */
#include <execinfo.h>
#include <link.h>
#include <ucontext.h>

#include "model/catalog.h"
#include "unit.h"
#include "unwind/stage.h"
#include "util/alloc.h"

#define PID 7
#define MOST_FRAMES 64
#define MOST_BYTES (1 << 20)

#ifdef __x86_64__
#define OWN_ARCH ARCH_X86_64
#define SP_NUMBER 7
#define FP_NUMBER 6
#define CONTEXT_PC(context) (context).gregs[REG_RIP]
#define CONTEXT_SP(context) (context).gregs[REG_RSP]
#define CONTEXT_FP(context) (context).gregs[REG_RBP]
#else
#define OWN_ARCH ARCH_ARM64
#define SP_NUMBER 31
#define FP_NUMBER 29
#define CONTEXT_PC(context) (context).pc
#define CONTEXT_SP(context) (context).sp
#define CONTEXT_FP(context) (context).regs[29]
#endif

extern void *__libc_stack_end; /* NOLINT */

struct scene {
	struct sink sink;
	struct catalog catalog;
	struct lookup_options lookup;
	struct elf_files *files;
	struct stack_stage *stage;
	struct scouts *scouts;
	struct call_stack stack; /* of the latest sample */

	struct raw_stack raw;
	struct stack_piece piece;
	uint64_t words[MOST_BYTES / sizeof(uint64_t)];
	int true_depth;
	id_vec forecast;
};

static int take(struct sink *sink, struct event *events, size_t count maybe_unused,
		struct error *err maybe_unused)
{
	container_of(sink, struct scene, sink)->stack = events->stack;
	return 0;
}

static void send(struct scene *scene, struct event event)
{
	struct error err;

	event.pid = event.tid = PID;
	CU_ASSERT_EQUAL(sink_take(stack_stage_sink(scene->stage), &event, 1, &err), 0);
}

static int map_object(struct dl_phdr_info *object, size_t size maybe_unused, void *scene)
{
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		struct event event = event_of(EVENT_MAP);
		uint64_t start = object->dlpi_addr + part->p_vaddr;

		event.map = (struct mapping){ start, start + part->p_memsz, part->p_offset,
					      .path = *object->dlpi_name ? object->dlpi_name :
									   "/proc/self/exe" };
		if (part->p_type == PT_LOAD && part->p_flags & PF_X)
			send(scene, event);
	}
	return 0;
}

static __attribute__((noinline, no_sanitize("address"))) void copy_own_stack(struct scene *scene)
{
	void *frames[MOST_FRAMES];
	const volatile uint64_t *word;
	ucontext_t context;
	size_t count = 0;

	getcontext(&context);
	scene->true_depth = backtrace(frames, MOST_FRAMES);
	/* The sanitiser's wrapper of backtrace() is not on our stack. */
	for (int i = 0; frames[i + 1] != __builtin_return_address(0); i++)
		scene->true_depth--;
	word = (const void *)CONTEXT_SP(context.uc_mcontext);
	while ((const volatile void *)word <= __libc_stack_end && count < ARRAY_SIZE(scene->words))
		scene->words[count++] = *word++;
	scene->piece = (struct stack_piece){ CONTEXT_SP(context.uc_mcontext), count * sizeof(*word),
					     (const void *)scene->words };
	scene->raw.user_pc = CONTEXT_PC(context.uc_mcontext);
	scene->raw.registers[FP_NUMBER] = CONTEXT_FP(context.uc_mcontext);
	scene->raw.registers[SP_NUMBER] = scene->piece.address;
}

static struct scene *scene_new(void)
{
	struct scene *scene = alloc_one(struct scene);
	struct catalog *catalog = &scene->catalog;
	struct error err;

	scene->sink.take = take;
	catalog_init(catalog);
	catalog->code.arch = OWN_ARCH;
	scene->files = elf_files_new(&catalog->code, &catalog->facts, &catalog->warnings,
				     &scene->lookup, &err);
	scene->stage = stack_stage_new(NULL, &catalog->code, scene->files, &scene->sink);
	scene->scouts = stack_stage_add_scouts(scene->stage, 2);
	scene->raw = (struct raw_stack){ .register_mask = 1ULL << SP_NUMBER | 1ULL << FP_NUMBER,
					 .pieces = &scene->piece,
					 .piece_count = 1 };
	dl_iterate_phdr(map_object, scene);
	copy_own_stack(scene);
	return scene;
}

static void scene_free(struct scene *scene)
{
	vec_fini(&scene->forecast);
	stack_stage_free(scene->stage);
	elf_files_free(scene->files);
	catalog_fini(&scene->catalog);
	free(scene);
}

static bool scout(struct scene *scene)
{
	scene->forecast.count = 0;
	scene->scouts->brief(scene->scouts);
	scene->scouts->forecast(scene->scouts, 1, PID, PID, &scene->raw, &scene->forecast);
	scene->raw.forecast = scene->forecast.count ? scene->forecast.items : NULL;
	return scene->raw.forecast;
}

/* The depth of the sample's stack; 0 if it is not complete. */
static int sample(struct scene *scene)
{
	struct event event = event_of(EVENT_SAMPLE);

	event.stack.raw = &scene->raw;
	send(scene, event);
	return scene->stack.end == END_COMPLETE ?
		       (int)scene->catalog.code.stacks.items[scene->stack.id].depth :
		       0;
}

static void a_forecast_gives_the_stack_without_its_memory(void)
{
	struct scene *scene = scene_new();
	struct call_stack unwound;

	CU_ASSERT_EQUAL(sample(scene), scene->true_depth);
	unwound = scene->stack;
	CU_ASSERT(scout(scene));
	scene->raw.piece_count = 0;
	CU_ASSERT_EQUAL(sample(scene), scene->true_depth);
	CU_ASSERT_EQUAL(scene->stack.id, unwound.id);
	CU_ASSERT_EQUAL(scene->stack.last_method, unwound.last_method);
	CU_ASSERT_EQUAL(scene->stack.worst_method, unwound.worst_method);
	scene_free(scene);
}

static void a_scout_leaves_new_code_to_the_stage(void)
{
	struct scene *scene = scene_new();

	CU_ASSERT(!scout(scene));
	CU_ASSERT_EQUAL(sample(scene), scene->true_depth);
	scene->raw.user_pc = (uintptr_t)scene_free;
	CU_ASSERT(!scout(scene));
	scene_free(scene);
}

static void a_forecast_is_void_once_the_mappings_change(void)
{
	struct scene *scene = scene_new();

	sample(scene);
	CU_ASSERT(scout(scene));
	send(scene, event_of(EVENT_UNMAP_ALL));
	CU_ASSERT_EQUAL(sample(scene), 0);
	scene_free(scene);
}

static void a_cut_copy_has_no_forecast(void)
{
	struct scene *scene = scene_new();

	sample(scene);
	CU_ASSERT(scout(scene));
	scene->piece.size /= 2;
	CU_ASSERT(!scout(scene));
	scene_free(scene);
}

UNIT_MAIN(TEST(a_forecast_gives_the_stack_without_its_memory),
	  TEST(a_scout_leaves_new_code_to_the_stage),
	  TEST(a_forecast_is_void_once_the_mappings_change), TEST(a_cut_copy_has_no_forecast))
