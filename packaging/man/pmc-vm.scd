; SPDX-License-Identifier: GPL-2.0-or-later
# PACKAGES

*--package* unpacks Debian packages and their dependencies for the guest alone.
No maintainer script runs, so it adds no users, services or alternatives.

On the host, *pmccollect*(1) finds a guest's programs, libraries and debug files
in the cache, by build id.

# EXIT STATUS

The command's own; 2 for a usage error; 125 when the guest could not be built,
its kernel warned or crashed, or it timed out. The console log then follows on
standard error.

# ENVIRONMENT

*PMC_VM_CACHE*
	Where kernels, packages and builds are kept. The default is
	_~/.cache/pmccollect_. Delete it to get Debian's current kernels.

*PMC_VM_MIRROR*
	A Debian mirror that has _debian_ and _debian-security_ below it.

In the guest, *PMCSAMPLE_KO* is the module's path and *TMPDIR* is a folder in
memory.

# SEE ALSO

*pmccollect*(1), *pmc-kernel-gate*(1), _share/doc/pmccollect/pmc-vm.md_
