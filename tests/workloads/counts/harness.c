// SPDX-License-Identifier: GPL-2.0-or-later
/* harness CTL ACK SETUP MEASURED: a benchmark written for perf's --control. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

BURNER(set_up)
BURNER(measured)
BURNER(tear_down)

static void tell(int control, int answers, const char *command)
{
	char answer[5];

	if (write(control, command, strlen(command)) < 0 ||
	    read(answers, answer, sizeof(answer)) != sizeof(answer) || strcmp(answer, "ack\n") != 0)
		abort();
}

int main(int argc, char **argv)
{
	int control, answers;

	if (argc != 5)
		return 1;
	control = open(argv[1], O_WRONLY);
	answers = open(argv[2], O_RDONLY);
	set_up(number(argv[3]));
	tell(control, answers, "enable\n");
	measured(number(argv[4]));
	tell(control, answers, "disable\n");
	tear_down(number(argv[3]));
	return 0;
}
