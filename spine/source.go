package spine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// The largest files that are read, in megabytes.
const (
	stateLimit  = 8
	logLimit    = textfile.LogLimit >> 20
	policyLimit = 1
	ledgerLimit = textfile.LedgerLimit >> 20
)

// source is a file as it was read, or the place for one that does not exist.
type source struct {
	path     string
	exists   bool
	raw      []byte
	text     string
	encoding Encoding
	scanned  []markdown.Line
	problems Problems // why it cannot be trusted, and so is not written either
	warnings Problems
}

func newSource(name string, raw []byte, encoding Encoding) *source {
	text, problems := encoding.Decode(name, raw)
	s := &source{path: name, exists: true, raw: raw, text: text, encoding: encoding}
	if problems.Err() != nil {
		s.problems = problems
		return s
	}
	s.warnings = problems
	if line := textfile.Conflict(s.text); line > 0 {
		s.problems = Problems{errorAt(name, line, "merge_conflict",
			"merge-conflict markers start here; "+
				"keep what is right of each side and remove the <<<<<<<, ======= and >>>>>>> lines")}
	}
	return s
}

func (s *source) lines() []markdown.Line {
	if s.scanned == nil {
		s.scanned = markdown.Scan(s.text)
	}
	return s.scanned
}

func (s *source) change(files Files, content []byte) {
	if s.problems == nil && !bytes.Equal(content, s.raw) {
		files[s.path] = content
		if content == nil {
			files[s.path] = []byte{} // nil would delete it
		}
	}
}

// tree finds files in any letter case, and opens each at most once.
type tree struct {
	files    fs.FS
	encoding Encoding
	opened   map[string]*source
}

func newTree(files fs.FS, encoding Encoding) tree {
	return tree{files: files, encoding: encoding, opened: map[string]*source{}}
}

func (t tree) open(name string, megabytes int64) *source {
	if t.opened[name] == nil {
		t.opened[name] = t.read(name, megabytes)
	}
	return t.opened[name]
}

func (t tree) read(name string, megabytes int64) *source {
	name, err := t.spelling(name)
	if errors.Is(err, fs.ErrNotExist) {
		return &source{path: name}
	}
	var raw []byte
	if err == nil {
		raw, err = textfile.ReadUpTo(t.files, name, megabytes<<20)
	}
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		message := fmt.Sprintf("the file is over the limit of %d MB; move what is old to another file", megabytes)
		return unusable(name, "too_large", message)
	case err != nil:
		return unusable(name, "unreadable", err.Error()+"; make it a plain file that can be read")
	}
	return newSource(name, raw, t.encoding)
}

func unusable(name, code, message string) *source {
	return &source{path: name, exists: true, problems: Problems{errorAt(name, 1, code, message)}}
}

// spelling gives a path as the tree spells it, as far as it exists. The exact spelling is preferred.
func (t tree) spelling(name string) (string, error) {
	found := "."
	parts := strings.Split(path.Clean(name), "/")
	for i, part := range parts {
		entries, err := fs.ReadDir(t.files, found)
		match := ""
		for _, entry := range entries {
			if entry.Name() == part || match == "" && strings.EqualFold(entry.Name(), part) {
				match = entry.Name()
			}
		}
		if match == "" {
			if err == nil {
				err = fs.ErrNotExist
			}
			return path.Join(found, path.Join(parts[i:]...)), err
		}
		found = path.Join(found, match)
	}
	return found, nil
}

func errorAt(file string, line int, code, message string) Problem {
	return Problem{File: file, Line: line, Severity: Error, Code: code, Message: message}
}

func warningAt(file string, line int, code, message string) Problem {
	return Problem{File: file, Line: line, Severity: Warning, Code: code, Message: message}
}
