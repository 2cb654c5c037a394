; SPDX-License-Identifier: GPL-2.0-or-later
# EXIT STATUS

*0*
	Success.

*1*
	A gate of *diff* or *compare* failed.

*2*
	A usage or input error, or anything refused before the program starts.

Once the program has started, *record*, *stat* and *top* give its status, or 125 for a
failure of their own. Data goes to standard output, all else to standard error.

# ENVIRONMENT

*PERF_CPUID*
	The processor whose events and metrics to use, in place of this one.

*PMCCOLLECT_EVENT_TABLE*
	The table of the vendors' events and metrics. If empty, none is used.

*PMCCOLLECT_PERIOD*
	The default for *-c*.

*PMCCOLLECT_TALLY*
	Set by *pmc-vm --tally*: where *record* finds the emulator's counts.

# FILES

_pmc.data_
	The default recording. An existing one becomes _pmc.data.old_.

_share/pmccollect/pmu-events.bin_
	The table of the vendors' events and metrics.

_/dev/pmcsample_
	The device of the module pmcsample.ko. Using it takes CAP_PERFMON or
	CAP_SYS_ADMIN. Without the module, measuring uses *perf_event_open*(2).

# SEE ALSO

*pmccollect-record*(1), *pmccollect-report*(1) and so on for each command;
*pmc-vm*(1), *pmc-kernel-gate*(1), *perf*(1). The full manual is in
_share/doc/pmccollect_.
