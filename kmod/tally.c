// SPDX-License-Identifier: GPL-2.0
#include "compat/module.h"
#include "tally.h"

static const u8 table[PMCTALLY_TABLE_BYTES] __aligned(PMCTALLY_TABLE_BYTES);

void pmc_tally_signal(enum pmctally_signal signal, u64 argument)
{
	int bytes = DIV_ROUND_UP(fls64(argument), BITS_PER_BYTE);

	while (bytes--)
		pmc_arch_signal_emulator(&table[(u8)(argument >> bytes * BITS_PER_BYTE)]);
	pmc_arch_signal_emulator(&table[signal]);
}

void pmc_tally_start(const struct pmc_cpu *cpu)
{
	struct range text = pmc_module_text(THIS_MODULE, false);

	pmc_tally(cpu, PMCTALLY_OWN_START, text.start);
	pmc_tally(cpu, PMCTALLY_OWN_END, text.end);
}

void pmc_tally_end(const struct pmc_cpu *cpu)
{
	pmc_tally_signal(PMCTALLY_THREAD, (u64)cpu->who.pid << 32 | cpu->who.tid);
	pmc_tally_signal(PMCTALLY_TARGET, cpu->who.role == PMCSAMPLE_ROLE_TARGET);
	/* While records are being dropped, the domain is not kept up to date. */
	pmc_tally_signal(PMCTALLY_DOMAIN, cpu->dropped ? PMC_DOMAIN_UNKNOWN : cpu->domain);
	pmc_tally_signal(cpu->measuring ? PMCTALLY_END : PMCTALLY_STOP, cpu->buffer.time_ns);
}
