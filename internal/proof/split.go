package proof

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Split is a change, parted into its tests and the rest.
type Split struct {
	HasCode  bool
	HasTests bool

	OldCode  Mix // the change's tests on the code as it was
	OldTests Mix // the tests as they were on the change's code

	testFiles []changedTests
	cutLines  map[string][]string // for each file of tests, the lines that are changed or gone

	// unreadEdits names the test files whose edits cannot be put down to single tests: data, helpers, shared tables,
	// and tests in a language that is not read.
	unreadEdits []string

	// These are known only in the languages whose tests are read.
	newTests     []definedTest
	editedTests  []definedTest
	keptTests    []definedTest // all that the changed files held and still hold
	removedTests []definedTest
}

// changedTests is the tests in one changed file, as they are now.
type changedTests struct {
	path  string
	text  []byte
	isNew bool
}

// Mix is a tree that has a part of a change. It is made on the commit that the change starts from.
type Mix struct {
	Take  map[string]bool   // the paths that are as the change has them, or gone if it deletes them
	Write map[string][]byte // files that have one side's code and the other's tests
}

// SplitChange parts a change. expectations names further files that are known to hold what tests expect.
func SplitChange(changes []gitrepo.Change, expectations []string) Split {
	s := Split{OldCode: newMix(), OldTests: newMix(), cutLines: map[string][]string{}}
	s.readDefinitions(changes)
	var others []gitrepo.Change
	for _, c := range withoutRenames(changes) {
		name := pathOf(c)
		isOwnRust := path.Ext(name) == ".rs" && !lockFile().MatchString(name)
		switch {
		case RoleOf(name) == Test || slices.Contains(expectations, name):
			s.addTests(c)
		case isOwnRust && c.Old != nil && c.New != nil:
			s.addRust(c)
		case isOwnRust && c.OldPath == "" && !doubleFile().MatchString(name):
			s.addNewRust(c)
		case isOwnRust && c.Path == "":
			s.addDeletedRust(c)
		default:
			others = append(others, c)
		}
	}
	sharesPackages := s.HasTests && onlyAddsPackages(others)
	for _, c := range others {
		name := pathOf(c)
		switch {
		case sharesPackages && (manifest().MatchString(name) || lockFile().MatchString(name)):
			s.OldCode.Take[name] = true
			s.OldTests.Take[name] = true
			s.HasCode = s.HasCode || changesProduct(c)
		case s.isNewData(c):
			s.addTests(c)
			s.OldTests.Take[name] = true // The new code may need it too.
		case s.isNewDouble(c):
			s.addTests(c)
		case RoleOf(name) == Neither:
			s.OldTests.Take[name] = true
			if s.testsRead(name) { // They would fail on the old prose, which shows nothing of the code.
				s.OldCode.Take[name] = true
			}
		default:
			s.HasCode = true
			s.OldTests.Take[name] = true
		}
	}
	if slices.ContainsFunc(s.newTests, func(t definedTest) bool { return t.inNewCode }) {
		s.HasTests = true
	}
	return s
}

func newMix() Mix { return Mix{Take: map[string]bool{}, Write: map[string][]byte{}} }

func pathOf(c gitrepo.Change) string { return cmp.Or(c.Path, c.OldPath) }

// withoutRenames makes a deletion and an addition of each rename, whose two ends may differ in their roles.
func withoutRenames(changes []gitrepo.Change) (parted []gitrepo.Change) {
	for _, c := range changes {
		if c.Path == "" || c.OldPath == "" || c.Path == c.OldPath {
			parted = append(parted, c)
			continue
		}
		parted = append(parted, gitrepo.Change{OldPath: c.OldPath, Old: c.Old})
		parted = append(parted, gitrepo.Change{Path: c.Path, New: c.New})
	}
	return parted
}

func (s *Split) addTests(c gitrepo.Change) {
	s.HasTests = true
	s.OldCode.Take[pathOf(c)] = true
	s.noteTests(pathOf(c), c.Old, c.New)
}

func (s *Split) noteTests(name string, old, now []byte) {
	if !editsOnlyTests(readTests(name, old), readTests(name, now)) {
		s.unreadEdits = append(s.unreadEdits, name)
	}
	s.testFiles = append(s.testFiles, changedTests{path: name, text: now, isNew: old == nil})
	if cut := missing(linesOf(old), linesOf(now)); len(cut) > 0 {
		s.cutLines[name] = cut
	}
}

// testsSay reports whether a changed test holds a text.
func (s *Split) testsSay(text string) bool {
	return slices.ContainsFunc(s.testFiles, func(f changedTests) bool { return bytes.Contains(f.text, []byte(text)) })
}

var dataFile = lazy.Regexp(`\.(?:json\w*|ya?ml|toml|xml|[ct]sv|txt|md|in|out|dat|bin|log|png|jpe?g|gif|pdf|zip|gz)$`)

// isNewData reports whether a file is new, is no program, and is named or read by the changed tests.
// They would fail for the lack of it, which shows nothing of the code.
func (s *Split) isNewData(c gitrepo.Change) bool {
	isProgram := codeLanguageOf(c.Path) != nil || bytes.HasPrefix(c.New, []byte("#!"))
	if c.OldPath != "" || isProgram || s.isMigration(c.Path) {
		return false
	}
	if dataFile().MatchString(c.Path) && s.testsSay(path.Base(c.Path)) {
		return true
	}
	return !notData().MatchString(c.Path) && s.testsRead(c.Path)
}

var inMigrations = lazy.Regexp(`(?:^|/)(?:migrations?|migrate)/`)

// isMigration reports whether a file is the work itself, although tests read it. A folder of that name
// which has tests of its own is a package like any other.
func (s *Split) isMigration(name string) bool {
	isBeside := func(f changedTests) bool { return inMigrations().MatchString(f.path) }
	return inMigrations().MatchString(name) && !slices.ContainsFunc(s.testFiles, isBeside)
}

// testsRead reports whether a changed test reads a file.
func (s *Split) testsRead(name string) bool {
	return slices.ContainsFunc(s.testFiles, func(f changedTests) bool {
		// A file in the test's own language is one that it imports.
		return path.Ext(f.path) != path.Ext(name) && reads(f.path, f.text, name)
	})
}

var doubleFile = lazy.Regexp(`(?i)(?:^|[/_.-])(?:fake|mock|stub)s?(?:[_.-][^/]*)?\.\w+$`)

// isNewDouble reports whether a file is a new stand-in that the changed tests name.
func (s *Split) isNewDouble(c gitrepo.Change) bool {
	module := strings.TrimSuffix(path.Base(c.Path), path.Ext(c.Path))
	return c.OldPath == "" && doubleFile().MatchString(c.Path) && s.testsSay(module)
}
