"""Does what "python -m unittest" does, and reports each test to bugbot under the name that pytest gives it."""

import sys
import unittest

from bugbot_events import describe, emit, last_line, status_of


def _place(test):
    test = getattr(test, "test_case", test)  # a subtest counts for its test
    kind = type(test)
    if kind.__module__.startswith("unittest."):  # stands for a module or class that did not load
        return "", ""
    file = getattr(sys.modules.get(kind.__module__), "__file__", "")
    if kind.__module__ == "doctest":
        return "doctest", test.id()
    return file, kind.__name__ + "::" + test._testMethodName


class Result(unittest.TextTestResult):
    def startTest(self, test):
        if _place(test)[1]:
            emit("started", *_place(test))
        super().startTest(test)

    def addSuccess(self, test):
        emit("passed", *_place(test))
        super().addSuccess(test)

    def addSkip(self, test, reason):
        emit("skipped", *_place(test))
        super().addSkip(test, reason)

    def addExpectedFailure(self, test, err):
        emit("skipped", *_place(test))
        super().addExpectedFailure(test, err)

    def addUnexpectedSuccess(self, test):
        emit("failed", *_place(test))
        super().addUnexpectedSuccess(test)

    def addFailure(self, test, err):
        self._report(test, err)
        super().addFailure(test, err)

    def addError(self, test, err):
        self._report(test, err)
        super().addError(test, err)

    def addSubTest(self, test, subtest, err):
        if err is not None:
            self._report(test, err)
        super().addSubTest(test, subtest, err)

    def stopTestRun(self):
        if not self.testsRun:
            emit("no-tests")
        super().stopTestRun()

    def _report(self, test, err):
        file, name = _place(test)
        _, error, trace = err
        if not name:
            unmatched = type(test).__name__ == "_FailedTest" and isinstance(error, AttributeError)
            emit("no-tests" if unmatched else "broken", reason=last_line(describe(error)))
            return
        status = status_of(error)
        while trace:
            if trace.tb_frame.f_code.co_name in ("setUp", "asyncSetUp"):
                status = "broken"
            trace = trace.tb_next
        emit(status, file, name, describe(error) if status == "broken" else "")


if __name__ == "__main__":
    unittest.TextTestRunner.resultclass = Result
    sys.argv[0] = "python -m unittest"
    unittest.main(module=None)
