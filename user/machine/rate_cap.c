// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine/rate_cap.h"

#include <fcntl.h>
#include <inttypes.h>

#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

uint64_t rate_cap_read(void)
{
	auto_free char *text = file_read_text(RATE_CAP_PATH);
	uint64_t cap;

	return text && parse_u64(text, &cap) ? cap : 0;
}

void rate_cap_restore(uint64_t cap)
{
	bool has_fallen = cap && rate_cap_read() < cap;
	auto_close int fd = has_fallen ? open(RATE_CAP_PATH, O_WRONLY | O_CLOEXEC) : -1;

	if (fd >= 0)
		dprintf(fd, "%" PRIu64 "\n", cap);
}
