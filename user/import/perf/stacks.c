// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/stacks.h"

#include "util/hash.h"

#define SKIP (-1)
#define PC (-2)

#define X86_64_SP 7
#define ARM64_SP 31

/* The file does not say which bits sign a return address, so assume addresses of 48 bits. */
#define ARM64_USER_PAC_MASK 0x007f000000000000ULL

struct deferred_chain {
	uint64_t cookie; /* by which samples refer to it */
	UT_hash_handle hh;
	size_t depth;
	uint64_t addresses[];
};

static struct deferred_chain *find_deferred(const struct perf_stacks *stacks, uint64_t cookie)
{
	struct deferred_chain *chain;

	HASH_FIND(hh, stacks->deferred, &cookie, sizeof(cookie), chain);
	return chain;
}

void perf_stacks_keep_deferred(struct perf_stacks *stacks, struct bytes body)
{
	uint64_t cookie = bytes_u64(&body), depth = bytes_u64(&body);
	struct deferred_chain *chain;

	if (depth > bytes_left(&body) / sizeof(uint64_t) || find_deferred(stacks, cookie))
		return;
	chain = alloc_zeroed(1, sizeof(*chain) + depth * sizeof(uint64_t));
	chain->cookie = cookie;
	while (depth--) {
		uint64_t address = bytes_u64(&body);

		if (address < (uint64_t)PERF_CONTEXT_MAX)
			chain->addresses[chain->depth++] = address;
	}
	HASH_ADD(hh, stacks->deferred, cookie, sizeof(cookie), chain);
}

void perf_stacks_forget_deferred(struct perf_stacks *stacks, struct bytes body)
{
	struct deferred_chain *chain = find_deferred(stacks, bytes_u64(&body));

	if (chain)
		HASH_DEL(stacks->deferred, chain);
	free(chain);
}

void perf_stacks_fini(struct perf_stacks *stacks)
{
	struct deferred_chain *chain = stacks->deferred, *next;

	HASH_CLEAR(hh, stacks->deferred);
	for (; chain; chain = next) {
		next = chain->hh.next;
		free(chain);
	}
	vec_fini(&stacks->kernel_chain);
	vec_fini(&stacks->user_chain);
}

/* Markers in the chain say whose addresses follow. Those of a guest or hypervisor are left out. */
static void split_chain(struct perf_stacks *stacks, struct bytes chain, u64_vec *current)
{
	while (bytes_left(&chain)) {
		uint64_t entry = bytes_u64(&chain);

		if (likely(entry < (uint64_t)PERF_CONTEXT_MAX)) {
			if (current && entry)
				vec_push(current, entry);
		} else if (entry == CONTEXT_USER_DEFERRED) {
			const struct deferred_chain *user =
				find_deferred(stacks, bytes_u64(&chain));

			if (user)
				vec_append(&stacks->user_chain, user->addresses, user->depth);
			return;
		} else {
			current = entry == (uint64_t)PERF_CONTEXT_KERNEL ? &stacks->kernel_chain :
				  entry == (uint64_t)PERF_CONTEXT_USER	 ? &stacks->user_chain :
									   NULL;
		}
	}
}

/* --call-graph lbr: the branches are the calls that have not yet returned, the latest first. */
static void add_branch_calls(u64_vec *user_chain, struct bytes branches)
{
	user_chain->count = MIN(user_chain->count, 1);
	while (bytes_left(&branches)) {
		uint64_t from = bytes_u64(&branches), to = bytes_u64(&branches);

		bytes_u64(&branches); /* flags */
		if (!user_chain->count)
			vec_push(user_chain, to);
		vec_push(user_chain, from + 1); /* a return address is looked up a byte earlier */
	}
}

/* The DWARF number of perf's register @index. */
static int register_number(enum arch arch, unsigned int index)
{
	static const int8_t x86_64[] = { 0,  3,	   2,	 1,    4,    5,	   6,	 X86_64_SP,
					 PC, SKIP, SKIP, SKIP, SKIP, SKIP, SKIP, SKIP,
					 8,  9,	   10,	 11,   12,   13,   14,	 15 };

	if (arch == ARCH_X86_64)
		return index < ARRAY_SIZE(x86_64) ? x86_64[index] : SKIP;
	return index <= ARM64_SP ? (int)index : index == ARM64_SP + 1 ? PC : SKIP;
}

/* A cut file does not name its architecture, but perf's choice of registers shows it. */
static bool can_unwind(struct perf_stacks *stacks, struct catalog *catalog, uint64_t mask)
{
	const char *machine;

	if (likely(catalog->code.arch != ARCH_UNKNOWN))
		return true;
	if (stacks->warned_of_arch)
		return false;
	machine = facts_get(&catalog->facts, PERF_FACT_MACHINE);
	if (!machine && mask == X86_64_DEFAULT_REGISTERS)
		catalog->code.arch = ARCH_X86_64;
	else if (!machine && (mask & ARM64_DEFAULT_REGISTERS) == ARM64_DEFAULT_REGISTERS)
		catalog->code.arch = ARCH_ARM64;
	else
		warnings_add(
			&catalog->warnings,
			"stack dumps from %s are not unwound, only those from x86-64 and arm64; record with --call-graph fp to get callers",
			machine ? machine : "this machine");
	stacks->warned_of_arch = catalog->code.arch == ARCH_UNKNOWN;
	return !stacks->warned_of_arch;
}

static void read_registers(enum arch arch, uint64_t mask, struct bytes values,
			   struct raw_stack *raw)
{
	/* All of arm64's come in the order that we want. */
	if (arch == ARCH_ARM64 && mask == ARM64_DEFAULT_REGISTERS && !values.big_endian) {
		bytes_copy(&values, (ARM64_SP + 1) * sizeof(uint64_t), raw->registers);
		raw->register_mask = ARM64_DEFAULT_REGISTERS >> 1;
		raw->user_pc = bytes_u64(&values);
		return;
	}
	/* Of x86-64's, the first eight need sorting, and the last eight do not. */
	if (arch == ARCH_X86_64 && mask == X86_64_DEFAULT_REGISTERS && !values.big_endian) {
		uint64_t words[20];

		bytes_copy(&values, sizeof(words), words);
		for (unsigned int i = 0; i < 8; i++) {
			raw->registers[register_number(arch, i)] = words[i];
			raw->registers[8 + i] = words[12 + i];
		}
		raw->register_mask = 0xffff;
		raw->user_pc = words[8];
		return;
	}
	for (; mask; mask &= mask - 1) {
		int number = register_number(arch, __builtin_ctzll(mask));
		uint64_t value = bytes_u64(&values);

		if (number == PC) {
			raw->user_pc = value;
		} else if (number != SKIP) {
			raw->registers[number] = value;
			raw->register_mask |= 1ULL << number;
		}
	}
}

static void read_dump(struct perf_stacks *stacks, struct catalog *catalog, uint64_t mask,
		      const struct perf_record *record, const struct perf_fields *fields,
		      struct raw_stack *raw)
{
	struct stack_piece *piece = &stacks->piece;
	enum arch arch;
	int sp;

	if (!can_unwind(stacks, catalog, mask))
		return;
	arch = catalog->code.arch;
	sp = arch == ARCH_X86_64 ? X86_64_SP : ARM64_SP;
	read_registers(arch, mask, body_part_bytes(record, fields->registers), raw);
	if (!raw->user_pc || !(raw->register_mask >> sp & 1)) {
		raw->register_mask = 0;
		return;
	}
	*piece = (struct stack_piece){ raw->registers[sp], fields->stack.size,
				       body_part_bytes(record, fields->stack).at };
	raw->pieces = piece;
	raw->piece_count = fields->stack.size ? 1 : 0;
	raw->hit_limit = fields->stack_is_full;
	raw->is_32_bit = fields->is_32_bit;
	if (arch == ARCH_ARM64)
		raw->pac_mask = ARM64_USER_PAC_MASK;
	/* Beside a dump, the chain may lead on to a stack that the dump lacks. */
	if (!raw->piece_count)
		stacks->user_chain.count = 0;
}

void perf_stacks_read(struct perf_stacks *stacks, struct catalog *catalog,
		      const struct perf_attr *attr, const struct perf_record *record,
		      const struct perf_fields *fields, struct raw_stack *raw)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_HYPERVISOR ||
			 (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN && (int64_t)fields->ip < 0);
	u64_vec *kernel = &stacks->kernel_chain, *user = &stacks->user_chain;
	u64_vec *interrupted = in_kernel ? kernel : user;

	*raw = (struct raw_stack){ .in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL ||
					       mode == PERF_RECORD_MISC_GUEST_USER };
	stacks->piece = (struct stack_piece){ 0 };
	if (raw->in_guest)
		return;
	kernel->count = user->count = 0;
	split_chain(stacks, body_part_bytes(record, fields->chain), interrupted);
	if (attr->chain_only_extends_dump && !fields->stack.size)
		user->count = 0;
	/* With precise sampling the chain starts a little after the sample's own address. */
	if (attr->sample_type & PERF_SAMPLE_IP)
		*vec_slot(interrupted, 0) = fields->ip;
	if (fields->branches.size && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		add_branch_calls(user, body_part_bytes(record, fields->branches));
	if (fields->registers.size && attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    (fields->stack.size || user->count <= 1))
		read_dump(stacks, catalog, attr->user_registers, record, fields, raw);
	raw->kernel_chain = kernel->items;
	raw->kernel_depth = kernel->count;
	raw->user_chain = user->items;
	raw->user_depth = user->count;
	raw->kernel_only = fields->chain.size && !user->count && !fields->registers.size &&
			   !perf_attr_has(attr, ATTR_EXCLUDE_USER);
}
