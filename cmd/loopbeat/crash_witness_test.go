//go:build unix

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/loopbeat/loopbeat/spine"
)

// The agent announces each end of its call, and waits there until the witness makes the file that it names.
const (
	callTokens, reservedTokens = 1000, 5000

	witnessedAgent = `call=$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')
meet() { echo "meet $LOOPBEAT_ITEM $1-$call"; for i in $(seq 6000); do [ -e "$GATES/$1-$call" ] && return; sleep 0.02; done; exit 1; }
meet before
echo "$call" >"$LOOPBEAT_ITEM.txt"
echo '{"summary": "Did it.", "usage": {"tokens": 1000}}' >"$LOOPBEAT_ANSWER"
meet after
`
)

var meeting = regexp.MustCompile(`meet (\S+) ((before|after)-\w+)`)

// A moment is just before or after an effect. Whoever is at it waits for goOn.
type moment struct {
	effect string
	done   bool
	item   string // of an engine call
	goOn   func(bool)
}

// A witness sees beats only from outside, at GitHub and at the agent, and brings about one mishap.
type witness struct {
	mishap
	struck  bool
	effects []string
	calls   int // of the engine, that were let spend
	runs    int
	log     string
	newer   string // the work branches when the sleeper woke
	gates   string
	moments chan moment
}

func (w *witness) setUp(env *testscript.Env) error {
	w.moments, w.gates = make(chan moment), filepath.Join(env.Getenv("TMPDIR"), "gates")
	env.Setenv("GATES", w.gates)
	over := make(chan bool)
	env.Defer(func() { close(over) })
	env.Values[servers{}].(servers).github.Watch(func(r *http.Request, done bool) bool {
		effect := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/repos/o/r/")
		answer := make(chan bool, 1)
		if strings.HasSuffix(effect, "git-receive-pack") {
			effect = pushEffect
		}
		for moments := w.moments; ; moments = nil {
			select {
			case moments <- moment{effect: effect, done: done, goOn: func(yes bool) { answer <- yes }}:
			case yes := <-answer:
				return yes
			case <-over:
				return false
			}
		}
	})
	repo := filepath.Join(env.WorkDir, "repo")
	return errors.Join(os.Mkdir(w.gates, 0o755), os.WriteFile(filepath.Join(repo, "agent.sh"), []byte(witnessedAgent), 0o644),
		os.WriteFile(filepath.Join(repo, ".loop/budget.md"), fmt.Appendf(nil, "per_run: {max_tokens: %d}\n", reservedTokens), 0o644))
}

func (w *witness) beats(ts *testscript.TestScript) {
	for range 6 {
		if w.beat(ts) {
			return
		}
	}
	ts.Fatalf("the loop does not come to rest")
}

func (w *witness) undisturbed(ts *testscript.TestScript) {
	due, effects := w.mishap, w.effects
	w.mishap = mishap{}
	w.beats(ts)
	w.mishap, w.effects = due, effects
}

// beat runs the binary as a workflow run of its own, and reports whether it found nothing to do.
func (w *witness) beat(ts *testscript.TestScript) (idle bool) {
	w.runs++
	run := strconv.Itoa(w.runs)
	said := &strings.Builder{}
	met := ""
	do(ts, serversOf(ts).github.Do, []string{"run", run, "1", "in_progress"})
	cmd := inRun(ts, run, "loopbeat", "run")
	cmd.Stdout = said
	ended := w.start(ts, cmd)
	defer cmd.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	for {
		select {
		case m := <-w.moments:
			if w.note(ts, m) {
				met = w.kind
				w.strike(ts, m, cmd.Process, run)
			} else {
				w.allow(m)
			}
		case log := <-ended:
			ts.Logf("run %s %s: %s\n%s%s", run, met, cmd.ProcessState, log, said)
			if !cmd.ProcessState.Success() && (met == "" || met == loseReply) {
				ts.Fatalf("run %s failed", run)
			}
			return met == "" && strings.HasPrefix(said.String(), "idle")
		}
	}
}

// start turns what the agent says into moments, and gives the log when the process has ended.
func (w *witness) start(ts *testscript.TestScript, cmd *exec.Cmd) <-chan string {
	stderr, err := cmd.StderrPipe()
	ts.Check(cmp.Or(err, cmd.Start()))
	ended := make(chan string, 1)
	go func() {
		var log strings.Builder
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			fmt.Fprintln(&log, lines.Text())
			if found := meeting.FindStringSubmatch(lines.Text()); found != nil {
				w.moments <- moment{engineEffect, found[3] == "after", found[1], func(yes bool) {
					if yes {
						_ = os.WriteFile(filepath.Join(w.gates, found[2]), nil, 0o644)
					}
				}}
			}
		}
		_ = cmd.Wait()
		ended <- log.String()
	}()
	return ended
}

// note counts an effect, checks what must hold at every one, and reports whether the mishap is due.
func (w *witness) note(ts *testscript.TestScript, m moment) (due bool) {
	switch {
	case !m.done:
		w.effects = append(w.effects, m.effect)
		if m.effect == engineEffect && onRemote(ts, "branch", "--list", "loopbeat/default/"+m.item) != "" {
			ts.Fatalf("the engine is called again for %s, whose work was pushed", m.item)
		}
	case m.effect == pushEffect:
		log := cmp.Or(onRemote(ts, "show", "loopbeat-state:.loop/run-log.md"), onRemote(ts, "show", "main:.loop/run-log.md"))
		if !strings.HasPrefix(log, w.log) {
			ts.Fatalf("the log was\n%s\nand is now\n%s", w.log, log)
		}
		w.log = log
	}
	return !w.struck && len(w.effects) == w.effect && m.done == (w.kind == killAfter || w.kind == loseReply)
}

func (w *witness) allow(m moment) {
	if m.effect == engineEffect && !m.done {
		w.calls++
	}
	m.goOn(true)
}

func (w *witness) strike(ts *testscript.TestScript, m moment, process *os.Process, run string) {
	w.struck = true
	ts.Logf("%s at %s", w.kind, m.effect)
	switch w.kind {
	case killBefore, killAfter:
		ts.Check(process.Kill())
		m.goOn(false)
	case loseReply:
		m.goOn(false)
	case freeze:
		ts.Check(process.Signal(syscall.SIGSTOP))
		do(ts, serversOf(ts).github.Do, []string{"run", run, "1", "completed"})
		w.beats(ts)
		w.newer = workTips(ts)
		ts.Check(process.Signal(syscall.SIGCONT))
		w.allow(m)
	}
}

func workTips(ts *testscript.TestScript) string {
	return onRemote(ts, "for-each-ref", "refs/heads/loopbeat/default")
}

func (w *witness) survived(ts *testscript.TestScript) {
	if w.effect != 0 && !w.struck {
		ts.Fatalf("effect %d never came: %q", w.effect, w.effects)
	}
	if now := workTips(ts); w.newer != "" && now != w.newer {
		ts.Fatalf("the sleeper changed newer work from\n%sto\n%s", w.newer, now)
	}
	copies := !strings.Contains(onRemote(ts, "show", "main:.loop/config.yaml"), "review: true")
	if lag := onRemote(ts, "diff", "main", "loopbeat-state", "--", ".loop/state.md", ".loop/run-log.md"); copies && lag != "" {
		ts.Fatalf("the base lacks:\n%s", lag)
	}
	shell(ts, `git clone -q $REMOTE $WORK/end; cd $WORK/end; loopbeat doctor; git switch -q loopbeat-state
		loopbeat doctor; ! grep claims: .loop/ledger.yaml || exit 1; cat .loop/receipts/* >$WORK/receipts`)
	w.checkSpend(ts, ts.ReadFile(filepath.Join(ts.Getenv("WORK"), "receipts")))
	noProcesses(ts, false, nil)
}

// checkSpend wants no less recorded than was spent, and nothing twice: a claim costs its one call, or its reservation.
func (w *witness) checkSpend(ts *testscript.TestScript, receipts string) {
	total := 0
	charged := map[string]int{}
	released := map[string]bool{}
	for line := range strings.Lines(receipts) {
		var receipt spine.Receipt
		ts.Check(json.Unmarshal([]byte(line), &receipt))
		total += int(receipt.Tokens)
		charged[receipt.Claim] += int(receipt.Tokens)
		released[receipt.Claim] = released[receipt.Claim] || receipt.Released
	}
	if total < w.calls*callTokens || w.kind == loseReply && total != w.calls*callTokens {
		ts.Fatalf("%d tokens are recorded for %d calls:\n%s", total, w.calls, receipts)
	}
	for claim, tokens := range charged {
		if released[claim] && tokens != reservedTokens || !released[claim] && tokens > callTokens {
			ts.Fatalf("%s is charged %d tokens:\n%s", claim, tokens, receipts)
		}
	}
}

// inRun readies a command with the script's environment, as part of a workflow run.
func inRun(ts *testscript.TestScript, run string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = []string{"GITHUB_RUN_ID=" + run, "GITHUB_RUN_ATTEMPT=1"}
	for name := range strings.FieldsSeq(`PATH HOME TMPDIR REMOTE GATES GOCOVERDIR GORACE GITHUB_API_URL GITHUB_SERVER_URL GITHUB_REPOSITORY GITHUB_TOKEN
		GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL`) {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	return cmd
}
