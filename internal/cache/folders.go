package cache

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Kind says how far a folder can be trusted with code other than that which filled it.
type Kind int

// The kinds, from the most trusted to the least.
const (
	// Download is a tool's own cache. The tool looks an entry up by version or by content, so it fits any commit.
	Download Kind = iota
	// Install holds installed packages or built programs. It would hide that a commit no longer has one of them.
	Install
	// Unknown is a hidden folder of a tool that is not listed here. It might also be a service's data.
	Unknown

	never Kind = -1
)

// Folder is one thing that is kept or left out whole. It may be a single file.
type Folder struct {
	Path  string // relative to the sandbox, with slashes
	Kind  Kind
	Bytes int64
}

// The folders of a sandbox that can hold caches.
const (
	home = "home"
	work = "work"
)

// rule gives the kind of the paths that match one of its space-separated patterns.
type rule struct {
	kind     Kind
	patterns string
}

// homeRules are tried in order.
var homeRules = []rule{
	// Settings and credentials, which setup writes again, and logs.
	{never, `.config/* .local/state .ssh/* .gnupg/* .aws/* .azure/* .docker/* .kube/* .bundle/config .npm/_logs
		.m2/settings*.xml .gradle/*.properties .gradle/daemon .gradle/init* .cargo/credentials* .cargo/config*
		.gem/credentials .composer/auth.json .nuget/NuGet .local/share/keyrings`},
	// Maven's repository also takes the project's own modules.
	{Install, `.cache/pypoetry Library/Caches/pypoetry .local/bin .local/lib .local/share/gem .local/share/pipx
		.local/share/virtualenvs .local/share/uv .gem/* .gems/* go/bin .cargo/bin .cargo/.crates* .m2/repository
		.bun/bin .dotnet/tools`},
	{Download, `.cache/* Library/Caches/* go/pkg .npm/* .yarn/berry .pnpm-store/* .local/share/pnpm .bun/install
		.cargo/registry .cargo/git .m2/wrapper .gradle/* .nuget/packages .composer/cache .bundle/cache .ccache/*`},
	{Unknown, `.*/* .local/share/*`},
}

// InHome lists the caches in a sandbox's home. Files that lie directly in it are settings, and
// folders that are not hidden are a project's own data, so neither is among them.
func InHome(sandbox string) []Folder {
	var found []Folder
	for _, name := range homeEntries(filepath.Join(sandbox, home), ".") {
		if kind := kindOf(name, homeRules); kind != never {
			found = append(found, Folder{Path: path.Join(home, name), Kind: kind})
		}
	}
	return found
}

// homeEntries goes down to where each entry belongs to one tool. It follows no symlink.
func homeEntries(homeDir, dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(homeDir, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		holdsSeveral := dir == "." || name == ".local/share" || name == "Library/Caches"
		if holdsSeveral && entry.IsDir() {
			names = append(names, homeEntries(homeDir, name)...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// workRules match the last part of a path.
var workRules = []rule{
	{Install, `node_modules .venv venv .tox .nox vendor bundle .yarn .pnpm-store`},
	{Unknown, `.cache`},
}

// InWork picks the caches among the untracked folders of a sandbox's worktree. Build output such as dist
// is not one: what is left there of a deleted source could make a check pass.
func InWork(sandbox string, untracked []string) []Folder {
	var found []Folder
	for _, name := range untracked {
		dir := filepath.Join(sandbox, work, name)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		kind := kindOf(path.Base(name), workRules)
		switch {
		case holds(dir, "pyvenv.cfg"), strings.HasSuffix("/"+name, "/.yarn/cache"):
			kind = Install
		case kind == never && holds(dir, "CACHEDIR.TAG"): // as Cargo's target does, which also holds built programs
			kind = Install
		}
		if kind != never {
			found = append(found, Folder{Path: path.Join(work, name), Kind: kind})
		}
	}
	return found
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func kindOf(name string, rules []rule) Kind {
	for _, r := range rules {
		if matches(name, r.patterns) {
			return r.kind
		}
	}
	return never
}

func matches(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// resultFolders remember that a task or a test passed, by the inputs that the tool knows of.
// A commit can change others, so they are never copied.
var resultFolders = []string{
	"/.cache/turbo", "/.cache/nx", "/.cache/bazel", "/.gradle/caches/build-cache-1", "/.pytest_cache",
}

func holdsResults(dir string) bool {
	dir = filepath.ToSlash(dir)
	return slices.ContainsFunc(resultFolders, func(end string) bool { return strings.HasSuffix(dir, end) })
}

// remembersOutput is true of TypeScript's note of what it has built. That output is not copied,
// and with the note tsc would not write it again.
func remembersOutput(file string) bool { return strings.HasSuffix(file, ".tsbuildinfo") }

const manifests = `package.json package-lock.json npm-shrinkwrap.json pnpm-*.yaml .npmrc .yarnrc* *.lock *.lockb *.patch
	pyproject.toml setup.py setup.cfg tox.ini noxfile.py Pipfile *requirements* constraints*.txt .python-version
	Gemfile* *.gemspec composer.json pom.xml go.mod Cargo.toml Makefile`

// NamesPackages reports whether a file of a project can say which packages are installed.
func NamesPackages(file string) bool {
	return matches(path.Base(file), manifests) || path.Base(path.Dir(file)) == "requirements"
}

// IsInWorktree tells a folder of the worktree from one of the home.
func (f Folder) IsInWorktree() bool { return strings.HasPrefix(f.Path, work+"/") }
