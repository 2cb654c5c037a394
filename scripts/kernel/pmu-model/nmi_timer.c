// SPDX-License-Identifier: GPL-2.0
#include <linux/io.h>
#include <linux/smp.h>
#include <asm/apic.h>
#include <asm/hpet.h>

#include "nmi_timer.h"

/* As QEMU has them. */
#define HPET_ADDRESS 0xfed00000
#define HPET_TICK_NS 10

#define MSI_DESTINATION_SHIFT 12

static void __iomem *hpet;

int nmi_timer_init(void)
{
	hpet = ioremap(HPET_ADDRESS, HPET_MMAP_SIZE);
	if (!hpet)
		return -ENOMEM;
	writel(HPET_CFG_ENABLE, hpet + HPET_CFG);
	return 0;
}

void nmi_timer_fire_now(void)
{
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
}

void nmi_timer_set(u64 delay_ns)
{
	u32 due = readl(hpet + HPET_COUNTER) + min(delay_ns, NMI_TIMER_MAX_NS) / HPET_TICK_NS + 1;

	writel(due, hpet + HPET_Tn_CMP(smp_processor_id()));

	/* A time that passed meanwhile would not come again until the counter wraps. */
	if ((s32)(due - readl(hpet + HPET_COUNTER)) <= 0)
		nmi_timer_fire_now();
}

void nmi_timer_enable(void)
{
	unsigned int cpu = smp_processor_id();

	/* The channel sends a message to the CPU's APIC, as a PCI device would. */
	writel(APIC_DM_NMI, hpet + HPET_Tn_ROUTE(cpu));
	writel(APIC_DEFAULT_PHYS_BASE | cpu_physical_id(cpu) << MSI_DESTINATION_SHIFT,
	       hpet + HPET_Tn_ROUTE(cpu) + sizeof(u32));
	writel(HPET_TN_32BIT | HPET_TN_FSB, hpet + HPET_Tn_CFG(cpu));
	nmi_timer_set(NMI_TIMER_MAX_NS);
	writel(HPET_TN_32BIT | HPET_TN_FSB | HPET_TN_ENABLE, hpet + HPET_Tn_CFG(cpu));
}

void nmi_timer_disable(void)
{
	writel(HPET_TN_32BIT | HPET_TN_FSB, hpet + HPET_Tn_CFG(smp_processor_id()));
}
