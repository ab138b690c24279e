package spine

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Command is a named shell command.
type Command struct{ Name, Run string }

// Conventions say how a project is built and checked.
type Conventions struct {
	ProjectType string // such as "go", or "go, node"
	taskRunner  string
	Setup       []string
	Verify      []Command // each can run in a fresh checkout, after Setup
}

// Detect finds the conventions of Go, Node, Python, Rust and Make projects from the files at their root.
// A Makefile's test or check target stands in for the languages' own commands.
func Detect(root fs.FS) (all Conventions) {
	p := project{root}
	var types []string
	for _, c := range []Conventions{p.golang(), p.node(), p.python(), p.rust()} {
		if c.ProjectType == "" {
			continue
		}
		types = append(types, c.ProjectType)
		all.taskRunner = cmp.Or(all.taskRunner, c.taskRunner)
		all.Setup = append(all.Setup, c.Setup...)
		for _, command := range c.Verify {
			if slices.ContainsFunc(all.Verify, func(other Command) bool { return other.Name == command.Name }) {
				command.Name = c.ProjectType + "-" + command.Name
			}
			all.Verify = append(all.Verify, command)
		}
	}
	if target := p.makeTarget(); target != "" {
		run := "make " + target
		if slices.ContainsFunc(all.Setup, func(setup string) bool { return strings.Contains(setup, venv) }) {
			run = `PATH="$PWD/` + venv + `/bin:$PATH" ` + run
		}
		all.taskRunner = "make"
		all.Verify = []Command{{"test", run}}
	}
	all.ProjectType = strings.Join(types, ", ")
	return all
}

type project struct{ files fs.FS }

func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(p.files, pattern)
		return matches != nil
	})
}

// text gives the named files joined. One that cannot be read tells nothing, like one that is absent.
func (p project) text(names ...string) (text string) {
	for _, name := range names {
		if raw, err := readUpTo(p.files, name, policyLimit<<20); err == nil {
			text += textfile.Decode(raw) + "\n"
		}
	}
	return text
}

func (p project) golang() Conventions {
	if !p.has("go.mod") {
		return Conventions{}
	}
	return Conventions{ProjectType: "go", taskRunner: "go", Verify: []Command{{"vet", "go vet ./..."}, {"test", "go test ./..."}}}
}

func (p project) rust() Conventions {
	if !p.has("Cargo.toml") {
		return Conventions{}
	}
	return Conventions{ProjectType: "rust", taskRunner: "cargo", Verify: []Command{{"test", "cargo test --workspace"}}}
}

func (p project) node() Conventions {
	var manifest struct {
		Scripts                       map[string]string
		PackageManager                string
		Dependencies, DevDependencies map[string]json.RawMessage
		Workspaces                    json.RawMessage
	}
	if json.Unmarshal([]byte(p.text("package.json")), &manifest) != nil {
		return Conventions{}
	}
	runner, tool, install := p.packageManager(manifest.PackageManager)
	c := Conventions{ProjectType: "node", taskRunner: runner}
	if len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) > 0 || runner != "npm" {
		c.Setup = []string{tool + " " + install}
	}
	for _, name := range []string{"lint", "typecheck", "test"} {
		if script := manifest.Scripts[name]; script != "" && !containsAny(script, "no test specified", "--watch ", "--fix") && !strings.HasSuffix(script, "--watch") {
			c.Verify = append(c.Verify, Command{name, strings.Replace(tool+" run "+name, "npm run test", "npm test", 1)})
		}
	}
	return c
}

// packageManager reaches pnpm and Yarn through npx, since only npm comes with every Node.
func (p project) packageManager(declared string) (runner, tool, install string) {
	name, version, _ := strings.Cut(declared, "@")
	version, _, _ = strings.Cut(version, "+")
	if strings.Trim(version, "0123456789.") != "" {
		version = ""
	}
	switch {
	case name == "pnpm" || name == "" && p.has("pnpm-lock.yaml"):
		return "pnpm", "npx --yes pnpm@" + cmp.Or(version, "10"), "install" + p.flagIf("pnpm-lock.yaml", " --frozen-lockfile", " --no-lockfile")
	case name == "yarn" && !strings.HasPrefix(version, "1.") || name == "" && p.has("yarn.lock") && p.has(".yarnrc.yml"):
		return "yarn", "npx --yes --package @yarnpkg/cli-dist@" + cmp.Or(version, "4") + " yarn", "install"
	case name == "yarn" || name == "" && p.has("yarn.lock"):
		return "yarn", "npx --yes yarn@1", "install" + p.flagIf("yarn.lock", " --frozen-lockfile", " --no-lockfile")
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm", "ci"
	}
	return "npm", "npm", "install --no-package-lock"
}

func (p project) flagIf(file, with, without string) string {
	if p.has(file) {
		return with
	}
	return without
}

const venv = ".venv"

var (
	installable = lazy.Regexp(`(?m)^\[(?:build-system|project|tool\.poetry)\]`)
	testExtra   = lazy.Regexp(`(?m)^\[project\.optional-dependencies\]\n(?:[^\[\n].*\n|\n)*?(tests?|testing|dev) *=`)
	bareTest    = lazy.Regexp(`(?m)^(?:async )?def test|^(?:import|from) pytest|^class Test\w*:`)
)

func (p project) python() Conventions {
	var tests []string
	for _, pattern := range []string{"test_*.py", "*_test.py", "test*/test*.py", "test*/*_test.py", "test*/*/test_*.py", "*/tests/test*.py", "src/*/tests/test*.py"} {
		matches, _ := fs.Glob(p.files, pattern)
		tests = append(tests, matches...)
	}
	if tests == nil && !p.has("pyproject.toml", "setup.py", "requirements.txt") {
		return Conventions{}
	}
	c := Conventions{ProjectType: "python"}
	packages := p.pythonPackages()
	python := "python3"
	discover := p.unittestFlags(tests)
	if tests != nil && discover == nil {
		packages = append(packages, "pytest")
	}
	if packages != nil {
		python = venv + "/bin/python"
		c.Setup = []string{"python3 -m venv " + venv + " && echo '*' > " + venv + "/.gitignore", python + " -m pip install --quiet " + strings.Join(packages, " ")}
	}
	if discover != nil {
		c.Verify = []Command{{"test", python + " -m unittest " + strings.Join(discover, " ")}}
	} else if tests != nil {
		c.Verify = []Command{{"test", python + " -m pytest"}}
	}
	return c
}

func (p project) pythonPackages() (packages []string) {
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"} {
		if p.has(name) {
			packages = append(packages, "-r "+name)
		}
	}
	manifest := p.text("pyproject.toml")
	if extra := testExtra().FindStringSubmatch(manifest); extra != nil {
		return append(packages, "-e '.["+extra[1]+"]'")
	}
	if p.has("setup.py") || installable().MatchString(manifest) && (strings.Contains(manifest, "dependencies") || p.has("src")) {
		return append(packages, "-e .")
	}
	return packages
}

// unittestFlags gives nil unless unittest would find every test: it passes over pytest's kind in silence.
func (p project) unittestFlags(tests []string) []string {
	if tests == nil || p.has("pytest.ini", "conftest.py", "test*/conftest.py") || strings.Contains(p.text("pyproject.toml", "setup.cfg", "tox.ini"), "pytest") {
		return nil
	}
	folder, _, nested := strings.Cut(tests[0], "/")
	for _, test := range tests {
		name := test
		if nested {
			name = strings.TrimPrefix(test, folder+"/")
		}
		if !strings.HasPrefix(name, "test") || strings.Contains(name, "/") || nested && (name == test || folder != "test" && folder != "tests") {
			return nil
		}
	}
	switch {
	case bareTest().MatchString(p.text(tests[:min(len(tests), 20)]...)):
		return nil
	case nested && !p.has(folder+"/__init__.py"):
		return []string{"discover", "-s", folder}
	}
	return []string{"discover"}
}

var makeRule = lazy.Regexp(`(?m)^([\w -]+?) *::?(?:[^=:]|$)`)

func (p project) makeTarget() string {
	var targets []string
	for _, rule := range makeRule().FindAllStringSubmatch(p.text("GNUmakefile", "makefile", "Makefile"), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return target
		}
	}
	return ""
}
