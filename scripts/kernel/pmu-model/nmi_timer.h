/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A one-shot timer for each CPU that raises an NMI, and so interrupts any instruction. It is a
 * channel of the HPET, which the kernel must leave alone (hpet=disable).
 */
#ifndef PMU_MODEL_NMI_TIMER_H
#define PMU_MODEL_NMI_TIMER_H

#include <linux/types.h>

/* A longer delay is cut to this. */
#define NMI_TIMER_MAX_NS 10000000000ULL

int nmi_timer_init(void);

/* These act on this CPU's timer, with IRQs off. */
void nmi_timer_set(u64 delay_ns);
void nmi_timer_fire_now(void);
void nmi_timer_enable(void);
void nmi_timer_disable(void);

#endif
