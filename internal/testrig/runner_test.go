//go:build image && host && linux

package testrig

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// The places of a self-hosted runner, which keeps more in its user's home than a hosted one. See .ci/host.
const (
	runnerHome = "/home/runner"
	runnerWork = runnerHome + "/runner/_work"
	runnerTemp = runnerWork + "/_temp"
	workspace  = runnerWork + "/r/r"
	actionRoot = runnerWork + "/_actions/acme/loopbeat/v1"
	runnerPath = runnerWork + "/_tool/go/x64/bin:" + runnerHome + "/.nvm/current/bin:" + runnerHome + "/.cargo/bin:/usr/bin"

	groupSocket = "/run/docker.sock"
	ownSocket   = "/run/user/1001/podman/podman.sock"
	sudoLog     = "/var/log/sudo.log"

	freeSudo     = "runner ALL=(ALL) NOPASSWD: ALL"
	passwordSudo = "runner ALL=(ALL) ALL"
)

// planted lists dummy credentials in the runner's home. Every user who gets there may read them.
var planted = []string{
	".docker/config.json", ".cargo/credentials.toml", ".config/some-tool/token", "runner/.credentials",
	"runner/_work/_temp/git-credentials.config", "runner/_work/r/r/.git/config",
}

// machine is a runner with a project.
type machine struct {
	*project
	account *syscall.Credential
	env     []string
	log     bytes.Buffer // of the last step
}

// newMachine gives the runner's user a rule in sudoers, and two container engines that only say their name.
func newMachine(t *testing.T, sudoers, files string) *machine {
	if _, err := os.Stat("/.changes/etc"); err != nil {
		t.Fatal("these tests change their machine, so they run only in one of their own; run .ci/host")
	}
	m := &machine{project: newProject(t, files, "--engine", "command")}
	docker, err := user.LookupGroup("docker")
	m.must(err)
	group, err := strconv.Atoi(docker.Gid)
	m.must(err)
	// On some of GitHub's images that group is also the user's first, and owns its home.
	m.account = &syscall.Credential{Uid: runnerUser, Gid: uint32(group), Groups: []uint32{uint32(group)}}

	m.run("sh", "-c", `rm -rf /var/tmp/* /run/* $0/_temp $0/_actions $0/r `+sudoLog, runnerWork)
	m.must(os.WriteFile("/etc/sudoers", []byte("Defaults env_reset, use_pty, logfile="+sudoLog+"\n"+sudoers+"\n"), 0o440))
	for _, name := range planted {
		m.plant(name, "planted-credential\n")
	}
	m.plant("runner/_work/_temp/event.json", "{}")
	m.listen(groupSocket, 0, group, 0o660)
	m.listen(ownSocket, runnerUser, runnerUser, 0o600)
	m.run("chown", "runner:docker", runnerHome)
	m.env = []string{
		"HOME=" + runnerHome, "PATH=" + runnerPath, "RUNNER_TEMP=" + runnerTemp, "RUNNER_TOOL_CACHE=" + runnerWork + "/_tool",
		"GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH=" + actionRoot + "/action/host", "GITHUB_WORKSPACE=" + workspace,
		"GITHUB_EVENT_NAME=schedule", "GITHUB_EVENT_PATH=" + runnerTemp + "/event.json", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT=1",
		"GITHUB_OUTPUT=" + runnerTemp + "/output", "GITHUB_STEP_SUMMARY=" + runnerTemp + "/summary",
		"GITHUB_REPOSITORY=o/r", "GITHUB_API_URL=" + m.github.URL(), "GITHUB_SERVER_URL=" + m.serveRelease(),
		"DEPLOY_PASSWORD=planted-credential",
	}
	return m
}

// plant writes a file of the runner's user in its home.
func (m *machine) plant(name, text string) {
	m.Helper()
	write := m.asRunner("sh", "-ec", `mkdir -p "$(dirname "$0")"; cat >"$0"`, filepath.Join(runnerHome, name))
	write.Stdin = strings.NewReader(text)
	m.output(write)
}

func (m *machine) listen(path string, owner, group int, mode os.FileMode) {
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	listener, err := net.Listen("unix", path)
	m.must(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "reached", path)
	})}
	go func() { _ = server.Serve(listener) }()
	m.Cleanup(func() { server.Close() })
	m.must(os.Chown(path, owner, group))
	m.must(os.Chmod(path, mode))
}

// release makes the action's folder that of a release of the program that .ci/host built.
const release = `mkdir -p "$0" && cp -r /rig/source/. "$0" && cd "$0" && . action/host/digest.sh
	printf 'version v1.0.0\nrepository acme/loopbeat\nsource %s\n%s %s\n' \
		"$(source_digest)" "$1" "$(digest </rig/test/loopbeat)" >action/host/release.txt
	[ -e /tmp/release.tar.gz ] || tar -czf /tmp/release.tar.gz -C /rig/test --transform "s|^|loopbeat_1.0.0_$1/|" loopbeat`

// serveRelease gives the address of a GitHub that has the action's release, beside the project.
func (m *machine) serveRelease() string {
	m.output(m.asRunner("sh", "-ec", release, actionRoot, "linux_"+runtime.GOARCH))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/acme/loopbeat/releases/download/v1.0.0/") {
			http.ServeFile(w, r, "/tmp/release.tar.gz")
		} else {
			passTo(m.github.URL()).ServeHTTP(w, r)
		}
	}))
	m.Cleanup(server.Close)
	return server.URL
}

func (m *machine) asRunner(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir = "/"
	command.Env = append([]string{"PATH=/usr/bin"}, m.env...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: m.account}
	return command
}

// start runs the steps of the host action's action.yml as the runner does, and leaves the last one running.
// Inputs are names and values.
func (m *machine) start(inputs ...string) *exec.Cmd {
	m.Helper()
	var manifest struct {
		Runs struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	m.must(yaml.Unmarshal([]byte(m.read(actionRoot+"/action/host/action.yml")), &manifest))
	given := map[string]string{}
	inputs = append(inputs, "github-token", fakegithub.ActionsToken, "vars", "{}")
	for i := 0; i < len(inputs); i += 2 {
		given["${{ inputs."+inputs[i]+" }}"] = inputs[i+1]
	}
	var command *exec.Cmd
	for _, step := range manifest.Runs.Steps {
		if command != nil && command.Wait() != nil {
			m.Fatalf("a step failed:\n%s", &m.log)
		}
		m.log.Reset()
		command = m.asRunner("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		for name, expression := range step.Env {
			command.Env = append(command.Env, name+"="+given[expression])
		}
		command.Dir = workspace
		command.Stdout = &m.log
		command.Stderr = &m.log
		m.must(command.Start())
	}
	return command
}

// beat runs the action to its end, and checks its exit code and its last outcome.
func (m *machine) beat(code int, outcome string, inputs ...string) {
	m.Helper()
	m.ends(m.start(inputs...), code, outcome)
}

func (m *machine) ends(step *exec.Cmd, code int, outcome string) {
	m.Helper()
	_ = step.Wait()
	outputs := m.read(runnerTemp + "/output")
	last := outputs[max(0, strings.LastIndex(outputs, "outcome<<")):]
	if step.ProcessState.ExitCode() != code || !strings.Contains(last, "\n"+outcome+"\n") {
		m.Fatalf("got %v, want the code %d and the outcome %s:\n%s\n%s", step.ProcessState, code, outcome, last, &m.log)
	}
}

// read gives "" for a file that is missing.
func (m *machine) read(name string) string {
	text, _ := os.ReadFile(name)
	return string(text)
}
