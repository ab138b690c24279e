package testresult

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
)

// walkLimit is how many files and folders of a worktree are looked at.
const walkLimit = 500_000

// holdsNoReports names the folders of other people's code, which can be very large.
var holdsNoReports = []string{".git", "node_modules", "vendor", ".venv", "venv", "site-packages", "__pycache__"}

// xmlFiles gives the time of each XML file in the worktree. It follows no symlink.
func xmlFiles(root *os.Root) map[string]time.Time {
	files := map[string]time.Time{}
	visited := 0
	_ = fs.WalkDir(root.FS(), "work", func(name string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case visited > walkLimit:
			return fs.SkipAll
		case err != nil:
			return nil //nolint:nilerr // a folder that cannot be read holds no report
		case entry.IsDir() && slices.Contains(holdsNoReports, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(name, ".xml"):
			if info, err := entry.Info(); err == nil {
				files[name] = info.ModTime()
			}
		}
		return nil
	})
	return files
}

// writtenXML names the XML files that the command wrote. Those that a build only copies, as test data, are left out.
func writtenXML(root *os.Root, before map[string]time.Time) []string {
	written := xmlFiles(root)
	maps.DeleteFunc(written, func(name string, modified time.Time) bool {
		copied := strings.Contains(name, "/test-classes/") || strings.Contains(name, "/build/resources/")
		return copied || modified.Equal(before[name])
	})
	return slices.Sorted(maps.Keys(written))
}

// letters drops what reporters spell in their own ways, such as the marks between a suite's name and a test's.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, name)
}

// repeats reports whether a JUnit file tells of tests that a hook has recorded, as pytest's --junitxml does.
// known is the letters of each recorded name, a line each. It goes by a sample of the file's tests.
func (c *collection) repeats(r report, known string) bool {
	const sampleSize = 20
	sample := r.titles[:min(len(r.titles), sampleSize)]
	found := 0
	for _, title := range sample {
		if strings.Contains(known, letters(c.clean(title))+"\n") {
			found++
		}
	}
	return known != "" && 2*found >= len(sample)
}

// addJUnit comes after the hooks' reports.
func (c *collection) addJUnit(files *reportFiles, names []string) {
	var known strings.Builder
	if len(names) > 0 {
		for name := range c.tests {
			known.WriteString(letters(name) + "\n")
		}
	}
	for _, name := range names {
		r := files.parse(name, parseJUnit)
		c.incomplete = c.incomplete || r.incomplete
		if r.runner != "" && !c.repeats(r, known.String()) {
			c.add(r)
		}
	}
}
