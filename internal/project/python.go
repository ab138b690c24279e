package project

import (
	"io/fs"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

const venv = ".venv"

var (
	installable = lazy.Regexp(`(?m)^\[(?:build-system|project|tool\.poetry)\]`)
	testExtra   = lazy.Regexp(`(?m)^\[project\.optional-dependencies\]\n(?:[^\[\n].*\n|\n)*?(tests?|testing|dev) *=`)
	bareTest    = lazy.Regexp(`(?m)^(?:async )?def test|^(?:import|from) pytest|^class Test\w*:`)
)

func (p project) python() Conventions {
	var tests []string
	patterns := []string{
		"test_*.py", "*_test.py", "test*/test*.py", "test*/*_test.py", "test*/*/test_*.py",
		"*/tests/test*.py", "src/*/tests/test*.py",
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(p.files, pattern)
		tests = append(tests, matches...)
	}
	if tests == nil && !p.has("pyproject.toml", "setup.py", "requirements.txt") {
		return Conventions{}
	}
	c := Conventions{ProjectType: "python"}
	packages := p.pythonPackages()
	python := "python3"
	discover := p.unittestFlags(tests)
	if tests != nil && discover == nil {
		packages = append(packages, "pytest")
	}
	if packages != nil {
		python = venv + "/bin/python"
		c.Setup = []string{
			"python3 -m venv " + venv + " && echo '*' > " + venv + "/.gitignore",
			python + " -m pip install --quiet " + strings.Join(packages, " "),
		}
	}
	if discover != nil {
		c.Verify = []Command{{"test", python + " -m unittest " + strings.Join(discover, " ")}}
	} else if tests != nil {
		c.Verify = []Command{{"test", python + " -m pytest"}}
	}
	return c
}

func (p project) pythonPackages() (packages []string) {
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"} {
		if p.has(name) {
			packages = append(packages, "-r "+name)
		}
	}
	manifest := p.text("pyproject.toml")
	if extra := testExtra().FindStringSubmatch(manifest); extra != nil {
		return append(packages, "-e '.["+extra[1]+"]'")
	}
	needsInstall := strings.Contains(manifest, "dependencies") || p.has("src")
	if p.has("setup.py") || needsInstall && installable().MatchString(manifest) {
		return append(packages, "-e .")
	}
	return packages
}

// unittestFlags gives nil unless unittest would find every test: it passes over pytest's kind in silence.
func (p project) unittestFlags(tests []string) []string {
	if tests == nil || p.usesPytest() {
		return nil
	}
	folder, _, nested := strings.Cut(tests[0], "/")
	for _, test := range tests {
		name := test
		if nested {
			name = strings.TrimPrefix(test, folder+"/")
		}
		inTestFolder := name != test && (folder == "test" || folder == "tests")
		discoverable := strings.HasPrefix(name, "test") && !strings.Contains(name, "/")
		if !discoverable || nested && !inTestFolder {
			return nil
		}
	}
	switch {
	case bareTest().MatchString(p.text(tests[:min(len(tests), 20)]...)):
		return nil
	case nested && !p.has(folder+"/__init__.py"):
		return []string{"discover", "-s", folder}
	}
	return []string{"discover"}
}

func (p project) usesPytest() bool {
	if p.has("pytest.ini", "conftest.py", "test*/conftest.py") {
		return true
	}
	return strings.Contains(p.text("pyproject.toml", "setup.cfg", "tox.ini"), "pytest")
}
