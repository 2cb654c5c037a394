// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The reference unwinder. libdwfl takes every step; this file gives it binaries, registers and
 * memory, and works out why it stopped, since it reports success at most dead ends too.
 *
 * Where there is no CFI, libdwfl follows the frame pointer unchecked, which can skip a caller and
 * still reach the outermost frame. So the stack ends before such a step.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/mman.h>

#include "elf/dwarf/eh_frame.h"
#include "unwind/cursor.h"
#include "unwind/unwinder.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* Each may hold a descriptor, for its debug file. */
#define MAX_MODULES 128

/* libdwfl is shown one process with one thread, whoever was sampled. */
#define ONLY_THREAD 1

/* What a row says of the return address. There is no way on from the last two. */
enum return_state {
	RETURN_SAVED,
	RETURN_IN_REGISTER,
	RETURN_UNDEFINED,
	RETURN_INVALID
};

/* An area that libdwfl has been told of. It stays for any process that has the same one. */
struct reported_area {
	struct area area;
	Elf *elf;
	const struct binary_opener *opener;
	struct eh_frame *eh_frame, *debug_frame; /* each made when first needed */
};

struct reference {
	const struct unwind_arch *arch;
	struct binary_opener opener;
	Elf64_Ehdr header; /* of an empty file, from which libdwfl learns the architecture */
	Elf *header_elf;
	Dwfl *dwfl;
	struct reported_area modules[MAX_MODULES];
	size_t module_count;

	/* The walk in hand. The result's end is the one that holds if no more frames come. */
	const struct unwind_input *input;
	struct unwind_result *result;
	struct cursor cursor; /* for the sample's registers and memory; it never moves */
	uint64_t sp; /* of the last frame */
	enum unwind_method method; /* of the step that libdwfl is taking */
};

static int find_elf(Dwfl_Module *module maybe_unused, void **data, const char *name maybe_unused,
		    Dwarf_Addr base maybe_unused, char **path maybe_unused, Elf **elf)
{
	/* Another reference to the same handle, for libdwfl to release. */
	*elf = elf_begin(-1, ELF_C_READ, ((struct reported_area *)*data)->elf);
	return -1;
}

static Elf *debug_file(const struct reported_area *reported)
{
	return reported->opener->open_debug(reported->opener->context, reported->area.binary);
}

/* libdwfl takes a debug file only as a descriptor, and ours is in memory. */
static int find_debuginfo(Dwfl_Module *module maybe_unused, void **data,
			  const char *name maybe_unused, Dwarf_Addr base maybe_unused,
			  const char *file maybe_unused, const char *link maybe_unused,
			  GElf_Word crc maybe_unused, char **path maybe_unused)
{
	Elf *debug = debug_file(*data);
	size_t size;
	const char *bytes = cfi_has_debug_frame(debug) ? elf_rawfile(debug, &size) : NULL;
	auto_close int fd = bytes ? memfd_create("debug file", MFD_CLOEXEC) : -1;

	return fd < 0 || file_write_all(fd, bytes, size) < 0 ? -1 : take_fd(&fd);
}

/* Where the first segment of @elf lies, if @address is in @area. libdwfl places a module by that. */
static bool find_base(Elf *elf, const struct area *area, uint64_t address, uint64_t *base)
{
	uint64_t offset = address - area->bias, first = UINT64_MAX;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (first == UINT64_MAX)
			first = segment.p_vaddr & -segment.p_align;
		*base = area->bias + segment.p_offset - segment.p_vaddr + first;
		if ((segment.p_flags & PF_X) && offset - segment.p_offset < segment.p_filesz)
			return true;
	}
	return false;
}

static struct reported_area **data_of(Dwfl_Module *module)
{
	void **data;

	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	return (struct reported_area **)data;
}

static void forget_modules(struct reference *self)
{
	dwfl_report_begin(self->dwfl);
	dwfl_report_end(self->dwfl, NULL, NULL);
	while (self->module_count) {
		struct reported_area *reported = &self->modules[--self->module_count];

		eh_frame_free(reported->eh_frame);
		eh_frame_free(reported->debug_frame);
	}
}

/* NULL if libdwfl would not find the new module at @address, because an older one overlaps it. */
static Dwfl_Module *report(struct reference *self, const struct reported_area *reported,
			   uint64_t base, uint64_t address)
{
	auto_free char *name = alloc_printf("%zu", self->module_count);
	Dwfl_Module *module;

	dwfl_report_begin_add(self->dwfl);
	module = dwfl_report_module(self->dwfl, name, base, reported->area.end);
	dwfl_report_end(self->dwfl, NULL, NULL);
	if (!module)
		return NULL;
	self->modules[self->module_count] = *reported;
	*data_of(module) = &self->modules[self->module_count++];
	return dwfl_addrmodule(self->dwfl, address) == module ? module : NULL;
}

/* Have libdwfl find the binary of @area at @address. If it cannot, the result's end says why. */
static Dwfl_Module *module_at(struct reference *self, const struct area *area, uint64_t address)
{
	Dwfl_Module *module = dwfl_addrmodule(self->dwfl, address);
	const struct area *known = module ? &(*data_of(module))->area : NULL;
	struct reported_area reported = { .area = *area, .opener = &self->opener };
	enum code_origin origin;
	GElf_Ehdr header;
	uint64_t base;

	self->result->end = END_NO_CFI;
	if (known && known->binary == area->binary && known->bias == area->bias &&
	    known->start == area->start)
		return module;
	reported.elf = self->opener.open(self->opener.context, area->binary, &origin);
	if (!gelf_getehdr(reported.elf, &header) || header.e_machine != self->arch->machine ||
	    memcmp(header.e_ident, self->header.e_ident, EI_DATA + 1) != 0) {
		self->result->end = origin == CODE_GENERATED ? END_NO_CFI : END_NO_BINARY;
		return NULL;
	}
	if (!find_base(reported.elf, area, address, &base))
		return NULL;
	if (!module && self->module_count < MAX_MODULES &&
	    (module = report(self, &reported, base, address)))
		return module;
	/* libdwfl holds no module between two steps, so all of them can go in mid-walk. */
	forget_modules(self);
	return report(self, &reported, base, address);
}

/* The row that libdwfl is about to use, looked for in its order. *@row is to be freed. */
static enum cfi_lookup find_row(Dwfl_Module *module, uint64_t address, enum unwind_method *method,
				Dwarf_Frame **row)
{
	struct reported_area *reported = *data_of(module);
	Dwarf_Addr bias = 0;
	Dwarf_CFI *rows = dwfl_module_eh_cfi(module, &bias);
	enum cfi_lookup result;

	*method = METHOD_EH_FRAME;
	reported->eh_frame = reported->eh_frame ?: eh_frame_new(reported->elf);
	result = eh_frame_ask_libdw(reported->eh_frame, rows, address - bias, row);
	/* Look first: opening the DWARF inflates every one of its sections. */
	if (result != CFI_ABSENT ||
	    (!cfi_has_debug_frame(reported->elf) && !cfi_has_debug_frame(debug_file(reported))))
		return result;
	*method = METHOD_DEBUG_FRAME;
	rows = dwfl_module_dwarf_cfi(module, &bias);
	if (rows && !reported->debug_frame)
		reported->debug_frame =
			eh_frame_of_debug_frame(dwfl_module_getdwarf(module, &bias));
	return eh_frame_ask_libdw(reported->debug_frame, rows, address - bias, row);
}

static enum return_state return_state(const struct reference *self, Dwarf_Frame *row)
{
	int link = self->arch->return_register;
	Dwarf_Op scratch[3], *ops;
	size_t count;

	if (dwarf_frame_info(row, NULL, NULL, NULL) != link ||
	    dwarf_frame_register(row, link, scratch, &ops, &count) < 0)
		return RETURN_INVALID;
	if (!count)
		return ops ? RETURN_UNDEFINED : RETURN_IN_REGISTER;
	/* No frame saves it above its CFA. glibc's arm64 lazy binding says so, and has a wrong CFA. */
	if (ops == scratch && ops->atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (int64_t)ops[1].number >= 0))
		return RETURN_INVALID;
	return RETURN_SAVED;
}

/*
 * glibc's arm64 assembly starts with a landing pad, whose row is that of an ordinary function. Only
 * the next row says that the code has no caller, or is the lazy binder.
 */
static bool is_false_start(struct reference *self, Dwfl_Module *module, uint64_t address)
{
	enum unwind_method method;
	auto_free Dwarf_Frame *next = NULL;

	return find_row(module, address + 4, &method, &next) == CFI_FOUND &&
	       return_state(self, next) >= RETURN_UNDEFINED;
}

/* Whether libdwfl may step out of @frame. Only CFI that says there is no caller completes a stack. */
static bool may_step(struct reference *self, const struct area *area, struct unwound_frame *frame)
{
	uint64_t address = frame->address - frame->is_return;
	Dwfl_Module *module = module_at(self, area, address);
	auto_free Dwarf_Frame *row = NULL;
	enum cfi_lookup lookup =
		module ? find_row(module, address, &self->method, &row) : CFI_ABSENT;
	enum return_state state;
	Dwarf_Addr start, end;

	if (lookup == CFI_DAMAGED)
		self->result->end = END_BAD_CFI;
	if (lookup != CFI_FOUND)
		return false;
	dwarf_frame_info(row, &start, &end, &frame->is_trampoline);
	if (frame->is_trampoline)
		self->method = METHOD_SIGNAL_FRAME;
	state = return_state(self, row);
	self->result->end = state == RETURN_UNDEFINED ? END_COMPLETE : END_BAD_CFI;
	/* A frame that has made a call has lost the register, and would be repeated for ever. */
	if (state == RETURN_IN_REGISTER && !frame->is_return && self->arch->has_link_register)
		return end - start > 4 || !is_false_start(self, module, address);
	return state == RETURN_SAVED;
}

static int take_frame(Dwfl_Frame *state, void *argument)
{
	struct reference *self = argument;
	struct unwind_result *result = self->result;
	struct unwound_frame frame = { .is_return = result->count &&
						    self->method != METHOD_SIGNAL_FRAME };
	const struct area *area;
	Dwarf_Word sp = 0;

	/* Asking this call whether it is a return address would make libdwfl take the next step. */
	dwfl_frame_pc(state, &frame.address, NULL);
	dwfl_frame_reg(state, self->arch->sp, &sp);
	area = address_space_find(self->input->space, frame.address - frame.is_return);
	if (result->count)
		unwind_note_method(result, self->method);
	if (!area || (frame.is_return && sp < self->sp)) {
		result->end = frame.is_return ? END_BAD_FRAME : END_NO_MAPPING;
		return DWARF_CB_ABORT;
	}
	if (result->count == self->input->max_depth) {
		result->end = END_DEPTH_LIMIT;
		return DWARF_CB_ABORT;
	}
	self->sp = sp;
	result->frames[result->count] = frame;
	return may_step(self, area, &result->frames[result->count++]) ? DWARF_CB_OK :
									DWARF_CB_ABORT;
}

static bool read_memory(Dwfl *dwfl maybe_unused, Dwarf_Addr address, Dwarf_Word *word,
			void *argument)
{
	struct reference *self = argument;

	if (!cursor_read(&self->cursor, address, word)) {
		self->result->end = cursor_missing(&self->cursor);
		return false;
	}
	/* The CFI has led to memory. If the walk ends here, the return address there was 0. */
	if (self->result->end == END_BAD_CFI)
		self->result->end = END_BAD_FRAME;
	/* libdwfl uses words only as addresses, and 0.188 strips no pointer authentication code. */
	*word &= self->cursor.address_mask;
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
	const struct cursor *cursor = &((struct reference *)argument)->cursor;

	for (int reg = 0; reg < cursor->arch->register_count; reg++) {
		Dwarf_Word value = cursor->registers[reg] & cursor->address_mask;

		if (cursor_knows(cursor, reg))
			dwfl_thread_state_registers(thread, reg, 1, &value);
	}
	if (!cursor->arch->has_link_register)
		dwfl_thread_state_registers(thread, cursor->arch->return_register, 1, &cursor->pc);
	dwfl_thread_state_register_pc(thread, cursor->pc);
	return true;
}

static pid_t next_thread(Dwfl *dwfl maybe_unused, void *self, void **thread)
{
	if (*thread)
		return 0;
	*thread = self;
	return ONLY_THREAD;
}

static void unwind(void *cache, const struct unwind_input *input, struct unwind_result *result)
{
	struct reference *self = cache;

	*result = (struct unwind_result){ .frames = result->frames, .end = END_NO_CFI };
	self->input = input;
	self->result = result;
	cursor_init(&self->cursor, self->arch, input->raw);
	dwfl_getthread_frames(self->dwfl, ONLY_THREAD, take_frame, self);
}

static void *reference_new(enum arch arch, const struct binary_opener *opener)
{
	static const Dwfl_Callbacks files = { .find_elf = find_elf,
					      .find_debuginfo = find_debuginfo };
	static const Dwfl_Thread_Callbacks thread = { .next_thread = next_thread,
						      .memory_read = read_memory,
						      .set_initial_registers = set_registers };
	struct reference *self = alloc_one(struct reference);

	self->arch = unwind_arch_of(arch);
	self->opener = *opener;
	self->header = (Elf64_Ehdr){ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
						  ELFDATA2LSB, EV_CURRENT },
				     .e_machine = self->arch->machine };
	self->dwfl = dwfl_begin(&files);
	self->header_elf = elf_memory((char *)&self->header, sizeof(self->header));
	if (!self->dwfl || !self->header_elf ||
	    !dwfl_attach_state(self->dwfl, self->header_elf, ONLY_THREAD, &thread, self))
		memory_exhausted();
	return self;
}

static void reference_free(void *cache)
{
	struct reference *self = cache;

	forget_modules(self);
	dwfl_end(self->dwfl);
	elf_end(self->header_elf);
	free(self);
}

const struct unwinder libdwfl_unwinder = { "libdwfl", reference_new, reference_free, unwind };
