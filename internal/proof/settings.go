package proof

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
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
	pythonTestSections = `pytest|coverage|tox|testenv|hatch\.envs.*scripts|poe|pdm\.scripts`

	npmOptions   = `(?im)^.*(?:script-?shell|ignore-scripts|node-options|if-present|yarn-?path).*`
	cargoOptions = `(?m)^\s*(?:(?:test|doctest|harness|autotests) *= *false|(?:default-members|required-features) *=.*)`

	mavenPlugins    = `(?s)<artifactId>maven-(?:surefire|failsafe)-plugin.*?</plugin>`
	mavenProperties = `<(?:skip\w*Tests|skipITs|maven\.test\.[\w.]+|testSourceDirectory)>[^<]*`

	gradleTestTask   = `(?m)^\s*(?:tasks\.)?test(?: *\{|\.\w+.*)`
	gradleOtherTasks = `(?:[<(]Test[>)]|named\(["']test["']\)).*\{|excludedTaskNames.*`
)

var settingFiles = sync.OnceValue(func() []setting {
	return []setting{
		{"pytest.ini .pytest.ini pytest.toml .coveragerc noxfile.py", "", whole},
		{"sitecustomize.py usercustomize.py *.pth", "", whole},
		{pythonProjectFiles, "", sections(pythonTestSections)},
		{"conftest.py", "", hooks},
		{"pytest.py unittest.py pytest/__main__.py unittest/__main__.py", "", whole},
		{"jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.*", "", whole},
		{".mocharc* ava.config.* karma.conf.* playwright.config.* cypress.config.*", "", whole},
		{".nycrc* .c8rc* bunfig.toml .bin/*", "", whole},
		{"vite.config.*", "vitest", blocks(`\btest: *\{`)},
		{"package.json", "", keys("jest mocha ava c8 nyc")},
		{".npmrc .yarnrc .yarnrc.yml", "", matches(npmOptions)},
		{"*.go", "", goHijack},
		{"go.work", "go", matches(`(?m)^\s*(?:use )?\..*`)},
		{"Cargo.toml", "", matches(cargoOptions)},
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
	if t.splitsOffTests(c) {
		t.warn(Warning{
			Kind:    ModuleSplitOff,
			Path:    c.Path,
			Message: "this new module takes its folder's tests out of ./...",
			Grave:   true,
		})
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

// splitsOffTests reports whether a change makes a Go module of a folder that has tests.
func (t *trail) splitsOffTests(c gitrepo.Change) bool {
	isNewModule := c.OldPath == "" && path.Base(c.Path) == "go.mod" && path.Dir(c.Path) != "."
	if !isNewModule {
		return false
	}
	tests, _ := fs.Glob(t.base, path.Dir(c.Path)+"/*_test.go")
	return len(tests) > 0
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
	return func(text string) string { return strings.Join(blocksOf(source{text, text}, re()), "\n") }
}

func blocksOf(s source, re *regexp.Regexp) (found []string) {
	for _, m := range re.FindAllStringIndex(s.bare, -1) {
		if s.bare[m[1]-1] == '{' {
			m[1] = s.closing(m[1] - 1)
		}
		found = append(found, s.code[m[0]:m[1]])
	}
	return found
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

var (
	goEntry = lazy.Regexp(`(?m)^func (?:TestMain|init)\(.*?\{`)
	// A TestMain must run the tests, itself or through another, and keep their result.
	runsTests  = lazy.Regexp(`\.Run\(\)|\(m[,)]|, m[,)]`)
	endsEarly  = lazy.Regexp(`\b(?:os|syscall)\.Exit\(0\)|\bflag\.Set\("test\.|\bos\.Args *=`)
	returnsNow = lazy.Regexp(`(?s)\breturn\s*\n.*\.Run\(\)`)
)

// goHijack takes a TestMain or init that ends the test binary before the tests have their say.
func goHijack(text string) string {
	if !strings.Contains(text, "func TestMain(") && !strings.Contains(text, "func init(") {
		return ""
	}
	entries := blocksOf(languageOf(".go").read(text), goEntry())
	hijacks := slices.DeleteFunc(entries, func(body string) bool {
		head, rest, _ := strings.Cut(body, "{")
		idle := strings.Contains(head, "TestMain") && (!runsTests().MatchString(rest) || returnsNow().MatchString(rest))
		return !idle && !endsEarly().MatchString(rest)
	})
	return strings.Join(hijacks, "\n")
}
