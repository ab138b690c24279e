package proc

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Where container engines listen: for the whole system, in a user's runtime folder, and in a user's home.
const (
	systemEngines = `docker.sock podman/podman.sock containerd/containerd.sock docker/containerd/containerd.sock
		k3s/containerd/containerd.sock crio/crio.sock buildkit/buildkitd.sock`
	rootlessEngines = `docker.sock podman/podman.sock containerd/containerd.sock buildkit/buildkitd.sock`
	desktopEngines  = `.docker/run/docker.sock .docker/desktop/docker.sock .colima/default/docker.sock
		.orbstack/run/docker.sock .rd/docker.sock .local/share/containers/podman/machine/podman.sock`
	engineVariables = `DOCKER_HOST CONTAINER_HOST CONTAINERD_ADDRESS BUILDKIT_HOST`
)

// ContainerEngineAddresses lists the sockets and URLs at which a container engine may listen. It looks at none of them.
// LOOPBEAT_RUN_DIR stands in for the system's /run.
func ContainerEngineAddresses(environ []string) (addresses []string) {
	add := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			if filepath.IsAbs(dir) {
				addresses = append(addresses, filepath.Join(dir, name))
			}
		}
	}
	for name := range strings.FieldsSeq(engineVariables) {
		if address := Getenv(environ, name); address != "" {
			addresses = append(addresses, strings.TrimPrefix(address, "unix://"))
		}
	}
	run := cmp.Or(Getenv(environ, "LOOPBEAT_RUN_DIR"), "/var/run")
	add(run, systemEngines)
	add(filepath.Join(run, "user", fmt.Sprint(os.Getuid())), rootlessEngines)
	add(Getenv(environ, "XDG_RUNTIME_DIR"), rootlessEngines)
	add(Getenv(environ, "HOME"), desktopEngines)
	return addresses
}

// OpenContainerEngines warns of each of the addresses at which a sandbox's commands could use a container engine.
// A warning has its remedy after a semicolon. It judges by owners, modes and the sandbox's rules, and connects to
// nothing. Options.Root is not needed.
func OpenContainerEngines(o Options, addresses []string) []string {
	return planSandbox(o).openContainerEngines(addresses, closesSockets())
}

func (s *Sandbox) openContainerEngines(addresses []string, landlockClosesSockets bool) (warnings []string) {
	const warning = "the agent can use the container engine at %s, " +
		"and so get past the sandbox to every credential on this machine; %s"
	var seen []string
	for _, address := range addresses {
		var fix string
		if filepath.IsAbs(address) {
			address = resolve(address)
			if !s.options.Isolate || !landlockClosesSockets {
				fix = s.fixForSocket(address)
			}
		} else if remote, err := url.Parse(address); err == nil && remote.Scheme == "tcp" {
			address = "tcp://" + remote.Host // without a password
			fix = s.fixForPort()
		}
		if fix != "" && !slices.Contains(seen, address) {
			seen = append(seen, address)
			warnings = append(warnings, fmt.Sprintf(warning, address, fix))
		}
	}
	return warnings
}

// fixForSocket says what would keep commands from a socket, or "" if they cannot use it.
func (s *Sandbox) fixForSocket(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Type() != fs.ModeSocket || !s.mayConnect(path, info) {
		return ""
	}
	switch {
	case !s.options.Isolate:
		return "remove `isolation: off`, or stop the engine"
	case s.user != nil && s.user.UID == nobody:
		return "close that socket to other users, as with chmod o-w"
	case s.options.RealHome && canSwitchUser():
		return "use an API key in place of the CLI's login, so that commands run as nobody, or stop the engine"
	case borrowsRoot():
		return "stop the engine, or run loopbeat as a user who may not use it"
	}
	return "run loopbeat as a user who may not use it, or in a workflow on a Linux runner whose sudo needs no password"
}

func (s *Sandbox) mayConnect(path string, info fs.FileInfo) bool {
	if s.user == nil {
		return programMayWrite(path)
	}
	// An access control list may name the program's user, though not nobody.
	listed := s.user.UID == os.Geteuid() && hasAccessList(path) && programMayWrite(path)
	return s.barrier(filepath.Dir(path)) == "" && (s.user.mayWrite(info) || listed)
}

// fixForPort is like fixForSocket, for an engine that listens on TCP.
func (s *Sandbox) fixForPort() string {
	if s.options.ClosedNetwork && s.options.Isolate && closesPorts() {
		return ""
	}
	return "have the engine listen only on a Unix socket, " +
		"or set `network: closed` where that can be enforced, and keep the engine out of allow_hosts"
}
