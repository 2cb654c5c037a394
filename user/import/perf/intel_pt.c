// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/intel_pt.h"

#if HAVE_LIBIPT

#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>

#include "util/alloc.h"

#define PSB_SIZE 16
#define MAX_PSB_GROUP_PACKETS 64

#define set_detail(out, ...) ((void)snprintf((out)->detail, sizeof((out)->detail), __VA_ARGS__))

static void close_decoder(struct intel_pt *pt)
{
	pt_pkt_free_decoder(pt->decoder);
	pt->decoder = NULL;
}

void intel_pt_reset(struct intel_pt *pt)
{
	close_decoder(pt);
	*pt = (struct intel_pt){ 0 };
}

static void open_decoder(struct intel_pt *pt, const struct bytes *bytes)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = (uint8_t *)bytes->at;
	config.end = (uint8_t *)bytes->end;
	pt->decoder = pt_pkt_alloc_decoder(&config);
	if (!pt->decoder)
		memory_exhausted();
	pt->start = bytes->at;
}

/* Decoding can start only at a PSB packet. If there is none, keep what may be the start of one. */
static bool skip_to_psb(struct bytes *bytes)
{
	static const uint8_t psb[PSB_SIZE] = { 0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82,
					       0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82 };
	size_t left = bytes_left(bytes);
	const uint8_t *found = memmem(bytes->at, left, psb, PSB_SIZE);

	bytes_take(bytes, found ? (size_t)(found - bytes->at) : left - MIN(left, PSB_SIZE - 1));
	return found;
}

static const char *packet_name(const struct pt_packet *packet)
{
	static const char *const names[] = {
		[ppt_psb] = "PSB",	  [ppt_psbend] = "PSBEND",   [ppt_fup] = "FUP",
		[ppt_tip] = "TIP",	  [ppt_tip_pge] = "TIP.PGE", [ppt_tip_pgd] = "TIP.PGD",
		[ppt_tnt_8] = "TNT",	  [ppt_tnt_64] = "TNT",	     [ppt_pip] = "PIP",
		[ppt_vmcs] = "VMCS",	  [ppt_cbr] = "CBR",	     [ppt_tsc] = "TSC",
		[ppt_tma] = "TMA",	  [ppt_mtc] = "MTC",	     [ppt_cyc] = "CYC",
		[ppt_stop] = "TraceSTOP", [ppt_ovf] = "OVF",	     [ppt_mnt] = "MNT",
		[ppt_exstop] = "EXSTOP",  [ppt_mwait] = "MWAIT",     [ppt_pwre] = "PWRE",
		[ppt_pwrx] = "PWRX",	  [ppt_ptw] = "PTWRITE",
	};

	if (packet->type == ppt_mode)
		return packet->payload.mode.leaf == pt_mol_tsx ? "MODE.TSX" : "MODE.Exec";
	return packet->type < ARRAY_SIZE(names) && names[packet->type] ? names[packet->type] :
									 "UNKNOWN";
}

/* A packet holds only the low bytes in which its address differs from the last one. */
static void describe_ip(struct intel_pt *pt, const struct pt_packet_ip *packet,
			struct intel_pt_packet *out)
{
	uint64_t kept = packet->ipc == pt_ipc_update_16 ? ~0ULL << 16 :
			packet->ipc == pt_ipc_update_32 ? ~0ULL << 32 :
			packet->ipc == pt_ipc_update_48 ? ~0ULL << 48 :
							  0;

	if (packet->ipc == pt_ipc_suppressed)
		return;
	pt->last_ip = (pt->last_ip & kept) | packet->ip;
	if (packet->ipc == pt_ipc_sext_48 && packet->ip >> 47)
		pt->last_ip |= ~0ULL << 48;
	set_detail(out, "%#" PRIx64, pt->last_ip);
}

static void describe_branches(const struct pt_packet_tnt *packet, struct intel_pt_packet *out)
{
	unsigned int count = MIN(packet->bit_size, 64);

	for (unsigned int i = 0; i < count; i++)
		out->detail[i] = packet->payload >> (count - 1 - i) & 1 ? 'T' : 'N';
	out->detail[count] = '\0';
}

static void describe_mode(const struct pt_packet_mode *mode, struct intel_pt_packet *out)
{
	if (mode->leaf == pt_mol_tsx)
		set_detail(out, "in_tx=%u abort=%u", mode->bits.tsx.intx, mode->bits.tsx.abrt);
	else
		set_detail(out, "%d-bit", mode->bits.exec.csl ? 64 : mode->bits.exec.csd ? 32 : 16);
}

/* For the packets that hold just one number. False for any other. */
static bool packet_value(const struct pt_packet *packet, uint64_t *out)
{
	const __typeof__(packet->payload) *payload = &packet->payload;

	*out = packet->type == ppt_pip	 ? payload->pip.cr3 :
	       packet->type == ppt_vmcs	 ? payload->vmcs.base :
	       packet->type == ppt_cbr	 ? payload->cbr.ratio :
	       packet->type == ppt_tsc	 ? payload->tsc.tsc :
	       packet->type == ppt_mtc	 ? payload->mtc.ctc :
	       packet->type == ppt_cyc	 ? payload->cyc.value :
	       packet->type == ppt_mnt	 ? payload->mnt.payload :
	       packet->type == ppt_mwait ? payload->mwait.hints :
	       packet->type == ppt_pwre	 ? payload->pwre.state :
	       packet->type == ppt_ptw	 ? payload->ptw.payload :
	       packet->type == ppt_pwrx	 ? payload->pwrx.last :
					   UINT64_MAX;
	return packet->type == ppt_ptw || *out != UINT64_MAX;
}

static void describe(struct intel_pt *pt, const struct pt_packet *packet,
		     struct intel_pt_packet *out)
{
	uint64_t value;

	switch (packet->type) {
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		describe_ip(pt, &packet->payload.ip, out);
		break;
	case ppt_tnt_8:
	case ppt_tnt_64:
		describe_branches(&packet->payload.tnt, out);
		break;
	case ppt_mode:
		describe_mode(&packet->payload.mode, out);
		break;
	case ppt_tma:
		set_detail(out, "ctc=%#x fc=%#x", packet->payload.tma.ctc, packet->payload.tma.fc);
		break;
	default:
		if (packet_value(packet, &value))
			set_detail(out, "0x%" PRIx64, value);
	}
}

/* A PSB opens a group of packets that restate everything, the time too. */
static void start_group(struct intel_pt *pt, struct intel_pt_packet *out)
{
	struct pt_packet ahead;

	pt->last_ip = 0;
	for (int i = 0; i < MAX_PSB_GROUP_PACKETS && !out->has_tsc; i++) {
		if (pt_pkt_next(pt->decoder, &ahead, sizeof(ahead)) < 0 || ahead.type == ppt_psbend)
			break;
		out->has_tsc = ahead.type == ppt_tsc;
		out->tsc = out->has_tsc ? ahead.payload.tsc.tsc : 0;
	}
}

static int next_packet(struct intel_pt *pt, struct bytes *bytes, struct pt_packet *packet)
{
	int size;

	do {
		if (!bytes_left(bytes) || (!pt->in_step && !skip_to_psb(bytes)))
			return -pte_eos;
		pt->in_step = true;
		if (!pt->decoder)
			open_decoder(pt, bytes);
		pt_pkt_sync_set(pt->decoder, bytes->at - pt->start);
		size = pt_pkt_next(pt->decoder, packet, sizeof(*packet));
		bytes_take(bytes, MAX(size, 0));
	} while (size > 0 && packet->type == ppt_pad);
	return size;
}

bool intel_pt_read_packet(struct intel_pt *pt, struct bytes *bytes, struct intel_pt_packet *out)
{
	struct pt_packet packet = { 0 };
	int size = next_packet(pt, bytes, &packet);

	if (size == -pte_eos) {
		close_decoder(pt);
		return false;
	}
	*out = (struct intel_pt_packet){ .name = "ERROR" };
	if (size <= 0) {
		set_detail(out, "%s; skipping to the next PSB", pt_errstr(pt_errcode(size)));
		bytes_take(bytes, 1);
		pt->in_step = false;
		return true;
	}
	out->name = packet_name(&packet);
	describe(pt, &packet, out);
	out->has_tsc = out->is_tsc = packet.type == ppt_tsc;
	if (out->is_tsc)
		out->tsc = packet.payload.tsc.tsc;
	if (packet.type == ppt_psb)
		start_group(pt, out);
	return true;
}

#else

void intel_pt_reset(maybe_unused struct intel_pt *pt)
{
}

bool intel_pt_read_packet(maybe_unused struct intel_pt *pt, struct bytes *bytes,
			  maybe_unused struct intel_pt_packet *out)
{
	bytes_take(bytes, bytes_left(bytes));
	return false;
}

#endif
