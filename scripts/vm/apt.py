# SPDX-License-Identifier: GPL-2.0-or-later
"""Download and unpack Debian packages without touching the host's own."""

import os
import re
import tempfile
import time
from pathlib import Path
from typing import Sequence

from .arch import Arch
from .host import Failure, cache_dir, locked, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
STABLE = ("bookworm", "bookworm-updates", "bookworm-security")
STATUS = "var/lib/dpkg/status"  # below a root folder, the list of its packages
# The archive drops superseded files, so an old list names packages that are gone.
LIST_LIFETIME_S = 3600


def source_line(suite: str) -> str:
    mirror = os.environ.get("PMC_VM_MIRROR", "http://deb.debian.org").rstrip("/")
    archive = "debian-security" if suite.endswith("-security") else "debian"
    return f"deb [signed-by={KEYRING}] {mirror}/{archive} {suite} main\n"


class Archive:
    """Some suites of one architecture, as seen by an apt that has what status lists."""

    def __init__(self, arch: Arch, suites: Sequence[str] = STABLE,
                 status: Path = Path("/dev/null")) -> None:
        self.state = cache_dir() / "apt" / f"{suites[0]}-{arch.debian}"
        self.settings = {
            "APT::Architecture": arch.debian,
            "APT::Architectures": arch.debian,
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
            "Debug::NoLocking": "true",
            "Dir::Cache": self.state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Etc::preferences": "/dev/null",
            "Dir::Etc::preferencesparts": "/dev/null",
            "Dir::Etc::sourcelist": self.state / "sources.list",
            "Dir::Etc::sourceparts": "/dev/null",
            "Dir::State::lists": self.state / "lists",
            "Dir::State::status": status,
        }
        with locked(self.state):
            self._update(suites)

    def _update(self, suites: Sequence[str]) -> None:
        stamp = self.state / "updated"
        if stamp.exists() and time.time() - stamp.stat().st_mtime < LIST_LIFETIME_S:
            return
        (self.state / "lists/partial").mkdir(parents=True, exist_ok=True)
        (self.state / "archives/partial").mkdir(parents=True, exist_ok=True)
        (self.state / "sources.list").write_text("".join(map(source_line, suites)))
        run(self._command("apt-get", "update", "-qq", "--error-on=any"))
        stamp.touch()

    def _command(self, tool: str, *arguments: str) -> list[str]:
        return [tool, *(f"-o{key}={value}" for key, value in self.settings.items()), *arguments]

    def names(self) -> list[str]:
        return run(self._command("apt-cache", "pkgnames")).split()

    def status_of(self, packages: Sequence[str]) -> str:
        """The text of a status file, for a root that the packages were unpacked into."""
        listing = run(self._command("apt-cache", "show", "--no-all-versions", *packages))
        return re.sub(r"(?m)^Package: .*", r"\g<0>\nStatus: install ok installed", listing)

    def newest(self, package: str) -> str:
        """PACKAGE=VERSION, for the highest version in any of the suites."""
        listing = run(self._command("apt-cache", "show", "--all-versions", package))
        return f"{package}={re.findall(r'(?m)^Version: (.*)', listing)[0]}"

    def dependency(self, package: str, pattern: str) -> str:
        """The direct dependency of package whose name matches pattern."""
        listing = run(self._command("apt-cache", "depends", package))
        for name in re.findall(r"Depends: (\S+)", listing):
            if re.fullmatch(pattern, name):
                return str(name)
        raise Failure(f"Debian's {package} no longer depends on a package like {pattern}")

    def closure(self, packages: Sequence[str]) -> list[str]:
        """The packages and all that they depend on, less what is installed and new enough."""
        plan = run(self._command("apt-get", "install", "--simulate", "--no-upgrade", *packages))
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def unpack(self, packages: Sequence[str], root: Path) -> None:
        """Unpack into root, which gets a merged /usr. No package's scripts run."""
        for name in ("bin", "sbin", "lib"):
            if not (root / name).exists():
                (root / "usr" / name).mkdir(parents=True, exist_ok=True)
                (root / name).symlink_to(f"usr/{name}")
        if not packages:
            return
        with tempfile.TemporaryDirectory(dir=self.state) as folder:
            run(self._command("apt-get", "download", "-qq", *packages), Path(folder))
            for deb in sorted(Path(folder).glob("*.deb")):
                run(["bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$1" | '
                     'tar -x --keep-directory-symlink --no-same-owner -C "$2"', "-", deb, root])
