# SPDX-License-Identifier: GPL-2.0-or-later
"""Run one file's tests, and print a line for each as the unit programs do.

Usage: python3 -m lib.worker FILE [PART_OF_A_NAME...]
"""

import importlib
import sys
import unittest
from pathlib import Path


class Lines(unittest.TestResult):
    """Gives each test one verdict, however many subtests it has."""

    def __init__(self):
        super().__init__()
        self.shown = set()

    def report(self, name):
        problems = self.errors + self.failures
        for test, trace in problems:
            # A failed boot fails many tests with the same long message.
            message = trace.partition("Error: ")[2]
            repeated = len(message) > 1000 and message in self.shown
            self.shown.add(message)
            print(f"{test}\n{'as above' if repeated else trace}")
        if problems or self.unexpectedSuccesses:
            print(f"FAIL {name}")
        elif self.skipped or self.expectedFailures:
            print(f"skip {name}: {self.skipped[0][1] if self.skipped else 'expected to fail'}")
        else:
            print(f"ok {name}")
        for found in (self.errors, self.failures, self.skipped, self.expectedFailures,
                      self.unexpectedSuccesses):
            found.clear()
        sys.stdout.flush()

    def stopTest(self, test):
        self.report(short_name(test))

    def addError(self, test, err):
        super().addError(test, err)
        self.report_fixture(test)

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        self.report_fixture(test)

    def report_fixture(self, test):
        """setUpClass and its like are no tests, so no stopTest follows them."""
        if not isinstance(test, unittest.TestCase):
            self.report(str(test).replace(" ", ""))


def short_name(test):
    return ".".join(test.id().split(".")[-2:])


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def main(file, *parts):
    sys.path.insert(0, str(Path(file).parent))
    module = importlib.import_module(Path(file).stem)
    tests = [test for test in flatten(unittest.defaultTestLoader.loadTestsFromModule(module))
             if not parts or any(part in short_name(test) for part in parts)]
    for test in tests:
        getattr(getattr(test, test.id().rpartition(".")[2]), "want_steps", lambda: None)()
    unittest.TestSuite(tests).run(Lines())


if __name__ == "__main__":
    main(*sys.argv[1:])
