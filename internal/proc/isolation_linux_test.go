package proc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func needLandlock(t *testing.T, version int) {
	if landlockVersion() < version {
		t.Skipf("needs version %d of Landlock", version)
	}
}

// TestAsOrdinaryUser runs all the other tests again without root.
func TestAsOrdinaryUser(t *testing.T) {
	if !canSwitchUser() {
		t.Skip("this is already such a run")
	}
	t.Parallel()
	binary, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	cmd := exec.Command(plant(t, openDir(t, sharedTemp)+"/proc.test", string(binary)))
	cmd.Dir = "/"
	cmd.Env = []string{testPath}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// Each stray prints its PID once it has left, and keeps the output pipe open.
const strays = `mkfifo ready
	setsid sh -c 'echo $$ >ready; exec sleep 600' & read a <ready; rm ready; mkfifo ready
	(setsid sh -c 'trap "" TERM; echo $$ >ready; exec sleep 600' &); read b <ready
	sleep 600 & echo $a $b $!`

func TestNoDescendantOutlivesRun(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *Sandbox) {
		pids := strings.Fields(do(t, s, strays))
		if len(pids) != 3 || !ended(t, pids[0]) || !ended(t, pids[1]) || !ended(t, pids[2]) {
			t.Errorf("not all of %v have ended", pids)
		}
	})
}

func TestNoDescendantOutlivesAKilledProgram(t *testing.T) {
	t.Parallel()
	cmd := program(t, "sandbox", strays+"; wait", openDir(t, sharedTemp)+"/box")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait()
	for pid := range strings.FieldsSeq(line) {
		eventually(t, pid+" ends", func() bool { return ended(t, pid) })
	}
}

func TestKillingTheSupervisorIsAnError(t *testing.T) {
	out, err := try(t, sandbox(t, Options{}), "sleep 600 & echo $!; kill -9 $PPID; wait")
	if !strings.Contains(fmt.Sprint(err), "without a report") || !ended(t, out) {
		t.Errorf("got %v, or %s still runs", err, out)
	}
}

func TestProgramAsPID1(t *testing.T) {
	script := `mount -t proc proc /proc || exit 99; exec "$@"`
	cmd := program(t, "sandbox", "echo $PROGRAM; { "+strays+"; } >/dev/null", openDir(t, sharedTemp)+"/box")
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", script, "sh"}, cmd.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	out, err := cmd.Output()
	if errors.Is(err, syscall.EPERM) || cmd.ProcessState.ExitCode() == 99 {
		t.Skip("needs a PID namespace")
	}
	if string(out) != "1\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestPrivileges(t *testing.T) {
	out := do(t, sandbox(t, Options{Isolate: true}), "grep -E '^(Uid|Groups|CapEff|NoNewPrivs)' /proc/self/status | xargs")
	wants := []string{"CapEff: 0000000000000000", "NoNewPrivs: 1"}
	if canSwitchUser() {
		wants = append(wants, "Uid: 65534 65534 65534 65534 Groups: CapEff")
	}
	for _, want := range wants {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from %q", want, out)
		}
	}
	if out := do(t, sandbox(t, Options{}), "id -u"); out != fmt.Sprint(os.Geteuid()) {
		t.Errorf("with isolation off the user is %s", out)
	}
}

func TestTheProgramIsOutOfReach(t *testing.T) {
	cmd := program(t, "sandbox", `cat /proc/self/environ /proc/$PROGRAM/environ /proc/$PPID/environ
		for pid in $PROGRAM $PPID; do kill -0 $pid && echo signalled; done; echo; ls /proc/self/fd | xargs`, openDir(t, sharedTemp)+"/box")
	cmd.Env = append(cmd.Env, "GITHUB_TOKEN=dummy")
	cmd.ExtraFiles = []*os.File{5: os.Stdin} // an inherited file must not be passed on
	out, err := cmd.Output()
	must(t, err)
	signalled := bytes.Contains(out, []byte("signalled")) && (canSwitchUser() || landlockVersion() >= scopedLandlock)
	if signalled || bytes.Contains(out, []byte("dummy")) || !bytes.HasSuffix(out, []byte("\n0 1 2 3\n")) {
		t.Errorf("got %q", out)
	}
}

func TestWhatCanBeRead(t *testing.T) {
	needLandlock(t, oldestLandlock)
	dir := openDir(t, sharedTemp)
	hidden := strings.Fields(`job/event.json checkout/.git/config store/config store/objects/inner/f home/.netrc
		home/.ssh/id home/.config/gh/hosts.yml home/.cargo/credentials.toml home/.claude/.credentials.json dotfiles/npmrc`)
	readable := strings.Fields(`checkout/.git/objects/f store/objects/f home/.cargo/bin/cargo home/.nvm/node
		home/.config/nvm/node home/go/bin/lint home/.ca.pem other/f`)
	for _, name := range append(hidden, readable...) {
		plant(t, filepath.Join(dir, name), "text")
	}
	must(t, os.Symlink(dir+"/dotfiles/npmrc", dir+"/home/.npmrc"))
	must(t, os.Symlink(dir+"/job", dir+"/alias"))
	o := Options{
		Environ:  []string{"HOME=" + dir + "/home", "SSL_CERT_FILE=" + dir + "/home/.ca.pem"},
		Hidden:   []string{dir + "/alias", dir + "/checkout", dir + "/store/config", dir + "/store/objects/inner", dir + "/absent"},
		Readable: []string{dir + "/checkout/.git/objects", dir + "/store/objects"},
	}
	off := sandbox(t, o)
	o.Isolate = true
	o.Root = dir + "/job/box"
	s := sandbox(t, o)
	for _, name := range append(hidden, "alias/event.json", "home/.npmrc") {
		path := filepath.Join(dir, name)
		do(t, off, "cat "+path)
		if out, _ := try(t, s, fmt.Sprintf("cat %s || { ln -f %[1]s copy && cat copy; }", path)); strings.Contains(out, "text") {
			t.Errorf("read %s", name)
		}
	}
	do(t, s, "echo >own; cat own; ls / >/dev/null; cd "+dir+"; cat "+strings.Join(readable, " "))
}

func TestWhatCanBeWritten(t *testing.T) {
	if !canSwitchUser() {
		needLandlock(t, truncateLandlock)
	}
	dir := openDir(t, sharedTemp)
	plant(t, dir+"/store/f", "text")
	other := sandbox(t, Options{Isolate: true, Root: dir + "/other"})
	do(t, other, "echo text >f; chmod 777 . f")
	s := sandbox(t, Options{Isolate: true, Root: dir + "/box", Readable: []string{dir + "/store"}})
	for _, script := range []string{
		"echo >>../../store/f", "rm -f ../../store/f", "touch ../../new", "mv ../home ../moved",
		"echo >>../../other/work/f", "touch ../../other/work/new",
	} {
		if _, err := try(t, s, script); err == nil {
			t.Errorf("%s succeeded", script)
		}
	}
	do(t, s, `mkdir a b; echo >a/f; ln a/f b/f; mkfifo p; echo >/dev/null; exec 3<>/dev/ptmx; rm "$(mktemp -p /dev/shm)"`)
}

func TestSharedTempIsWritableUnlessThatExposesSomething(t *testing.T) {
	needLandlock(t, oldestLandlock)
	const build = `d=$(mktemp -d -p /tmp); echo a >$d/f; cat $d/f; rm -r $d`
	dir := openDir(t, TempDir(nil))
	closed := t.TempDir()
	do(t, sandbox(t, Options{Isolate: true, Root: dir + "/a"}), build)
	_, err := try(t, sandbox(t, Options{Isolate: true, Root: dir + "/b", Hidden: []string{closed}}), build)
	if shared := canSwitchUser() || !within(closed, sharedTemp); (err == nil) != shared {
		t.Errorf("beside a hidden folder of mode 0700: %v", err)
	}
}

func TestOnlyItsOwnSocketsAreOpen(t *testing.T) {
	needLandlock(t, socketLandlock)
	dir := openDir(t, sharedTemp)
	s := sandbox(t, Options{Isolate: true, Root: openDir(t, TempDir(nil)) + "/box"})
	binary, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	dialler := plant(t, s.Work()+"/dialler", string(binary))
	for path, open := range map[string]bool{s.Temp() + "/own.sock": true, dir + "/other.sock": false} {
		listener, err := net.Listen("unix", path)
		must(t, err)
		defer listener.Close()
		must(t, os.Chmod(path, 0o777))
		if out := do(t, s, dialler+" program dial "+path); strings.Contains(out, "permission denied") == open {
			t.Errorf("%s: got %q", path, out)
		}
	}
}

func TestRealHome(t *testing.T) {
	needLandlock(t, oldestLandlock)
	home := t.TempDir()
	plant(t, home+"/.codex/auth.json", "login")
	plant(t, home+"/.ssh/id", "dummy")
	s := sandbox(t, Options{Isolate: true, RealHome: true, Environ: []string{"HOME=" + home}})
	out := do(t, s, `cat ~/.codex/auth.json; echo >~/.codex/auth.json; mkdir "$XDG_CACHE_HOME"; grep CapEff /proc/self/status`)
	if out != "loginCapEff:\t0000000000000000" {
		t.Errorf("got %q", out)
	}
	for _, script := range []string{"cat ~/.ssh/id", "echo >~/.profile"} {
		if _, err := try(t, s, script); err == nil {
			t.Errorf("%s succeeded", script)
		}
	}
}

func TestLookPathExplainsWhatIsOutOfReach(t *testing.T) {
	dir := openDir(t, sharedTemp)
	for _, name := range []string{"hidden/a", "hidden/b", "open/b", "closed/c"} {
		plant(t, filepath.Join(dir, name), "#!/bin/sh\necho "+name)
	}
	must(t, os.Chmod(dir+"/closed", 0o700))
	must(t, os.Symlink(dir+"/hidden/a", dir+"/open/alias"))
	path := fmt.Sprintf("PATH=%s/hidden:%[1]s/closed:%[1]s/open:/bin", dir)
	s := sandbox(t, Options{Isolate: true, Hidden: []string{dir + "/hidden"}, Environ: []string{path}})
	if found, err := s.LookPath("b"); found != dir+"/open/b" || do(t, s, "b") != "open/b" {
		t.Errorf("got %s, %v", found, err)
	}
	for name, unreachable := range map[string]bool{"a": true, "alias": true, "c": canSwitchUser(), "absent": false} {
		if _, err := s.LookPath(name); strings.Contains(fmt.Sprint(err), "isolation: off") != unreachable {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := NewSandbox(Options{Isolate: true, Root: dir + "/closed/box"})
	if strings.Contains(fmt.Sprint(err), dir+"/closed is closed") != canSwitchUser() {
		t.Errorf("a root in a closed folder gives %v", err)
	}
}

func TestWeaknesses(t *testing.T) {
	for _, c := range []struct {
		isolate, root bool
		landlock      int
		want          string
	}{
		{false, true, 9, "Isolation is off"}, {true, true, 0, "all users"}, {true, false, 1, "all that you can"},
		{true, false, 5, "signal"}, {true, true, 5, "[]"}, {true, false, 6, "[]"},
	} {
		if got := fmt.Sprint(weaknesses(c.isolate, c.root, c.landlock)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// onTerminal starts the program on a terminal of its own, and returns the keyboard and screen.
func onTerminal(t *testing.T, script string) (keyboard io.Writer, expect func(string)) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	defer tty.Close()
	cmd := program(t, "tool", script)
	cmd.Stdin = tty
	cmd.Stdout = tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	t.Cleanup(func() { master.Close(); _ = cmd.Process.Kill(); _ = cmd.Wait() })
	screen := bufio.NewScanner(master)
	return master, func(want string) {
		t.Helper()
		for screen.Scan() && !strings.Contains(screen.Text(), "error") {
			if strings.Contains(screen.Text(), want) {
				return
			}
		}
		t.Fatalf("got %q, want %q", screen.Text(), want)
	}
}

func TestToolSurvivesCtrlC(t *testing.T) {
	gate := t.TempDir() + "/gate"
	keyboard, expect := onTerminal(t, "echo started; until test -e "+gate+"; do sleep 0.01; done; echo settled")
	expect("started")
	fmt.Fprint(keyboard, "\x03\n")
	expect("^C")
	plant(t, gate, "")
	expect("settled")
}

func TestToolCanPromptAndTheTerminalComesBack(t *testing.T) {
	keyboard, expect := onTerminal(t, `echo passphrase; stty -echo </dev/tty; read word </dev/tty; echo "got $word"`)
	expect("passphrase")
	fmt.Fprint(keyboard, "sesame\n")
	expect("got sesame")
	fmt.Fprint(keyboard, "back\n") // no longer echoed: it shows only if the program can read it
	expect("back")
}
