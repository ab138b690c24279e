package proof

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// dataEdits covers expected results, wherever they are kept, and tests that cannot be read as code.
func dataEdits(changes []gitrepo.Change, base fs.FS) (found []Warning) {
	var elsewhere []string
	for _, c := range changes {
		switch {
		case c.OldPath == "":
		case dataPath().MatchString(c.OldPath) || isUnreadableTest(c.OldPath):
			found = append(found, dataEdit(c)...)
		case edited(c) && !notData().MatchString(c.OldPath) && languageOf(c.OldPath) == nil:
			elsewhere = append(elsewhere, c.OldPath)
		}
	}
	return append(found, readByTests(elsewhere, base)...)
}

func dataEdit(c gitrepo.Change) []Warning {
	const subject = "a file of tests or expected results"
	if RoleOf(c.Path) != Test {
		return []Warning{{Kind: DataRemoved, Path: c.OldPath, Message: subject + " was removed", Grave: true}}
	}
	// Lines that are only added to a file of tests are new tests.
	losesLines := c.New == nil || len(missing(linesOf(untitled(c.Old)), linesOf(untitled(c.New)))) > 0
	if edited(c) && (losesLines || dataPath().MatchString(c.OldPath)) {
		return []Warning{{Kind: DataChanged, Path: c.OldPath, Message: subject + " was changed"}}
	}
	return nil
}

var (
	settingsFile = lazy.Regexp(`\.(?:ya?ml|json|toml|ini|cfg|conf|xml|dist)$|(?:^|/)\.[^/]*$`)
	// notData has the work itself: source files, and what a project says of itself.
	notData = anyOf(
		`\.(?:c|h|cc|cpp|hpp|cs|kt|scala|swift|rb|php|pl|sh|lua|ex|vue|svelte|pyi|lock|sum|mod)$`,
		`(?:^|/)(?:package(?:-lock)?\.json|tsconfig[^/]*|Cargo\.toml|pyproject\.toml|Makefile|CHANGE[^/]*|\.[^/]*)$`,
	)
)

// isUnreadableTest leaves out settings that are merely named for tests, such as a workflow.
func isUnreadableTest(name string) bool {
	if RoleOf(name) != Test || languageOf(name) != nil || path.Ext(name) == ".md" {
		return false
	}
	return testFolder().MatchString(name) || !settingsFile().MatchString(name)
}

var testTitle = anyOf(
	`(?m)(^\s*(?:it|test|@test|specify|describe|context)[ (]+)(?:`+doubleQuoted+`|`+singleQuoted+`)`,
	`(\b(?:def|function|fun|func) test)\w+`,
)

// untitled takes the names of tests out of a file, so that a rename loses no line.
func untitled(data []byte) []byte { return testTitle().ReplaceAll(data, []byte("$1$2")) }

// edited takes contents that were too large to hold for changed.
func edited(c gitrepo.Change) bool {
	tooLarge := c.New == nil && c.Size > 0
	return tooLarge || !bytes.Equal(c.Old, c.New)
}

func linesOf(data []byte) []string {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

// readByTests warns of each of the files that a test on the base reads.
func readByTests(names []string, base fs.FS) (found []Warning) {
	if len(names) == 0 {
		return nil
	}
	for _, test := range testSources(base, names[0]) {
		data, _ := fs.ReadFile(base, test)
		names = slices.DeleteFunc(names, func(name string) bool {
			if !reads(test, data, name) {
				return false
			}
			message := fmt.Sprintf("%s reads this file, so what it expects was changed", test)
			found = append(found, Warning{Kind: DataChanged, Path: name, Message: message})
			return true
		})
	}
	return found
}

var testSource = lazy.Regexp(`\.(?:rb|php|sh|bats|kt|scala|cs|swift|exs|lua|t|c|cc|cpp)$`)

// testSources lists the files that may hold tests. Of very many, it takes those nearest to a path.
func testSources(base fs.FS, near string) (names []string) {
	const most = 3000
	_ = fs.WalkDir(base, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case entry.IsDir() && (notOwnCode().MatchString(name+"/") || dataPath().MatchString(name+"/")):
			return fs.SkipDir
		case !entry.Type().IsRegular(), languageOf(name) == nil && !testSource().MatchString(name):
		case path.Ext(name) == ".rs" || RoleOf(name) == Test:
			names = append(names, name)
		}
		return nil
	})
	at, _ := slices.BinarySearch(names, near)
	from := max(0, min(at-most/2, len(names)-most))
	return names[from:min(len(names), from+most)]
}

var (
	readsFiles  = anyOf(`(?i)read|open|load|glob|walk|listdir|\bcat `, `require|import|include_|__file__|__dirname`)
	makesFiles  = lazy.Regexp(`(?i)write|create|mkdir|touch|te?mp|["'][wa]b?["']`)
	quoted      = lazy.Regexp(doubleQuoted + "|" + singleQuoted + "|`[^`]*`")
	placeholder = lazy.Regexp(`\$?\{[^}]*\}|%[sdv]`)
	pathStart   = lazy.Regexp(`^(?:\.\.?/|\*?/)+`)
)

// reads reports whether a test names a file, or a set of files that holds it, as something to read.
func reads(test string, data []byte, name string) bool {
	folder := path.Base(path.Dir(name))
	namesKind := path.Ext(name) != "" && bytes.Contains(data, []byte(path.Ext(name)))
	if !namesKind && !bytes.Contains(data, []byte(path.Base(name))) {
		return false
	}
	code := string(data)
	if file := readTests(test, data); file != nil {
		code = file.code
	}
	isNamedApart := func(part string) bool {
		return slices.ContainsFunc([]string{`"`, `'`, "`", `/"`, `/'`}, func(end string) bool {
			return strings.Contains(code, part+end)
		})
	}
	means := func(given string, isRead bool) bool {
		given = pathStart().ReplaceAllString(given, "")
		if !isRead {
			return strings.Contains(given, "/") && !strings.Contains(given, "*") && leadsTo(given, name, test)
		}
		byName := given == path.Base(name) && folder != "." && isNamedApart(folder)
		byFolder := leadsTo(given, path.Dir(name), test) && namesKind && isNamedApart(path.Ext(name))
		return byName || byFolder || leadsTo(given, name, test)
	}
	found := slices.ContainsFunc(embeddedIn(string(data)), func(given string) bool { return means(given, true) })
	for line := range strings.Lines(code) {
		paths := pathsIn(line)
		if len(paths) == 0 {
			continue
		}
		calls := quoted().ReplaceAllStringFunc(line, onlyMode)
		isRead := readsFiles().MatchString(calls)
		if !slices.ContainsFunc(paths, func(given string) bool { return means(given, isRead) }) {
			continue
		}
		// A bare name that the test also writes is a scratch file. A path may be written to bring it up to date.
		isWritten := makesFiles().MatchString(calls)
		if isWritten && slices.Contains(paths, name) && folder == "." {
			return false
		}
		found = found || !isWritten
	}
	return found
}

var embedLine = lazy.Regexp(`//go:embed (.*)`)

func embeddedIn(text string) (globs []string) {
	for _, line := range embedLine().FindAllStringSubmatch(text, -1) {
		globs = append(globs, strings.Fields(line[1])...)
	}
	return globs
}

// onlyMode keeps a string only if it is as short as a mode for opening a file.
func onlyMode(literal string) string {
	if len(literal) > len(`"wb"`) {
		return ""
	}
	return literal
}

// leadsTo reports whether a path or a glob, taken from the test's folder or one above it, is the named file.
func leadsTo(given, name, test string) bool {
	namesNoFolder := strings.HasPrefix(given, "*") && path.Dir(name) != path.Dir(test)
	if strings.Trim(given, "*/.") == "" || namesNoFolder {
		return false
	}
	for dir := path.Dir(test); ; dir = path.Dir(dir) {
		if matches, _ := path.Match(path.Join(dir, given), name); matches {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// pathsIn gives the strings of a line, and the paths that several in a row would join to. A part that varies is a star.
func pathsIn(line string) (paths []string) {
	const mostParts = 8
	if !strings.ContainsAny(line, "\"'`") {
		return nil
	}
	var parts []string
	for _, literal := range quoted().FindAllString(line, mostParts) {
		parts = append(parts, placeholder().ReplaceAllString(literal[1:len(literal)-1], "*"))
		for i := range parts {
			paths = append(paths, path.Join(parts[i:]...))
		}
	}
	return paths
}
