# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel's pmu-events, decoded straight to register values, and machines to try them on."""

import functools
import json
import re
import unittest
from pathlib import Path
from typing import Iterable, Optional

from . import BUILD, ROOT, tool
from vm.host import locked

Entry = dict[str, str]

TABLE = BUILD / "pmu-events.bin"
ORIGIN = BUILD / "pmu-events.origin"
TREE = Path(ORIGIN.read_text().strip()) if ORIGIN.exists() else BUILD / "kernel-events"
ARCHES = TREE / "tools/perf/pmu-events/arch"
needs_table = unittest.skipUnless(TABLE.exists() and ARCHES.exists(),
                                  "there is no event table: run scripts/setup")

# As the kernel's drivers publish them.
INTEL = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21",
         "inv": "config:23", "cmask": "config:24-31", "ldlat": "config1:0-15",
         "frontend": "config1:0-23", "offcore_rsp": "config1:0-63"}
AMD = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18",
       "inv": "config:23", "cmask": "config:24-31"}
ARM = {"event": "config:0-15", "long": "config1:0"}
# The architectural events of Intel's manual, for what the tables give by fixed counter.
FIXED = {"INST_RETIRED.ANY": 0xc0, "INST_RETIRED.ANY_P": 0xc0, "CPU_CLK_UNHALTED.THREAD": 0x3c,
         "CPU_CLK_UNHALTED.CORE": 0x3c, "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003c,
         "CPU_CLK_UNHALTED.REF": 0x300}
SHIFTS = {"EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}


def mapfile(arch: str) -> list[tuple[str, Path]]:
    rows = re.findall(r"(?m)^([^#,\n]+),[^,]*,([^,]+),core$",
                      (ARCHES / arch / "mapfile.csv").read_text())
    return [(pattern, ARCHES / arch / name) for pattern, name in rows]


@functools.cache
def processors() -> dict[str, Path]:
    """An id for each folder. On x86 it is the last that the folder's line is the first to match."""
    left = [f"{family}-{model:X}-{stepping}" for model in range(256) for stepping in (4, 7)
            for family in ("GenuineIntel-6", "AuthenticAMD-23", "AuthenticAMD-25",
                           "AuthenticAMD-26")]
    ids = {folder: hex(int(midr, 16) | 0x100002) for midr, folder in mapfile("arm64")}
    for pattern, folder in mapfile("x86"):
        matches = re.compile(pattern.replace("[:xdigit:]", "0-9A-F") + "(-.)?").fullmatch
        ids[folder] = [cpu_id for cpu_id in left if matches(cpu_id)][-1]
        left = [cpu_id for cpu_id in left if not matches(cpu_id)]
    return {cpu_id: folder for folder, cpu_id in ids.items()}


@functools.cache
def entries(folder: Path) -> list[Entry]:
    found = [entry for path in folder.glob("*.json") for entry in json.loads(path.read_bytes())
             if isinstance(entry, dict)]
    return [{**arm_standard()[entry["ArchStdEvent"].upper()], **entry}
            if "ArchStdEvent" in entry else entry for entry in found]


@functools.cache
def arm_standard() -> dict[str, Entry]:
    return {entry.get("EventName", entry.get("MetricName", "")).upper(): entry
            for entry in entries(ARCHES / "arm64")}


def field(entry: Entry, key: str) -> int:
    return int(entry.get(key, "0").split(",")[0], 0)


def registers(entry: Entry, is_arm: bool) -> str:
    """CONFIG/CONFIG1, by the layout of the event-select register."""
    code, mask = field(entry, "EventCode"), field(entry, "UMask")
    config = code if is_arm else code & 0xff | code >> 8 << 32
    config |= (mask & 0xff) << 8 | mask >> 8 << 40
    config |= sum(field(entry, key) << shift for key, shift in SHIFTS.items())
    return f"{FIXED.get(entry['EventName'], config):x}/{field(entry, 'MSRValue'):x}"


def core_events(folder: Path) -> dict[tuple[str, str], str]:
    """The registers, by name in lower case and by PMU, which is "all" unless cores differ."""
    return {(entry["EventName"].lower(), entry.get("Unit", "all")):
            registers(entry, "arm64" in folder.relative_to(ARCHES).parts)
            for entry in entries(folder)
            if "EventName" in entry and entry.get("Unit", "cpu_").startswith("cpu_")}


@functools.cache
def encoder() -> Path:
    program = BUILD / "encode-events"
    with locked(program):
        tool.command("make", "-s", program.relative_to(ROOT), cwd=ROOT, env={"MAKEFLAGS": ""})
    return program


class Machine:
    """A sysfs tree, with one CPU for each core PMU."""

    def __init__(self, root: Path, cpu_id: str, formats: dict[str, str],
                 pmus: Iterable[str] = ("cpu",)) -> None:
        self.root, self.cpu_id = root, cpu_id
        for cpu, pmu in enumerate(pmus):
            files = {"type": str(4 + 6 * cpu), "cpus": str(cpu),
                     **{f"format/{term}": bits for term, bits in formats.items()}}
            for name, text in files.items():
                self.write(f"bus/event_source/devices/{pmu}/{name}", text)

    def write(self, name: str, text: str) -> None:
        (self.root / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / "sys" / name).write_text(f"{text}\n")

    def encode(self, names: Iterable[str], table: Optional[Path] = TABLE,
               **variables: str) -> dict[str, str]:
        """What tests/lib/encode_events.c prints for each name."""
        wanted = list(names)
        done = tool.command(encoder(), self.root, input="".join(f"{name}\n" for name in wanted),
                            env={"PERF_CPUID": self.cpu_id,
                                 "PMCCOLLECT_EVENT_TABLE": str(table or ""), **variables})
        return dict(zip(wanted, done.stdout.splitlines(), strict=True))
