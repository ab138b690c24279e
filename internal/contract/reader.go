package contract

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	statePath = ".loop/state.json"

	headSize   = 256 << 10 // how much of a file inspect looks through
	maxOfAKind = 100       // problems with one code in one file
)

// reader reads a workspace, and keeps what it finds wrong on the way.
type reader struct {
	evidence.Reader
	problems spine.Problems
	counts   map[[2]string]int
}

func newReader(files fs.FS) *reader {
	r := &reader{counts: map[[2]string]int{}}
	r.Reader = evidence.Reader{Files: files, Unreadable: r.skip}
	return r
}

func (r *reader) fail(file string, line int, code, what, fix string) {
	r.note(spine.Error, file, line, code, what, fix)
}

func (r *reader) note(severity spine.Severity, file string, line int, code, what, fix string) {
	kind := [2]string{file, code + string(severity)}
	r.counts[kind]++
	if r.counts[kind] == maxOfAKind {
		what += " (any more of this kind in this file are left out)"
	} else if r.counts[kind] > maxOfAKind {
		return
	}
	problem := spine.Problem{File: file, Line: line, Severity: severity, Code: code, Message: what + "; " + fix}
	r.problems = append(r.problems, problem)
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
	_, err := fs.Stat(r.Files, name)
	if err != nil {
		r.skip(name, err)
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// usable is true of a file or folder that is in the workspace.
func (r *reader) usable(name string) bool {
	_, err := fs.Stat(r.Files, name)
	return err == nil
}

// either gives the usual place of a file, unless only the other exists.
func (r *reader) either(usual, other string) string {
	if !r.exists(usual) && r.exists(other) {
		return other
	}
	return usual
}

func (r *reader) inRoot(name string) string { return r.either(name, path.Join(evidence.LoopDir, name)) }
func (r *reader) inLoop(name string) string { return r.either(path.Join(evidence.LoopDir, name), name) }

func (r *reader) manifestPath() string { return r.inLoop("manifest.yaml") }
func (r *reader) terminalPath() string { return r.inLoop("terminal_state.json") }
func (r *reader) tasksPath() string    { return r.inRoot("TASKS.json") }
func (r *reader) runlogPath() string   { return r.inRoot("RUNLOG.md") }

// readFile gives a file of no more than limit bytes.
func (r *reader) readFile(name string, limit int64) ([]byte, bool) {
	raw, err := r.Read(name, limit)
	if errors.Is(err, evidence.ErrTooLarge) {
		r.fail(name, 1, "unreadable_file", fmt.Sprintf("is larger than %d MiB", limit>>20), "shorten it")
		return nil, false
	}
	if err != nil {
		r.skip(name, err)
	}
	return raw, err == nil
}

// head gives the start of a file, or nothing.
func (r *reader) head(name string) string {
	raw, err := r.Head(name, headSize)
	if err != nil {
		r.skip(name, err)
	}
	return string(raw)
}

// filesInLoop lists the files under .loop, outside folders of the name left out. A link to nothing is no file.
func (r *reader) filesInLoop(leftOut string) (names []string) {
	r.Walk(evidence.LoopDir, leftOut, func(name string, entry fs.DirEntry) {
		if entry.Type()&fs.ModeSymlink == 0 || r.exists(name) {
			names = append(names, name)
		}
	})
	return names
}
