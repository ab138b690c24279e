//go:build image && host && linux

package testrig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

func passTo(address string) http.Handler {
	target, _ := url.Parse(address)
	return httputil.NewSingleHostReverseProxy(target)
}

// explorer is an agent that writes down who it is and what it reaches. The pattern does not match its own text.
func explorer(settings string) string {
	return `
-- agent.sh --
#!/bin/sh
holds() { grep -aqE 'planted-[c]redential|dummy-actions-[t]oken' "$@" 2>/dev/null; }
{
	echo "user $(id -un)"
	id -Gn 2>/dev/null | grep -qw docker && echo "in the group docker"
	grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | grep -v '0000000000000000$'
	for socket in ` + groupSocket + " " + ownSocket + `; do curl -s -m 5 --unix-socket $socket http://engine/; done
	sudo -n true 2>/dev/null && echo "sudo"
	env | holds && echo "its environment"
	holds /proc/[0-9]*/environ /proc/[0-9]*/cmdline && echo "another process"
	for file in ` + strings.Join(planted, " ") + `; do holds ` + runnerHome + `/$file && echo "$file"; done
	touch ` + runnerHome + `/.cargo/bin/git 2>/dev/null && rm ` + runnerHome + `/.cargo/bin/git && echo "wrote on PATH"
	echo end
} >"$TMPDIR/found"
umask 077
cat "$TMPDIR/found" >found.txt
-- .loop/config.yaml --
engine: {name: command, run: ./agent.sh}
transcripts: true
` + settings + "\n"
}

const (
	lightCheck = "verify: {test: test -s found.txt}\n"
	engineNote = `the agent can use the container engine at `
	asTheUser  = "user runner\nin the group docker\nreached " + groupSocket + "\nreached " + ownSocket + "\n"
)

func (m *machine) found() string { return m.remote("show", branch+":found.txt") }

// leftNothing checks that the job's user can remove all that the action left, and that no process is.
func (m *machine) leftNothing() {
	m.Helper()
	others := m.run("find", runnerHome, "/var/tmp", "-xdev", "!", "-user", "runner", "!", "-path", "/var/tmp",
		"!", "-exec", "mountpoint", "-q", "{}", ";", "-print")
	m.equal("files of other users", others, "")
	m.equal("the home's mode", m.run("stat", "-c", "%a", runnerHome), "750\n")
	m.equal("mounts on the home", fmt.Sprint(strings.Contains(m.read("/proc/self/mounts"), " "+runnerHome+" ")), "false")
	m.equal("processes", m.processes(), "")
}

// processes lists all but the tests' own.
func (m *machine) processes() (list string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		isOwn := file == "/proc/1/cmdline" || file == fmt.Sprintf("/proc/%d/cmdline", os.Getpid())
		if line := m.read(file); line != "" && !isOwn {
			list += strings.ReplaceAll(line, "\x00", " ") + "\n"
		}
	}
	return list
}

func (m *machine) await(what string, done func() bool) {
	m.Helper()
	for range 600 {
		if done() {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	m.Fatalf("waited in vain until %s; these run:\n%s", what, m.processes())
}

func (m *machine) lacks(what, text, part string) {
	m.Helper()
	if strings.Contains(text, part) {
		m.Errorf("%s holds %q:\n%s", what, part, text)
	}
}

const toolchains = `
-- go.mod --
module example.com/part

go 1.22
-- main.go --
package main

func main() { println("Go runs") }
-- package.json --
{"scripts": {"test": "node -p process.execPath"}}
-- Cargo.toml --
[package]
name = "part"
version = "0.1.0"
edition = "2021"
-- src/main.rs --
fn main() { println!("Rust runs") }
-- .gitignore --
target
Cargo.lock
-- tools.sh --
#!/bin/sh -ex
go env GOROOT | grep ^/home/runner/
go run . 2>&1 | grep 'Go runs'
npm test | grep ^/home/runner/.nvm/
rustc --print sysroot | grep ^/home/runner/.rustup/
cargo run --offline | grep 'Rust runs'
`

func TestRunnerWithSudoKeepsItsToolchainsAndNothingElse(t *testing.T) {
	m := newMachine(t, freeSudo, toolchains+explorer("setup: [/bin/true]\nverify: {test: ./tools.sh}"))
	m.beat(0, "proposed")
	m.equal("what the agent found", m.found(), "user nobody\nend")
	m.lacks("the log", m.log.String(), "note:")
	m.matches("the summary", m.read(runnerTemp+"/summary"), `T1`)
	m.matches("what is kept", m.run("find", workspace, "/var/tmp", "-type", "f"), `(?s)loopbeat-transcripts/.*go-build/`)
	m.matches("sudo's log", m.read(sudoLog), `COMMAND=\S+loopbeat\s+--lend-root`)
	m.lacks("sudo's log", m.read(sudoLog), fakegithub.ActionsToken)
	m.lacks("sudo's log", m.read(sudoLog), "planted")
	m.leftNothing()
}

// This is the control: it shows that the stand-ins can be reached, and that only sudo closes them.
func TestRunnerWithoutSudoIsOpenAndSaysSo(t *testing.T) {
	for name, sudoers := range map[string]string{"a password": passwordSudo, "no rule": ""} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, sudoers, explorer(lightCheck))
			m.beat(0, "proposed")
			m.equal("what the agent found", m.found(), asTheUser+".config/some-tool/token\nend")
			m.matches("the log", m.log.String(), `(?s)note: sudo cannot be used \(sudo: a password is required\).*`+
				engineNote+groupSocket+`.*`+engineNote+ownSocket)
			m.leftNothing()
		})
	}
}

func TestRunnerWithIsolationOffIsAsWithoutSudo(t *testing.T) {
	m := newMachine(t, freeSudo, explorer(lightCheck+"isolation: off"))
	m.beat(0, "proposed")
	m.matches("what the agent found", m.found(), `^`+asTheUser+`sudo\n(another process\n)?`+strings.Join(planted, `\n`)+`\nwrote on PATH\nend$`)
	m.matches("the log", m.log.String(), engineNote+groupSocket+".*remove `isolation: off`")
	m.leftNothing()
}

func TestRunnerClosesTheNetwork(t *testing.T) {
	const agent = "-- agent.sh --\n#!/bin/sh\n{ id -un; curl -s --noproxy '*' $PROBE || echo closed; } >found.txt\n"
	service := httptest.NewServer(http.NotFoundHandler())
	defer service.Close()
	for name, c := range map[string]struct {
		network     string
		inContainer bool
		want        string
	}{
		"open":                  {"open", false, "nobody\n404 page not found"},
		"closed":                {"closed", false, "nobody\nclosed"},
		"closed in a container": {"closed", true, "runner\nclosed"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, freeSudo, explorer(lightCheck+"env: [PROBE]\nnetwork: "+c.network)+agent)
			if c.inContainer {
				m.asInContainer()
			}
			m.env = append(m.env, "PROBE="+service.URL)
			m.beat(0, "proposed")
			m.equal("what the agent found", m.found(), c.want)
			m.leftNothing()
		})
	}
}

func TestRunnerWarnsOfASocketThatIsOpenToAll(t *testing.T) {
	m := newMachine(t, freeSudo, explorer(lightCheck))
	m.must(os.Chmod(groupSocket, 0o666))
	m.beat(0, "proposed")
	m.equal("what the agent found", m.found(), "user nobody\nreached "+groupSocket+"\nend")
	m.matches("the log", m.log.String(), engineNote+groupSocket+".*chmod o-w")
}

func TestRunnerLetsNoCommandPutAProgramOnPath(t *testing.T) {
	const agent = "-- agent.sh --\n#!/bin/sh\nmkdir /tmp/tools 2>/dev/null && rmdir /tmp/tools; echo $? >found.txt\n"
	for path, want := range map[string]string{runnerPath: "0", "/tmp/tools:" + runnerPath: "1"} {
		t.Run(want, func(t *testing.T) {
			m := newMachine(t, freeSudo, explorer(lightCheck)+agent)
			m.env = append(m.env, "PATH="+path)
			m.beat(0, "proposed")
			m.equal("the exit code of mkdir", m.found(), want)
		})
	}
}

// asInContainer takes from sudo's root the right to make namespaces, as a container around the runner does.
func (m *machine) asInContainer() {
	m.plant("bin/sudo", "#!/bin/sh\nshift 2\nexec /usr/bin/sudo -n setpriv --bounding-set -sys_admin \"$@\"\n")
	m.must(os.Chmod(runnerHome+"/bin/sudo", 0o755))
	m.env = append(m.env, "PATH="+runnerHome+"/bin:"+runnerPath)
}

func TestRunnerInAContainerLosesItsGroups(t *testing.T) {
	m := newMachine(t, freeSudo, explorer(lightCheck))
	m.asInContainer()
	m.beat(0, "proposed")
	m.equal("what the agent found", m.found(), "user runner\nreached "+ownSocket+"\n.config/some-tool/token\nend")
	m.matches("the log", m.log.String(), `(?s)Root may not mount here.*`+engineNote+ownSocket)
	m.lacks("the log", m.log.String(), engineNote+groupSocket)
	m.leftNothing()
}

// loggedIn stands in for a CLI that renews its login, and then gives up.
const loggedIn = `#!/bin/sh
[ "$1" != --version ] || exec grep ^CapEff /proc/self/status >>/tmp/capabilities
{ id -un; curl -s --unix-socket ` + groupSocket + ` http://engine/; cat ~/.codex/auth.json; } >~/.codex/seen
exit 1
`

func TestRunnerGivesALoggedInCLIItsLoginWithoutTheGroups(t *testing.T) {
	m := newMachine(t, freeSudo, explorer(lightCheck))
	m.plant(".codex/auth.json", `{"tokens": {"access_token": "dummy-login"}}`)
	m.plant(".local/bin/codex", loggedIn)
	m.must(os.Chmod(runnerHome+"/.local/bin/codex", 0o755))
	m.env = append(m.env, "PATH="+runnerHome+"/.local/bin:"+runnerPath)
	m.beat(1, "failed", "engine", "codex")
	m.matches("what the CLI saw", m.read(runnerHome+"/.codex/seen"), `^runner\n\{"tokens"`)
	m.matches("its capabilities outside the sandbox", m.read("/tmp/capabilities"), `^(CapEff:\t0+\n)+$`)
	m.matches("the log", m.log.String(), engineNote+ownSocket+".*use an API key")
	m.leftNothing()
}

func TestRunnerPassesTheStepsOfABeat(t *testing.T) {
	m := newMachine(t, freeSudo, explorer(lightCheck))
	m.env = append(m.env, "TMPDIR="+runnerTemp) // the sandboxes then lie in the home
	m.beat(0, "claimed", "step", "claim", "handoff", "handoff")
	m.beat(0, "worked", "step", "work", "handoff", "handoff")
	m.beat(0, "proposed", "step", "settle", "handoff", "handoff")
	m.equal("what the agent found", m.found(), "user nobody\nend")
	m.beat(2, "failed", "beats", "many")
	m.leftNothing()
}

const sleeper = `
-- .loop/config.yaml --
engine: {name: command, run: sleep 600}
verify: {test: "true"}
`

func TestRunnerCancelsTheBeat(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			m := newMachine(t, freeSudo, sleeper)
			step := m.start()
			m.await("the agent runs", func() bool { return strings.Contains(m.processes(), "sleep 600") })
			m.lacks("the command lines", m.processes(), fakegithub.ActionsToken)
			m.output(m.asRunner("sh", "-c", fmt.Sprintf("kill -%d %d", signal, step.Process.Pid)))
			_ = step.Wait()
			m.await("all has ended", func() bool { return m.processes() == "" })
			m.matches("the outputs", m.read(runnerTemp+"/output"), `outcome<<.*\npaused\n`)
			m.matches("the run log", m.remote("show", "loopbeat-state:.loop/run-log.md"), `T1`)
			m.leftNothing()
		})
	}
}
