package contract

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

const (
	loopDir     = ".loop"
	statePath   = ".loop/state.json"
	repairsDir  = ".loop/repair"
	receiptsDir = ".loop/receipts"
	rolloutPath = ".loop/rollout.jsonl"

	largestFile = 64 << 20
	searched    = 256 << 10 // how much of a file inspect looks through
	mostOfAKind = 100       // problems with one code in one file
)

// reader reads a workspace, and keeps what it finds wrong on the way.
type reader struct {
	files    fs.FS
	problems spine.Problems
	counts   map[[2]string]int
}

func newReader(files fs.FS) *reader { return &reader{files: files, counts: map[[2]string]int{}} }

func (r *reader) fail(file string, line int, code, what, fix string) {
	r.note(spine.Error, file, line, code, what, fix)
}

func (r *reader) note(severity spine.Severity, file string, line int, code, what, fix string) {
	kind := [2]string{file, code + string(severity)}
	r.counts[kind]++
	if r.counts[kind] == mostOfAKind {
		what += " (any more of this kind in this file are left out)"
	} else if r.counts[kind] > mostOfAKind {
		return
	}
	r.problems = append(r.problems, spine.Problem{File: file, Line: line, Severity: severity, Code: code, Message: what + "; " + fix})
}

func (r *reader) failures(file, code string) int {
	return r.counts[[2]string{file, code + string(spine.Error)}]
}

// skip reports, once, a file that is there and cannot be read.
func (r *reader) skip(name string, err error) {
	code := "unreadable_file"
	fix := "make it an ordinary, readable file in the workspace"
	if errors.Is(err, errOutside) {
		code = "outside_workspace"
		fix = "put the file itself in the workspace"
	}
	if !errors.Is(err, fs.ErrNotExist) && r.failures(name, code) == 0 {
		r.fail(name, 1, code, "cannot be read: "+cause(err).Error(), fix)
	}
}

// exists is also true of what cannot be read, which has a problem of its own.
func (r *reader) exists(name string) bool {
	_, err := fs.Stat(r.files, name)
	if err != nil {
		r.skip(name, err)
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// usable is true of a file or folder that is in the workspace.
func (r *reader) usable(name string) bool {
	_, err := fs.Stat(r.files, name)
	return err == nil
}

// either gives the usual place of a file, unless only the other exists.
func (r *reader) either(usual, other string) string {
	if !r.exists(usual) && r.exists(other) {
		return other
	}
	return usual
}

func (r *reader) inRoot(name string) string { return r.either(name, path.Join(loopDir, name)) }
func (r *reader) inLoop(name string) string { return r.either(path.Join(loopDir, name), name) }

func (r *reader) manifestPath() string { return r.inLoop("manifest.yaml") }
func (r *reader) terminalPath() string { return r.inLoop("terminal_state.json") }
func (r *reader) tasksPath() string    { return r.inRoot("TASKS.json") }
func (r *reader) runlogPath() string   { return r.inRoot("RUNLOG.md") }

// whole gives a file of no more than limit bytes.
func (r *reader) whole(name string, limit int64) ([]byte, bool) {
	raw, err := readUpTo(r.files, name, limit+1)
	if int64(len(raw)) > limit {
		r.fail(name, 1, "unreadable_file", fmt.Sprintf("is larger than %d MiB", limit>>20), "shorten it")
		return nil, false
	} else if err != nil {
		r.skip(name, err)
	}
	return raw, err == nil
}

// head gives the start of a file, or nothing.
func (r *reader) head(name string) string {
	raw, err := readUpTo(r.files, name, searched)
	if err != nil {
		r.skip(name, err)
	}
	return string(raw)
}

// readUpTo looks before it opens: to open a device or a pipe is already to act on it.
func readUpTo(files fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder, a pipe or a device")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), err
}

func (r *reader) entries(folder string) []fs.DirEntry {
	info, err := fs.Stat(r.files, folder)
	var entries []fs.DirEntry
	if err == nil && info.IsDir() {
		entries, err = fs.ReadDir(r.files, folder)
	}
	if err != nil {
		r.skip(folder, err)
	}
	return entries
}

// list gives, in order, the files of a folder whose names start and end so.
func (r *reader) list(folder, prefix, suffix string) (names []string) {
	for _, entry := range r.entries(folder) {
		if !entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names
}

// below gives the files at any depth of a folder, outside folders of the name left out. It enters no linked folder.
func (r *reader) below(folder, leftOut string) (names []string) {
	for _, entry := range r.entries(folder) {
		name := path.Join(folder, entry.Name())
		switch {
		case entry.Name() == leftOut:
		case entry.IsDir():
			names = append(names, r.below(name, leftOut)...)
		case entry.Type()&fs.ModeSymlink == 0 || r.exists(name):
			names = append(names, name)
		}
	}
	return names
}
