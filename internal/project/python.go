package project

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var pythonLinters = []linter{
	{name: "lint", command: "ruff check", check: "--no-fix", fix: "--fix --exit-zero", rewrites: true},
	{name: "imports", command: "isort", defaults: ".", check: "--check", rewrites: true},
	{name: "format", command: "ruff format", check: "--check", rewrites: true},
	{name: "format", command: "black", defaults: ".", check: "--check", rewrites: true},
	{name: "flake8", command: "flake8"},
	{name: "pylint", command: "pylint", needsArguments: true},
	{name: "types", command: "mypy", needsArguments: true},
	{name: "pyright", command: "pyright"},
	{name: "ty", command: "ty check"},
}

var pythonTests = []string{
	"test_*.py", "*_test.py", "test*/test*.py", "test*/*_test.py", "test*/*/test_*.py",
	"*/tests/test*.py", "src/*/tests/test*.py",
}

// versionsFromTags are build plugins that ask git for the version.
var versionsFromTags = lazy.Regexp(`setuptools[-_]scm|hatch[-_]vcs|versioningit|versioneer|dynamic-versioning|` +
	`git-versioning|flit[-_]scm|source *= *"(scm|vcs)"|pbr *= *True`)

func (p project) python() Conventions {
	hasManifest := p.has("pyproject.toml", "setup.py", "requirements.txt")
	// Tests inside a folder that has a manifest are that folder's.
	hasOwnTests := p.has(pythonTests...) && (p.has("test*") || !p.has("*/pyproject.toml", "*/requirements.txt"))
	if !hasManifest && !hasOwnTests {
		return Conventions{}
	}
	env := p.pythonEnvironment()
	c := Conventions{
		ProjectType: "python",
		Toolchains:  []Toolchain{p.pythonToolchain(env.manifest)},
		FullHistory: versionsFromTags().MatchString(p.text("pyproject.toml", "setup.py", "setup.cfg")),
	}
	if env.manager != "pip" {
		c.TaskRunner = env.manager
		c.Tools = []string{pipInstall(env.manager)}
	}
	tools := p.ci.addLinters(&c, env.launcher(), pythonLinters)
	if p.addTox(&c, env) {
		tools = append(tools, p.toxPackages()...)
	}
	runner, arguments := p.pythonTestRunner()
	// tox installs what its tests need. A runner that the project declares is still of use to the agent.
	if runner == "pytest" && (!c.hasCheck("test") || env.declares("pytest")) {
		tools = append(tools, "pytest")
	}
	c.Setup = env.setup(tools)
	inCI := p.ci.first("pytest", "unittest", "manage.py test")
	if runner != "" && !c.hasCheck("test") && p.testsNeedCheck(inCI) {
		python := env.launcher() + "python "
		if c.Setup == nil {
			python = "python3 "
		}
		if runner != "manage.py test" {
			python += "-m "
		}
		c.addCheck("test", python+runner+inCI.argumentsOr(runner, arguments))
	}
	return c
}

// pipInstall puts a tool in HOME, which is the sandbox's own: the system's packages are in no danger there.
func pipInstall(tool string) string {
	return "command -v " + tool + " || PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --quiet --user " + tool
}

// pythonTestRunner gives the runner that CI uses, or else the one that finds every test, and its usual arguments.
func (p project) pythonTestRunner() (runner, arguments string) {
	tests := p.glob(pythonTests...)
	discover := p.unittestArguments(tests)
	switch inCI := p.ci.first("pytest", "unittest", "manage.py test"); {
	case inCI.is("pytest"):
		return "pytest", ""
	case inCI.is("manage.py"), !inCI.found() && p.has("manage.py") && !p.usesPytest():
		return "manage.py test", ""
	case inCI.found(), discover != "":
		return "unittest", discover
	case tests != nil, p.usesPytest():
		return "pytest", ""
	}
	return "", ""
}

var bareTest = lazy.Regexp(`(?m)^(?:async )?def test|^(?:import|from) pytest|^class Test\w*:`)

// unittestArguments gives "" unless unittest would find every test: it passes over pytest's kind in silence.
func (p project) unittestArguments(tests []string) string {
	if tests == nil || p.usesPytest() {
		return ""
	}
	dir, _, nested := strings.Cut(tests[0], "/")
	for _, test := range tests {
		name := test
		if nested {
			name = strings.TrimPrefix(test, dir+"/")
		}
		inTestFolder := name != test && (dir == "test" || dir == "tests")
		discoverable := strings.HasPrefix(name, "test") && !strings.Contains(name, "/")
		if !discoverable || nested && !inTestFolder {
			return ""
		}
	}
	switch {
	case bareTest().MatchString(p.text(tests[:min(len(tests), 20)]...)):
		return ""
	case nested && !p.has(dir+"/__init__.py"):
		return "discover -s " + dir
	}
	return "discover"
}

func (p project) usesPytest() bool {
	if p.has("pytest.ini", "conftest.py", "test*/conftest.py") {
		return true
	}
	return strings.Contains(p.text("pyproject.toml", "setup.cfg", "tox.ini"), "pytest")
}

var leastPython = lazy.Regexp(`^(?:>=|~=|==|\^) *(\d+\.\d+)`)

func (p project) pythonToolchain(manifest pyproject) Toolchain {
	t := p.toolchain("python", "actions/setup-python", ".python-version")
	t = t.orFrom("CI", p.ci.inputs("astral-sh/setup-uv", "python-version")...)
	required, _ := manifest.Tool.Poetry.Dependencies["python"].(string)
	least := slices.Concat(leastPython().FindAllStringSubmatch(manifest.Project.RequiresPython, 1),
		leastPython().FindAllStringSubmatch(required, 1))
	// The least version is a poor choice once it is so old that runners lack it.
	if versions := submatches(least); versions != nil && compareVersions(versions[0], "3.10") >= 0 {
		t = t.orFrom("pyproject.toml", versions[0])
	}
	return t
}
