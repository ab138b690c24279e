//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var crowdSize = flag.Int("crowd", 0, "the number of beats in a crowd; by default 4, or 16 with -full")

// TestCrowd plays the stories in testdata/crowd, in which beats are the jobs of one matrix. They have $N, $HALF and:
//
//	crowd           queues $N items, and runs $N beats at once while a person adds $EDITS lines to the state file,
//	                or runs the script $MEDDLE in place of each edit
//	overtake PATH   runs a beat and, when that is about to post to PATH, a second one from start to end
//
// Both want every beat to succeed, and print what the beats printed.
func TestCrowd(t *testing.T) {
	p := params(t, "testdata/crowd")
	size := 16
	if !*full {
		p.Dir = ""
		p.Files = []string{"testdata/crowd/cap.txtar", "testdata/crowd/overtaken.txtar"}
		size = 4
	}
	if *crowdSize != 0 {
		size = *crowdSize
	}
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Vars = append(env.Vars, fmt.Sprint("N=", size), fmt.Sprint("HALF=", size/2))
		return err
	}
	p.Cmds["crowd"] = func(ts *testscript.TestScript, _ bool, _ []string) { crowd(ts, size) }
	p.Cmds["overtake"] = overtake
	testscript.Run(t, p)
}

// A matrix is the jobs of one workflow run.
type matrix struct {
	ts       *testscript.TestScript
	running  sync.WaitGroup
	mu       sync.Mutex
	failures error
}

func (m *matrix) job() {
	var out, log strings.Builder
	cmd := inRun(m.ts, "1", "loopbeat", "run")
	cmd.Stdout, cmd.Stderr, cmd.Env = &out, &log, append(cmd.Env, "GIT_TRACE="+m.trace())
	err := cmd.Run()
	m.mu.Lock()
	defer m.mu.Unlock()
	fmt.Fprint(m.ts.Stdout(), &out)
	fmt.Fprint(m.ts.Stderr(), &log)
	m.failures = errors.Join(m.failures, err)
}

func (m *matrix) trace() string { return filepath.Join(m.ts.Getenv("WORK"), "git-trace") }

func (m *matrix) wait() {
	m.running.Wait()
	serversOf(m.ts).github.Watch(nil)
	m.ts.Check(m.failures)
	noProcesses(m.ts, false, nil)
}

func overtake(ts *testscript.TestScript, _ bool, args []string) {
	m := &matrix{ts: ts}
	met := atomic.Bool{}
	serversOf(ts).github.Watch(func(r *http.Request, _ bool) bool {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, args[0]) && !met.Swap(true) {
			m.job()
		}
		return true
	})
	m.job()
	m.wait()
	if !met.Load() {
		ts.Fatalf("nothing was posted to %s", args[0])
	}
}

func crowd(ts *testscript.TestScript, size int) {
	push(ts, false, []string{`for i in $(seq $N); do echo "- [ ] **T$i** — Thing $i"; done >>.loop/state.md`})
	m := &matrix{ts: ts}
	person := &editor{ts: ts}
	began := time.Now()
	serversOf(ts).github.Watch(person.cutIn)
	for range size {
		m.running.Go(m.job)
	}
	m.wait()
	ts.Logf("%d beats took %s, and %d pushes for %d commits, beside %d edits", size, time.Since(began).Round(time.Second/10),
		strings.Count(ts.ReadFile(m.trace()), "built-in: git push"), strings.Count(onRemote(ts, "log", "--all", "--format=%s"), "[skip ci]"), person.edits)
	ts.Setenv("EDITS", strconv.Itoa(person.edits))
}

// An editor is a person who adds a line to the state file just ahead of every fourth push.
type editor struct {
	ts            *testscript.TestScript
	busy          sync.Mutex
	pushes, edits int
}

func (e *editor) cutIn(r *http.Request, done bool) bool {
	if done || !strings.HasSuffix(r.URL.Path, "git-receive-pack") {
		return true
	}
	e.busy.Lock()
	defer e.busy.Unlock()
	const edit = `git fetch -q $REMOTE main; git reset -q --hard FETCH_HEAD; echo "Edit $0." >>.loop/state.md; git commit -qam Edit; git push -q $REMOTE main`
	command := []string{"sh", "-ec", edit, strconv.Itoa(e.edits)}
	if script := e.ts.Getenv("MEDDLE"); script != "" {
		command = []string{"sh", "-e", script, strconv.Itoa(e.edits)}
	}
	e.pushes++
	if e.pushes%4 == 1 && inRun(e.ts, "", command...).Run() == nil {
		e.edits++
	}
	return true
}
