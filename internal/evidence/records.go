package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// File is a record and where it is kept.
type File[T any] struct {
	Path   string
	Record T
}

// Records is all that beats have left on disk, archives included.
type Records struct {
	Traces   []File[spine.Trace]
	Repairs  []File[Repair]
	Receipts []spine.Receipt
	Archived []spine.Record // items that have left the ledger
	Problems spine.Problems // warnings of what could not be read

	reader  Reader
	bundles map[string][]spine.Bundle // by item, oldest first
	green   map[itemCommit]bool       // true if there is a green bundle
}

type itemCommit struct{ item, commit string }

// ReadRecords reads every record in files. One that is broken is left out, with a problem.
func ReadRecords(files fs.FS) *Records {
	r := &Records{bundles: map[string][]spine.Bundle{}, green: map[itemCommit]bool{}}
	r.reader = Reader{Files: files, Unreadable: r.unreadable}
	r.reader.Walk(LoopDir, "", func(name string, _ fs.DirEntry) {
		if InArchive(name) || spine.IsEvidence(name) {
			r.read(name)
		}
	})
	for _, bundles := range r.bundles {
		slices.SortStableFunc(bundles, func(a, b spine.Bundle) int { return a.Iteration - b.Iteration })
	}
	return r
}

func (r *Records) read(name string) {
	folder := path.Base(path.Dir(name))
	extension := path.Ext(name)
	switch {
	case InArchive(name) && IsYAML(name):
		text, _ := r.text(name)
		r.Archived = append(r.Archived, ArchivedItems(text)...)
	case extension == ".jsonl" && (folder == "receipts" || InArchive(name)):
		r.readReceipts(name)
	case extension != ".json":
	case folder == "traces":
		if trace, ok := readRecord[spine.Trace](r, name); ok {
			r.Traces = append(r.Traces, File[spine.Trace]{name, trace})
		}
	case folder == "repair":
		if repair, ok := readRecord[Repair](r, name); ok {
			r.Repairs = append(r.Repairs, File[Repair]{name, repair})
		}
	case IsBundle(name):
		r.readBundle(name)
	}
}

func (r *Records) text(name string) (text string, ok bool) {
	raw, err := r.reader.Read(name, LargestFile)
	if errors.Is(err, ErrTooLarge) || errors.Is(err, ErrNotPlain) {
		err = errors.New("it is not a plain file of up to 64 MB")
	}
	if err != nil {
		r.unreadable(name, err)
		return "", false
	}
	return textfile.Decode(raw), true
}

func readRecord[T any](r *Records, name string) (record T, ok bool) {
	text, ok := r.text(name)
	if !ok {
		return record, false
	}
	if line, code, err := decode([]byte(text), &record); err != nil {
		r.Problems = append(r.Problems, Broken(name, line, code, err))
		return record, false
	}
	return record, true
}

func (r *Records) readBundle(name string) {
	bundle, ok := readRecord[spine.Bundle](r, name)
	if !ok {
		return
	}
	r.bundles[bundle.Task] = append(r.bundles[bundle.Task], bundle)
	if isGreen(bundle) {
		r.green[itemCommit{bundle.Task, bundle.Commit}] = true
	}
}

func (r *Records) readReceipts(name string) {
	text, _ := r.text(name)
	day, _ := time.Parse(time.DateOnly, strings.TrimSuffix(path.Base(name), ".jsonl"))
	for number, line := range Lines([]byte(text)) {
		if InArchive(name) && !bytes.Contains(line, []byte("/receipt@")) {
			continue // an archive holds other records too
		}
		receipt := spine.Receipt{At: day}
		if _, code, err := decode(line, &receipt); err != nil {
			r.Problems = append(r.Problems, Broken(name, number, code, err))
			continue
		}
		r.Receipts = append(r.Receipts, receipt)
	}
}

// decode parses one JSON object. With an error it gives the line and the code of the problem.
func decode(raw []byte, record any) (line int, code string, err error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(raw[:min(int(offset), len(raw))], []byte("\n")) }
	err = json.Unmarshal(raw, record)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return lineAt(max(0, syntax.Offset-1)), "invalid_json", err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{")) {
		return 1, "invalid_json", errors.New("it is not a JSON object")
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return lineAt(wrong.Offset), "schema_violation", fmt.Errorf("%s cannot be this %s", wrong.Field, wrong.Value)
	}
	return 1, "schema_violation", err
}

func (r *Records) unreadable(name string, err error) {
	r.Problems = append(r.Problems, Broken(name, 1, "unreadable_file", err))
}

// Broken is the warning for a record that cannot be read.
func Broken(name string, line int, code string, err error) spine.Problem {
	message := fmt.Sprintf("the record cannot be read: %v; %s", err, RestoreFromGit(name))
	return spine.Problem{File: name, Line: line, Severity: spine.Warning, Code: code, Message: message}
}

// RestoreFromGit is the remedy for a record that is damaged.
func RestoreFromGit(name string) string {
	return "restore it from the last good commit (git log -- " + name + ")"
}

// IsYAML reports whether a file is named as YAML.
func IsYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// ArchivedItems reads each YAML document in text that is a ledger, or a list of a ledger's items.
func ArchivedItems(text string) (items []spine.Record) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return items
		}
		var ledger spine.Ledger
		if document.Decode(&ledger) == nil || document.Decode(&ledger.Items) == nil {
			items = append(items, ledger.Items...)
		}
	}
}
