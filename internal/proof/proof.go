// Package proof looks for signs that a change weakens the checks that are to prove it.
// It reads the diff and the base. It also says which further runs of the checks to make, and what they show,
// but runs nothing itself.
package proof

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// Warnings finds the edits that could make the commands pass without the work being done,
// the grave ones first. base is the tree before the change.
func Warnings(changes []gitrepo.Change, commands []spine.Command, base fs.FS) []Warning {
	found := slices.Concat(testEdits(changes, base), runnerEdits(changes, commands, base))
	isWarnedOf := func(c gitrepo.Change) bool {
		return slices.ContainsFunc(found, func(w Warning) bool { return w.Path == c.OldPath })
	}
	others := slices.DeleteFunc(slices.Clone(changes), isWarnedOf)
	code := codeEdits(changes)
	found = slices.Concat(found, dataEdits(others, base), stubs(code), suppressions(code), reaches(code, changes, base))
	slices.SortStableFunc(found, gravestFirst)
	return abridge(slices.Compact(found))
}

// codeEdit is a change to a file in a known language. A side on which the file is absent is empty.
type codeEdit struct{ before, after codeFile }

// codeFile is one version of a file.
type codeFile struct {
	source
	path     string
	text     string // with its comments
	language *language
}

var (
	notOwnCode    = lazy.Regexp(`(?:^|/)(?:vendor|node_modules|third_party|dist)/|\.min\.js$`)
	generatedCode = lazy.Regexp(`Code generated .* DO NOT EDIT|@generated`)
)

// codeEdits reads the changed files that were written for this project, in a known language.
func codeEdits(changes []gitrepo.Change) (edits []codeEdit) {
	for _, c := range changes {
		wasGenerated := c.OldPath == "" || generatedCode().Match(c.Old[:min(len(c.Old), 1000)])
		isGenerated := wasGenerated && generatedCode().Match(c.New[:min(len(c.New), 1000)])
		if !isGenerated && !notOwnCode().MatchString(c.Path) && !dataPath().MatchString(c.Path) {
			edits = append(edits, codeEdit{readCode(c.OldPath, c.Old), readCode(c.Path, c.New)})
		}
	}
	return edits
}

func readCode(name string, data []byte) codeFile {
	l := languageOf(name)
	if l == nil {
		return codeFile{}
	}
	text := string(data)
	return codeFile{source: l.read(text), path: name, text: text, language: l}
}

// product gives the file without its tests. Nothing is left of a file that serves only them.
func (f codeFile) product() codeFile {
	if f.language == nil || RoleOf(f.path) == Test {
		return codeFile{}
	}
	if path.Ext(f.path) == ".rs" {
		f = f.without(inlineTestRanges(f.source))
	}
	return f
}

func (f codeFile) without(ranges [][]int) codeFile {
	f.source = f.source.without(ranges)
	f.text = source{f.text, f.text}.without(ranges).code
	return f
}

// linesNotIn empties the lines that the other version has too. Those that are left keep their numbers.
func (f codeFile) linesNotIn(other codeFile) codeFile {
	common := map[string]int{}
	for line := range strings.Lines(other.text) {
		common[strings.TrimSpace(line)]++
	}
	var text, code, bare strings.Builder
	end := 0
	for line := range strings.Lines(f.text) {
		start := end
		end += len(line)
		if common[strings.TrimSpace(line)] > 0 {
			common[strings.TrimSpace(line)]--
			start = end - 1
		}
		text.WriteString(f.text[start:end])
		code.WriteString(f.code[start:end])
		bare.WriteString(f.bare[start:end])
	}
	f.text = text.String()
	f.source = source{code.String(), bare.String()}
	return f
}

func (f codeFile) lineAt(offset int) int { return strings.Count(f.text[:offset], "\n") + 1 }
