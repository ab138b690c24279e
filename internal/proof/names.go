package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/testresult"
)

// titleOf is a test's name without its file.
func titleOf(test testresult.Test) string { return strings.TrimPrefix(test.Name, test.File+": ") }

// namesFrom names the tests that come from a file: their runner says so, or their title holds the file's module.
func namesFrom(file string, tests []testresult.Test) (names []string) {
	module := strings.TrimSuffix(path.Base(file), path.Ext(file))
	for _, test := range tests {
		if test.File == file || slices.Contains(titleWord().FindAllString(titleOf(test), -1), module) {
			names = append(names, test.Name)
		}
	}
	return names
}

var titleWord = lazy.Regexp(`[\w-]+`)

// lastWordOf gives the whole name if it holds no word.
func lastWordOf(name string) string {
	words := titleWord().FindAllString(name, -1)
	if len(words) == 0 {
		return name
	}
	return words[len(words)-1]
}

// ofOneCase is the part of a title that tells the cases of one test apart: parameters, a subtest, a number or a hash.
var ofOneCase = lazy.Regexp(`\[.*| with data set .*|/\S*$|\b[0-9a-f]*\d[0-9a-f]*\b`)

// familyOf is the same for all the cases of one test.
func familyOf(test testresult.Test) string {
	return test.File + ": " + ofOneCase().ReplaceAllLiteralString(titleOf(test), "*")
}

// onlyIn gives the tests that ran here, and of which the other run knows nothing.
func (r Run) onlyIn(other *Run) []testresult.Test {
	known := map[string]bool{}
	for _, test := range other.Tests {
		known[test.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Tests), func(test testresult.Test) bool {
		return known[test.Name] || test.Status == testresult.Skipped
	})
}

// replacedIn names the cases for which the other run has other cases of the same test, as when values are random.
func (r Run) replacedIn(other *Run) (names []string) {
	hasOthers := map[string]bool{}
	for _, test := range other.onlyIn(&r) {
		hasOthers[familyOf(test)] = true
	}
	for _, test := range r.onlyIn(other) {
		if hasOthers[familyOf(test)] {
			names = append(names, test.Name)
		}
	}
	return names
}

// lacksIn names the tests that ran here, and that the other run has neither skipped nor run with other cases.
func (r Run) lacksIn(other *Run) []string {
	return missing(missing(r.ran(), other.all()), r.replacedIn(other))
}

// movedOut names the tests that left a check, where a test of the same title is new to another one.
func (e Evidence) movedOut(old, now *Run) (names []string) {
	arrived := map[string]bool{}
	for _, check := range e.Checks {
		before := e.run(OldTests, check)
		after := e.run(Head, check)
		if before == nil || after == nil || after == now {
			continue
		}
		for _, test := range after.onlyIn(before) {
			arrived[titleOf(test)] = true
		}
	}
	for _, test := range old.onlyIn(now) {
		if arrived[titleOf(test)] {
			names = append(names, test.Name)
		}
	}
	return names
}

// nameWord leaves out words with digits, which may be chosen at random.
var nameWord = lazy.Regexp(`\b[\pL_]+\b`)

// isExtendedIn reports whether one of names has all the words of a name, as when a test gains a group or parameters.
func isExtendedIn(names []string, name string) bool {
	words := nameWord().FindAllString(name, -1)
	return slices.ContainsFunc(names, func(other string) bool {
		return len(missing(words, nameWord().FindAllString(other, -1))) == 0
	})
}
