// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints its pid, then runs a KVM guest that spins in real mode, until it is killed. x86 only. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define RESET_VECTOR 0xff0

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
	ioctl(cpu, KVM_RUN, 0);
	perror("the guest stopped");
	return 1;
}
