# SPDX-License-Identifier: GPL-2.0-or-later
"""A file with each kind of header, bare and in archives, after its checksum."""

import zipfile

from lib import aspt


def write_seeds(folder):
    for version, method in ((aspt.STATIC, zipfile.ZIP_STORED), (aspt.DYNAMIC, zipfile.ZIP_DEFLATED),
                            (aspt.STATIC_OLD, zipfile.ZIP_STORED)):
        abc = aspt.Abc({"La;": ["b", "é\0😀\ud800"]}, {"L類;": ["c"]}, version=version)
        checksum = abc.checksum.to_bytes(4, "big")
        (folder / f"bare{version[3]}").write_bytes(checksum + abc.data)
        (folder / f"zip{version[3]}").write_bytes(
            checksum + aspt.archive({"classes.abc": abc.data}, method))
