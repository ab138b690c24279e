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
	HasCode   bool
	HasTests  bool
	hasProse  bool
	cutsTests bool // a line or a file of tests is changed or gone

	OldCode  Mix // the change's tests on the code as it was
	OldTests Mix // the tests as they were on the change's code

	testText []byte // all that the changed tests now say

	// unreadEdits names the test files whose edits cannot be put down to single tests: data, helpers, shared tables,
	// and tests in a language that is not read.
	unreadEdits []string

	// These are known only in the languages whose tests are read.
	newTests    []definedTest
	editedTests []definedTest
	keptTests   []definedTest // all that the changed files held and still hold
}

// Mix is a tree that has a part of a change. It is made on the commit that the change starts from.
type Mix struct {
	Take  map[string]bool   // the paths that are as the change has them, or gone if it deletes them
	Write map[string][]byte // files that have one side's code and the other's tests
}

// SplitChange parts a change. expectations names further files that are known to hold what tests expect.
func SplitChange(changes []gitrepo.Change, expectations []string) Split {
	s := Split{OldCode: newMix(), OldTests: newMix()}
	s.readDefinitions(changes)
	var others []gitrepo.Change
	for _, c := range withoutRenames(changes) {
		if RoleOf(pathOf(c)) == Test || slices.Contains(expectations, pathOf(c)) {
			s.addTests(c)
		} else {
			others = append(others, c)
		}
	}
	sharesPackages := s.HasTests && onlyAddsPackages(others)
	for _, c := range others {
		name := pathOf(c)
		switch {
		case s.isNewData(c), s.isNewDouble(c):
			s.addTests(c)
		case sharesPackages && (manifest().MatchString(name) || lockFile().MatchString(name)):
			s.OldCode.Take[name] = true
			s.OldTests.Take[name] = true
		case RoleOf(name) == Neither:
			s.hasProse = true
			s.OldTests.Take[name] = true
		case path.Ext(name) == ".rs" && c.Old != nil && c.New != nil:
			s.addRust(c)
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
	s.testText = append(s.testText, now...)
	if len(missing(linesOf(old), linesOf(now))) > 0 {
		s.cutsTests = true
	}
}

var dataFile = lazy.Regexp(`\.(?:json\w*|ya?ml|toml|xml|[ct]sv|txt|md|in|out|dat|bin|log|png|jpe?g|gif|pdf|zip|gz)$`)

// isNewData reports whether a file is new data that the changed tests name.
// They would fail for the lack of it, which shows nothing of the code.
func (s *Split) isNewData(c gitrepo.Change) bool {
	return c.OldPath == "" && dataFile().MatchString(c.Path) && bytes.Contains(s.testText, []byte(path.Base(c.Path)))
}

var doubleFile = lazy.Regexp(`(?i)(?:^|[/_.-])(?:fake|mock|stub)s?(?:[_.-][^/]*)?\.\w+$`)

// isNewDouble reports whether a file is a new stand-in that the changed tests name.
func (s *Split) isNewDouble(c gitrepo.Change) bool {
	module := strings.TrimSuffix(path.Base(c.Path), path.Ext(c.Path))
	return c.OldPath == "" && doubleFile().MatchString(c.Path) && bytes.Contains(s.testText, []byte(module))
}

var (
	manifest = anyOf(
		`(?:^|/)(?:go\.mod|package\.json|Cargo\.toml|pyproject\.toml|setup\.cfg|Pipfile|Gemfile|composer\.json)$`,
		`(?:^|/)(?:pom\.xml|build\.gradle(?:\.kts)?|libs\.versions\.toml|mix\.exs|pubspec\.yaml)$`,
		`(?:^|/)(?:[^/]*requirements[^/]*|requirements/[^/]+)\.(?:txt|in)$`,
	)
	lockFile = anyOf(
		`(?:^|/)(?:go\.sum|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]+\.lock(?:b|file)?)$`,
		`(?:^|/)vendor/`,
	)
)

// onlyAddsPackages reports whether manifests gain something and lose nothing. New tests may need those packages, and
// the old code still has all of its own. A package that is replaced or removed is a part of the change to the code.
func onlyAddsPackages(changes []gitrepo.Change) bool {
	adds := false
	for _, c := range changes {
		if !manifest().MatchString(pathOf(c)) {
			continue
		}
		before := manifestWord().FindAllString(string(c.Old), -1)
		after := manifestWord().FindAllString(string(c.New), -1)
		if len(missing(before, after)) > 0 {
			return false
		}
		adds = true
	}
	return adds
}

var manifestWord = lazy.Regexp(`[\w.^~@-]+`)
