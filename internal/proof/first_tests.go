package proof

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// hadNoTests reports whether the change brings a check its first tests. Such a check fails without them,
// and that is no failure of an old test.
func (e Evidence) hadNoTests(check spine.Command) bool {
	old := e.run(OldTests, check)
	if old == nil || len(old.Tests) > 0 || e.atStart(check) == spine.Passed {
		return false
	}
	namesNewTests := slices.ContainsFunc(commandWord().FindAllString(check.Run, -1), e.isNewTestPath)
	return namesNewTests || definesName(e.newTests, check.Run) || !e.baseHasTests()
}

var commandWord = lazy.Regexp(`[\w./-]+`)

// isNewTestPath reports whether a word is a file, a folder or a Python module of tests that the base lacks.
func (e Evidence) isNewTestPath(word string) bool {
	module := strings.ReplaceAll(word, ".", "/") + ".py"
	name := path.Clean(word)
	for _, file := range e.testFiles {
		if !file.isNew {
			continue
		}
		if file.path == name || file.path == module {
			return true
		}
		if strings.HasPrefix(file.path, name+"/") {
			_, err := fs.Stat(e.Base, name)
			return err != nil
		}
	}
	return false
}

func (e Evidence) baseHasTests() bool {
	return slices.ContainsFunc(testSources(e.Base, ""), func(name string) bool {
		if RoleOf(name) == Test {
			return true
		}
		data, _ := fs.ReadFile(e.Base, name)
		return inlineTests().Match(data)
	})
}
