package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"
)

// TestDetect runs the cases in testdata, a file for each ecosystem. A case is "== its name", what is
// detected in the form of describe, and then a txtar archive. In that, a file "steps" is one job of a workflow.
func TestDetect(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if files == nil {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range strings.Split("\n"+string(text), "\n== ")[1:] {
			archive := txtar.Parse([]byte(c))
			name, want, _ := strings.Cut(string(archive.Comment), "\n")
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				if got := describe(Detect(filesOf(archive))); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

func filesOf(archive *txtar.Archive) fs.FS {
	tree := fstest.MapFS{}
	for _, file := range archive.Files {
		name, isExecutable := strings.CutSuffix(file.Name, "*")
		made := &fstest.MapFile{Data: file.Data, Mode: 0o644}
		if isExecutable {
			made.Mode = 0o755
		}
		if name == "steps" {
			name = ".github/workflows/ci.yml"
			made.Data = []byte(workflowOf(string(file.Data)))
		}
		tree[name] = made
	}
	return tree
}

func workflowOf(steps string) string {
	return "on: pull_request\njobs:\n  main:\n    steps:\n    " + strings.ReplaceAll(steps, "\n", "\n    ")
}

func describe(c Conventions) string {
	var text strings.Builder
	list := func(label string, lines []string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%s: %s\n", label, line)
		}
	}
	for _, t := range c.Toolchains {
		fmt.Fprintln(&text, joinWords(t.Language, strings.Join(t.Versions, " "), strings.Join(t.Parts, " ")))
	}
	if c.FullHistory {
		text.WriteString("full history\n")
	}
	list("apt", c.SystemPackages)
	list("tool", c.Tools)
	list("setup", c.Setup)
	list("fix", c.Fix)
	for _, check := range c.Verify {
		list("check "+check.Name, []string{check.Run})
	}
	list("formatter", c.Formatters)
	list("note", c.Notes)
	return text.String()
}

// FuzzDetect holds that no text in a project's files stops detection, or gets into a toolchain as more than a version.
func FuzzDetect(f *testing.F) {
	for _, seed := range []string{
		"", "- run: npx", "- run: make -C", "- run: uv run --group", "- run: go install", "- run: X=1", "1\"}\n- run: x",
		"- run: pnpm", "a: a\n\tmake a\nA = $(A)$(A)\n", `{"scripts": {"test": "npm run test"}, "workspaces": 1}`, "[tool]\npoetry = 1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree := fstest.MapFS{".github/workflows/ci.yml": {Data: []byte(workflowOf(text))}}
		for _, name := range strings.Fields(`go.mod go.work package.json .nvmrc pyproject.toml Cargo.toml rust-toolchain pom.xml
			Gemfile a.sln global.json composer.json Makefile .tool-versions .github/workflows/other.yml`) {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
		for _, toolchain := range Detect(tree).Toolchains {
			for _, version := range toolchain.Versions {
				if !plainWord().MatchString(version) {
					t.Errorf("%s has the version %q", toolchain.Language, version)
				}
			}
		}
	})
}
