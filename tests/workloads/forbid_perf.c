// SPDX-License-Identifier: GPL-2.0-or-later
/* forbid_perf COMMAND...: run it while a BPF security program refuses all profiling. */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char btf[32 << 20];

/* The bytes that follow a type in BTF. */
static size_t tail_size(const struct btf_type *type)
{
	static const size_t once[NR_BTF_KINDS] = { [BTF_KIND_INT] = 4,
						   [BTF_KIND_ARRAY] = 12,
						   [BTF_KIND_VAR] = 4,
						   [BTF_KIND_DECL_TAG] = 4 };
	static const size_t each[NR_BTF_KINDS] = {
		[BTF_KIND_STRUCT] = 12,	   [BTF_KIND_UNION] = 12,   [BTF_KIND_ENUM] = 8,
		[BTF_KIND_FUNC_PROTO] = 8, [BTF_KIND_DATASEC] = 12, [BTF_KIND_ENUM64] = 12
	};
	unsigned int kind = BTF_INFO_KIND(type->info);

	return once[kind] + each[kind] * BTF_INFO_VLEN(type->info);
}

static unsigned int find_function(const char *name)
{
	const struct btf_header *header = (void *)btf;
	FILE *file = fopen("/sys/kernel/btf/vmlinux", "re");
	const char *types, *strings;
	unsigned int id = 1;

	if (!file || !fread(btf, 1, sizeof(btf), file) || fclose(file))
		return 0;
	types = btf + header->hdr_len + header->type_off;
	strings = btf + header->hdr_len + header->str_off;
	for (const char *at = types; at < types + header->type_len; id++) {
		const struct btf_type *type = (const void *)at;

		if (BTF_INFO_KIND(type->info) == BTF_KIND_FUNC &&
		    !strcmp(strings + type->name_off, name))
			return id;
		at += sizeof(*type) + tail_size(type);
	}
	return 0;
}

int main(int argc, char **argv)
{
	const struct bpf_insn refuse[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = -EACCES },
					   { .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr load, attach;

	load.prog_type = BPF_PROG_TYPE_LSM;
	load.expected_attach_type = BPF_LSM_MAC;
	load.attach_btf_id = find_function("bpf_lsm_perf_event_open");
	load.insns = (unsigned long)refuse;
	load.insn_cnt = 2;
	load.license = (unsigned long)"GPL";
	attach.raw_tracepoint.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));

	/* The copy of the link outlives the exec, and keeps the program attached. */
	if (argc > 1 &&
	    dup((int)syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attach, sizeof(attach))) >= 0)
		execvp(argv[1], argv + 1);
	perror("forbid_perf");
	return 1;
}
