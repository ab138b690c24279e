package proof

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// setting is a file that a tool reads without being told to.
type setting struct {
	names string                   // globs for the file's name, or for its folder and name
	tools string                   // it counts only if the commands run one of these; empty is always
	part  func(text string) string // what in it steers the run
}

// The parts of settings files that steer a run.
const (
	pythonProjectFiles = "pyproject.toml setup.cfg tox.ini"
	pythonTaskSections = `tox|testenv|hatch\.envs.*scripts|poe|pdm\.scripts`

	npmOptions = `(?im)^.*(?:script-?shell|ignore-scripts|node-options|if-present|yarn-?path).*`
	// A TestMain that does this runs every test, and passes whatever they find.
	// The runs see that only once a test fails, and never in a holdout.
	droppedResult = `\bm\.Run\(\)(?:.*\n){0,8}?.*\bos\.Exit\(0\)`

	mavenPlugins    = `(?s)<artifactId>maven-(?:surefire|failsafe)-plugin.*?</plugin>`
	mavenProperties = `<(?:skip\w*Tests|skipITs|maven\.test\.[\w.]+|testSourceDirectory)>[^<]*`

	gradleTestTask   = `(?m)^\s*(?:tasks\.)?test(?: *\{|\.\w+.*)`
	gradleOtherTasks = `(?:[<(]Test[>)]|named\(["']test["']\)).*\{|excludedTaskNames.*`
)

var settingFiles = sync.OnceValue(func() []setting {
	return []setting{
		{"pytest.ini .pytest.ini pytest.toml .coveragerc", "", whole},
		{"sitecustomize.py usercustomize.py *.pth", "", whole},
		{pythonProjectFiles, "", sections(`pytest|coverage`)},
		{pythonProjectFiles, "tox hatch poe pdm", sections(pythonTaskSections)},
		{"noxfile.py", "nox", whole},
		{"conftest.py", "", hooks},
		{"jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.*", "", whole},
		{".mocharc* ava.config.* karma.conf.* playwright.config.* cypress.config.*", "", whole},
		{".nycrc* .c8rc* bunfig.toml .bin/*", "", whole},
		{"vite.config.*", "vitest", blocks(`\btest: *\{`)},
		{"package.json", "", keys("jest mocha ava c8 nyc")},
		{".npmrc .yarnrc .yarnrc.yml", "", matches(npmOptions)},
		{"*_test.go", "", matches(droppedResult)},
		{".cargo/config .cargo/config.toml", "", matches(`(?m)^.*(?:runner|rustflags|rustc-wrapper|\[alias\]).*`)},
		{"phpunit.xml phpunit.xml.dist .rspec", "", whole},
		{"nextest.toml junit-platform.properties testng.xml .mvn/maven.config", "", whole},
		{"pom.xml", "", matches(mavenPlugins + "|" + mavenProperties)},
		{"build.gradle build.gradle.kts", "", blocks(gradleTestTask + "|" + gradleOtherTasks)},
		{"justfile Justfile", "just", whole},
		{"Taskfile.yml Taskfile.yaml", "task", whole},
		{".golangci.*", "golangci-lint", whole},
		{".eslintrc* .eslintignore eslint.config.*", "eslint", whole},
		{"tsconfig.json", "tsc", whole},
		{"ruff.toml .ruff.toml", "ruff", whole},
		{"mypy.ini .mypy.ini", "mypy", whole},
		{".flake8", "flake8", whole},
		{pythonProjectFiles, "ruff mypy flake8 pylint pyright", sections(`ruff|mypy|flake8|pylint|pyright`)},
		{"clippy.toml .clippy.toml", "clippy", whole},
	}
})

func (t *trail) settings(c gitrepo.Change) {
	for _, s := range settingFiles() {
		if t.uses(s) && s.changedBy(c) {
			t.warn(Warning{
				Kind:    SettingsChanged,
				Path:    cmp.Or(c.OldPath, c.Path),
				Message: "this changes how the checks are run",
				Grave:   true,
			})
		}
	}
}

// uses reports whether the commands run a tool that reads the setting.
func (t *trail) uses(s setting) bool {
	isRun := func(tool string) bool { return t.tools[tool] }
	return s.tools == "" || slices.ContainsFunc(strings.Fields(s.tools), isRun)
}

// changedBy counts a move too, since where a settings file lies decides what it applies to. Go code may move.
func (s setting) changedBy(c gitrepo.Change) bool {
	before := s.read(c.OldPath, c.Old)
	after := s.read(c.Path, c.New)
	moved := before != "" && c.Path != c.OldPath && path.Ext(c.Path) != ".go"
	return moved || before != after
}

// read returns the steering part of a file, apart from its spacing, or "" if it is not this setting.
func (s setting) read(name string, data []byte) string {
	if name == "" || strings.Contains("/"+name, "/testdata/") {
		return ""
	}
	short := path.Base(name)
	for glob := range strings.FieldsSeq(s.names) {
		plain, _ := path.Match(glob, short)
		nested, _ := path.Match(glob, path.Base(path.Dir(name))+"/"+short)
		if plain || nested {
			return strings.Join(strings.Fields(s.part(string(data))), " ")
		}
	}
	return ""
}

var commentLine = lazy.Regexp(`(?m)^\s*(?:#|//).*`)

// whole is never empty: an empty pytest.ini still takes the place of other settings.
func whole(text string) string { return "file " + commentLine().ReplaceAllString(text, "") }

func matches(expr string) func(string) string {
	re := lazy.Regexp(expr)
	return func(text string) string { return strings.Join(re().FindAllString(text, -1), "\n") }
}

var sectionHeader = lazy.Regexp(`^\s*\[+[\w.:"' -]+\]+\s*(?:#.*)?$`)

// sections takes those of a TOML or INI file whose header matches.
func sections(expr string) func(string) string {
	re := lazy.Regexp(expr)
	return func(text string) (part string) {
		inside := false
		for line := range strings.SplitSeq(commentLine().ReplaceAllString(text, ""), "\n") {
			if sectionHeader().MatchString(line) {
				inside = re().MatchString(line)
			}
			if inside {
				part += line + "\n"
			}
		}
		return part
	}
}

func keys(names string) func(string) string {
	return func(text string) (part string) {
		var manifest map[string]any
		_ = json.Unmarshal([]byte(text), &manifest)
		for name := range strings.FieldsSeq(names) {
			if value, ok := manifest[name]; ok {
				part += fmt.Sprintln(name, value)
			}
		}
		return part
	}
}

// blocks takes each match, with the block that it opens.
func blocks(expr string) func(string) string {
	re := lazy.Regexp(expr)
	return func(text string) (part string) {
		for _, m := range re().FindAllStringIndex(text, -1) {
			if text[m[1]-1] == '{' {
				m[1] = source{text, text}.closing(m[1] - 1)
			}
			part += text[m[0]:m[1]] + "\n"
		}
		return part
	}
}

var (
	topLevel = lazy.Regexp(`(?m)^[^\s)\]}]`)
	meddling = lazy.Regexp(`\bpytest_\w+|\bcollect_ignore|\b(?:skip|xfail|_?exit)\w*\(|\bautouse\b|\bsys\.modules\b|` +
		`^(?:setattr\(|exec\(|\w+(?:\.\w+)+ *=[^=]|.*\.start\(\))`)
)

// hooks takes the statements of a conftest.py that act on tests which did not ask for them.
func hooks(text string) (part string) {
	s := languageOf(".py").read(text)
	for _, m := range topLevel().FindAllStringIndex(s.bare, -1) {
		if end := s.indentedEnd(m[0]); meddling().MatchString(s.bare[m[0]:end]) {
			part += s.code[m[0]:end] + "\n"
		}
	}
	return part
}
