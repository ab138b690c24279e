package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// sizeLimit is the largest file or folder that is read, in megabytes. It is the state file's.
const sizeLimit = 8

// document is one task file.
type document struct {
	path     string
	raw      []byte
	text     string // decoded, with LF line ends
	encoding textfile.Encoding
	starts   []int // the offset in text of each line
}

// splice replaces the bytes from and to of a decoded line, whose number counts from 1.
type splice struct {
	line, from, to int
	text           string
}

// open reads a file of the list. It gives nil, and notes why, if the file cannot be trusted.
func (l *List) open(files fs.FS, name string, encoding spine.Encoding) *document {
	raw, err := textfile.ReadUpTo(files, name, sizeLimit<<20)
	if errors.Is(err, textfile.ErrTooLarge) {
		l.refuseSize(name)
		return nil
	}
	if err != nil {
		l.refuse(name, 1, "unreadable", err.Error()+"; make it a plain file that can be read")
		return nil
	}
	text, problems := encoding.Decode(name, raw)
	l.Problems = append(l.Problems, problems...)
	if problems.Err() != nil {
		return nil
	}
	if line := textfile.Conflict(text); line > 0 {
		l.refuse(name, line, "merge_conflict", "merge-conflict markers start here; "+
			"keep what is right of each side and remove the <<<<<<<, ======= and >>>>>>> lines")
		return nil
	}
	d := &document{path: name, raw: raw, text: text}
	d.encoding, _ = textfile.Named(string(encoding)) // the config has refused an unknown name
	offset := 0
	for line := range strings.SplitSeq(text, "\n") {
		d.starts = append(d.starts, offset)
		offset += len(line) + 1
	}
	l.documents[name] = d
	return d
}

func (l *List) refuseSize(name string) {
	message := fmt.Sprintf("it is over the limit of %d MB; move what is old to another place", sizeLimit)
	l.refuse(name, 1, "too_large", message)
}

func (l *List) refuse(file string, line int, code, message string) {
	problem := spine.Problem{File: file, Line: line, Severity: spine.Error, Code: code, Message: message}
	l.Problems = append(l.Problems, problem)
}

func (l *List) warn(file string, line int, message string) {
	problem := spine.Problem{File: file, Line: line, Severity: spine.Warning, Code: "not_queued", Message: message}
	l.Problems = append(l.Problems, problem)
}

// lineAt gives the number of the line that holds an offset of the text.
func (d *document) lineAt(offset int) int {
	after, _ := slices.BinarySearch(d.starts, offset+1)
	return after
}

// replace gives the mark that puts text in place of so many bytes of one line.
func (d *document) replace(offset, size int, text string) []splice {
	line := d.lineAt(offset)
	from := offset - d.starts[line-1]
	return []splice{{line: line, from: from, to: from + size, text: text}}
}

// with gives the file with splices made, and every other byte as it was.
func (d *document) with(splices []splice) []byte {
	// Each splice leaves in place what lies to its left.
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.line-b.line, b.from-a.from) })
	file := d.encoding.Open(d.raw)
	lines := file.Lines()
	for _, s := range splices {
		lines[s.line-1].Splice(s.from, s.to, s.text)
	}
	return file.Bytes()
}

// marked gives the files that change when tasks are marked done.
func (l *List) marked(tasks []Task) spine.Files {
	splices := map[string][]splice{}
	for _, task := range tasks {
		splices[task.File] = append(splices[task.File], task.mark...)
	}
	files := spine.Files{}
	for name, ofFile := range splices {
		if len(ofFile) > 0 {
			files[name] = l.documents[name].with(ofFile)
		}
	}
	return files
}
