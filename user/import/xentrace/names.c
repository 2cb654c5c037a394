// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xentrace/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define CLASS_SCHEDULER 0x2U
#define VARIANT_BITS 0xf00U

/* From Xen's public/trace.h and its schedulers. In order of code. */
static const struct xen_event_type types[] = {
	{ 0x1f001, "lost_records", "u:count r:vcpu X:first_tsc" },
	{ 0x1f002, "wrap_buffer", NULL },
	{ 0x21001, "runstate_change", "v:vcpu" },
	{ 0x21002, "continue_running", "v:vcpu" },
	{ 0x22001, "credit:tasklet", NULL },
	{ 0x22002, "credit:account_start", NULL },
	{ 0x22003, "credit:account_stop", NULL },
	{ 0x22004, "credit:stolen", NULL },
	{ 0x22005, "credit:picked_cpu", NULL },
	{ 0x22006, "credit:tickle", NULL },
	{ 0x22007, "credit:boost_start", NULL },
	{ 0x22008, "credit:boost_end", NULL },
	{ 0x22009, "credit:schedule", NULL },
	{ 0x2200a, "credit:ratelimit", NULL },
	{ 0x2200b, "credit:steal_check", NULL },
	{ 0x22201, "credit2:tick", NULL },
	{ 0x22202, "credit2:runq_pos", "v:vcpu u:position" },
	{ 0x22203, "credit2:credit_burn", NULL },
	{ 0x22204, "credit2:credit_add", NULL },
	{ 0x22205, "credit2:tickle_check", NULL },
	{ 0x22206, "credit2:tickle", NULL },
	{ 0x22207, "credit2:credit_reset", "v:vcpu d:from d:to" },
	{ 0x22208, "credit2:tasklet", NULL },
	{ 0x22209, "credit2:update_load", NULL },
	{ 0x2220a, "credit2:runq_assign", NULL },
	{ 0x2220b, "credit2:update_vcpu_load", NULL },
	{ 0x2220c, "credit2:update_runq_load", NULL },
	{ 0x2220d, "credit2:tickle_new", "v:vcpu u:cpu d:credit" },
	{ 0x2220e, "credit2:runq_max_weight", NULL },
	{ 0x2220f, "credit2:migrate", NULL },
	{ 0x22210, "credit2:load_check", NULL },
	{ 0x22211, "credit2:load_balance", NULL },
	{ 0x22213, "credit2:picked_cpu", NULL },
	{ 0x22214, "credit2:runq_candidate", NULL },
	{ 0x22215, "credit2:schedule", NULL },
	{ 0x22216, "credit2:ratelimit", NULL },
	{ 0x22217, "credit2:runq_cand_check", "v:vcpu" },
	{ 0x22801, "rtds:tickle", NULL },
	{ 0x22802, "rtds:runq_pick", NULL },
	{ 0x22803, "rtds:budget_burn", NULL },
	{ 0x22804, "rtds:budget_replenish", NULL },
	{ 0x22805, "rtds:tasklet", NULL },
	{ 0x22806, "rtds:schedule", NULL },
	{ 0x22a01, "null:picked_cpu", NULL },
	{ 0x22a02, "null:assign", NULL },
	{ 0x22a03, "null:deassign", NULL },
	{ 0x22a04, "null:migrate", NULL },
	{ 0x22a05, "null:schedule", NULL },
	{ 0x22a06, "null:tasklet", NULL },
	{ 0x28001, "sched:dom_add", NULL },
	{ 0x28002, "sched:dom_rem", NULL },
	{ 0x28003, "sched:sleep", "p:vcpu" },
	{ 0x28004, "sched:wake", "p:vcpu" },
	{ 0x28005, "sched:yield", "p:vcpu" },
	{ 0x28006, "sched:block", "p:vcpu" },
	{ 0x28007, "sched:shutdown", "p:vcpu u:reason" },
	{ 0x28008, "sched:ctl", NULL },
	{ 0x28009, "sched:adjdom", NULL },
	{ 0x2800a, "sched:switch", "p:prev p:next" },
	{ 0x2800b, "sched:s_timer_fn", NULL },
	{ 0x2800c, "sched:t_timer_fn", NULL },
	{ 0x2800d, "sched:dom_timer_fn", NULL },
	{ 0x2800e, "sched:switch_infprev", "p:prev u:ran_ns" },
	{ 0x2800f, "sched:switch_infnext", "p:next u:waited_ns d:slice_ns" },
	{ 0x28010, "sched:shutdown_code", NULL },
	{ 0x28011, "sched:switch_infcont", "p:vcpu u:ran_ns d:slice_ns" },
	{ 0x41001, "dom0:dom_add", "u:domain" },
	{ 0x41002, "dom0:dom_rem", "u:domain" },
	{ 0x81001, "hvm:vmentry", NULL },
	{ 0x81002, "hvm:vmexit", "u:reason x:ip" },
	{ 0x81102, "hvm:vmexit", "u:reason X:ip" },
	{ 0x81401, "hvm:nested_vmentry", NULL },
	{ 0x81402, "hvm:nested_vmexit", NULL },
	{ 0x81502, "hvm:nested_vmexit", NULL },
	{ 0x82001, "hvm:pf_xen", NULL },
	{ 0x82002, "hvm:pf_inject", NULL },
	{ 0x82003, "hvm:inj_exc", NULL },
	{ 0x82004, "hvm:inj_virq", NULL },
	{ 0x82005, "hvm:reinj_virq", NULL },
	{ 0x82006, "hvm:io_read", NULL },
	{ 0x82007, "hvm:io_write", NULL },
	{ 0x82008, "hvm:cr_read", NULL },
	{ 0x82009, "hvm:cr_write", NULL },
	{ 0x8200a, "hvm:dr_read", NULL },
	{ 0x8200b, "hvm:dr_write", NULL },
	{ 0x8200c, "hvm:msr_read", "x:msr X:value" },
	{ 0x8200d, "hvm:msr_write", "x:msr X:value" },
	{ 0x8200e, "hvm:cpuid", NULL },
	{ 0x8200f, "hvm:intr", "x:vector" },
	{ 0x82010, "hvm:nmi", NULL },
	{ 0x82011, "hvm:smi", NULL },
	{ 0x82012, "hvm:vmmcall", "u:call" },
	{ 0x82013, "hvm:hlt", NULL },
	{ 0x82014, "hvm:invlpg", NULL },
	{ 0x82015, "hvm:mce", NULL },
	{ 0x82016, "hvm:ioport_read", "x:port x:data" },
	{ 0x82017, "hvm:iomem_read", NULL },
	{ 0x82018, "hvm:clts", NULL },
	{ 0x82019, "hvm:lmsw", NULL },
	{ 0x8201a, "hvm:rdtsc", NULL },
	{ 0x82020, "hvm:intr_window", NULL },
	{ 0x82021, "hvm:npf", NULL },
	{ 0x82022, "hvm:realmode_emulate", NULL },
	{ 0x82023, "hvm:trap", NULL },
	{ 0x82024, "hvm:trap_debug", NULL },
	{ 0x82025, "hvm:vlapic", NULL },
	{ 0x82126, "hvm:xcr_read", NULL },
	{ 0x82127, "hvm:xcr_write", NULL },
	{ 0x82216, "hvm:ioport_write", "x:port x:data" },
	{ 0x82217, "hvm:iomem_write", NULL },
	{ 0x84001, "emul:hpet_start_timer", NULL },
	{ 0x84002, "emul:pit_start_timer", NULL },
	{ 0x84003, "emul:rtc_start_timer", NULL },
	{ 0x84004, "emul:lapic_start_timer", NULL },
	{ 0x84005, "emul:hpet_stop_timer", NULL },
	{ 0x84006, "emul:pit_stop_timer", NULL },
	{ 0x84007, "emul:rtc_stop_timer", NULL },
	{ 0x84008, "emul:lapic_stop_timer", NULL },
	{ 0x84009, "emul:pit_timer_cb", NULL },
	{ 0x8400a, "emul:lapic_timer_cb", NULL },
	{ 0x8400b, "emul:pic_int_output", NULL },
	{ 0x8400c, "emul:pic_kick", NULL },
	{ 0x8400d, "emul:pic_intack", NULL },
	{ 0x8400e, "emul:pic_posedge", NULL },
	{ 0x8400f, "emul:pic_negedge", NULL },
	{ 0x84010, "emul:pic_pend_irq_call", NULL },
	{ 0x84011, "emul:lapic_pic_intr", NULL },
	{ 0x10f001, "mem:grant_map", NULL },
	{ 0x10f002, "mem:grant_unmap", NULL },
	{ 0x10f003, "mem:grant_transfer", NULL },
	{ 0x10f004, "mem:set_p2m_entry", NULL },
	{ 0x10f005, "mem:decrease_reservation", NULL },
	{ 0x10f010, "mem:pod_populate", NULL },
	{ 0x10f011, "mem:pod_zero_reclaim", NULL },
	{ 0x10f012, "mem:pod_superpage_splinter", NULL },
	{ 0x201001, "pv:hypercall", NULL },
	{ 0x201003, "pv:trap", NULL },
	{ 0x201004, "pv:page_fault", NULL },
	{ 0x201005, "pv:forced_invalid_op", NULL },
	{ 0x201006, "pv:emulate_privop", NULL },
	{ 0x201007, "pv:emulate_4gb", NULL },
	{ 0x201008, "pv:math_state_restore", NULL },
	{ 0x201009, "pv:paging_fixup", NULL },
	{ 0x20100a, "pv:gdt_ldt_mapping_fault", NULL },
	{ 0x20100b, "pv:ptwr_emulation", NULL },
	{ 0x20100c, "pv:ptwr_emulation_pae", NULL },
	{ 0x20100d, "pv:hypercall_v2", NULL },
	{ 0x20200e, "pv:hypercall_subcall", NULL },
	{ 0x40f001, "shadow:not_shadow", NULL },
	{ 0x40f002, "shadow:fast_propagate", NULL },
	{ 0x40f003, "shadow:fast_mmio", NULL },
	{ 0x40f004, "shadow:false_fast_path", NULL },
	{ 0x40f005, "shadow:mmio", NULL },
	{ 0x40f006, "shadow:fixup", NULL },
	{ 0x40f007, "shadow:domf_dying", NULL },
	{ 0x40f008, "shadow:emulate", NULL },
	{ 0x40f009, "shadow:emulate_unshadow_user", NULL },
	{ 0x40f00a, "shadow:emulate_unshadow_evtinj", NULL },
	{ 0x40f00b, "shadow:emulate_unshadow_unhandled", NULL },
	{ 0x40f00c, "shadow:wrmap_bf", NULL },
	{ 0x40f00d, "shadow:prealloc_unpin", NULL },
	{ 0x40f00e, "shadow:resync_full", NULL },
	{ 0x40f00f, "shadow:resync_only", NULL },
	{ 0x801001, "pm:freq_change", NULL },
	{ 0x801002, "pm:idle_entry", NULL },
	{ 0x801003, "pm:idle_exit", NULL },
	{ 0x802001, "irq:move_cleanup_delay", NULL },
	{ 0x802002, "irq:move_cleanup", NULL },
	{ 0x802003, "irq:bind_vector", NULL },
	{ 0x802004, "irq:clear_vector", NULL },
	{ 0x802005, "irq:move_finish", NULL },
	{ 0x802006, "irq:assign_vector", NULL },
	{ 0x802007, "irq:unmapped_vector", NULL },
	{ 0x802008, "irq:handled", NULL },
};

static int compare_code(const void *code, const void *entry)
{
	const struct xen_event_type *type = entry;

	return (int)*(const uint32_t *)code - (int)type->code;
}

static const struct xen_event_type *find(uint32_t code)
{
	return bsearch(&code, types, ARRAY_SIZE(types), sizeof(*types), compare_code);
}

const struct xen_event_type *xen_event_type(uint32_t code)
{
	const struct xen_event_type *type =
		find(xen_is_runstate_change(code) ? XEN_RUNSTATE_CHANGE : code);

	/* Outside the schedulers, these bits only give the guest's word size or paging mode. */
	return type || code >> 16 == CLASS_SCHEDULER ? type : find(code & ~VARIANT_BITS);
}

static printf_like(2, 3) void append(char out[XEN_TEXT_SIZE], const char *format, ...)
{
	size_t length = strlen(out);
	va_list args;

	va_start(args, format);
	vsnprintf(out + length, XEN_TEXT_SIZE - length, format, args);
	va_end(args);
}

static uint32_t words_of(char type)
{
	return type == 'X' || type == 'p' ? 2 : 1;
}

static const char *next_argument(const char *argument)
{
	argument += strcspn(argument, " ");
	return argument + (*argument == ' ');
}

/* Layouts differ between versions of Xen: a record of another length is not the one described. */
static bool fits(const struct xen_record *record, const char *arguments)
{
	uint32_t count = 0;

	for (; *arguments; arguments = next_argument(arguments))
		count += words_of(*arguments);
	return count == record->word_count;
}

static void append_value(char out[XEN_TEXT_SIZE], char type, const uint32_t *words)
{
	switch (type) {
	case 'u':
		append(out, "%u", words[0]);
		break;
	case 'd':
		append(out, "%d", (int32_t)words[0]);
		break;
	case 'v':
		append(out, "d%uv%u", words[0] >> 16, words[0] & 0xffff);
		break;
	case 'r':
		append(out, "d%uv%u", words[0] & 0xffff, words[0] >> 16);
		break;
	case 'p':
		append(out, "d%uv%u", words[0], words[1]);
		break;
	case 'X':
		append(out, "0x%" PRIx64, pair_key(words[1], words[0]));
		break;
	default:
		append(out, "0x%x", words[0]);
	}
}

void xen_describe(const struct xen_record *record, const struct xen_event_type *type,
		  char out[XEN_TEXT_SIZE])
{
	static const char *const states[] = { "running", "runnable", "blocked", "offline" };
	const char *argument = type ? type->arguments : NULL;
	const uint32_t *word = record->words;

	*out = '\0';
	if (!type)
		append(out, "code=0x%x", record->code);
	if (argument && fits(record, argument)) {
		for (; *argument; argument = next_argument(argument)) {
			append(out, "%s%.*s=", *out ? " " : "", (int)strcspn(argument + 2, " "),
			       argument + 2);
			append_value(out, *argument, word);
			word += words_of(*argument);
		}
	}
	while (word < record->words + record->word_count && record->code != XEN_WRAP_BUFFER)
		append(out, "%s0x%x", *out ? " " : "", *word++);
	if (xen_is_runstate_change(record->code))
		append(out, " %s->%s", states[xen_old_state(record->code)],
		       states[xen_new_state(record->code)]);
}
