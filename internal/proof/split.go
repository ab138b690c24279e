package proof

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Split is a change, parted into its tests and the rest.
type Split struct {
	HasCode  bool
	HasTests bool
	hasProse bool

	OldCode  Mix // the change's tests on the code as it was
	OldTests Mix // the tests as they were on the change's code

	testText []byte    // all that the changed tests now say
	newTests []newTest // as far as their language can be read
}

// Mix is a tree that has a part of a change. It is made on the commit that the change starts from.
type Mix struct {
	Take  map[string]bool   // the paths that are as the change has them, or gone if it deletes them
	Write map[string][]byte // files that have one side's code and the other's tests
}

// newTest is a test that the change defines.
type newTest struct {
	name, path string
	inNewCode  bool // it is in a new source file, so the old code has no place for it
}

// SplitChange parts a change. expectations names further files that are known to hold what tests expect.
func SplitChange(changes []gitrepo.Change, expectations []string) Split {
	s := Split{OldCode: newMix(), OldTests: newMix(), newTests: definedBy(changes)}
	var others []gitrepo.Change
	for _, c := range withoutRenames(changes) {
		if RoleOf(pathOf(c)) == Test || slices.Contains(expectations, pathOf(c)) {
			s.addTests(c)
		} else {
			others = append(others, c)
		}
	}
	lendsPackages := s.HasTests && onlyAddsPackages(others)
	for _, c := range others {
		name := pathOf(c)
		switch {
		case s.isNewData(c):
			s.addTests(c)
		case lendsPackages && (manifest().MatchString(name) || lockFile().MatchString(name)):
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
	if slices.ContainsFunc(s.newTests, func(t newTest) bool { return t.inNewCode }) {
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
		parted = append(parted, gitrepo.Change{OldPath: c.OldPath, Old: c.Old}, gitrepo.Change{Path: c.Path, New: c.New})
	}
	return parted
}

func (s *Split) addTests(c gitrepo.Change) {
	s.HasTests = true
	s.OldCode.Take[pathOf(c)] = true
	s.testText = append(s.testText, c.New...)
}

var dataFile = lazy.Regexp(`\.(?:json\w*|ya?ml|toml|xml|[ct]sv|txt|md|in|out|dat|bin|log|png|jpe?g|gif|pdf|zip|gz)$`)

// isNewData reports whether a file is new data that the changed tests name.
// They would fail for the lack of it, which shows nothing of the code.
func (s *Split) isNewData(c gitrepo.Change) bool {
	return c.OldPath == "" && dataFile().MatchString(c.Path) && bytes.Contains(s.testText, []byte(path.Base(c.Path)))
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
		if len(missing(manifestWord().FindAllString(string(c.Old), -1), manifestWord().FindAllString(string(c.New), -1))) > 0 {
			return false
		}
		adds = true
	}
	return adds
}

var manifestWord = lazy.Regexp(`[\w.^~@-]+`)

// addRust parts a source file that may hold tests.
func (s *Split) addRust(c gitrepo.Change) {
	oldCode, oldTests := partRust(c.Old)
	newCode, newTests := partRust(c.New)
	codeDiffers := !slices.EqualFunc(bytes.Fields(oldCode), bytes.Fields(newCode), bytes.Equal)
	if bytes.Equal(oldTests, newTests) {
		s.HasCode = true
		s.OldTests.Take[c.Path] = true
		return
	}
	s.HasCode = s.HasCode || codeDiffers
	s.HasTests = true
	s.testText = append(s.testText, newTests...)
	s.OldCode.Write[c.Path] = slices.Concat(oldCode, []byte("\n"), newTests)
	s.OldTests.Write[c.Path] = slices.Concat(newCode, []byte("\n"), oldTests)
}

var rustTestItem = lazy.Regexp(`(?m)^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b)`)

// partRust takes the top-level items that are built only for tests out of a file, with their comments and attributes.
func partRust(file []byte) (code, tests []byte) {
	s := languageOf(".rs").read(string(file))
	from := 0
	for _, m := range rustTestItem().FindAllStringIndex(s.bare, -1) {
		if m[0] < from {
			continue
		}
		start := max(from, withDocComment(file, s.decorated(m[0])))
		end := braced(s, []int{m[0], m[0]})
		if end < len(file) && file[end] == ';' {
			end++
		}
		code = append(code, file[from:start]...)
		tests = append(append(tests, file[start:end]...), '\n')
		from = end
	}
	return append(code, file[from:]...), tests
}

// withDocComment moves an item's start up over its doc comment, which does not compile without the item.
func withDocComment(file []byte, start int) int {
	for start > 0 {
		above := bytes.LastIndexByte(file[:start-1], '\n') + 1
		if !bytes.HasPrefix(file[above:], []byte("///")) {
			break
		}
		start = above
	}
	return start
}

// definedBy gives the tests that the changed files hold and did not hold before.
func definedBy(changes []gitrepo.Change) (added []newTest) {
	var before suite
	for _, c := range changes {
		before = before.with(c.OldPath, c.Old)
	}
	existed := map[string]bool{}
	for _, test := range before.tests() {
		existed[test.name] = true
	}
	for _, c := range changes {
		inNewCode := c.OldPath == "" && RoleOf(c.Path) == Code
		for _, test := range (suite{}).with(c.Path, c.New).tests() {
			if !existed[test.name] {
				added = append(added, newTest{name: test.name, path: c.Path, inNewCode: inNewCode})
			}
		}
	}
	return added
}
