//go:build image && linux

package testrig

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

const (
	apiDescription = "../shared/data/github-openapi-subset.json"
	runnersEngine  = "/var/run/docker.sock"

	// liveStandIns are for a job that runs as root, so its sudo has nothing to change.
	liveStandIns = `
-- bin/sudo.sh --
#!/bin/sh
shift
exec "$@"
-- attempts.sh --
#!/bin/sh
for who in root user; do for how in open namespace pin; do echo "--- PASS: TestAttempts/$who-$how (0s)"; done; done
echo "--- PASS: TestMechanismsWorkWhereTheSystemAllows (0s)"
-- app-token/action.yml --
name: create-github-app-token
description: Gives the fake's token of an App.
outputs: {token: {description: the token, value: ` + fakegithub.AppToken + `}}
runs: {using: composite, steps: [{shell: bash, run: "true"}]}
`
)

// scratchRepository is the fake GitHub's repository, marked as scratch, with content that the live test must leave alone.
type scratchRepository struct {
	*project
	engine string // the stand-in's socket
}

func newScratchRepository(t *testing.T) *scratchRepository {
	s := &scratchRepository{project: newProject(t, "")}
	if _, err := os.Stat(apiDescription); err == nil {
		s.must(s.github.CheckAgainst(apiDescription))
	}
	s.git("rm", "-qr", ".")
	s.push("main", "-- .loop/config.yaml --\nbase: loopbeat-live-test\n")
	s.push("topic", "-- notes.txt --\nmine\n")
	s.git("reset", "-q", "--hard", "HEAD~")
	s.remote("update-ref", "refs/notes/mine", "main")
	s.do("open-issue", "maintainer", "Somebody's issue", "Text.", "bug", "loop")
	s.do("comment", "1", "maintainer", "Somebody's comment")
	s.do("open-pull", "maintainer", "topic", "Somebody's pull request", "Text.")

	s.write("live", liveStandIns)
	s.must(os.Symlink("sudo.sh", s.path("live/bin/sudo")))
	s.engine = s.path("live/engine.sock")
	listener, err := net.Listen("unix", s.engine)
	s.must(err)
	server := &http.Server{Handler: http.NotFoundHandler()}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	s.must(os.Chmod(s.engine, 0o660))
	return s
}

// push commits the files of a txtar archive to a branch of the fake.
func (s *scratchRepository) push(branch, files string) {
	s.write("checkout", files)
	s.git("add", "-A")
	s.git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-q", "-m", "Change")
	s.git("push", "-q", s.github.GitDir(), "HEAD:refs/heads/"+branch)
}

var closedByTheTest = regexp.MustCompile(`(?m)^#\d+ (closed \[\] |(closed|merged) )loopbeat-live-.*$|^.*refs/pull/.*$`)

// content lists all but what GitHub cannot delete: the test's closed issues and pull requests.
func (s *scratchRepository) content() string {
	all := strings.Join([]string{s.remote("for-each-ref"), s.do("issues"), s.do("pulls"), s.do("comments", "1")}, "\n")
	return strings.Join(strings.Fields(closedByTheTest.ReplaceAllString(all, "")), " ")
}

func (s *scratchRepository) pathVariable() string {
	return "PATH=" + s.path("live/bin") + ":" + os.Getenv("PATH")
}

// workflow runs live-test.yml under act, with the stand-in in place of the runner's container engine.
func (s *scratchRepository) workflow(runID string, fails bool) job {
	s.Helper()
	source := filepath.Join(s.rig, "action")
	text, err := os.ReadFile(filepath.Join(source, ".github/workflows/live-test.yml"))
	s.must(err)
	if strings.Count(string(text), ".sock") != 1 || !strings.Contains(string(text), "-engine "+runnersEngine+" ") {
		s.Fatal("the workflow names another socket than the one that this test replaces")
	}
	s.write("live", "-- workflow.yml --\n"+strings.Replace(string(text), runnersEngine, s.engine, 1))
	s.write("setup-go", fmt.Sprintf(setupGo, os.Getenv("GOROOT")))
	e := event{name: "workflow_dispatch", payload: `{"inputs": {"scratch": "r"}}`, fails: fails}
	act := s.act(e, "--platform", "ubuntu-latest=-self-hosted",
		"--env", "GITHUB_RUN_ID="+runID, "--directory", source, "--workflows", s.path("live/workflow.yml"),
		"--local-repository", "actions/setup-go@v6="+s.path("setup-go"),
		"--local-repository", "actions/create-github-app-token@v2="+s.path("live/app-token"))
	act.Env = append(act.Env, s.pathVariable(), "GOROOT=", "GOPROXY=off", "LOOPBEAT_RUN_DIR="+s.dir,
		"GOCACHE="+filepath.Join(s.rig, "gocache"), "GOMODCACHE="+filepath.Join(s.rig, "gomod"))
	return s.runJob(e, act)
}

// driver is a step of the workflow without act, and with a stand-in for the attempts.
func (s *scratchRepository) driver(runID string, flags ...string) *exec.Cmd {
	flags = append(flags, "-patience=1s", "-engine", s.engine,
		"-loopbeat", filepath.Join(s.rig, "test/loopbeat"), "-attempts", s.path("live/attempts.sh"))
	step := s.command(filepath.Join(s.rig, "test/live"), flags...)
	s.must(os.MkdirAll(s.path("temp"), 0o755))
	step.Env = append(step.Env, s.pathVariable(), "LOOPBEAT_RUN_DIR="+s.dir, "RUNNER_TEMP="+s.path("temp"),
		"GITHUB_REPOSITORY=o/r", "GITHUB_RUN_ID="+runID, "GITHUB_RUN_ATTEMPT=1", "GITHUB_SERVER_URL="+s.github.URL(),
		"GITHUB_API_URL="+s.github.URL(), "GITHUB_GRAPHQL_URL="+s.github.URL()+"/graphql",
		"LIVE_TEST_REPOSITORY=o/r", "LIVE_TEST_APP_TOKEN="+fakegithub.AppToken,
		"LIVE_TEST_PERSONAL_TOKEN="+fakegithub.MaintainerToken, "LIVE_TEST_JOB_TOKEN="+fakegithub.ActionsToken)
	return step
}

// exits runs a step, checks its exit code, and gives its log.
func (s *scratchRepository) exits(code int, step *exec.Cmd) string {
	s.Helper()
	log, err := step.CombinedOutput()
	if step.ProcessState.ExitCode() != code {
		s.Fatalf("got %v, want the code %d:\n%s", err, code, log)
	}
	s.Logf("%s", regexp.MustCompile(`(?s)::group::.*?::endgroup::\n`).ReplaceAll(log, nil))
	return string(log)
}

// withVerdict lists the ids of the assumptions that a log gives a verdict.
func withVerdict(verdict, log string) string {
	var ids []string
	for _, line := range regexp.MustCompile(`(?m)^`+verdict+` +([\w-]+): `).FindAllStringSubmatch(log, -1) {
		ids = append(ids, line[1])
	}
	return strings.Join(ids, " ")
}
