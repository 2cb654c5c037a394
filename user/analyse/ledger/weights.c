// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/weights.h"

#include "model/counter_name.h"
#include "util/clock.h"

#define MEAN_DECAY 8 /* as the module's, when it follows a frequency */
#define LONGEST_PERIOD 1.5 /* times the mean */
#define SURPLUS_DECAY 4
#define MAX_WEIGHT 0x1p62

struct cpu_period {
	uint64_t target; /* the trigger's counts since the CPU's previous sample */
	uint64_t other;
	double mean;
	double surplus; /* of earlier periods over the one asked for, not yet in any weight */
};

/* For one program, and one rider that counts in one mode only. */
struct mode_debt {
	double counted; /* what all samples estimated */
	double periods; /* of the samples in its mode */
	double owed; /* estimated by samples in the other mode, and not yet passed on */
};

void weigher_add_counter(struct weigher *weigher, const struct catalog *catalog, uint32_t counter)
{
	const struct counter *asked = &catalog->counters.items[counter];
	unsigned int modes = counter_modes(catalog, counter);

	if (!weigher->count) {
		weigher->code = &catalog->code;
		weigher->asked_period = (double)asked->period;
		if (asked->nanoseconds && asked->frequency_hz)
			weigher->asked_period = (double)NS_PER_SECOND / (double)asked->frequency_hz;
		weigher->skips_overflows = asked->nanoseconds && modes != MODE_BOTH;
	}
	weigher->has_modes |= modes != MODE_BOTH;
	weigher->counters[weigher->count] = counter;
	weigher->modes[weigher->count++] = modes;
}

void weigher_fini(struct weigher *weigher)
{
	sparse_fini(&weigher->cpus);
	vec_fini(&weigher->debts);
	map_fini(&weigher->debt_ids);
}

void weigher_add_window(struct weigher *weigher, int32_t cpu, uint64_t count, bool is_target)
{
	struct cpu_period *period = sparse_slot(&weigher->cpus, cpu);

	*(is_target ? &period->target : &period->other) += count;
}

/*
 * A period is drawn at random, and a late interrupt lengthens it at the cost of the next. Neither
 * says anything of the code, so spread the difference over the next few samples. A long stretch in
 * one function still sums to what it counted. A length that is far off has some other cause.
 */
static double smooth(struct cpu_period *period, double length, double asked)
{
	double part;

	if (!asked || length < asked / 4 || length > 2 * LONGEST_PERIOD * asked)
		return length;
	period->surplus += length - asked;
	part = period->surplus / SURPLUS_DECAY;
	period->surplus -= part;
	return asked + part;
}

/*
 * The period that ends with this sample. If only targets ran since the last one, it was measured.
 * An overflow in another program leaves no record, so as one gets likely, rely on the mean.
 */
static double end_period(struct weigher *weigher, int32_t cpu)
{
	struct cpu_period *period = sparse_slot(&weigher->cpus, cpu);
	double target = (double)period->target, other = (double)period->other;
	double recent = period->mean ?: weigher->asked_period ?: target;
	/* What was asked for is the steadier guide, unless the module has stretched it. */
	double mean =
		recent < LONGEST_PERIOD * weigher->asked_period ? weigher->asked_period : recent;
	double doubt = weigher->skips_overflows || other >= mean ? 1 : other / mean;
	double length = target + doubt * (mean - target);

	period->target = period->other = 0;
	period->mean = recent + (target - recent) / MEAN_DECAY;
	return smooth(period, length, weigher->asked_period);
}

/* Both modes for a stack that does not say, such as "[guest]". */
static unsigned int stack_modes(const struct code *code, uint32_t stack)
{
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack)];

	if (leaf->kind == FRAME_NAME && !leaf->binary)
		return MODE_BOTH;
	return code_frame_in_kernel(code, code_leaf(code, stack)) ? MODE_KERNEL : MODE_USER;
}

/* Release 1.0 kept the kernel's frames when a user-only trigger's interrupt came late. */
static uint32_t user_part(const struct code *code, uint32_t stack)
{
	uint32_t user = stack;

	while (user && stack_modes(code, user) == MODE_KERNEL)
		user = code->stacks.items[user].parent;
	return user && stack_modes(code, user) == MODE_USER ? user : stack;
}

/*
 * Where the modes alternate within a period, the other mode's time dilutes each sample's ratio, and
 * the other mode's samples estimate just what is missing. So pass their estimates on, to the samples
 * that are below the program's mean ratio. A program that stays in one mode keeps its ratios.
 */
static double settle_debt(struct weigher *weigher, uint64_t key, double period, double estimate,
			  bool in_mode)
{
	uint32_t id = map_number(&weigher->debt_ids, key);
	struct mode_debt *debt = vec_slot(&weigher->debts, id - 1);
	double paid;

	debt->counted += estimate;
	if (!in_mode) {
		debt->owed += estimate;
		return 0;
	}
	debt->periods += period;
	paid = period ? debt->counted * period / debt->periods - estimate : 0;
	paid = MIN(MAX(paid, 0), debt->owed);
	debt->owed -= paid;
	return estimate + paid;
}

void weigher_weigh(struct weigher *weigher, int32_t cpu, uint32_t program, const uint64_t *recent,
		   struct charge *charge)
{
	double period = end_period(weigher, cpu);
	double scale = recent[0] ? period / (double)recent[0] : 1;
	unsigned int modes = MODE_BOTH;

	if (weigher->modes[0] == MODE_USER)
		charge->owner.stack = user_part(weigher->code, charge->owner.stack);
	if (weigher->has_modes)
		modes = stack_modes(weigher->code, charge->owner.stack);
	charge->value_count = 0;
	for (size_t i = 0; i < weigher->count; i++) {
		double estimate = i ? scale * (double)recent[i] : period;
		bool in_mode = weigher->modes[i] & modes;

		if (weigher->modes[0] & ~weigher->modes[i])
			estimate = settle_debt(weigher, pair_key(program, i), period, estimate,
					       in_mode);
		if (in_mode)
			charge->values[charge->value_count++] =
				(struct sample_value){ weigher->counters[i],
						       (int64_t)MIN(estimate * WEIGHT_UNIT + 0.5,
								    MAX_WEIGHT) };
	}
}
