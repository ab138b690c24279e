"""Hooks pytest and unittest when they are imported, and then loads the sitecustomize that this one hides."""

import os
import sys


def hook_pytest(config):
    config.default_plugins += ("loopbeat_pytest",)


def hook_unittest(unittest):
    import loopbeat_unittest

    loopbeat_unittest.install(unittest)


def start_if_test_script():
    """A script that calls unittest.main may import the project first, and be ended by that."""
    script = getattr(sys, "argv", [""])[0]
    if script.endswith(".py") and os.path.isfile(script):
        with open(script, "rb") as source:
            text = source.read()
        if b"unittest.main(" in text and "test" in os.path.basename(script):
            import loopbeat_unittest

            loopbeat_unittest.recorder.start()


class AfterImport:
    """Calls a function once a module has been imported, so that other programs pay for neither runner."""

    hooks = {"_pytest.config": hook_pytest, "unittest": hook_unittest}

    def find_spec(self, name, path=None, target=None):
        hook = self.hooks.pop(name, None)
        if hook is None:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        self.hooks[name] = hook
        if spec is None or not hasattr(spec.loader, "path") or HERE not in sys.path:
            return spec
        execute = spec.loader.exec_module

        def execute_and_hook(module):
            execute(module)
            hook(module)

        spec.loader.exec_module = execute_and_hook
        return spec


def load_hidden():
    from importlib.machinery import PathFinder

    others = [folder for folder in sys.path if not os.path.exists(os.path.join(folder, "loopbeat_report.py"))]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        module = module_from_spec(spec)
        module._loopbeat_hook = sys.modules["sitecustomize"]
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


HERE = os.path.dirname(__file__)
if sys.version_info[0] >= 3:
    if os.environ.get("LOOPBEAT_TEST_REPORTS"):
        sys.meta_path.insert(0, AfterImport())
        start_if_test_script()
    load_hidden()
