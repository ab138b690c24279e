package evidence

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Overlay is a project's files, with those of the record taken from the branch that holds it.
type Overlay struct {
	Project, Record fs.FS
	InRecord        func(name string) bool
}

func (o Overlay) holder(name string) fs.FS {
	if o.InRecord(name) {
		return o.Record
	}
	return o.Project
}

// Open opens a file. Folders are read with ReadDir.
func (o Overlay) Open(name string) (fs.File, error) { return o.holder(name).Open(name) }

// Stat describes a file or folder.
func (o Overlay) Stat(name string) (fs.FileInfo, error) { return fs.Stat(o.holder(name), name) }

// ReadDir lists a folder, which may have files of both the project and the record.
func (o Overlay) ReadDir(dir string) ([]fs.DirEntry, error) {
	isRecord := func(entry fs.DirEntry) bool { return o.InRecord(path.Join(dir, entry.Name())) }
	entries, projectErr := fs.ReadDir(o.Project, dir)
	entries = slices.DeleteFunc(entries, isRecord)
	recorded, recordErr := fs.ReadDir(o.Record, dir)
	for _, entry := range recorded {
		if isRecord(entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	switch {
	case len(entries) > 0:
		return entries, nil
	case o.InRecord(dir):
		return nil, recordErr
	}
	return nil, projectErr
}
