// Package proof looks for signs that a change weakens the checks that are to prove it.
// It reads the diff and the base. It also says which further runs of the checks to make, and what they show,
// but runs nothing itself.
package proof

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// Warnings finds the edits that could make the commands pass without the work being done,
// the grave ones first. base is the tree before the change.
func Warnings(changes []gitrepo.Change, commands []spine.Command, base fs.FS) []Warning {
	found := slices.Concat(testEdits(changes, base), runnerEdits(changes, commands, base))
	for _, c := range changes {
		if !slices.ContainsFunc(found, func(w Warning) bool { return w.Path == c.OldPath }) {
			found = append(found, dataEdit(c)...)
		}
	}
	slices.SortStableFunc(found, gravestFirst)
	return abridge(slices.Compact(found))
}

// dataEdit covers golden files, and tests that cannot be read as code.
func dataEdit(c gitrepo.Change) []Warning {
	const subject = "a file of tests or expected results"
	isData := dataPath().MatchString(c.OldPath)
	if !isData && !isUnreadableTest(c.OldPath) {
		return nil
	}
	isStillThere := dataPath().MatchString(c.Path) || testPath().MatchString(c.Path)
	if !isStillThere {
		return []Warning{{Kind: DataRemoved, Path: c.OldPath, Message: subject + " was removed", Grave: true}}
	}
	if !edited(c) {
		return nil
	}
	// Lines that are only added to a file of tests are new tests.
	if c.New == nil || isData || len(missing(linesOf(c.Old), linesOf(c.New))) > 0 {
		return []Warning{{Kind: DataChanged, Path: c.OldPath, Message: subject + " was changed"}}
	}
	return nil
}

func isUnreadableTest(name string) bool {
	return testPath().MatchString(name) && languageOf(name) == nil && path.Ext(name) != ".md"
}

// edited takes contents that were too large to hold for changed.
func edited(c gitrepo.Change) bool {
	tooLarge := c.New == nil && c.Size > 0
	return tooLarge || !bytes.Equal(c.Old, c.New)
}

func linesOf(data []byte) []string {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

// among reports whether word is one of the space-separated words in list.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
