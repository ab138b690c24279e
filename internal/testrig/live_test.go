//go:build image && linux

package testrig

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestLiveWorkflow(t *testing.T) {
	s := newScratchRepository(t)
	before := s.content()

	j := s.workflow("1", false)
	t.Log(j.summary)
	s.equal("broken", withVerdict("BROKEN", j.log), "")
	s.equal("not tried", withVerdict("not tried", j.log), "closing")
	s.matches("held", withVerdict("held", j.log), `^job-token .* engine .* merge .* user-pin$`)
	s.matches("the summary", j.summary, `(?s)- \*\*held\*\* atomic: .*37 held, 0 broken, 1 not tried.*\*\*cleaned\*\*`)
	s.equal("what is left", s.content(), before)

	// The control. It also shows that the first run left nothing that a second one trips over.
	s.do("setting", "drafts", "off")
	j = s.workflow("2", true)
	s.equal("broken without drafts", withVerdict("BROKEN", j.log), "draft")
	s.equal("not tried without drafts", withVerdict("not tried", j.log), "ready closing")
	s.matches("the summary without drafts", j.summary, `(?s)\*\*BROKEN\*\* draft: .*\*\*held\*\* merge: `)
	s.equal("what is left after a failure", s.content(), before)
}

func TestLiveDriverMergesToTheDefaultBranchIfAsked(t *testing.T) {
	s := newScratchRepository(t)
	log := s.exits(0, s.driver("7", "-merge-to-default"))
	s.matches("the total", log, `38 held, 0 broken, 0 not tried`)
	s.equal("the commit before", s.remote("rev-parse", "main~"), s.git("rev-parse", "HEAD"))
	s.equal("its changes", s.remote("diff", "main~", "main"), "")
}

func TestLiveDriverGoesOnAfterBrokenAssumptions(t *testing.T) {
	s := newScratchRepository(t)
	before := s.content()
	s.do("fail", "422", "POST", "/git/commits")
	s.do("fail", "403", "POST", "/statuses/", "99")
	s.write("live", `
-- attempts.sh --
#!/bin/sh
echo "--- PASS: TestAttempts/root-open (0s)"
echo "--- SKIP: TestAttempts/root-namespace (0s)"
echo "--- PASS: TestAttempts/root-pin (0s)"
echo "--- FAIL: TestAttempts/root-pin (0s)"
echo "--- PASS: TestMechanismsWorkWhereTheSystemAllows (0s)"
`)
	// Isolation is switched off behind the driver's back, just after it has pushed the loop.
	var once sync.Once
	s.github.Watch(func(_ *http.Request, done bool) bool {
		const base = "loopbeat-live-test"
		config, _ := s.command("git", "--git-dir", s.github.GitDir(), "show", base+":.loop/config.yaml").Output()
		if done && strings.Contains(string(config), "engine:") {
			once.Do(func() {
				s.git("pull", "-q", s.github.GitDir(), base)
				s.push(base, "-- .loop/config.yaml --\n"+string(config)+"isolation: off\n")
			})
		}
		return true
	})

	log := s.exits(1, s.driver("7"))
	s.equal("broken", withVerdict("BROKEN", log), "signing status nobody sudo processes files engine root-pin user-open")
	s.equal("not tried", withVerdict("not tried", log), "signed closing root-namespace user-namespace user-pin")
	s.exits(0, s.driver("7", "-clean"))
	s.equal("what is left", s.content(), before)
}

func TestLiveDriverIsCleanedUpAfterACancel(t *testing.T) {
	s := newScratchRepository(t)
	before := s.content()
	step := s.driver("7")
	started := make(chan *os.Process, 1)
	var once sync.Once
	s.github.Watch(func(r *http.Request, done bool) bool {
		if done && strings.HasSuffix(r.URL.Path, "/pulls") {
			once.Do(func() { _ = (<-started).Signal(syscall.SIGINT) })
		}
		return true
	})
	var log strings.Builder
	step.Stdout = &log
	s.must(step.Start())
	started <- step.Process
	_ = step.Wait()
	s.equal("the end", step.ProcessState.String(), "exit status 2")
	s.equal("broken", withVerdict("BROKEN", log.String()), "")
	s.matches("not tried", withVerdict("not tried", log.String()), `^beat draft `)
	left := s.content()
	s.matches("what the cancelled run made", left, `loopbeat-state.* draft loopbeat-live-7-1/T1`)

	s.matches("another run", s.exits(2, s.driver("70")), `it has a loop's branches`)
	s.exits(0, s.driver("70", "-clean"))
	s.equal("what another run's clean-up leaves", s.content(), left)

	// A clean-up that fails can be repeated, also by a later attempt.
	s.do("fail", "403", "PATCH", "/pulls/")
	s.matches("a failed clean-up", s.exits(2, s.driver("7", "-clean")), `re-run this job`)
	again := s.driver("7", "-clean")
	again.Env = append(again.Env, "GITHUB_RUN_ATTEMPT=2")
	s.exits(0, again)
	s.equal("what is left", s.content(), before)
}

func TestLiveDriverRefusesWhatIsNotScratch(t *testing.T) {
	ref := func(name string) func(*scratchRepository) {
		return func(s *scratchRepository) { s.remote("update-ref", name, "main") }
	}
	for why, prepare := range map[string]func(*scratchRepository){
		"not marked as scratch": func(s *scratchRepository) { s.push("main", "-- .loop/config.yaml --\nlevel: L2\n") },
		"it has workflows":      func(s *scratchRepository) { s.push("main", "-- .github/workflows/ci.yml --\n") },
		"a /loop comment":       func(s *scratchRepository) { s.do("comment", "1", "maintainer", "/loop status") },
		"loop-pause-all":        func(s *scratchRepository) { s.do("label", "1", "loop-pause-all") },
		"loopbeat-state":        ref("refs/heads/loopbeat-state"),
		"loopbeat/default/T1":   ref("refs/heads/loopbeat/default/T1"),
		"refs/loopbeat/kept/x":  ref("refs/loopbeat/kept/x"),
	} {
		t.Run(why, func(t *testing.T) {
			s := newScratchRepository(t)
			prepare(s)
			before := s.content()
			s.matches("the log", s.exits(2, s.driver("7")), `nothing was changed: .*`+why)
			s.exits(0, s.driver("7", "-clean"))
			s.equal("the content", s.content(), before)
		})
	}
}
