/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_DECODE_METERS_H
#define LIVE_DECODE_METERS_H

/* The readings of meters as packets carry them, and the events that they become. */

#include "live/tracker.h"

/* As struct meter_reading, with all that describes the meter. Raw files store it. */
struct raw_meter {
	uint64_t time_ns;
	uint64_t count;
	uint64_t measured_ns;
	uint64_t flags; /* enum meter_flag */
	double scale;
	char unit[METER_UNIT_SIZE];
	char name[RAW_NAME_SIZE];
};

/* Reads a lane of PACKET_METERS, whose context is the tracker. */
lane_reader meters_decode;

#endif
