package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// largestFile is the size in bytes of the largest file that is read.
const largestFile = 1 << 20

// folder reads a project's files. One that cannot be read tells nothing, like one that is absent.
type folder struct{ files fs.FS }

func (f folder) sub(dir string) folder { return folder{subFolder{f.files, dir}} }

// subFolder is fs.Sub with Stat, without which a file would be opened, and so fetched, to see that it exists.
type subFolder struct {
	parent fs.FS
	dir    string
}

func (s subFolder) Open(name string) (fs.File, error) { return s.parent.Open(path.Join(s.dir, name)) }

func (s subFolder) Stat(name string) (fs.FileInfo, error) {
	return fs.Stat(s.parent, path.Join(s.dir, name))
}

func (s subFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := s.Stat(name); err != nil || !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return fs.ReadDir(s.parent, path.Join(s.dir, name))
}

func (f folder) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(f.files, pattern)
		names = append(names, matches...)
	}
	return names
}

func (f folder) has(patterns ...string) bool { return len(f.glob(patterns...)) > 0 }

// text gives the named files joined, with Unix line ends.
func (f folder) text(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		// Asked before opening, which may fetch the file, or block if it is a pipe.
		info, err := fs.Stat(f.files, name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			continue
		}
		if raw, err := fs.ReadFile(f.files, name); err == nil {
			text.WriteString(strings.ReplaceAll(textfile.Decode(raw), "\r\n", "\n") + "\n")
		}
	}
	return text.String()
}

// hasLock reports whether a lock file will be in a fresh checkout: a person's own folder may hold one that git ignores.
func (p project) hasLock(name string) bool { return p.has(name) && !p.ignores(name) }

// ignores reports whether a .gitignore names the file plainly.
func (p project) ignores(name string) bool {
	lines := strings.Fields(p.text(".gitignore") + p.root.text(".gitignore"))
	return slices.Contains(lines, name) || slices.Contains(lines, "/"+name)
}

// withoutNewLock makes an install leave no lock file in a project that keeps none, where it would join the change.
func (p project) withoutNewLock(install, lock string) string {
	if p.has(lock) || p.ignores(lock) {
		return install
	}
	return install + " && rm -f " + lock
}

// script gives the command that starts a script in the folder, also one that was committed without the right to run.
func (f folder) script(name string) string {
	if info, err := fs.Stat(f.files, name); err == nil && info.Mode()&0o100 == 0 {
		return "sh ./" + name
	}
	return "./" + name
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
