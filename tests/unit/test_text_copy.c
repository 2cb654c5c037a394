// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>

#include "elf/locate/text_copy.h"
#include "unit.h"
#include "util/clock.h"

static void memory_says_nothing_of_an_earlier_process_with_its_pid(void)
{
	struct image *image = image_open("/proc/self/exe");
	char *copy =
		mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct area area = { (uintptr_t)copy, (uintptr_t)copy + image->size,
			     .bias = (uintptr_t)copy };
	uint64_t now_ns = clock_monotonic_ns(), at_boot_ns = 1;

	memcpy(copy, image->data, image->size);
	ASSERT_U64(text_copy_compare(getpid(), now_ns, image, &area), TEXT_SAME);
	ASSERT_U64(text_copy_compare(getpid(), at_boot_ns, image, &area), TEXT_UNKNOWN);
	memset(copy, 1, image->size);
	ASSERT_U64(text_copy_compare(getpid(), now_ns, image, &area), TEXT_DIFFERENT);
	ASSERT_U64(text_copy_compare(getpid(), at_boot_ns, image, &area), TEXT_UNKNOWN);
	munmap(copy, image->size);
	image_free(image);
}

UNIT_MAIN(TEST(memory_says_nothing_of_an_earlier_process_with_its_pid))
