package proof

import (
	"bytes"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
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
