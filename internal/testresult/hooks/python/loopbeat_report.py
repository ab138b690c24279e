"""The report of one run of a runner."""

import json
import os

VARIABLE = "LOOPBEAT_TEST_REPORTS"


class Report:
    """Until it is closed, no other report can be started, here or in a child process."""

    def __init__(self, runner):
        self.folder = os.environ.pop(VARIABLE)
        self.pid = os.getpid()
        path = os.path.join(self.folder, runner + "." + os.urandom(8).hex())
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)

    # Tests may replace these functions with fakes, so the real ones are bound here.
    def add(self, status, name="", file="", write=os.write, dumps=json.dumps, getpid=os.getpid):
        if getpid() == self.pid:  # a forked worker's results come back to its parent
            write(self.file, dumps({"status": status, "name": name[:4000], "file": file}).encode() + b"\n")

    def close(self):
        os.close(self.file)
        os.environ[VARIABLE] = self.folder


def start(runner):
    """Gives a new report, or None inside another runner."""
    return Report(runner) if os.environ.get(VARIABLE) else None
