/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MIXER_H
#define MIXER_H

#define inlined static inline __attribute__((always_inline))
#define apart __attribute__((noinline))

extern volatile unsigned long sink;

inlined unsigned long scramble(unsigned long value)
{
	sink = value;
	return value * 6364136223846793005UL + sink;
}

inlined unsigned long scramble_twice(unsigned long value)
{
	value = scramble(value);
	return scramble(value >> 3);
}

unsigned long second_file(unsigned long rounds);

#endif
