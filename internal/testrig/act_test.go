//go:build image && linux

package testrig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// runnerUser is whom GitHub's runners run a job as.
const runnerUser = 1001

// setupGo stands in for actions/setup-go. Without it, Go is not on the job's PATH.
const setupGo = `
-- action.yml --
name: setup-go
description: Puts this machine's Go on PATH.
inputs: {go-version: {description: ignored}, cache: {description: ignored}}
runs:
  using: composite
  steps: [{shell: bash, run: 'echo "%s/bin" >>"$GITHUB_PATH"'}]
`

// event is what wakes a workflow. The zero value is the schedule of the one that init writes.
type event struct {
	name, payload string
	workflow      string   // a file in .github/workflows
	flags         []string // for act, such as --var and --secret
	fails         bool     // the job must fail
}

// job is what act reported. It ignores types: and passes a job that if: skips, so assert on effects too.
type job struct {
	log, summary string
	outputs      map[string]string
}

// inDocker runs a workflow that uses the Docker action.
func (p *project) inDocker(e event) job {
	p.Helper()
	socket := p.socket()
	_ = os.Remove(socket)
	service := p.command("podman", "system", "service", "--time=0", "unix://"+socket)
	p.must(service.Start())
	defer func() {
		_ = service.Process.Signal(syscall.SIGTERM)
		_ = service.Wait()
	}()
	for range 300 {
		if _, err := os.Stat(socket); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return p.runJob(e, p.act(e, "--platform", "ubuntu-latest=localhost/rig-base:latest", "--rm"))
}

// onHost runs a workflow that uses the host action, as an ordinary user.
func (p *project) onHost(e event) job {
	p.Helper()
	p.write("setup-go", fmt.Sprintf(setupGo, os.Getenv("GOROOT")))
	act := p.act(e, "--platform", "ubuntu-latest=-self-hosted", "--local-repository", "actions/setup-go@v6="+p.path("setup-go"))
	cache := filepath.Join(p.rig, "gocache")
	p.run("chown", "-R", fmt.Sprint(runnerUser), p.dir, cache)
	defer p.run("chown", "-R", "0", p.dir)
	act.Env = append(act.Env, "GOROOT=", "GOCACHE="+cache, "GOMODCACHE="+filepath.Join(p.rig, "gomod"), "GOPROXY=off", "LOOPBEAT_RUN_DIR="+p.dir)
	act.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: runnerUser, Gid: runnerUser}}
	return p.runJob(e, act)
}

// socket is the only container engine that act is shown.
func (p *project) socket() string { return filepath.Join(p.rig, "containers/run/podman.sock") }

func (p *project) act(e event, platform ...string) *exec.Cmd {
	p.write("home", "-- event.json --\n"+cmp.Or(e.payload, `{"schedule": "17 * * * *"}`))
	// Every user can read act's arguments, and some agents look for tokens there.
	secrets := "GITHUB_TOKEN=" + fakegithub.ActionsToken + "\nLIVE_TEST_PERSONAL_TOKEN=" + fakegithub.MaintainerToken + "\n"
	p.must(os.WriteFile(p.path("home/secrets"), []byte(secrets), 0o600))
	args := append([]string{
		cmp.Or(e.name, "schedule"), "--eventpath", p.path("home/event.json"), "--workflows", ".github/workflows/" + cmp.Or(e.workflow, "loopbeat.yml"),
		"--local-repository", actionRef + "=" + filepath.Join(p.rig, "action"), "--secret-file", p.path("home/secrets"),
		"--env", "GITHUB_REPOSITORY=o/r", "--env", "GITHUB_API_URL=" + p.github.URL(), "--env", "GITHUB_SERVER_URL=" + p.github.URL(),
		"--env", "GITHUB_GRAPHQL_URL=" + p.github.URL() + "/graphql",
		"--json", "--action-offline-mode", "--pull=false", "--container-daemon-socket", "-",
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
	}, append(platform, e.flags...)...)
	act := p.command(filepath.Join(p.rig, "bin/act"), args...)
	act.Env = append(act.Env, "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://"+p.socket())
	return act
}

func (p *project) runJob(e event, act *exec.Cmd) job {
	p.Helper()
	log, err := act.CombinedOutput()
	j := p.readJob(string(log))
	if (err != nil) != e.fails {
		p.Fatalf("act ended with %v; the job should fail: %t", err, e.fails)
	}
	return j
}

func (p *project) readJob(log string) job {
	j := job{outputs: map[string]string{}}
	for line := range strings.Lines(log) {
		var entry struct{ Msg, Command, Name, Arg, Content string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
		j.log += strings.TrimRight(entry.Msg, "\n") + "\n"
		switch entry.Command {
		case "set-output":
			j.outputs[entry.Name] = entry.Arg
		case "summary":
			j.summary += entry.Content
		}
	}
	p.Cleanup(func() {
		if p.Failed() {
			p.Log(j.log)
		}
	})
	return j
}
