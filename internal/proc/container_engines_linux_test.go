package proc

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// standIn makes a socket that nothing may connect to.
func standIn(t *testing.T, path string, mode fs.FileMode) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	listener, err := net.Listen("unix", path)
	must(t, err)
	accepted := make(chan error)
	go func() {
		_, err := listener.Accept()
		accepted <- err
	}()
	t.Cleanup(func() {
		listener.Close()
		if <-accepted == nil {
			t.Errorf("something connected to %s", path)
		}
	})
	must(t, os.Chmod(path, mode))
	return path
}

func TestContainerEngineAddresses(t *testing.T) {
	got := ContainerEngineAddresses([]string{
		"LOOPBEAT_RUN_DIR=/r", "XDG_RUNTIME_DIR=/x", "HOME=/h", "DOCKER_HOST=unix:///d.sock", "CONTAINER_HOST=tcp://c:1",
	})
	for _, want := range []string{
		"/r/docker.sock", "/r/podman/podman.sock", "/r/containerd/containerd.sock", "/x/docker.sock",
		fmt.Sprintf("/r/user/%d/podman/podman.sock", os.Getuid()), "/h/.docker/run/docker.sock", "/d.sock", "tcp://c:1",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is missing from %q", want, got)
		}
	}
	usual := ContainerEngineAddresses(nil)
	if usual[0] != "/var/run/docker.sock" || slices.Contains(usual, "docker.sock") {
		t.Errorf("with no variables: got %q", usual)
	}
}

func TestOpenContainerEngines(t *testing.T) {
	dir := openDir(t, sharedTemp)
	own := standIn(t, dir+"/own.sock", 0o600)
	group := standIn(t, dir+"/group.sock", 0o660)
	open := standIn(t, dir+"/open.sock", 0o666)
	behind := standIn(t, dir+"/closed/open.sock", 0o666)
	must(t, os.Chmod(dir+"/closed", 0o700))
	must(t, os.Symlink(open, dir+"/alias.sock"))
	addresses := []string{own, group, open, behind, dir + "/alias.sock", dir + "/absent", plant(t, dir+"/file", "")}

	isolated := Options{Isolate: true}
	stranger := &user{UID: nobody, GID: firstGroup}
	all := []string{own, group, open, behind}
	for name, c := range map[string]struct {
		sandbox  Sandbox
		landlock bool
		want     []string
		fix      string
	}{
		"the program's user": {Sandbox{options: isolated}, false, all, "; run loopbeat as a user who may not"},
		"nobody":             {Sandbox{options: isolated, user: stranger}, false, []string{open}, "; close that socket"},
		"a group":            {Sandbox{options: isolated, user: &user{nobody, os.Getegid()}}, false, []string{group, open}, ""},
		"a new Landlock":     {Sandbox{options: isolated}, true, nil, ""},
		"isolation off":      {Sandbox{}, true, all, "; remove `isolation: off`"},
		"a covered folder":   {Sandbox{options: isolated, user: stranger, view: view{Covered: []string{dir}}}, false, nil, ""},
	} {
		got := c.sandbox.openContainerEngines(addresses, c.landlock)
		names := func(warning, path string) bool {
			return strings.Contains(warning, " at "+path+", ") && strings.Contains(warning, c.fix)
		}
		if !slices.EqualFunc(got, c.want, names) {
			t.Errorf("%s: got %q, want warnings of %q", name, got, c.want)
		}
	}
}

func TestAnEngineOnTCPIsOpenUnlessTheNetworkIsClosed(t *testing.T) {
	addresses := []string{"tcp://me:dummy@engine.invalid:2375", "ssh://engine.invalid", "%"}
	got := OpenContainerEngines(Options{Isolate: true}, addresses)
	if len(got) != 1 || !strings.Contains(got[0], " at tcp://engine.invalid:2375, ") {
		t.Errorf("got %q", got)
	}
	if got := OpenContainerEngines(Options{ClosedNetwork: true}, addresses); len(got) != 1 {
		t.Errorf("with isolation off: got %q", got)
	}
	if err := namespaceObstacle(); err != nil {
		t.Skip(err)
	}
	if got := OpenContainerEngines(Options{Isolate: true, ClosedNetwork: true}, addresses); got != nil {
		t.Errorf("with a closed network: got %q", got)
	}
}
