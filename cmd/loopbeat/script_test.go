package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/spine"
)

// TestScripts runs whole beats on real git. Each script has a GitHub and a model server of its own, and:
//
//	repo [KIND]          commits the files under repo/ and goes there. It pushes them to the fake
//	                     GitHub, or to no remote (local), or to a plain one (plain). Fetches from GitHub
//	                     read its folder, which is far quicker, unless KIND is http. Missing files come
//	                     from defaultFiles, and the dashboard is off unless the config mentions it.
//	github ARGS          see internal/fakegithub
//	model ARGS           see internal/fakemodel
//	exits CODE COMMAND   exec, for a command that must end with that code
//	push COMMAND         a person pulls, runs a shell command, commits and pushes
//	push-record COMMAND  the same on the branch that holds the record, in a clone of its own
//	show PATH [BRANCH]   prints a file of the remote, or all the files in a folder. Without BRANCH, the ledger
//	                     and the evidence come from the branch that holds the record, and the rest from main.
//	clone-record DIR     makes DIR a fresh clone of the branch that holds the record
//	await REGEXP FILE    waits until a file matches
//	internet             gives the machine a proxy that answers for every host
//	no-processes         fails if anything that the script started still runs
//	[tmpfs]              holds where a script may mount one, in a namespace of its own
func TestScripts(t *testing.T) { testscript.Run(t, params(t, "testdata/script")) }

// TestLongScripts runs the scripts that would take go test past three minutes. Without -full it runs two.
func TestLongScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/long/*.txtar")
	p := params(t, "")
	p.Files = share(scripts, 2)
	testscript.Run(t, p)
}

const modelKey = "sk-dummy-key-of-the-scripted-model"

func defaultFiles() map[string]string {
	return map[string]string{
		".loop/config.yaml": "engine: {name: command, run: sh agent.sh}\nverify: {test: sh test.sh}\npoll_seconds: 1\n",
		".loop/state.md": "# Loop state — r\n\nLast run: never\nLast status: none\nLast readiness level: L2\n\n## Queue\n\n" +
			"- [ ] **T1** — First thing\n- [ ] **T2** — Second thing\n\n## High Priority (waiting on human)\n\n## Watch List\n\n## Lessons\n",
		"agent.sh": `echo "agent: $LOOPBEAT_ROLE $LOOPBEAT_ITEM"; echo done >"$LOOPBEAT_ITEM.txt"` + "\n" +
			`echo '{"summary": "Did it.", "usage": {"tokens": 1000, "cost_usd": 0.1}}' >"$LOOPBEAT_ANSWER"` + "\n",
		"test.sh": "if [ -e broken ]; then cat broken; exit 1; fi\n",
	}
}

type servers struct {
	github *fakegithub.Server
	model  *fakemodel.Server
}

func serversOf(ts *testscript.TestScript) servers { return ts.Value(servers{}).(servers) }

func params(t *testing.T, dir string) testscript.Params {
	description, _ := filepath.Abs("../../../shared/data/github-openapi-subset.json")
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true, Condition: condition,
		Setup: func(env *testscript.Env) error { return setUp(t, env, description) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "exits": exits, "push": push, "show": showRemote, "await": await,
			"chat": chat, "internet": internet, "no-processes": noProcesses, "push-record": pushRecord, "clone-record": cloneRecord,
			"github": func(ts *testscript.TestScript, _ bool, args []string) { do(ts, serversOf(ts).github.Do, args) },
			"model":  func(ts *testscript.TestScript, _ bool, args []string) { do(ts, serversOf(ts).model.Do, args) },
		},
	}
}

// setUp builds the environment from nothing, so that no real key or agent can be picked up.
func setUp(t *testing.T, env *testscript.Env, description string) error {
	github, err := fakegithub.New(filepath.Join(env.WorkDir, ".github-server"))
	if err != nil {
		return err
	}
	if _, absent := os.Stat(description); absent == nil {
		err = github.CheckAgainst(description)
	}
	model := fakemodel.New(modelKey)
	temp, tempErr := os.MkdirTemp(proc.TempDir(nil), "loopbeat-test-") //nolint:usetesting // the agent runs as nobody, who cannot enter a t.TempDir
	git, gitErr := exec.LookPath("git")
	env.Defer(func() {
		github.Close()
		model.Close()
		left, _ := filepath.Glob(filepath.Join(temp, "loopbeat_*"))
		if faults := github.Faults(); len(faults)+len(left) > 0 {
			t.Errorf("%s: faults of the API: %v; folders left behind: %v", filepath.Base(env.WorkDir), faults, left)
		}
		reportRaces(t, filepath.Base(env.WorkDir), temp)
		os.RemoveAll(temp)
	})
	ours, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
	env.Values[servers{}] = servers{github, model}
	env.Vars = []string{
		"WORK=" + env.WorkDir, "HOME=" + filepath.Join(env.WorkDir, ".home"), "TMPDIR=" + temp, "$=$",
		"PATH=" + strings.Join([]string{ours, filepath.Dir(git), "/usr/bin", "/bin"}, ":"),
		"GOCOVERDIR=" + env.Getenv("GOCOVERDIR"), "GORACE=" + raceOptions(temp),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=maintainer", "GIT_AUTHOR_EMAIL=maintainer@example.invalid",
		"GIT_COMMITTER_NAME=maintainer", "GIT_COMMITTER_EMAIL=maintainer@example.invalid",
		"REMOTE=" + github.GitDir(), "MODEL_URL=" + model.URL(), "MODEL_KEY=" + modelKey, "TODAY=" + time.Now().UTC().Format(time.DateOnly),
		"ACTIONS_TOKEN=" + fakegithub.ActionsToken, "MAINTAINER_TOKEN=" + fakegithub.MaintainerToken, "TRIAGER_TOKEN=" + fakegithub.TriagerToken,
		"APP_TOKEN=" + fakegithub.AppToken, "LOOPBEAT_RUN_DIR=" + filepath.Join(temp, "run"),
	}
	return errors.Join(err, tempErr, gitErr, os.Chmod(temp, 0o755))
}

func do(ts *testscript.TestScript, server func([]string) (string, error), args []string) {
	out, err := server(args)
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), out)
}

func shell(ts *testscript.TestScript, script string) { ts.Check(ts.Exec("sh", "-ec", script)) }

func repo(ts *testscript.TestScript, _ bool, args []string) {
	_, rootLayout := os.Stat(ts.MkAbs("repo/STATE.md"))
	for name, content := range defaultFiles() {
		file := ts.MkAbs(filepath.Join("repo", name))
		if _, err := os.Stat(file); err != nil && (rootLayout != nil || name != ".loop/state.md") {
			ts.Check(errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)))
		}
	}
	ts.Check(ts.Chdir("repo"))
	shell(ts, "grep -q dashboard .loop/config.yaml || echo 'dashboard: false' >>.loop/config.yaml")
	shell(ts, "git init -q -b main; git add -A; git commit -qm Start")
	github := serversOf(ts).github
	switch strings.Join(args, " ") {
	case "local":
		ts.Setenv("REMOTE", ts.MkAbs(".git"))
	case "plain":
		shell(ts, "git push -q $REMOTE main; git remote add origin $REMOTE")
	case "":
		config := fmt.Sprintf("[url %q]\ninsteadOf = %s\n[url %[2]q]\npushInsteadOf = %[2]s\n", "file://"+github.GitDir(), github.RemoteURL())
		ts.Check(errors.Join(os.MkdirAll(ts.Getenv("HOME"), 0o755), os.WriteFile(filepath.Join(ts.Getenv("HOME"), ".gitconfig"), []byte(config), 0o644)))
		fallthrough
	default:
		shell(ts, "git push -q $REMOTE main; git remote add origin "+github.RemoteURL())
		ts.Setenv("GITHUB_API_URL", github.URL())
		ts.Setenv("GITHUB_SERVER_URL", github.URL())
		ts.Setenv("GITHUB_REPOSITORY", "o/r")
		ts.Setenv("GITHUB_TOKEN", fakegithub.ActionsToken)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func push(ts *testscript.TestScript, _ bool, args []string) {
	shell(ts, "git pull -q --rebase $REMOTE main; "+strings.Join(args, " ")+"\ngit add -A; git commit -qm Edit; git push -q $REMOTE main")
}

// recordBranch names the remote's branch that holds the ledger and the evidence.
func recordBranch(ts *testscript.TestScript) string {
	if onRemote(ts, "branch", "--list", "loopbeat-state") != "" {
		return "loopbeat-state"
	}
	return "main"
}

// onRemote gives what git prints in the remote, or nothing if it fails.
func onRemote(ts *testscript.TestScript, args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Env = []string{"GIT_DIR=" + ts.Getenv("REMOTE"), "GIT_CONFIG_NOSYSTEM=1"}
	out, _ := cmd.Output()
	return string(out)
}

func cloneRecord(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.RemoveAll(ts.MkAbs(args[0])))
	ts.Check(ts.Exec("git", "clone", "-q", "-b", recordBranch(ts), ts.Getenv("REMOTE"), args[0]))
}

func pushRecord(ts *testscript.TestScript, _ bool, args []string) {
	cloneRecord(ts, false, []string{filepath.Join(ts.Getenv("WORK"), ".record")})
	shell(ts, "cd $WORK/.record; "+strings.Join(args, " ")+"\ngit add -A; git commit -qm Edit; git push -q")
}

func showRemote(ts *testscript.TestScript, _ bool, args []string) {
	branch := "main"
	switch name := args[0]; {
	case len(args) > 1:
		branch = args[1]
	case name == ".loop" || name == spine.LedgerPath || spine.IsEvidence(name):
		branch = recordBranch(ts)
	}
	shell(ts, fmt.Sprintf(`export GIT_DIR=$REMOTE; for f in $(git ls-tree -r --full-tree --name-only %s -- %s); do git show "%[1]s:$f"; done`, branch, args[0]))
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	var content []byte
	for deadline := time.Now().Add(time.Minute); !pattern.Match(content); time.Sleep(20 * time.Millisecond) {
		content, _ = os.ReadFile(ts.MkAbs(args[1]))
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %s:\n%s", args[1], args[0], content)
		}
	}
}
