package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// reading remembers what each file held when it was first opened, so that an update can tell if it has been saved since.
type reading struct {
	fs.FS
	first sync.Map // name to content
}

// largestRemembered is more than the spine reads of any file.
const largestRemembered = 128 << 20

func (r *reading) Open(name string) (fs.File, error) {
	if _, seen := r.first.Load(name); !seen {
		if info, err := r.Stat(name); err != nil || info.Mode().IsRegular() && info.Size() <= largestRemembered {
			content, _ := fs.ReadFile(r.FS, name)
			r.first.Store(name, content)
		}
	}
	return r.FS.Open(name)
}

func (r *reading) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(r.FS, name) }
func (r *reading) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) }

// check gives what a file holds, and whether that is what was read.
func (r *reading) check(name string) (content []byte, same bool) {
	content, _ = fs.ReadFile(r.FS, name)
	first, seen := r.first.Load(name)
	return content, !seen || bytes.Equal(first.([]byte), content)
}

func (d *desk) writeFiles(j journal) error {
	for name := range j.Files {
		now := d.read(name)
		content := j.onto(name, now)
		if bytes.Equal(content, now) && (content == nil) == (now == nil) {
			continue
		}
		if err := replace(filepath.Join(d.root, name), content); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
	}
	return nil
}

// onto gives what a file should hold, given what it holds now. If a person has saved it since it was read, a state
// file is merged and an addition goes at the end. Any other change gives way to theirs.
func (j journal) onto(name string, now []byte) []byte {
	if bytes.Equal(now, j.Before[name]) {
		return j.Files[name]
	}
	before := inFormOf(now, j.Before[name])
	ours := inFormOf(now, j.Files[name])
	added, isAddition := bytes.CutPrefix(ours, before)
	switch {
	case bytes.Equal(now, before):
		return ours
	case now == nil || ours == nil:
		return now
	case slices.Contains(j.States, name):
		return j.Encoding.MergeState(before, ours, now)
	case isAddition && len(before) > 0 && bytes.HasSuffix(now, []byte("\n")) && !bytes.Contains(now, added):
		return slices.Concat(now, added)
	}
	return now
}

// inFormOf gives content that has only LF the line endings of a file that has only CRLF.
func inFormOf(file, content []byte) []byte {
	lf := []byte("\n")
	crlf := []byte("\r\n")
	if lines := bytes.Count(file, lf); lines == 0 || lines != bytes.Count(file, crlf) || len(content) == 0 || bytes.Contains(content, crlf) {
		return content
	}
	return bytes.ReplaceAll(content, lf, crlf)
}

// replace writes a file atomically, through a symlink and with its mode kept. Nil removes it.
func replace(name string, content []byte) error {
	if content == nil {
		return os.RemoveAll(name)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
		name, _ = filepath.EvalSymlinks(name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".loopbeat-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close())
	if err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}
