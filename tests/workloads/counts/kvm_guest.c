// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints its pid, then lets an x86 KVM guest spin for a second of CPU time. */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define PAGE 4096
#define RESET_VECTOR 0xff0

static void interrupt(int number)
{
	(void)number;
}

int main(void)
{
	static const uint8_t jump_to_self[] = { 0xeb, 0xfe };
	int machine = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	uint8_t *memory =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region top = { .guest_phys_addr = (1ULL << 32) - PAGE,
						   .memory_size = PAGE,
						   .userspace_addr = (uintptr_t)memory };
	int cpu = ioctl(machine, KVM_CREATE_VCPU, 0);

	if (memory == MAP_FAILED || ioctl(machine, KVM_SET_USER_MEMORY_REGION, &top) < 0) {
		perror("cannot make a guest");
		return 1;
	}
	memcpy(memory + RESET_VECTOR, jump_to_self, sizeof(jump_to_self));
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	signal(SIGPROF, interrupt);
	/* It repeats, in case the first signal comes before the guest runs. */
	setitimer(ITIMER_PROF, &(struct itimerval){ { .tv_sec = 1 }, { .tv_sec = 1 } }, NULL);
	if (ioctl(cpu, KVM_RUN, 0) < 0 && errno == EINTR)
		return 0;
	perror("the guest stopped");
	return 1;
}
