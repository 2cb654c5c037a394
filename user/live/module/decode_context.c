// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/decode_context.h"

#include "model/contexts.h"
#include "model/syscalls.h"
#include "util/alloc.h"
#include "util/scope.h"

void context_decoder_fini(struct context_decoder *decoder)
{
	map_fini(&decoder->irq_names);
}

void decode_irq_name(struct context_decoder *decoder, const struct pmcsample_irq *irq)
{
	auto_free char *name = alloc_printf(CONTEXT_IRQ "%.*s", (int)sizeof(irq->name),
					    irq->name[0] ? irq->name : NAME_UNKNOWN);

	map_set(&decoder->irq_names, irq->context, catalog_string(decoder->catalog, name));
}

static char *name_syscall(enum arch arch, uint32_t context)
{
	uint32_t number = context % PMCSAMPLE_CONTEXT_SYSCALL;
	auto_free char *name = NULL;

	if (number == PMCSAMPLE_SYSCALL_OTHER)
		return alloc_string(CONTEXT_SYSCALL NAME_UNKNOWN);
	if (number >= PMCSAMPLE_SYSCALL_ARM_PRIVATE)
		number += FIRST_ARM_PRIVATE - PMCSAMPLE_SYSCALL_ARM_PRIVATE;
	name = syscall_name(arch, context >= PMCSAMPLE_CONTEXT_SYSCALL_32, number);
	return alloc_printf(CONTEXT_SYSCALL "%s", name);
}

static char *name_numbered(enum arch arch, uint32_t context)
{
	static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
						"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };

	if (context >= PMCSAMPLE_CONTEXT_SYSCALL)
		return name_syscall(arch, context);
	if (context - PMCSAMPLE_CONTEXT_SOFTIRQ < ARRAY_SIZE(softirqs))
		return alloc_printf(CONTEXT_SOFTIRQ "%s",
				    softirqs[context - PMCSAMPLE_CONTEXT_SOFTIRQ]);
	if (context >= PMCSAMPLE_CONTEXT_SOME_SOFTIRQ)
		return alloc_string(CONTEXT_SOFTIRQ NAME_UNKNOWN);
	if (context == PMCSAMPLE_CONTEXT_SOME_IRQ)
		return alloc_string(CONTEXT_IRQ NAME_UNKNOWN);
	return alloc_string(context == PMCSAMPLE_CONTEXT_USER ? CONTEXT_USER : CONTEXT_KERNEL);
}

uint32_t decode_new_context(struct context_decoder *decoder, uint64_t context)
{
	auto_free char *name = NULL;

	/* The record that gave a name may have been lost. */
	if (context >= NUMBERED_CONTEXTS)
		return map_get(&decoder->irq_names, context) ?:
			       catalog_string(decoder->catalog, CONTEXT_IRQ NAME_UNKNOWN);
	name = name_numbered(decoder->catalog->code.arch, context);
	return decoder->names[context] = catalog_string(decoder->catalog, name);
}

/* A timed wait goes on as restart_syscall after its thread has been stopped. */
static const char *restarted_call(const struct pmcsample_wait *record)
{
	if (record->header.detail & PMCSAMPLE_WAIT_RESTARTS_FUTEX)
		return "futex";
	return record->header.detail & PMCSAMPLE_WAIT_RESTARTS_POLL ? "poll" : "nanosleep";
}

struct wait decode_wait(struct context_decoder *decoder, const struct pmcsample_wait *record)
{
	const uint64_t arguments[] = { record->arguments[0], record->arguments[1] };
	struct wait wait = { .context = decode_context(decoder, record->context),
			     .reason = REASON_OTHER };

	if (record->header.detail & PMCSAMPLE_WAIT_IO) {
		wait.reason = REASON_IO;
	} else if (record->context >= PMCSAMPLE_CONTEXT_SYSCALL &&
		   record->context < NUMBERED_CONTEXTS) {
		const char *call =
			catalog_text(decoder->catalog, wait.context) + strlen(CONTEXT_SYSCALL);
		uint8_t *known = &decoder->reasons[record->context];

		if (*known) {
			wait.reason = *known;
		} else if (!strcmp(call, "restart_syscall")) {
			wait.reason =
				syscall_wait_reason(restarted_call(record), arguments, &wait.lock);
		} else {
			wait.reason = syscall_wait_reason(call, arguments, &wait.lock);
			*known = strstr(call, "futex") ? REASON_NONE : wait.reason;
		}
	}
	wait.wants_name = wait.lock;
	return wait;
}
