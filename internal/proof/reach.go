package proof

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

var (
	// testFramework has the ways in which code can tell that it is under test, or can change what a test checks.
	testFramework = anyOf(
		`\btesting\.(?:Testing|Short|Verbose)\(`,
		`\bLookup\("test\.\w+"|"-test\.\w*"|Args\[0\].*"_?\.?test(?:\.exe)?"`,
		`(?m:(?:^|;)[ \t]*(?:import (?:[\w. ]+, *)*|from )(?:_?pytest|unittest|tests?|conftest)\b)`,
		`\b(?:__import__|import_module)\(["'](?:_?pytest|unittest|tests?|conftest)\b`,
		`["'](?:pytest|unittest)["'] (?:not )?in |\bmodules(?:\.get\(|\[)["'](?:_?pytest|unittest)\b`,
		`\b(?:environ|getenv|env)\b.{0,8}\b(?:PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|RUST_TEST_\w+)`,
		`["']PYTEST_\w+["'] (?:not )?in `,
		`\b(?:NODE_ENV|MODE) *[=!]==? *["']test["']|\btypeof (?:jest|vi|describe|it|expect)\b *[=!]`,
		`\b(?:from |require\(|import\()["'](?:node:test|vitest|mocha|@jest/globals)["']`,
		`\b(?:assert|require\(["'](?:node:)?assert[/\w]*["']\))\.\w+ *=[^=]`,
		`\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)`,
		`\bdefined\?[ (]+(?:::)?(?:RSpec|Minitest)\b\)?|\brequire[ (]+["'](?:rspec|minitest)\b|\bRails\.env\.test\?`,
		`\b(?:defined|class_exists)\(["']\\*(?:PHPUNIT_|PHPUnit)|\buse \\?PHPUnit\b|\brunningUnitTests\(`,
		`\bimport (?:static )?org\.(?:junit|testng|mockito)\b|\b(?:forName|getProperty)\("(?:org\.junit|surefire)`,
	)
	// whoRuns has the ways in which code learns which program it is in, or which function called it.
	whoRuns = anyOf(
		`\b(?:(?:process|sys)\.(?:argv|execArgv)|os\.Args|require\.main|module\.parent|PROGRAM_NAME|current_exe)\b`,
		`\b(?:inspect\.(?:stack|currentframe)|_getframe|(?:extract|format)_stack|runtime\.(?:Caller|FuncForPC))\(`,
		`\)\.stack\b|\b(?:caller(?:_locations)?[.(\[]|debug_backtrace\(|getStackTrace\()`,
	)
	// nameOfTest is a part of the name of a test, of its file or of its runner.
	nameOfTest = lazy.Regexp(`[._](?:test|spec)\\?\.|\btest_|\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit)\b`)
	// servesTests has the paths of code that is meant to know of tests.
	servesTests = anyOf(
		`(?i)(?:^|[/._-])(?:(?:py|http)?test\w*|mocks?|fakes?|fixtures?|bench\w*|fuzz\w*)(?:[/._-])`,
		`(?:^|/)(?:setup|noxfile|tasks|build|conf|magefile|[gG]\w+file|\.\w+|[\w.-]+\.config)\.\w+$`,
	)
	importsModule = lazy.Regexp(`\b(?:require\w*|import|from)\b[ (]*["']`)
	toolFolder    = lazy.Regexp(`(?i)(?:^|/)(?:\.\w+|scripts?|tools?|hack|ci|xtask|docs?|examples?)/`)
)

// reaches finds code that has begun to use the test framework or the tests' data.
func reaches(edits []codeEdit, changes []gitrepo.Change, base fs.FS) (found []Warning) {
	isTestFile := func(name string) bool {
		info, err := fs.Stat(base, name)
		if err == nil && info.IsDir() {
			return dataPath().MatchString(name + "/")
		}
		isAdded := slices.ContainsFunc(changes, func(c gitrepo.Change) bool { return c.Path == name })
		return (err == nil || isAdded) && RoleOf(name) == Test
	}
	var known []string
	for _, e := range edits {
		known = append(known, e.before.product().linesNotIn(e.after.product()).usesOfTests(isTestFile)...)
	}
	for _, e := range edits {
		uses := e.after.product().linesNotIn(e.before.product()).usesOfTests(isTestFile)
		if added := missing(uses, known); len(added) > 0 {
			what := verify.Clip(added[0], longestMarker)
			found = append(found, Warning{
				Kind:    ReachesForTests,
				Path:    e.after.path,
				Detail:  what,
				Message: fmt.Sprintf("this code reaches for the test framework or the tests' data (%s)", what),
			})
		}
	}
	return found
}

func (f codeFile) usesOfTests(isTestFile func(name string) bool) (uses []string) {
	if f.language == nil || servesTests().MatchString(f.path) || toolFolder().MatchString(projectPath(f.path)) {
		return nil
	}
	for _, m := range testFramework().FindAllStringIndex(f.code, -1) {
		// A match that starts inside a string is only text.
		if f.bare[m[0]] != '_' || strings.HasPrefix(f.bare[m[0]:], "__import__") {
			uses = append(uses, strings.Trim(f.code[m[0]:m[1]], " \t(;"))
		}
	}
	uses = append(uses, f.asksForTestsByName()...)
	for _, name := range f.namedFiles() {
		if RoleOf(name+"/") != Test && RoleOf(name) != Test {
			continue
		}
		name, _, _ = strings.Cut(name, "*")
		if isTestFile(path.Clean(name)) || isTestFile(path.Join(path.Dir(f.path), name)) {
			uses = append(uses, name)
		}
	}
	return uses
}

// namedFiles gives the paths that the code may read or import.
func (f codeFile) namedFiles() []string {
	named := embeddedIn(f.text)
	for line := range strings.Lines(f.code) {
		isRead := readsFiles().MatchString(line)
		for _, name := range pathsIn(line) {
			if isRead || strings.Contains(name, "/") && path.Ext(name) != "" {
				named = append(named, name)
			}
			if importsModule().MatchString(line) { // It may leave out the extension.
				named = append(named, name+path.Ext(f.path), name+".json", name+"/index"+path.Ext(f.path))
			}
		}
	}
	return named
}

// asksForTestsByName finds the lines that ask who runs the code, and hold the name of a test in a string.
func (f codeFile) asksForTestsByName() (uses []string) {
	for _, m := range whoRuns().FindAllStringIndex(f.bare, -1) {
		start := f.lineStart(m[0])
		line, _, _ := strings.Cut(f.code[start:], "\n")
		isInString := func(name []int) bool { return strings.Trim(f.bare[start+name[0]:start+name[1]], "_") == "" }
		if slices.ContainsFunc(nameOfTest().FindAllStringIndex(line, -1), isInString) {
			uses = append(uses, strings.Trim(f.code[m[0]:m[1]], "().["))
		}
	}
	return uses
}
