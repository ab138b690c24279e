"""Records each test that unittest runs, by wrapping the methods of its result class."""

import os
import sys

import loopbeat_report

STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


class Recorder:
    def __init__(self):
        self.report = None
        self.test = None  # the outermost one that is running; those that it runs itself are not recorded
        self.status = None
        self.fixture_failed = False  # the last one that did not succeed raised an error, and not a skip
        self.script = os.path.splitext(os.path.basename(getattr(sys, "argv", [""])[0]))[0]

    def start(self, *_, **__):
        if self.report:
            return
        self.report = loopbeat_report.start("unittest")
        if self.report:
            before(sys, "excepthook", self.uncaught)

    def uncaught(self, kind, *_):
        """The loader lets some errors of an import through, and a test script has no loader yet."""
        if self.status is None and issubclass(kind, Exception):
            self.report.add("unloadable")

    def start_test(self, _result, test):
        self.start()
        if self.test is None:
            self.test = test
            self.status = None

    def stop_test(self, _result, test):
        if test is self.test:
            self.test = None
            self.write(test, self.status or "skipped")  # with no status, a subtest was skipped

    def add(self, test, status):
        if self.test is None:
            self.add_fixture(test, status)
        elif test is self.test and self.status != "failed":
            self.status = status

    def add_fixture(self, fixture, status):
        """Records an error or a skip in the set-up or tear-down of a class or a module."""
        self.fixture_failed = status == "failed"
        if not self.fixture_failed:
            self.write(fixture, status)
        elif self.report:
            self.report.add("fixture failed")

    def after_set_up(self, _suite, test, result):
        """A test whose class or module could not be set up has failed, as it has in pytest."""
        class_failed = getattr(type(test), "_classSetupFailed", False)
        module_failed = getattr(result, "_moduleSetUpFailed", False)
        if self.test is None and self.fixture_failed and (class_failed or module_failed):
            self.write(test, "skipped" if is_marked_to_skip(test) else "failed")

    def add_subtest(self, _result, test, _subtest, error):
        if test is self.test:
            self.add(test, "failed" if error else "passed")

    def write(self, test, status):
        if not self.report:
            return
        if type(test).__name__ == "_FailedTest":
            self.report.add("unloadable")
            return
        name = test.id().replace("unittest.loader.ModuleSkipped.", "")
        self.report.add(status, name.replace("__main__.", self.script + ".", 1))


def is_marked_to_skip(test):
    method = getattr(test, getattr(test, "_testMethodName", ""), None)
    marks = ("__unittest_skip__", "__unittest_expecting_failure__")
    return any(getattr(owner, mark, False) for owner in (test, method) for mark in marks)


recorder = Recorder()


def before(owner, name, hook):
    original = getattr(owner, name)

    def wrapper(*args, **keywords):
        hook(*args, **keywords)
        return original(*args, **keywords)

    setattr(owner, name, wrapper)


def after(owner, name, hook):
    original = getattr(owner, name)

    def wrapper(*args, **keywords):
        value = original(*args, **keywords)
        hook(*args, **keywords)
        return value

    setattr(owner, name, wrapper)


def install(unittest):
    if not hasattr(unittest, "TestProgram"):  # a project's own module of that name
        return
    before(unittest.TestProgram, "__init__", recorder.start)
    before(unittest.TestLoader, "discover", recorder.start)
    before(unittest.TestResult, "startTest", recorder.start_test)
    before(unittest.TestResult, "stopTest", recorder.stop_test)
    before(unittest.TestResult, "addSubTest", recorder.add_subtest)
    if hasattr(unittest.TestSuite, "_handleClassSetUp"):  # a suite calls it for each test
        after(unittest.TestSuite, "_handleClassSetUp", recorder.after_set_up)
    for method, status in STATUSES.items():
        before(unittest.TestResult, method, lambda _result, test, *_, status=status, **__: recorder.add(test, status))
