//go:build runners

package testresult

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

var runners = flag.String("runners", "", "the folder in which .ci/runners has installed the toolsets new and old")

// TestRealRunners runs the archives in testdata/real. Each has a project's files, after paragraphs of this form:
//
//	# a comment
//	% NAME=VALUE, which the environment already sets
//	$ a command; each of a paragraph's commands must give its results, in a fresh copy of the project
//	succeeds, or fails
//	the results, as describe gives them
func TestRealRunners(t *testing.T) {
	if *runners == "" {
		t.Fatal("run .ci/runners, which installs the runners")
	}
	for _, name := range []string{"go", "cargo", "rspec", "phpunit", "maven", "gradle"} {
		t.Run(name, func(t *testing.T) { runArchive(t, name, "new") })
	}
	for _, name := range []string{"pytest", "unittest", "node", "jest", "vitest", "mocha", "mixed"} {
		t.Run(name+"-old", func(t *testing.T) { runArchive(t, name, "old") })
		t.Run(name+"-new", func(t *testing.T) { runArchive(t, name, "new") })
	}
}

func runArchive(t *testing.T, name, toolset string) {
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "real", name+".txtar"))
	must(t, err)
	box := sandboxWith(t, name, toolset)
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
		var commands, env []string
		want := ""
		for line := range strings.SplitSeq(paragraph, "\n") {
			switch mark, rest, _ := strings.Cut(line, " "); mark {
			case "#":
			case "$":
				commands = append(commands, rest)
			case "%":
				env = append(env, rest)
			default:
				want += line + "\n"
			}
		}
		for _, command := range commands {
			writeProject(t, box, archive)
			ran, results := record(t, box, command, env...)
			if got := outcomeOf(ran) + describe(results); got != want {
				t.Errorf("$ %s\ngot:\n%swant:\n%soutput:\n%s", command, got, want, verify.Excerpt(ran.Output, 2500))
			}
		}
	}
}

func outcomeOf(ran verify.Run) string {
	switch ran.Result {
	case spine.Passed:
		return "succeeds\n"
	case spine.Red:
		return "fails\n"
	}
	return "cannot run\n"
}

func sandboxWith(t *testing.T, name, toolset string) *proc.Sandbox {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	tools := filepath.Join(*runners, toolset)
	_, err = os.Stat(filepath.Join(tools, "pins"))
	must(t, err)
	folder := "a box"
	if slices.Contains([]string{"cargo", "rspec", "maven", "gradle"}, name) { // these cannot have a space in their paths
		folder = "box"
	}
	return newSandbox(t, folder, proc.Options{
		Isolate:   true,
		Readable:  []string{tools},
		Environ:   []string{fmt.Sprintf("PATH=%s/bin:%s/bin:/usr/bin:/bin", tools, strings.TrimSpace(string(goRoot)))},
		Variables: []string{"MODULES=" + tools + "/js/node_modules", "CI=true", "LANG=C.UTF-8", "npm_config_update_notifier=false"},
	})
}

func writeProject(t *testing.T, box *proc.Sandbox, archive *txtar.Archive) {
	must(t, box.Remove("work"))
	for _, file := range archive.Files {
		must(t, box.WriteFile(filepath.Join("work", file.Name), file.Data))
	}
	const link = `[ ! -f package.json ] || { mkdir node_modules && ln -s "$MODULES"/* "$MODULES"/.bin node_modules; }`
	must(t, box.Run(t.Context(), proc.Command{Args: []string{"/bin/sh", "-c", link}}))
}
