//go:build unix

package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// openDir is a temporary folder that the sandbox's user can pass through, unlike t.TempDir.
func openDir(t testing.TB, parent string) string {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "proc") //nolint:usetesting // the folder above t.TempDir is closed
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o711))
	return dir
}

func sandbox(t testing.TB, o Options) *Sandbox {
	t.Helper()
	if o.Root == "" {
		o.Root = filepath.Join(openDir(t, sharedTemp), "box")
	}
	o.Environ = append([]string{testPath}, o.Environ...)
	s, err := NewSandbox(o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func eachSandbox(t *testing.T, test func(*testing.T, *Sandbox)) {
	for name, isolate := range map[string]bool{"isolated": true, "isolation off": false} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, sandbox(t, Options{Isolate: isolate})) })
	}
}

// plant writes a file that every user may read and run.
func plant(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	syscall.ForkLock.RLock() // a child forked now would keep the file busy
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func try(t *testing.T, s *Sandbox, script string) (string, error) {
	var out bytes.Buffer
	err := s.Run(t.Context(), Command{Args: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &out})
	return strings.TrimSpace(out.String()), err
}

func do(t *testing.T, s *Sandbox, script string) string {
	t.Helper()
	out, err := try(t, s, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func TestEnvironment(t *testing.T) {
	home := openDir(t, sharedTemp)
	plant(t, home+"/.rustup/settings.toml", "")
	kept := []string{"LANG=C", "LC_ALL=C", "JAVA_HOME=/jdk", "HTTPS_PROXY=http://proxy.invalid", "NAMED=yes"}
	dropped := strings.Fields(`GITHUB_TOKEN=dummy GITHUB_OUTPUT=dummy ACTIONS_RUNTIME_TOKEN=dummy INPUT_GITHUB-TOKEN=dummy
		ANTHROPIC_API_KEY=dummy SSH_AUTH_SOCK=/dummy LC_TOKEN=dummy GOPATH=/dummy GIT_CONFIG_VALUE_0=dummy
		http_proxy=http://me:dummy@proxy.invalid GOPROXY=https://mod.invalid/?key=dummy XDG_CONFIG_HOME=/dummy`)
	s := sandbox(t, Options{Isolate: true, Environ: slices.Concat(kept, dropped, []string{"HOME=" + home})})
	var out bytes.Buffer
	must(t, s.Run(t.Context(), Command{Args: []string{"env"}, Env: []string{"TZ=UTC", "NAMED=yes"}, Stdout: &out}))
	for _, want := range append(kept, "TZ=UTC", "HOME="+s.Home(), "TMPDIR="+s.Temp(), "PWD="+s.Work(),
		"RUSTUP_HOME="+home+"/.rustup", "no_proxy=localhost,127.0.0.1") {
		if !slices.Contains(strings.Split(out.String(), "\n"), want) {
			t.Errorf("%s is missing from\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "dummy") {
		t.Errorf("a credential got through:\n%s", &out)
	}
}

func TestFilesGoBothWays(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *Sandbox) {
		must(t, s.WriteFile(s.Home()+"/.config/tool/settings", []byte("a")))
		plant(t, s.Work()+"/src/main.c", "b")
		must(t, s.Give(s.Work()))
		do(t, s, `echo >>~/.config/tool/settings; touch ~/.config/new; echo >>src/main.c; mv src/main.c "$TMPDIR"
			cat ~/.config/tool/settings "$TMPDIR/main.c" >answer`)
		if data, err := s.ReadFile(s.Work()+"/answer", 4); string(data) != "a\nb\n" {
			t.Errorf("got %q, %v", data, err)
		}
		if _, err := s.ReadFile("work/absent", 4); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	})
}

func TestFilesIgnoreWhatTheAgentLeft(t *testing.T) {
	s := sandbox(t, Options{Isolate: true})
	outside := plant(t, openDir(t, sharedTemp)+"/file", "outside")
	do(t, s, fmt.Sprintf("ln -s %s link; ln -s %s folder; mkfifo fifo; echo 1234567890 >big", outside, filepath.Dir(outside)))
	must(t, os.Link(outside, s.Work()+"/hard"))
	for _, path := range []string{"work/link", "work/folder/file", "work/fifo", "work/big", "work", "../file", outside} {
		if data, err := s.ReadFile(path, 8); err == nil {
			t.Errorf("read %q from %s", data, path)
		}
	}
	for _, path := range []string{"work/folder/file", "../file", outside} {
		if s.WriteFile(path, nil) == nil || s.Give(path) == nil {
			t.Errorf("%s was accepted", path)
		}
	}
	must(t, s.Give(s.Work()))
	for _, path := range []string{"work/link", "work/fifo", "work/hard"} {
		must(t, s.WriteFile(path, []byte("new")))
	}
	data, _ := os.ReadFile(outside)
	info, err := os.Stat(outside)
	must(t, err)
	if owner, _ := ownerOf(info); string(data) != "outside" || owner.UID != os.Geteuid() {
		t.Errorf("the file outside holds %q and belongs to %d", data, owner.UID)
	}
	if out := do(t, s, "cat link fifo hard"); out != "newnewnew" {
		t.Errorf("got %q", out)
	}
}

func TestCloseRemovesReadOnlyFolders(t *testing.T) {
	s := sandbox(t, Options{Isolate: true})
	do(t, s, "mkdir -p ~/go/mod/a; touch ~/go/mod/a/f; chmod 555 ~/go/mod/a; chmod 0 ~/go/mod")
	must(t, s.Close())
	if _, err := os.Lstat(filepath.Dir(s.Work())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestRootMustBeNew(t *testing.T) {
	file := plant(t, t.TempDir()+"/precious", "")
	for _, root := range []string{filepath.Dir(file), file, ""} {
		if _, err := NewSandbox(Options{Root: root}); err == nil {
			t.Errorf("%q was accepted", root)
		}
	}
	_, err := os.Stat(file)
	must(t, err)
}

func TestGone(t *testing.T) {
	child := program(t, "self", "")
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	var p Process
	_, err = fmt.Fscan(stdout, &p.Host, &p.PID, &p.Start)
	must(t, err)
	eventually(t, "the zombie counts as gone", p.Gone)
	must(t, child.Wait())
	self := Self()
	for name, c := range map[string]struct {
		Process
		gone bool
	}{
		"exited": {p, true}, "running": {self, false}, "reused pid": {Process{self.Host, self.PID, "1"}, true},
		"another host": {Process{"elsewhere", p.PID, p.Start}, false}, "no host": {Process{"", p.PID, p.Start}, false},
		"no pid": {Process{Host: self.Host}, false},
	} {
		if c.Gone() != c.gone {
			t.Errorf("%s: gone is not %v", name, c.gone)
		}
	}
}
