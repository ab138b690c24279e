package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

func (p project) golang() Conventions {
	if !p.has("go.mod", "go.work") {
		return Conventions{}
	}
	c := Conventions{ProjectType: "go", TaskRunner: "go", Toolchains: []Toolchain{p.goToolchain()}}
	packages := p.goPackages()
	p.addGoFormat(&c, packages)
	for _, command := range []string{"go generate", "go mod tidy"} {
		generator := p.ci.first(command)
		if !generator.found() || !p.ci.comparesAfter(generator) {
			continue
		}
		if command == "go generate" {
			command += generator.argumentsOr(command, packages)
			p.addGoInstalls(&c, func(install call, _ string) bool { return install.job == generator.job })
		}
		c.Fix = append(c.Fix, command)
	}
	vet := p.ci.first("go vet")
	if vet.found() && !vet.covered || !p.ci.runs("go", "golangci-lint", "gotestsum") {
		c.addCheck("vet", "go vet"+vet.argumentsOr("go vet", packages))
	}
	p.addGolangCI(&c)
	if p.ci.addLinters(&c, "", []linter{{name: "staticcheck", command: "staticcheck", defaults: packages}}) != nil {
		c.Tools = append(c.Tools, p.goInstall("honnef.co/go/tools/cmd/staticcheck", ""))
	}
	p.addGoInstalls(&c, func(_ call, program string) bool { return p.ci.first(program).covered })
	if test := p.ci.first("go test", "gotestsum"); p.testsNeedCheck(test) {
		c.addCheck("test", joinWords("go test", goTestOptions(test), packages))
	}
	return c
}

// goPackages gives the patterns of every package, in all modules of a workspace.
func (p project) goPackages() string {
	work, err := modfile.ParseWork("go.work", []byte(p.text("go.work")), nil)
	if err != nil || !p.hasLock("go.work") {
		return "./..."
	}
	var patterns []string
	for _, use := range work.Use {
		if dir := path.Clean(use.Path); isPlainPath(dir) {
			patterns = append(patterns, "./"+path.Join(dir, "..."))
		}
	}
	return cmp.Or(strings.Join(patterns, " "), "./...")
}

// goTestOptions keeps those of CI's options that choose which tests run, and how strictly.
func goTestOptions(test call) string {
	if !test.found() || !test.job.isOrdinary() {
		return ""
	}
	var options []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(test.String(), "-tags ", "-tags=")) {
		isTags := strings.HasPrefix(word, "-tags=") && plainWord().MatchString(word) && !specialWord().MatchString(word)
		if word == "-race" || word == "-short" || isTags {
			options = append(options, word)
		}
	}
	return strings.Join(options, " ")
}

// addGoFormat checks by the list of names, since these formatters exit with 0 whatever they find.
func (p project) addGoFormat(c *Conventions, packages string) {
	files := "$(go list -f '{{.Dir}}/*.go' " + packages + ")" // Unlike ".", this leaves out vendor and testdata.
	formatters := []struct{ command, program, source string }{
		{"gofumpt", "gofumpt", "mvdan.cc/gofumpt"},
		{"goimports", "goimports", "golang.org/x/tools/cmd/goimports"},
		{"gofmt", "gofmt", ""},
		{"go fmt", "gofmt", ""},
	}
	for _, f := range formatters {
		inCI := p.ci.first(f.command)
		if !inCI.found() {
			continue
		}
		if f.source != "" {
			c.Tools = append(c.Tools, p.goInstall(f.source, ""))
		}
		program := joinWords(f.program, goFormatOptions(inCI))
		c.Fix = append(c.Fix, program+" -w "+files)
		if !inCI.covered {
			c.addCheck("format", "! "+program+" -l "+files+" | grep .")
		}
		return
	}
}

func goFormatOptions(inCI call) string {
	var options []string
	for i, word := range inCI.words {
		switch {
		case word == "-s", word == "-extra":
			options = append(options, word)
		case i > 0 && inCI.words[i-1] == "-local" && plainWord().MatchString(word):
			options = append(options, "-local", word)
		}
	}
	return strings.Join(options, " ")
}

var golangCIVersion2 = lazy.Regexp(`(?m)^\s*"?version"?\s*[:=]\s*["']?2`)

func (p project) addGolangCI(c *Conventions) {
	if !p.ci.runs("golangci-lint run") {
		return
	}
	settings := p.text(p.glob(".golangci.*")...)
	versions := Toolchain{}.orFrom("CI", p.ci.inputs("golangci/golangci-lint-action", "version")...)
	version := versions.Newest()
	source := "github.com/golangci/golangci-lint/v2/cmd/golangci-lint"
	isVersion1 := strings.HasPrefix(version, "1.") || settings != "" && !golangCIVersion2().MatchString(settings)
	if isVersion1 {
		source = strings.Replace(source, "/v2", "", 1)
	}
	if version != "" {
		version = "v" + version
	}
	install := p.goInstall(source, version)
	c.Tools = append(c.Tools, install)
	lint := linter{name: "lint", command: "golangci-lint run"}
	// Each release finds more in old code, which no change should have to answer for.
	floats := strings.HasSuffix(install, "@latest")
	if floats || p.ci.step("golangci/golangci-lint-action").With["only-new-issues"] == "true" {
		lint.check = "--new-from-rev=origin/HEAD"
	}
	p.ci.addLinters(c, "", []linter{lint})
	if !isVersion1 && strings.Contains(settings, "formatters") {
		c.Fix = append(c.Fix, "golangci-lint fmt")
	}
}

// addGoInstalls repeats those of CI's own go install commands that are needed.
func (p project) addGoInstalls(c *Conventions, isNeeded func(install call, program string) bool) {
	for _, install := range p.ci.all("go install") {
		source, _, hasVersion := strings.Cut(install.words[len(install.words)-1], "@")
		isThere := func(line string) bool { return strings.Contains(line, source+"@") }
		isNew := hasVersion && isPlainPath(source) && !slices.ContainsFunc(c.Tools, isThere)
		if isNew && !install.covered && isNeeded(install, goProgram(source)) {
			c.Tools = append(c.Tools, p.goInstall(source, ""))
		}
	}
}

var majorSuffix = lazy.Regexp(`/v\d+$`)

func goProgram(source string) string { return path.Base(majorSuffix().ReplaceAllString(source, "")) }

// goInstall builds a tool unless it is there, at the version that CI names.
// The program is kept as a cache, which any commit may start from. The caches of its build are
// thrown away, or every workspace would start with a copy of them.
func (p project) goInstall(source, version string) string {
	for _, c := range p.ci.calls {
		for _, word := range slices.Concat(c.launcher, c.words) {
			if named, ok := strings.CutPrefix(word, source+"@"); ok && plainWord().MatchString(named) {
				version = cmp.Or(version, named)
			}
		}
	}
	return "command -v " + goProgram(source) + ` || GOBIN="$HOME/.cache/bin" GOTOOLCHAIN=auto ` +
		"GOCACHE=$(mktemp -d) GOMODCACHE=$(mktemp -d) go install " + source + "@" + cmp.Or(version, "latest")
}

var goDirective = lazy.Regexp(`(?m)^(?:go |toolchain go)(\S+)`)

func (p project) goToolchain() Toolchain {
	t := p.toolchain("go", "actions/setup-go", ".go-version")
	if p.ci.inputs("actions/setup-go", "go-version-file") != nil {
		t = t.orFrom("go.mod", submatches(goDirective().FindAllStringSubmatch(p.text("go.mod"), -1))...)
	}
	// The same Go builds loopbeat, and only from 1.21 can it fetch the newer one that this takes.
	isTooOld := compareVersions(t.Newest(), "1.21") < 0
	if isTooOld || t.Source == "CI" && slices.Contains(p.ci.inputs("actions/setup-go", "go-version"), "stable") {
		return Toolchain{Language: "go"}
	}
	return t
}
