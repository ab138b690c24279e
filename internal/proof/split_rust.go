package proof

import (
	"bytes"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// addRust parts a source file that may hold tests.
func (s *Split) addRust(c gitrepo.Change) {
	oldCode, oldTests := partRust(c.Old)
	newCode, newTests := partRust(c.New)
	if bytes.Equal(oldTests, newTests) {
		s.HasCode = true
		s.OldTests.Take[c.Path] = true
		return
	}
	if !slices.EqualFunc(bytes.Fields(oldCode), bytes.Fields(newCode), bytes.Equal) {
		s.HasCode = true
	}
	s.HasTests = true
	s.noteTests(c.Path, oldTests, newTests)
	s.OldCode.Write[c.Path] = slices.Concat(oldCode, []byte("\n"), newTests)
	s.OldTests.Write[c.Path] = slices.Concat(newCode, []byte("\n"), oldTests)
}

// addNewRust keeps the tests of a new source file away from the old tests.
func (s *Split) addNewRust(c gitrepo.Change) {
	s.HasCode = true
	s.OldTests.Take[c.Path] = true
	code, tests := partRust(c.New)
	if len(tests) > 0 {
		s.OldTests.Write[c.Path] = code
		s.testFiles = append(s.testFiles, changedTests{path: c.Path, text: tests, isNew: true})
	}
}

// addDeletedRust keeps the tests of a deleted source file off the old code, if it gets them from another file.
func (s *Split) addDeletedRust(c gitrepo.Change) {
	s.HasCode = true
	s.OldTests.Take[c.OldPath] = true
	code, tests := partRust(c.Old)
	isLeftBehind := func(old *unit) bool {
		isMoved := func(test definedTest) bool { return test.name == old.name && !test.inNewFile }
		return !slices.ContainsFunc(s.keptTests, isMoved)
	}
	defined := suite{}.with(c.OldPath, tests).tests()
	if len(defined) > 0 && !slices.ContainsFunc(defined, isLeftBehind) {
		s.OldCode.Write[c.OldPath] = code
	}
}

// partRust takes the top-level items that are built only for tests out of a file, with their comments and attributes.
func partRust(file []byte) (code, tests []byte) {
	s := languageOf(".rs").read(string(file))
	from := 0
	for _, item := range inlineTestRanges(s) {
		if indent(s.bare[s.lineStart(item[0]):]) > 0 {
			continue
		}
		start := max(from, withDocComment(file, item[0]))
		end := item[1]
		if end < len(file) && file[end] == ';' {
			end++
		}
		code = append(code, file[from:start]...)
		tests = append(tests, file[start:end]...)
		tests = append(tests, '\n')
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
