package tasks

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const knownFormats = "the formats are Kiro's and spec-kit's tasks.md, Ralph's fix_plan.md and prd.json, " +
	"Task Master's tasks.json, beads' issues.jsonl, Backlog.md's folder, and a TODO.md with \"- [ ]\" boxes"

// Read gives the tasks at a path. It never fails: what is wrong is in Problems, and with an error there are no tasks.
func Read(files fs.FS, name string, encoding spine.Encoding) *List {
	l := &List{Path: path.Clean(name), documents: map[string]*document{}}
	l.read(files, encoding)
	if l.Problems.Err() != nil {
		l.Tasks = nil
		return l
	}
	l.dissolveGroups()
	l.identify()
	l.sortTasks()
	return l
}

func (l *List) read(files fs.FS, encoding spine.Encoding) {
	info, err := fs.Stat(files, l.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		l.readMissing(files)
	case err != nil || !info.IsDir():
		l.readFile(files, encoding)
	case isBacklog(files, l.Path):
		l.readBacklog(files, encoding)
	default:
		l.readFolder(files, encoding)
	}
}

func (l *List) readMissing(files fs.FS) {
	// Git keeps no empty folder, so Backlog.md's goes when its last task is put away.
	if path.Base(l.Path) == "tasks" && exists(files, path.Join(path.Dir(l.Path), "completed")) {
		l.Format = backlogFormat
		return
	}
	fix := "commit it, or correct the path"
	if found := Find(files); len(found) > 0 {
		fix = "commit it, or use one of " + some(found)
	}
	l.refuse(l.Path, 0, "missing_file", "tasks names this, but it does not exist; "+fix)
}

// readFolder reads the one list that a folder holds.
func (l *List) readFolder(files fs.FS, encoding spine.Encoding) {
	found := findIn(files, l.Path, "tasks.md", "*/tasks.md", "specs/*/tasks.md", "tasks.json", "tasks/tasks.json",
		"issues.jsonl", "prd.json", "fix_plan.md", "TODO.md")
	if below := path.Join(l.Path, "tasks"); isBacklog(files, below) {
		found = append(found, below)
	}
	switch len(found) {
	case 0:
		l.refuse(l.Path, 0, "unknown_format", "this folder holds no task file; "+knownFormats)
	case 1:
		l.Path = found[0]
		l.read(files, encoding)
	default:
		l.refuse(l.Path, 0, "unknown_format", "this folder holds several lists of tasks; name one of "+some(found))
	}
}

func (l *List) readFile(files fs.FS, encoding spine.Encoding) {
	d := l.open(files, l.Path, encoding)
	if d == nil {
		return
	}
	if textfile.IsJSON(d.path, d.text) {
		l.IsJSON = true
		l.readJSON(files, d)
	} else {
		l.readMarkdown(d)
	}
	if l.Format == "" && l.Problems.Err() == nil {
		l.refuse(l.Path, 1, "unknown_format", "nothing here could be a task; "+knownFormats)
	}
	l.beside = findIn(files, path.Dir(l.Path), l.beside...)
}

// Find gives the paths at which the tools usually keep their tasks, and that exist.
func Find(files fs.FS) []string {
	found := findIn(files, ".", ".kiro/specs/*/tasks.md", "specs/*/tasks.md", ".taskmaster/tasks/tasks.json",
		".beads/issues.jsonl", "prd.json", "scripts/ralph/prd.json", ".ralph/fix_plan.md", "fix_plan.md",
		"@fix_plan.md", "IMPLEMENTATION_PLAN.md", "TODO.md")
	if isBacklog(files, "backlog/tasks") {
		found = append(found, "backlog/tasks")
	}
	return found
}

// findIn gives the paths below a folder that match the patterns.
func findIn(files fs.FS, dir string, patterns ...string) []string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	var found []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(files, path.Join(literal, pattern)) // the patterns are valid
		found = append(found, matches...)
	}
	return found
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

// some lists the first few of many paths.
func some(paths []string) string {
	const most = 10
	if len(paths) > most {
		paths = append(slices.Clone(paths[:most]), "…")
	}
	return strings.Join(paths, ", ")
}
