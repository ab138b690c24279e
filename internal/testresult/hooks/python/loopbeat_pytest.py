"""A pytest plugin that records each test. PYTEST_DONT_REWRITE"""

import os

import loopbeat_report
from _pytest.config import ConftestImportFailure, hookimpl


@hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config, args):
    """Starts the report before any of the project's code is imported."""
    runs_no_test = {"--version", "-V", "--help", "-h", "--collect-only", "--co"}.intersection(args)
    report = None if runs_no_test else loopbeat_report.start("pytest")
    if report:
        early_config.add_cleanup(report.close)
        early_config.pluginmanager.register(Recorder(early_config, report))
    outcome = yield
    if report and outcome.excinfo and isinstance(outcome.excinfo[1], ConftestImportFailure):
        report.add("unloadable")


class Recorder:
    def __init__(self, config, report):
        self.config = config
        self.report = report
        self.running = {}

    def add(self, status, nodeid):
        file, _, name = nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        self.report.add(status, name or "(whole file)", os.path.join(str(root), file))

    def pytest_collectreport(self, report):
        if report.failed:
            self.report.add("unloadable")
        elif report.skipped:
            self.add("skipped", report.nodeid)

    def pytest_runtest_logreport(self, report):
        """Joins a test's setup, call, subtests and teardown. Under xdist it runs in the controller."""
        status = self.running.pop(report.nodeid, None)
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            return
        if report.failed:
            status = "failed"
        elif status is None and not is_subtest and (report.skipped or report.when == "call"):
            status = report.outcome
        if report.when in ("setup", "call"):
            self.running[report.nodeid] = status
        elif status:  # after the teardown, or the crash of a worker
            self.add(status, report.nodeid)
