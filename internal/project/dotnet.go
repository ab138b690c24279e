package project

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

const mostTestProjects = 20

var (
	dotnetFramework  = lazy.Regexp(`[>;]net(\d+\.\d)[;<]`)
	windowsFramework = lazy.Regexp(`<TargetFrameworks>[^<]*net4\d+`) // with no condition
	dotnetTestName   = lazy.Regexp(`(?i)(tests?|specs?)\.[cf]sproj$`)
)

func (p project) dotnet() Conventions {
	builds := p.glob("*.sln", "*.slnx", "*.[cf]sproj", "src/*.sln", "src/*.slnx")
	if builds == nil {
		return Conventions{}
	}
	// Of several solutions, the others are most often parts or samples, with longer names.
	build := slices.MinFunc(builds, func(a, b string) int { return len(a) - len(b) })
	target := shellText([]string{"./" + build})
	projects := p.glob("*.[cf]sproj", "*/*.[cf]sproj", "*/*/*.[cf]sproj", "*/*/*/*.[cf]sproj")
	tests := slices.DeleteFunc(projects, func(name string) bool { return !dotnetTestName().MatchString(name) })
	tests = tests[:min(len(tests), mostTestProjects)]
	shared := p.text("Directory.Build.props", "Directory.Packages.props", "src/Directory.Build.props", build)
	c := Conventions{
		ProjectType: "dotnet",
		TaskRunner:  "dotnet",
		Setup:       []string{"dotnet restore " + target},
		Toolchains:  []Toolchain{p.dotnetToolchain(shared + p.text(tests...))},
		FullHistory: containsAny(shared, "MinVer", "GitVersion", "Nerdbank") || p.has("GitVersion.yml"),
	}
	if p.has(".config/dotnet-tools.json") {
		c.Setup = append(c.Setup, "dotnet tool restore")
	}
	p.ci.addLinters(&c, "", []linter{
		{name: "format", command: "dotnet format", defaults: target, check: "--verify-no-changes", rewrites: true},
	})
	if p.ci.runs("dotnet csharpier check") {
		c.addCheck("format", "dotnet csharpier check .")
		c.Fix = append(c.Fix, "dotnet csharpier format .")
	}
	if p.testsNeedCheck(p.ci.first("dotnet test")) {
		p.addDotnetTests(&c, build, tests)
	}
	return c
}

// addDotnetTests tests the solution, or each project where some cannot run here: benchmarks, or those for Windows.
func (p project) addDotnetTests(c *Conventions, build string, tests []string) {
	isSpecial := func(name string) bool { return specialWord().MatchString(path.Base(name)) }
	plain := slices.DeleteFunc(slices.Clone(tests), isSpecial)
	if len(plain) == len(tests) && !windowsFramework().MatchString(p.text(tests...)) {
		c.addCheck("test", p.dotnetTest(build))
		return
	}
	c.addCheck("build", "dotnet build "+shellText([]string{"./" + build}))
	for _, name := range plain {
		run := p.dotnetTest(name)
		if text := p.text(name); windowsFramework().MatchString(text) {
			newest := Toolchain{}.orFrom("", submatches(findFrameworks(text))...).Newest()
			if newest == "" {
				continue
			}
			run += " --framework net" + newest
		}
		c.addCheck(strings.TrimSuffix(path.Base(name), path.Ext(name)), run)
	}
}

func (p project) dotnetTest(file string) string {
	option := ""
	// That runner takes the file only by an option.
	if strings.Contains(p.text("global.json"), "Microsoft.Testing.Platform") {
		option = "--solution"
		if strings.HasSuffix(file, "proj") {
			option = "--project"
		}
	}
	return joinWords("dotnet test", option, shellText([]string{"./" + file}))
}

func findFrameworks(text string) [][]string {
	return dotnetFramework().FindAllStringSubmatch(strings.ReplaceAll(text, ";", ";;"), -1)
}

// dotnetToolchain names every version that is needed at once: the SDK, and a runtime for each framework of the tests.
func (p project) dotnetToolchain(projects string) Toolchain {
	var global struct{ SDK struct{ Version string } }
	_ = json.Unmarshal([]byte(cmp.Or(p.text("global.json"), p.root.text("global.json"))), &global)
	versions := append(p.ci.inputs("actions/setup-dotnet", "dotnet-version"), global.SDK.Version)
	for _, framework := range submatches(findFrameworks(projects)) {
		if !strings.Contains("\n"+strings.Join(versions, "\n"), "\n"+framework) {
			versions = append(versions, framework+".x")
		}
	}
	return Toolchain{Language: "dotnet"}.orFrom("global.json, CI and the test projects", versions...)
}
