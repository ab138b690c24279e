package project

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

type texts map[string]string

func TestDetect(t *testing.T) {
	const (
		tested   = `{"scripts": {"test": "vitest run", "lint": "eslint --fix ."}, "devDependencies": {"vitest": "1"}}`
		unittest = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
		venvMade = "python3 -m venv .venv && echo '*' > .venv/.gitignore; .venv/bin/python -m pip install --quiet "
	)
	for _, c := range []struct {
		files               texts
		kind, setup, verify string
	}{
		{texts{"README.md": ""}, "", "", ""},
		{texts{"go.mod": ""}, "go", "", "vet: go vet ./...; test: go test ./..."},
		{texts{"go.mod": "", "Cargo.toml": ""}, "go, rust", "", "vet: go vet ./...; test: go test ./...; rust-test: cargo test --workspace"},
		{texts{"go.mod": "", "Makefile": "build check: x\n"}, "go", "", "test: make check"},
		{texts{"Makefile": ".PHONY: test\ntest := 1\n"}, "", "", ""},
		{texts{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "node", "", ""},
		{texts{"package.json": tested}, "node", "npm install --no-package-lock", "test: npm test"},
		{texts{"package.json": tested, "package-lock.json": ""}, "node", "npm ci", "test: npm test"},
		{texts{"package.json": tested, "pnpm-lock.yaml": ""}, "node", "npx --yes pnpm@10 install --frozen-lockfile", "test: npx --yes pnpm@10 run test"},
		{texts{"package.json": tested, "yarn.lock": ""}, "node", "npx --yes yarn@1 install --frozen-lockfile", "test: npx --yes yarn@1 run test"},
		{texts{"test_a.py": unittest}, "python", "", "test: python3 -m unittest discover"},
		{texts{"tests/test_a.py": unittest}, "python", "", "test: python3 -m unittest discover -s tests"},
		{texts{"tests/test_a.py": "def test_a(): pass\n", "requirements.txt": ""}, "python", venvMade + "-r requirements.txt pytest", "test: .venv/bin/python -m pytest"},
		{
			texts{"pyproject.toml": "[project]\n[project.optional-dependencies]\ndev = []\n", "Makefile": "test:\n"},
			"python", venvMade + "-e '.[dev]'", `test: PATH="$PWD/.venv/bin:$PATH" make test`,
		},
	} {
		tree := fstest.MapFS{}
		for name, text := range c.files {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
		got := Detect(tree)
		var verify []string
		for _, command := range got.Verify {
			verify = append(verify, command.Name+": "+command.Run)
		}
		found := []string{got.ProjectType, strings.Join(got.Setup, "; "), strings.Join(verify, "; ")}
		if want := []string{c.kind, c.setup, c.verify}; !slices.Equal(found, want) {
			t.Errorf("%v: got %q, want %q", c.files, found, want)
		}
	}
}
