//go:build unix

package workspace

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/proc"
)

func TestCachesAreWarmAtTheSamePathAndNeverTheAgents(t *testing.T) {
	r := newRig(t, "")
	r.Setup = commands(`test -d node_modules || { mkdir -p node_modules/.bin; printf '#!/bin/sh\necho %s' $PWD >node_modules/.bin/tool
		chmod +x node_modules/.bin/tool; }`)
	r.Verify = commands(`mkdir -p ~/.cache/c dist; echo run >>~/.cache/c/runs; touch dist/stale`)
	f := r.warmBeat()
	w := r.openForAgent(f)
	if got := r.asAgent(w, `test "$(tool)" = $PWD && cat ~/.cache/c/runs; echo agent | tee -a ~/.cache/c/runs >node_modules/planted`); got != "run" {
		t.Errorf("the agent found %q", got)
	}
	const asTheBaseLeftIt = `test "$(tool)" = $PWD -a "$(cat ~/.cache/c/runs)" = run -a ! -e node_modules/planted -a ! -e dist && echo check >~/.cache/c/runs`
	for range 2 {
		if !r.passes(f, r.commit("new", "x"), asTheBaseLeftIt) {
			t.Error("a verification does not start from the baseline's caches")
		}
	}
	if err := w.Resume(); err != nil || r.asAgent(w, "cat node_modules/planted") != "agent" {
		t.Errorf("the agent's workspace is not as it left it: %v", err)
	}
	if commit := must(w.Tree.Commit(t.Context(), "Work")); commit != r.base {
		t.Error("the caches count as work")
	}
	if len(proc.Weaknesses(true)) == 0 {
		kept := filepath.Join(f.slot.Private, filepath.Base(f.slot.Sandbox), "files/home/.cache/c/runs")
		if got := r.asAgent(w, "echo x >>"+kept+" || cat "+kept); strings.Count(got, "Permission denied") != 2 {
			t.Errorf("the kept caches are open to the agent: %s", got)
		}
	}
}

func TestABaselineIsReusedOnlyWhileItIsGreenAndItsInputsAreTheSame(t *testing.T) {
	r := newRig(t, "mkdir .loop; touch .loop/state.md")
	r.Verify = commands(`mkdir -p ~/.cache/c; head -c 1100000 /dev/zero >~/.cache/c/big; test ! -e broken`)
	r.Loop.Env = []string{"A"}
	r.environ = append(r.environ, "A=1")
	for _, step := range []struct {
		name   string
		change func()
		reused bool
	}{
		{"the first", func() {}, false},
		{"the second", func() {}, true},
		{"a new state file", func() { r.base = r.commit(".loop/state.md", "x") }, true},
		{"a new script beside it", func() { r.base = r.commit(".loop/check.sh", "x") }, false},
		{"a new value", func() { r.environ = append(r.environ, "A=2") }, false},
		{"a lower limit", func() { r.environ = append(r.environ, "LOOPBEAT_CACHE_MB=1") }, true},
		{"after that limit", func() {}, false},
		{"a red base", func() {
			r.environ = append(r.environ, "LOOPBEAT_CACHE_MB=2")
			r.base = r.commit("broken", "x")
		}, false},
		{"the same red base", func() {}, false},
	} {
		step.change()
		f := r.beat()
		if baseline := must(f.Baseline(t.Context())); baseline.Reused != step.reused || len(baseline.Checks) != 1 {
			t.Errorf("%s gives %+v", step.name, baseline)
		}
		f.Close()
	}
	if !r.wasTold("take 2 MB, so they are not kept after this beat; raise LOOPBEAT_CACHE_MB") {
		t.Errorf("the notices are %q", r.notices)
	}
}

func TestACommitThatChangesTheDependenciesInstallsThemAfresh(t *testing.T) {
	r := newRig(t, "echo left-pad >requirements.txt; echo 'mkdir -p .venv ~/.cache/pip; touch .venv/$(cat requirements.txt)' >install.sh")
	r.Setup = commands("test -e ~/.cache/pip && touch warm; sh install.sh")
	f := r.warmBeat()
	const needsIt = "test -e .venv/left-pad"
	if !r.passes(f, r.commit("code.py", "x"), needsIt) {
		t.Error("a change of code loses a package")
	}
	for _, file := range []string{"requirements.txt", "install.sh"} {
		if !r.passes(f, r.commit(file, "true"), "test -e warm && ! "+needsIt) {
			t.Errorf("after a change to %s, the old package is there or the downloads are not", file)
		}
	}
}

func TestAProgramDoesNotOutliveItsSource(t *testing.T) {
	r := newRig(t, "mkdir bin; touch bin/one bin/two")
	r.Setup = commands("mkdir -p target ~/go/bin; touch target/CACHEDIR.TAG; cp bin/* target; cp bin/* ~/go/bin")
	f := r.warmBeat()
	deleted := must(r.repo.Tree(t.Context(), r.base).With(map[string][]byte{"bin/two": nil}, "Delete"))
	if !r.passes(f, deleted, "test -e target/one && ! test -e target/two && ! test -e ~/go/bin/two") {
		t.Error("a check can run a program whose source the commit deletes")
	}
}

func TestABuildIsNotSkippedForOutputThatWasNotCopied(t *testing.T) {
	r := newRig(t, "true")
	const note = "node_modules/.cache/a.tsbuildinfo"
	r.Setup = commands("test -e node_modules && touch warm; mkdir -p node_modules/.cache; test -e " + note + " || touch out " + note)
	if !r.passes(r.warmBeat(), r.commit("code.ts", "x"), "test -e warm && test -e out") {
		t.Error("the packages or the build's output are missing")
	}
}

func TestWhatSetupInstallsIsOnThePathAndACommitIsNot(t *testing.T) {
	r := newRig(t, `mkdir -p vendor/bin; printf '#!/bin/sh\necho committed' >vendor/bin/basename; chmod +x vendor/bin/*`)
	r.Setup = commands(`mkdir -p ~/.local/bin .venv/bin; for tool in ~/.local/bin/uname .venv/bin/projects-own-tool; do
		test -e $tool || printf '#!/bin/sh\necho %s' $$ >$tool; chmod +x $tool; done`)
	r.Verify = commands("projects-own-tool")
	f := r.warmBeat()
	installedBy := must(f.Baseline(t.Context())).Checks[0].Output
	if got := r.asAgent(r.openForAgent(f), "uname; projects-own-tool; basename /real"); got != installedBy+installedBy+"real" {
		t.Errorf("the agent's tools print %q, and the baseline's %q", got, installedBy)
	}
}

func TestTheAgentGetsTheBaselinesCheckoutOnlyIfNothingWroteThere(t *testing.T) {
	for check, isReused := range map[string]bool{"true": true, "git tag left": false, "touch src/left": false, "chmod +x src/a": false} {
		t.Run(check, func(t *testing.T) {
			r := newRig(t, "mkdir src; touch src/a")
			r.Verify = commands(check)
			f := r.warmBeat()
			if (f.spare != nil) != isReused {
				t.Errorf("the spare is %v", f.spare)
			}
			w := r.openForAgent(f)
			if got := r.asAgent(w, "git tag; git status --short; echo x >src/a"); got != "" || f.spare != nil {
				t.Errorf("the agent found %q", got)
			}
			if got := must(r.repo.Paths(t.Context(), r.base, must(w.Tree.Commit(t.Context(), "Work")))); len(got) != 1 {
				t.Errorf("the work is %v", got)
			}
		})
	}
}

func TestSetupThatCannotRunTwiceGetsFewerCaches(t *testing.T) {
	r := newRig(t, "")
	r.Setup = commands("mkdir .venv")
	r.Verify = commands("mkdir -p ~/.cache/c")
	if !r.passes(r.warmBeat(), r.base, "test -d ~/.cache/c") || !r.wasTold(`"mkdir .venv" failed where the baseline's caches were`) {
		t.Errorf("the notices are %q", r.notices)
	}
}

// Go knows the files that a test opens, but not those that a child of the test does.
func TestGosTestCacheCannotPassAChangedCommit(t *testing.T) {
	goroot := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	if !*withGo {
		t.Skip("it compiles the standard library; run it with -go")
	}
	r := newRig(t, `echo 'module m' >go.mod; echo true >script.sh; cat >m_test.go <<END
package m
import ("os/exec"; "testing")
func TestScript(t *testing.T) { if exec.Command("/bin/sh", "script.sh").Run() != nil { t.Fail() } }
END`)
	r.environ = append(r.environ, "PATH="+goroot+"/bin:/usr/bin:/bin", "GOPROXY=off")
	r.Verify = commands("go test ./...")
	f := r.warmBeat()
	if !r.passes(f, r.base, `test -z "$(go build -x ./... testing 2>&1 | grep /compile)"`) {
		t.Error("Go compiles again")
	}
	if r.passes(f, r.commit("script.sh", "false"), "go test ./...") {
		t.Error("the base's pass was repeated")
	}
}
