// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The input is a byte of flags, the registers, some PCs and a stack, and then the ELF file that is
 * mapped. A word takes two bytes: its top bits make it a number, a code address or a stack address.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "model/catalog.h"
#include "unwind/stage.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/scope.h"

#define CODE_START 0x400000
#define STACK_START 0x7ff000000000
#define PC_COUNT 16
#define STACK_WORDS 256
#define PID 7

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct checker {
	struct sink sink;
	struct catalog catalog;
};

static uint64_t take_word(struct bytes *input)
{
	static const uint64_t bases[] = { 0, CODE_START, STACK_START, -0x4000ULL };
	uint16_t word = bytes_u16(input);

	return bases[word >> 14] + (word & 0x3fff);
}

static void check_stack(struct sink *sink, const struct event *event)
{
	struct catalog *catalog = &container_of(sink, struct checker, sink)->catalog;
	auto_vec id_vec frames = { 0 };
	bool is_truncated;

	if (event->type != EVENT_SAMPLE)
		return;
	for (uint32_t id = event->stack.id; id; id = catalog->code.stacks.items[id].parent)
		vec_push(&frames, code_leaf(&catalog->code, id));
	if (!frames.count)
		abort();
	is_truncated = *vec_last(&frames) ==
		       code_named_frame(&catalog->code, 0, catalog_string(catalog, NAME_TRUNCATED));
	if (is_truncated == (event->stack.end == END_COMPLETE) || frames.count > MAX_STACK_DEPTH)
		abort();
	/* A caller without a binary would be a word of the stack. */
	for (size_t i = 1; i < frames.count - is_truncated; i++) {
		if (!catalog->code.frames.items[frames.items[i]].binary)
			abort();
	}
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	for_each_event(event, events, count)
		check_stack(sink, event);
	return 0;
}

static void send_map(struct sink *sink, const char *path, uint64_t start, uint64_t size)
{
	struct event event = event_of(EVENT_MAP);
	struct error err;

	event.pid = event.tid = PID;
	event.map = (struct mapping){ .start = start, .end = start + size, .path = path };
	sink_take(sink, &event, 1, &err);
}

static void send_samples(struct sink *sink, struct bytes *input)
{
	uint64_t pcs[PC_COUNT], stack[STACK_WORDS], links[4];
	const struct stack_piece pieces[] = {
		{ STACK_START + 8 * 200, 8UL * (STACK_WORDS - 200), (uint8_t *)&stack[200] },
		{ STACK_START, 8UL * 192, (uint8_t *)stack },
	};
	struct raw_stack raw = { .register_mask = UINT64_MAX, .pieces = pieces, .piece_count = 2 };
	struct error err;

	for (int i = 0; i < MAX_REGISTERS; i++)
		raw.registers[i] = take_word(input);
	for (int i = 0; i < PC_COUNT; i++)
		pcs[i] = take_word(input);
	for (int i = 0; i < STACK_WORDS; i++)
		stack[i] = take_word(input);
	/* The words between the pieces make a chain, which every other sample has. */
	raw.chain = (struct frame_chain){ STACK_START + 8 * 192, .links = links };
	raw.chain.last = raw.chain.first;
	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		links[i] = link_caller(stack[193 + 2 * i]) | (stack[192 + 2 * i] & 0x38)
								     << LINK_STEP_SHIFT;
		raw.chain.last += i ? link_step(links[i - 1]) : 0;
	}
	/* Twice, so that the second round meets the cache. */
	for (int i = 0; i < 2 * PC_COUNT; i++) {
		struct event event = event_of(EVENT_SAMPLE);

		event.pid = event.tid = PID;
		event.stack.raw = &raw;
		raw.chain.count = i % 2 * ARRAY_SIZE(links);
		raw.user_pc = pcs[i % PC_COUNT];
		sink_take(sink, &event, 1, &err);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = bytes_over(data, size);
	uint8_t flags = bytes_u8(&input);
	struct bytes words = bytes_split(&input, 2UL * (MAX_REGISTERS + PC_COUNT + STACK_WORDS));
	size_t image_size = bytes_left(&input);
	auto_close int image = memfd_create("image", MFD_CLOEXEC);
	auto_free char *path = alloc_printf("/proc/self/fd/%d", image);
	struct checker checker = { .sink.take = take };
	const struct lookup_options options = { 0 };
	struct stack_stage *stage;
	struct elf_files *files;
	struct error err;

	if (write(image, bytes_take(&input, image_size), image_size) < 0)
		return 0;
	catalog_init(&checker.catalog);
	checker.catalog.code.arch = flags & 1 ? ARCH_ARM64 : ARCH_X86_64;
	files = elf_files_new(&checker.catalog.code, &checker.catalog.facts,
			      &checker.catalog.warnings, &options, &err);
	stage = stack_stage_new(flags & 4 ? &libdwfl_unwinder : &cached_unwinder,
				&checker.catalog.code, files, &checker.sink);
	send_map(stack_stage_sink(stage), path, CODE_START, 0x3000);
	send_map(stack_stage_sink(stage), flags & 2 ? "[vdso]" : "//anon", CODE_START + 0x3000,
		 0x1000);
	send_samples(stack_stage_sink(stage), &words);
	stack_stage_free(stage);
	elf_files_free(files);
	catalog_fini(&checker.catalog);
	return 0;
}
