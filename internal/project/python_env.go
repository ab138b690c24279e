package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

const venv = ".venv"

func makesVenv(setup string) bool { return containsAny(setup, venv, "uv sync", "poetry install") }

type pyproject struct {
	Project struct {
		Name           string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []any
		Extras         map[string][]any `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry struct {
			Dependencies    map[string]any
			DevDependencies map[string]any `toml:"dev-dependencies"`
			Group           map[string]struct {
				Optional     bool
				Dependencies map[string]any
			}
		}
	}
}

// pythonEnvironment is how a project's dependencies get into a .venv.
type pythonEnvironment struct {
	project
	manager  string // pip, uv or poetry
	manifest pyproject
}

func (p project) pythonEnvironment() pythonEnvironment {
	env := pythonEnvironment{project: p, manager: "pip"}
	text := p.text("pyproject.toml")
	_, _ = toml.Decode(text, &env.manifest) // The tools will say what is wrong with it.
	switch {
	case p.hasLock("uv.lock"):
		env.manager = "uv"
	case p.hasLock("poetry.lock"), strings.Contains(text, "[tool.poetry"):
		env.manager = "poetry"
	case strings.Contains(text, "[tool.uv"), p.has("uv.lock"), text != "" && p.ci.runs("uv sync"):
		env.manager = "uv"
	}
	return env
}

// launcher goes before a program of the environment.
func (e pythonEnvironment) launcher() string {
	switch {
	case e.manager == "pip":
		return venv + "/bin/"
	case e.manager == "uv" && !e.hasLock("uv.lock"):
		return "uv run --no-sync " // A sync would write a lock file.
	}
	return e.manager + " run "
}

// setup installs the project, what CI installs with it, and the tools, at the project's own versions where it has them.
func (e pythonEnvironment) setup(tools []string) []string {
	extras := setsNaming(e.manifest.Project.Extras, tools)
	groups := setsNaming(e.manifest.Groups, tools)
	missing := slices.DeleteFunc(slices.Clone(tools), e.declares)
	var install, add string
	switch e.manager {
	case "uv":
		install = e.uvSync(extras, groups)
		add = "uv pip install "
	case "poetry":
		install = e.poetryInstall(extras, appendNew(groups, e.optionalPoetryGroups(tools)...))
		add = "poetry run pip install --quiet "
	default:
		return e.pipSetup(extras, groups, missing)
	}
	if len(missing) > 0 {
		return []string{install, add + strings.Join(missing, " ")}
	}
	return []string{install}
}

func (e pythonEnvironment) uvSync(extras, groups []string) string {
	inCI := e.ci.first("uv sync")
	install := "uv sync"
	if e.hasLock("uv.lock") {
		install += " --locked"
	}
	if inCI.hasWord("--frozen") && e.hasLock("uv.lock") {
		install = "uv sync --frozen"
	}
	if inCI.hasWord("--all-packages") {
		install += " --all-packages"
	}
	install += choose(inCI, "--all-extras", "--extra", extras) + choose(inCI, "--all-groups", "--group", groups)
	return e.withoutNewLock(install, "uv.lock")
}

func (e pythonEnvironment) poetryInstall(extras, groups []string) string {
	inCI := e.ci.first("poetry install", "poetry sync")
	install := "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
	if inCI.hasWord("--no-root") {
		install += " --no-root"
	}
	extras = appendNew(extras, inCI.valuesOf("-E")...)
	install += choose(inCI, "--all-extras", "--extras", extras) + choose(inCI, "--all-groups", "--with", groups)
	return e.withoutNewLock(install, "poetry.lock")
}

// choose gives the option for all sets if CI uses it, and else an option for each set that CI or a tool needs.
func choose(inCI call, all, one string, names []string) (options string) {
	if inCI.hasWord(all) {
		return " " + all
	}
	for _, name := range appendNew(names, inCI.valuesOf(one)...) {
		options += " " + one + " " + name
	}
	return options
}

// valuesOf gives the plain values of an option.
func (c call) valuesOf(option string) (values []string) {
	for i, word := range c.words {
		value, isJoined := strings.CutPrefix(word, option+"=")
		follows := i > 0 && c.words[i-1] == option
		if (isJoined || follows) && isPlainPath(value) {
			values = append(values, value)
		}
	}
	return values
}

var extrasOfProject = lazy.Regexp(`^\./?\[([\w,-]+)\]$`)

func (e pythonEnvironment) pipSetup(extras, groups, missing []string) []string {
	var packages []string
	for _, file := range e.requirements() {
		packages = append(packages, "-r "+file)
	}
	for _, c := range e.pipCalls() {
		groups = appendNew(groups, c.valuesOf("--group")...)
		for _, word := range c.words {
			if named := extrasOfProject().FindStringSubmatch(word); named != nil {
				extras = appendNew(extras, strings.Split(named[1], ",")...)
			}
		}
	}
	for _, usual := range usualSets {
		if _, exists := e.manifest.Project.Extras[usual]; exists && extras == nil {
			extras = []string{usual}
		}
	}
	if extras != nil {
		packages = append(packages, "-e '.["+strings.Join(extras, ",")+"]'")
	} else if e.needsInstall() {
		packages = append(packages, "-e .")
	}
	for _, group := range groups {
		packages = append(packages, "--group "+group)
	}
	packages = append(packages, missing...)
	if packages == nil {
		return nil
	}
	pip := venv + "/bin/python -m pip install --quiet "
	setup := []string{"python3 -m venv " + venv + " && echo '*' > " + venv + "/.gitignore"}
	if groups != nil {
		setup = append(setup, pip+"'pip>=25.1'") // the first with --group
	}
	return append(setup, pip+strings.Join(packages, " "))
}

var installable = lazy.Regexp(`(?m)^\[(?:build-system|project)\]`)

func (e pythonEnvironment) needsInstall() bool {
	text := e.text("pyproject.toml")
	isNeeded := strings.Contains(text, "dependencies") || e.has("src")
	return e.has("setup.py") || isNeeded && installable().MatchString(text)
}

func (e pythonEnvironment) pipCalls() []call {
	isSpecial := func(c call) bool { return !c.job.isOrdinary() }
	return slices.DeleteFunc(e.ci.all("pip install", "uv pip install"), isSpecial)
}

// requirements names the files that CI installs, or else the usual ones.
func (e pythonEnvironment) requirements() (files []string) {
	for _, c := range e.pipCalls() {
		files = appendNew(files, e.glob(c.valuesOf("-r")...)...)
	}
	if files != nil {
		return files
	}
	return e.glob("requirements.txt", "requirements[-_]dev.txt", "requirements[-_]test.txt", "dev-requirements.txt",
		"test-requirements.txt", "requirements/dev.txt", "requirements/test.txt", "requirements/tests.txt")
}

// declares reports whether the project names a tool among its dependencies.
func (e pythonEnvironment) declares(tool string) bool {
	poetry := e.manifest.Tool.Poetry
	if e.manager == "poetry" {
		for _, group := range poetry.Group {
			if group.Dependencies[tool] != nil {
				return true
			}
		}
		if poetry.Dependencies[tool] != nil || poetry.DevDependencies[tool] != nil {
			return true
		}
	}
	var lines []any
	if e.manager == "pip" {
		for line := range strings.Lines(e.text(e.requirements()...)) {
			lines = append(lines, line)
		}
	}
	tools := []string{tool}
	inSets := setsNaming(e.manifest.Project.Extras, tools) != nil || setsNaming(e.manifest.Groups, tools) != nil
	return inSets || requires(lines, tool) || requires(e.manifest.Project.Dependencies, tool)
}

func (e pythonEnvironment) optionalPoetryGroups(tools []string) (names []string) {
	groups := e.manifest.Tool.Poetry.Group
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		holds := func(tool string) bool { return groups[name].Dependencies[tool] != nil }
		if groups[name].Optional && isPlainPath(name) && slices.ContainsFunc(tools, holds) {
			names = append(names, name)
		}
	}
	return names
}

var usualSets = []string{"test", "tests", "testing", "dev"}

// setsNaming gives, for each tool, one of the extras or dependency groups that name it.
func setsNaming(sets map[string][]any, tools []string) (names []string) {
	inOrder := slices.Concat(usualSets, slices.Sorted(maps.Keys(sets)))
	for _, tool := range tools {
		holds := func(name string) bool { return isPlainPath(name) && requires(sets[name], tool) }
		if at := slices.IndexFunc(inOrder, holds); at >= 0 {
			names = appendNew(names, inOrder[at])
		}
	}
	return names
}

var requirementName = lazy.Regexp(`^[\w.-]+`)

func requires(requirements []any, tool string) bool {
	return slices.ContainsFunc(requirements, func(requirement any) bool {
		text, _ := requirement.(string)
		return strings.EqualFold(requirementName().FindString(text), tool)
	})
}
