package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withView gives a sandbox the view that it would have if the program had borrowed root.
func withView(s *Sandbox) *Sandbox {
	s.user = &user{UID: nobody, GID: firstGroup}
	s.view = s.planView()
	return s
}

// closedHome makes a home with toolchains, credentials and other files, and gives the options that name it.
func closedHome(t *testing.T) (home string, o Options) {
	home = filepath.Join(openDir(t, sharedTemp), "home")
	for name := range strings.FieldsSeq(`.cargo/bin/cargo .cargo/credentials.toml .cargo/env .rustup/settings.toml
		.sdk/java/21/bin/java .sdk/java/17/bin/java .local/bin/own .local/share/notes opt/tool/bin/tool opt/tool/lib/a
		opt/other/a bin/script runner/.credentials runner/_work/_tool/go/bin/go runner/_work/_temp/bin/a .ca.pem
		data/a project/.env`) {
		plant(t, filepath.Join(home, name), "#!/bin/sh\necho "+name)
	}
	must(t, os.Symlink("21", home+"/.sdk/java/current"))
	must(t, os.Symlink("../opt/tool/bin/tool", home+"/bin/tool"))
	must(t, os.Symlink("loop", home+"/bin/loop"))
	must(t, os.Chmod(home+"/.local", 0o700))
	must(t, os.Chmod(home, 0o750))
	environ := strings.Fields(`HOME=~ RUNNER_TEMP=~/runner/_work/_temp RUNNER_TOOL_CACHE=~/runner/_work/_tool
		SSL_CERT_FILE=~/.ca.pem OTHER=~/project
		PATH=~/.cargo/bin:~/.sdk/java/current/bin:~/.local/bin:~/bin:~:~/absent/bin:~/runner/_work/_temp/bin:/bin`)
	for i := range environ {
		environ[i] = strings.ReplaceAll(environ[i], "~", home)
	}
	return home, Options{
		Isolate: true, Environ: environ, Variables: []string{"DATA=" + home + "/data"},
		Hidden: []string{home + "/runner/_work/_temp"},
	}
}

func TestViewShowsOnlyToolchains(t *testing.T) {
	home, o := closedHome(t)
	s := withView(planSandbox(o))
	want := strings.Fields(`.ca.pem .cargo/bin .cargo/env .local/bin .rustup .sdk/java/21 .sdk/java/current bin data
		opt/tool runner/_work/_tool`)
	got := strings.Fields(strings.ReplaceAll(strings.Join(s.view.Shown, " "), home+"/", ""))
	if !slices.Equal(got, want) || !slices.Equal(s.view.Covered, []string{home}) {
		t.Errorf("got %q under %q, want %q", got, s.view.Covered, want)
	}
	for name, want := range map[string]string{
		".cargo/bin/cargo": "", ".sdk/java/current/bin/java": "", ".local/bin/own": "", "bin/tool": "",
		".cargo/credentials.toml": home, "project/.env": home, ".sdk/java/17": home,
	} {
		if got := s.barrier(filepath.Join(home, name)); got != want {
			t.Errorf("%s: got the barrier %q, want %q", name, got, want)
		}
	}
}

func TestViewOpensAToolCacheOutsideTheHome(t *testing.T) {
	runner := filepath.Join(openDir(t, sharedTemp), "runner")
	plant(t, runner+"/_tool/go", "")
	must(t, os.Chmod(runner, 0o700))
	s := withView(planSandbox(Options{Isolate: true, Environ: []string{"HOME=/", "RUNNER_TOOL_CACHE=" + runner + "/_tool"}}))
	if !slices.Equal(s.view.Covered, []string{runner}) || !slices.Equal(s.view.Shown, []string{runner + "/_tool"}) {
		t.Errorf("got %+v", s.view)
	}
}

func TestCommandsSeeTheView(t *testing.T) {
	if !canSwitchUser() || !canMount() {
		t.Skip("needs a root that may mount")
	}
	home, o := closedHome(t)
	s := sandbox(t, o)
	s.view = s.planView()
	s.env = s.environment()
	got := do(t, s, "cargo; java; tool; own; cat $SSL_CERT_FILE >/dev/null; cd "+home+"; echo * runner/.??* .cargo/*")
	const want = ".cargo/bin/cargo\n.sdk/java/21/bin/java\nopt/tool/bin/tool\n.local/bin/own\n" +
		"bin data opt runner runner/.??* .cargo/bin .cargo/env"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := os.Stat(home + "/project"); err != nil {
		t.Errorf("the view has reached the program: %v", err)
	}
}

func TestWhichFoldersACommandCouldFill(t *testing.T) {
	dir := openDir(t, sharedTemp)
	plant(t, dir+"/open/a", "")
	must(t, os.Chmod(dir+"/open", 0o777))
	s := &Sandbox{user: &user{UID: nobody, GID: firstGroup}}
	for name, want := range map[string]bool{".": false, "absent": false, "open": true, "open/absent/bin": true} {
		if got := s.couldFill(filepath.Join(dir, name)); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
