# SPDX-License-Identifier: GPL-2.0-or-later
def write_seeds(folder):
    (folder / "node").write_bytes(b"1000 200 JS:*hot a.js:1\n1100 80 Builtin:Add\n0 7f f\n")
    (folder / "java").write_bytes(b"0x0000000000001000 0x0000000000000100 void A.b()\r\n")
    (folder / "top").write_bytes(b"ffffffffffffff00 ff last\nffffffffffffff80 100 wraps\n10 10 cut")
