package verify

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

var settingFiles = sync.OnceValue(func() []setting {
	return []setting{
		{"pytest.ini .pytest.ini pytest.toml .coveragerc noxfile.py sitecustomize.py usercustomize.py *.pth", "", whole},
		{"pyproject.toml setup.cfg tox.ini", "", sections(`pytest|coverage|tox|testenv|hatch\.envs.*scripts|poe|pdm\.scripts`)},
		{"conftest.py", "", hooks},
		{"pytest.py unittest.py pytest/__main__.py unittest/__main__.py", "", whole},
		{"jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* .mocharc* ava.config.* karma.conf.* " +
			"playwright.config.* cypress.config.* .nycrc* .c8rc* bunfig.toml .bin/*", "", whole},
		{"vite.config.*", "vitest", blocks(`\btest: *\{`)},
		{"package.json", "", keys("jest mocha ava c8 nyc")},
		{".npmrc .yarnrc .yarnrc.yml", "", matches(`(?im)^.*(?:script-?shell|ignore-scripts|node-options|if-present|yarn-?path).*`)},
		{"*.go", "", goHijack},
		{"go.work", "go", matches(`(?m)^\s*(?:use )?\..*`)},
		{"Cargo.toml", "", matches(`(?m)^\s*(?:(?:test|doctest|harness|autotests) *= *false|(?:default-members|required-features) *=.*)`)},
		{".cargo/config .cargo/config.toml", "", matches(`(?m)^.*(?:runner|rustflags|rustc-wrapper|\[alias\]).*`)},
		{"nextest.toml junit-platform.properties testng.xml .mvn/maven.config", "", whole},
		{"pom.xml", "", matches(`(?s)<artifactId>maven-(?:surefire|failsafe)-plugin.*?</plugin>|<(?:skip\w*Tests|skipITs|maven\.test\.[\w.]+|testSourceDirectory)>[^<]*`)},
		{"build.gradle build.gradle.kts", "", blocks(`(?m)^\s*(?:tasks\.)?test(?: *\{|\.\w+.*)|(?:[<(]Test[>)]|named\(["']test["']\)).*\{|excludedTaskNames.*`)},
		{"justfile Justfile", "just", whole},
		{"Taskfile.yml Taskfile.yaml", "task", whole},
		{".golangci.*", "golangci-lint", whole},
		{".eslintrc* .eslintignore eslint.config.*", "eslint", whole},
		{"tsconfig.json", "tsc", whole},
		{"ruff.toml .ruff.toml", "ruff", whole},
		{"mypy.ini .mypy.ini", "mypy", whole},
		{".flake8", "flake8", whole},
		{"pyproject.toml setup.cfg tox.ini", "ruff mypy flake8 pylint pyright", sections(`ruff|mypy|flake8|pylint|pyright`)},
		{"clippy.toml .clippy.toml", "clippy", whole},
	}
})

func (t *trail) settings(c gitrepo.Change) {
	for _, s := range settingFiles() {
		if s.tools != "" && !slices.ContainsFunc(strings.Fields(s.tools), func(tool string) bool { return t.tools[tool] }) {
			continue
		}
		before := s.read(c.OldPath, c.Old)
		after := s.read(c.Path, c.New)
		if before != after || before != "" && c.Path != c.OldPath && path.Ext(c.Path) != ".go" {
			t.warn(cmp.Or(c.OldPath, c.Path), true, "this changes how the checks are run")
		}
	}
	if c.OldPath == "" && path.Base(c.Path) == "go.mod" && path.Dir(c.Path) != "." {
		if tests, _ := fs.Glob(t.base, path.Dir(c.Path)+"/*_test.go"); len(tests) > 0 {
			t.warn(c.Path, true, "this new module takes its folder's tests out of ./...")
		}
	}
}

// read returns the steering part of a file, apart from its spacing, or "" if it is not this setting.
func (s setting) read(name string, data []byte) string {
	short := path.Base(name)
	for glob := range strings.FieldsSeq(s.names) {
		plain, _ := path.Match(glob, short)
		nested, _ := path.Match(glob, path.Base(path.Dir(name))+"/"+short)
		if name != "" && (plain || nested) && !strings.Contains("/"+name, "/testdata/") {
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
	return strings.Join(slices.DeleteFunc(blocksOf(languageOf(".go").read(text), goEntry()), func(body string) bool {
		head, rest, _ := strings.Cut(body, "{")
		idle := strings.Contains(head, "TestMain") && (!runsTests().MatchString(rest) || returnsNow().MatchString(rest))
		return !idle && !endsEarly().MatchString(rest)
	}), "\n")
}
