package proc

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
)

const sharedTemp = "/tmp"

// Places in the user's home, beside the dot files directly in it, that hold credentials.
const (
	secretFolders = `.ssh .gnupg .password-store .pki .docker .kube .azure .oci .terraform.d .pulumi/credentials.json
		.cargo/credentials .cargo/credentials.toml .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
		.gem/credentials .bundle/config .composer/auth.json .nuget/NuGet .cache/huggingface/token .cache/git
		.local/share/keyrings .local/share/kwalletd .local/share/fish .local/share/uv/credentials .mozilla .thunderbird`
	secretSettings = `gh hub git glab-cli github-copilot containers helm op rclone sops doctl configstore pip pypoetry
		composer/auth.json fish google-chrome chromium BraveSoftware Code Slack`
)

// loginPlaces gives the paths in home where an agent CLI or its cloud keeps a login. RealHome opens these.
func loginPlaces(home string) []string { return under(home, strings.Join(catalog.LoginPlaces(), " ")) }

// access is what Landlock is to allow. Its paths hold no symlinks.
type access struct {
	Read, Hidden, Write []string
	Shared              []string // writable, but with its sockets closed: an SSH agent listens in /tmp
}

func (s *Sandbox) access() access {
	if !s.options.Isolate {
		return access{}
	}
	write := strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts")
	shared := resolveAll([]string{sharedTemp, "/dev/shm"})
	shared = slices.DeleteFunc(shared, func(dir string) bool { return !s.mayShare(dir) })
	if s.options.RealHome {
		write = append(write, resolveAll(loginPlaces(Getenv(s.options.Environ, "HOME")))...)
	}
	root := resolve(s.options.Root)
	entries, _ := os.ReadDir(root)
	for _, entry := range entries { // not Root itself, so that they cannot be swapped for symlinks
		write = append(write, filepath.Join(root, entry.Name()))
	}
	return access{Read: append([]string{"/"}, s.open...), Hidden: s.hidden, Write: write, Shared: shared}
}

// mayShare reports whether a folder that everyone writes to can be opened to the sandbox.
// A right on a folder holds for all below it, so file modes alone must guard what is there.
func (s *Sandbox) mayShare(dir string) bool {
	inside := func(path string) bool { return within(path, dir) }
	exposed := func(path string) bool { return within(dir, path) || inside(path) && s.barrier(path) == "" }
	if s.user == nil || s.user.UID != nobody {
		home := resolveAll([]string{Getenv(s.options.Environ, "HOME")})
		if slices.ContainsFunc(slices.Concat(home, s.open), inside) {
			return false
		}
	}
	for _, folder := range resolveAll(filepath.SplitList(Getenv(s.options.Environ, "PATH"))) {
		if borrowsRoot() && inside(folder) && s.couldFill(folder) {
			return false // or a command could put a git of its own there, for the program to run
		}
	}
	return !slices.ContainsFunc(s.hidden, exposed)
}

// couldFill reports whether file modes let the sandbox's user write in a folder, or make it.
func (s *Sandbox) couldFill(folder string) bool {
	info, err := os.Stat(folder)
	if err != nil {
		return s.couldFill(filepath.Dir(folder))
	}
	return s.barrier(folder) == "" && s.user.mayWrite(info)
}

// TempDir is where to keep the program's folders and its sandboxes. It avoids /tmp where
// only Landlock would guard them, because /tmp must then stay read-only to a sandbox.
func TempDir(environ []string) string {
	if dir := Getenv(environ, "TMPDIR"); dir != "" {
		return dir
	}
	if runtime.GOOS == "linux" && (!canSwitchUser() || borrowsRoot()) {
		if probe, err := os.MkdirTemp("/var/tmp", ""); err == nil && os.Remove(probe) == nil {
			return "/var/tmp"
		}
	}
	return os.TempDir()
}

// obstacle says why the sandbox cannot use a path, or "" if it can.
func (s *Sandbox) obstacle(path string) string {
	target := resolve(path)
	if closed := cmp.Or(s.barrier(path), s.barrier(target)); closed != "" {
		return closed + " is closed to other users"
	}
	if runtime.GOOS == "linux" && s.isHidden(target) {
		return nearest(s.hidden, target) + " is hidden from it"
	}
	return ""
}

// isHidden takes a path that holds no symlink.
func (s *Sandbox) isHidden(path string) bool {
	return len(nearest(s.hidden, path)) > len(nearest(s.open, path))
}

// credentialPlaces lists those that exist.
func credentialPlaces(o Options) []string {
	home := Getenv(o.Environ, "HOME")
	places := slices.Concat(
		under(home, secretFolders),
		dotFiles(home, o),
		under(filepath.Join(home, ".config"), secretSettings),
		under(Getenv(o.Environ, "XDG_CONFIG_HOME"), secretSettings),
		under("/run", "secrets credentials"),
		under(Getenv(o.Environ, "CARGO_HOME"), "credentials credentials.toml"),
	)
	if temp := Getenv(o.Environ, "RUNNER_TEMP"); temp != "" { // the runner's own folder is two above
		places = append(places, under(filepath.Join(temp, "../.."), ".credentials .credentials_rsaparams .env")...)
	}
	for _, name := range strings.Fields("XDG_RUNTIME_DIR GH_CONFIG_DIR DOCKER_CONFIG GNUPGHOME KUBECONFIG NETRC") {
		places = append(places, under(Getenv(o.Environ, name), ".")...)
	}
	if !o.RealHome {
		places = append(places, loginPlaces(home)...)
	}
	return places
}

// dotFiles covers .netrc, .npmrc, shell profiles, histories and the like. It spares
// one that the sandbox's environment names, such as a CA bundle.
func dotFiles(home string, o Options) (files []string) {
	entries, _ := os.ReadDir(home)
	env := inherited(o)
	for _, entry := range entries {
		path := filepath.Join(home, entry.Name())
		named := slices.ContainsFunc(env, func(e string) bool { return strings.HasSuffix(e, "="+path) })
		if named || !strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files
}

// under returns those of the space-separated names that exist in dir.
func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

// nearest returns the innermost of folders that holds path, or "".
func nearest(folders []string, path string) (found string) {
	for _, folder := range folders {
		if within(path, folder) && len(folder) > len(found) {
			found = folder
		}
	}
	return found
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// resolve follows symlinks as far as the path exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, resolve(path))
		}
	}
	return resolved
}
