// SPDX-License-Identifier: GPL-2.0-or-later
/* The small parts of a capture that need no module. */
#include <fcntl.h>

#include "live/control.h"
#include "live/module/device.h"
#include "workload/operations.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

static double operations(const char *expression, const char *line)
{
	struct error err;
	regex_t pattern;
	double found;

	if (operations_compile(&pattern, expression, &err) < 0)
		return -1;
	found = operations_in_line(&pattern, line);
	regfree(&pattern);
	return found;
}

static void operations_come_from_the_first_group_or_the_whole_match(void)
{
	CU_ASSERT(operations("in 3 s: ([0-9]+) ops", "in 3 s: 4200 ops") == 4200);
	CU_ASSERT(operations("total=[0-9]+", "run 2 total=17") == 17);
	CU_ASSERT(operations("([0-9]+) ops", "no operations") == 0);
}

static void operations_may_be_written_as_people_write_them(void)
{
	CU_ASSERT(operations("([\\d,]+) ops", "1,234,567 ops") == 1234567);
	CU_ASSERT(operations("(\\S+) ops", "did 2.5e6 ops") == 2500000);
	CU_ASSERT(operations("\\[(\\d+)\\]", "[12]") == 12);
}

static void send_text(int fd, struct control *control, const char *text, size_t size)
{
	file_write_all(fd, text, size);
	control_read(control);
}

static void control_commands_may_arrive_together_or_in_pieces(void)
{
	auto_free char *spec = NULL;
	struct control control;
	struct error err;
	int ends[2];

	CU_ASSERT(pipe(ends) == 0);
	spec = alloc_printf("fd:%d", ends[0]);
	CU_ASSERT(control_open(&control, spec, &err) == 0);
	send_text(ends[1], &control, "enable\n\0ping\nsnapshot\ndisa", 26);
	ASSERT_U64(control_next(&control), CONTROL_ENABLE);
	ASSERT_U64(control_next(&control), CONTROL_PING);
	ASSERT_U64(control_next(&control), CONTROL_UNKNOWN);
	ASSERT_U64(control_next(&control), CONTROL_NONE);
	send_text(ends[1], &control, "ble", 3);
	ASSERT_U64(control_next(&control), CONTROL_DISABLE);
	close(ends[1]);
	control_read(&control);
	CU_ASSERT(control.fd < 0);
	control_close(&control);
	close(ends[0]);
}

static void a_module_of_another_abi_is_refused_with_both_versions(void)
{
	struct pmcsample_info info = { .abi_version = 77 };
	struct error err = { 0 };

	CU_ASSERT(device_check_abi(&info, &err) < 0);
	CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "version 77, and this pmccollect needs 1"));
	CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "rmmod"));
}

static void a_packet_joins_the_two_ends_of_a_ring(void)
{
	static const uint8_t ring[] = "efgh....____abcd";
	auto_free struct packet *packet = packet_from_ring(PACKET_RECORDS, 0, ring, 16, 44, 52);

	ASSERT_U64(packet->header.size, 8);
	CU_ASSERT(!memcmp(packet->data, "abcdefgh", 8));
}

UNIT_MAIN(TEST(operations_come_from_the_first_group_or_the_whole_match),
	  TEST(operations_may_be_written_as_people_write_them),
	  TEST(control_commands_may_arrive_together_or_in_pieces),
	  TEST(a_module_of_another_abi_is_refused_with_both_versions),
	  TEST(a_packet_joins_the_two_ends_of_a_ring))
