package project

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Registries is how to find where a project's package managers fetch from.
type Registries struct {
	Settings  []string   // the parts of its files that give a registry's address
	Questions []Question // for its tools, which know their own defaults
}

// Question is a shell command that prints the addresses of registries.
type Question struct{ Dir, Run string }

// questions are by the files that show that a tool is used.
var questions = []struct{ files, run string }{
	// The checksum database is given by its name alone.
	{"go.mod go.work", `GOTOOLCHAIN=local go env GOPROXY GOSUMDB | sed '2{/^off$/d;s,^,https://,;}'`},
	{"package.json", "npm config get registry --no-update-notifier"},
	{"pnpm-lock.yaml", "pnpm config get registry"},
	{"yarn.lock", "yarn config get registry; yarn config get npmRegistryServer"},
	{
		"pyproject.toml setup.py Pipfile requirements*.txt",
		"COLUMNS=500 python3 -m pip download --help | grep -e '-i, --index-url'; " +
			"python3 -m pip config list | grep index-url",
	},
}

// registrySettings find a registry's address, and not a package's home page, or a git host that serves one package.
var registrySettings = []struct {
	files   string
	pattern func() *regexp.Regexp
}{
	{".npmrc .yarnrc .yarnrc.yml", lazy.Regexp(`(?m)^\s*"?(?:(?:@\S+:)?registry|npmRegistryServer)"?[ =:]+\S+`)},
	{"package-lock.json yarn.lock", lazy.Regexp(`resolved"?:? "https?://[^\s"]+/-/`)},
	{"requirements*.txt", lazy.Regexp(`(?m)^(?:-i|--(?:extra-)?index-url)[ =]\S+`)},
	{
		"pyproject.toml uv.toml Pipfile",
		lazy.Regexp(`(?m)^\[\[(?:tool\.\w+\.)?(?:source|index)\]\]\n(?:\w.*\n)*|^(?:extra-)?index-url = .*`),
	},
	{"uv.lock", lazy.Regexp(`registry = "[^"]+"|url = "[^"]+\.whl"`)},
	{"Gemfile", lazy.Regexp(`(?m)^source[ (]+["'][^"']+`)},
	{".cargo/config.toml", lazy.Regexp(`(?m)^[^#\n]*"sparse\+[^"]+`)},
	{"pom.xml", lazy.Regexp(`(?s)<(?:pluginR|r)epositories>.*?</(?:pluginR|r)epositories>`)},
	{"nuget.config NuGet.config NuGet.Config", lazy.Regexp(`(?s)<packageSources>.*?</packageSources>`)},
}

// FindRegistries looks in a repository's root, and in the two levels of folders below it.
func FindRegistries(files fs.FS) (found Registries) {
	root := folder{files}
	for _, dir := range packageFolders(files, ".", 2) {
		here := root.sub(dir)
		for _, question := range questions {
			isAsked := slices.ContainsFunc(found.Questions, func(q Question) bool { return q.Run == question.run })
			if !isAsked && here.has(strings.Fields(question.files)...) {
				found.Questions = append(found.Questions, Question{Dir: dir, Run: question.run})
			}
		}
		for _, setting := range registrySettings {
			if text := here.text(here.glob(strings.Fields(setting.files)...)...); text != "" {
				found.Settings = append(found.Settings, setting.pattern().FindAllString(text, -1)...)
			}
		}
	}
	return found
}

// packageFolders leaves out those that hold other people's projects, or samples.
func packageFolders(files fs.FS, dir string, depth int) []string {
	dirs := []string{dir}
	if depth == 0 {
		return dirs
	}
	foreign := strings.Fields("node_modules vendor third_party testdata fixtures examples")
	entries, _ := fs.ReadDir(files, dir)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !slices.Contains(foreign, entry.Name()) {
			dirs = append(dirs, packageFolders(files, path.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return dirs
}

var registryVariable = lazy.Regexp(`(?i)^(GOPROXY|GOSUMDB|\w+_REGISTRY(_SERVER)?|(PIP|UV)_\w*INDEX(_URL)?` +
	`|CARGO_REGISTRIES_\w+_INDEX)$`)

// IsRegistryVariable reports whether a variable tells a package manager where to fetch from.
func IsRegistryVariable(name string) bool { return registryVariable().MatchString(name) }
