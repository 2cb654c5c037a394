# SPDX-License-Identifier: GPL-2.0-or-later
"""Git repositories for tests to make commits in."""

import os

from . import tool


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "--quiet", "--initial-branch=main")
        # Without compression and packing, a kernel's source is committed in half a minute.
        for name, value in (("user.name", "test"), ("user.email", "test@example.invalid"),
                            ("core.compression", 0), ("gc.auto", 0)):
            self.git("config", name, value)

    def git(self, *words):
        return tool.command("git", *words, cwd=self.folder,
                            env={"GIT_CONFIG_GLOBAL": os.devnull}).stdout.strip()

    def commit(self, subject):
        """Commit every file, ignored or not, and return the commit."""
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")
