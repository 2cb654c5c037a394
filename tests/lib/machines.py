# SPDX-License-Identifier: GPL-2.0-or-later
"""Trees that look like a machine's /proc and /sys."""

CPU = "sys/devices/system/cpu"
PMUS = "sys/bus/event_source/devices"
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

# Four CPUs, set up as well as a lab machine can be.
TUNED = {
    "proc/cpuinfo": "processor\t: 0\nmodel name\t: Test CPU @ 3GHz\nflags\t\t: fpu sse2\n\n",
    "proc/loadavg": "0.02 1.50 2.00 1/200 300",
    "proc/sys/kernel/arch": "x86_64",
    "proc/sys/kernel/nmi_watchdog": "0",
    "proc/sys/kernel/perf_event_max_sample_rate": "100000",
    "proc/sys/kernel/perf_event_paranoid": "2",
    "proc/sys/kernel/randomize_va_space": "0",
    "proc/irq/default_smp_affinity": "3",
    "proc/irq/9/smp_affinity_list": "0-3",
    "proc/irq/9/effective_affinity_list": "1",
    "sys/kernel/security/lockdown": "[none] integrity confidentiality",
    SECURE_BOOT: "\x06\0\0\0\0",
    f"{PMUS}/cpu/type": "4",
    f"{PMUS}/uncore_imc/cpumask": "0",
    f"{PMUS}/uncore_imc/type": "12",
    f"{CPU}/online": "0-3",
    f"{CPU}/isolated": "2-3",
    f"{CPU}/intel_pstate/no_turbo": "1",
    **{f"{CPU}/cpu{n}/cpufreq/scaling_governor": "performance" for n in range(4)},
    **{f"{CPU}/cpu{n}/topology/thread_siblings_list": str(n) for n in range(4)},
}


def write(root, files):
    """A value of None leaves the file out."""
    for name, text in files.items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text + "\n")
    return root
