package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const largestRecord = 64 << 20

// filed is a record and where it is kept.
type filed[T any] struct {
	path   string
	record T
}

// repairRecord is what metrics reads of one.
type repairRecord struct {
	Iteration  int                     `json:"iteration_id"`
	Task       string                  `json:"task"`
	Before     struct{ Score float64 } `json:"verification_before"`
	After      struct{ Score float64 } `json:"verification_after"`
	Productive bool                    `json:"productive"`
}

// evidence is all that beats have left on disk, archives included.
type evidence struct {
	traces   []filed[spine.Trace]
	bundles  map[string][]filed[spine.Bundle] // by item, oldest first
	repairs  []filed[repairRecord]
	green    map[[2]string]bool // by item and commit
	receipts []spine.Receipt
	records  []spine.Record
	problems spine.Problems
}

func readEvidence(s Subject) *evidence {
	e := &evidence{bundles: map[string][]filed[spine.Bundle]{}, green: map[[2]string]bool{}}
	archived := archive{texts: map[string]string{}}
	_ = fs.WalkDir(s.Files, ".loop", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			e.broken(name, 1, "unreadable_file", err)
		case entry.IsDir():
		case inArchive(name) && isYAML(name):
			archived.texts[name], _ = e.text(s.Files, name)
		case inArchive(name) || spine.IsEvidence(name):
			e.read(s.Files, name)
		}
		return nil
	})
	for _, bundles := range e.bundles {
		slices.SortStableFunc(bundles, func(a, b filed[spine.Bundle]) int { return a.record.Iteration - b.record.Iteration })
	}
	e.records = append(archivedRecords(archived), s.Spine.Ledger.Items...)
	return e
}

func (e *evidence) read(files fs.FS, name string) {
	switch folder, kind := path.Base(path.Dir(name)), path.Ext(name); {
	case kind == ".jsonl" && (folder == "receipts" || inArchive(name)):
		e.readReceipts(files, name)
	case kind != ".json":
	case folder == "traces":
		e.traces = append(e.traces, readRecord[spine.Trace](e, files, name)...)
	case folder == "repair":
		e.repairs = append(e.repairs, readRecord[repairRecord](e, files, name)...)
	case strings.HasPrefix(path.Base(name), "verify-"):
		for _, bundle := range readRecord[spine.Bundle](e, files, name) {
			e.bundles[bundle.record.Task] = append(e.bundles[bundle.record.Task], bundle)
			if isGreen(bundle.record) {
				e.green[[2]string{bundle.record.Task, bundle.record.Commit}] = true
			}
		}
	}
}

func (e *evidence) text(files fs.FS, name string) (text string, ok bool) {
	var raw []byte
	info, err := fs.Stat(files, name)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > largestRecord) {
		err = errors.New("it is not a plain file of up to 64 MB")
	} else if err == nil {
		raw, err = fs.ReadFile(files, name)
	}
	if err != nil {
		e.broken(name, 1, "unreadable_file", err)
	}
	return textfile.Decode(raw), err == nil
}

// readRecord gives the file's one record, or none if it is broken.
func readRecord[T any](e *evidence, files fs.FS, name string) []filed[T] {
	text, ok := e.text(files, name)
	if !ok {
		return nil
	}
	var record T
	if line, code, err := decodeRecord(text, &record); err != nil {
		e.broken(name, line, code, err)
		return nil
	}
	return []filed[T]{{name, record}}
}

func (e *evidence) readReceipts(files fs.FS, name string) {
	text, _ := e.text(files, name)
	day, _ := time.Parse(time.DateOnly, strings.TrimSuffix(path.Base(name), ".jsonl"))
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" || inArchive(name) && !strings.Contains(line, "/receipt@") {
			continue
		}
		receipt := spine.Receipt{At: day}
		if _, code, err := decodeRecord(line, &receipt); err != nil {
			e.broken(name, i+1, code, err)
		} else {
			e.receipts = append(e.receipts, receipt)
		}
	}
}

func decodeRecord[T any](text string, record *T) (line int, code string, err error) {
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	err = json.Unmarshal([]byte(text), record)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return lineAt(syntax.Offset - min(1, syntax.Offset)), "invalid_json", err
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return 1, "invalid_json", errors.New("it is not a JSON object")
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return lineAt(wrong.Offset), "schema_violation", fmt.Errorf("%s cannot be this %s", wrong.Field, wrong.Value)
	}
	return 1, "schema_violation", err
}

func (e *evidence) broken(name string, line int, code string, err error) {
	e.problems = append(e.problems, spine.Problem{
		File: name, Line: line, Severity: spine.Warning, Code: code, Message: fmt.Sprintf("the record cannot be read: %v; %s", err, restoreFromGit(name)),
	})
}

func restoreFromGit(name string) string {
	return "restore it from the last good commit (git log -- " + name + ")"
}

func passing(checks []spine.Check) (passed int) {
	for _, check := range checks {
		if check.Result == spine.Passed && check.ExitCode == 0 {
			passed++
		}
	}
	return passed
}

func allPass(checks []spine.Check) bool { return passing(checks) == len(checks) }

// scoreOf is the share of a bundle's commands that passed, whatever it says of itself.
func scoreOf(bundle spine.Bundle) float64 {
	return float64(passing(bundle.Checks)) / float64(max(1, len(bundle.Checks)))
}

func isGreen(bundle spine.Bundle) bool { return scoreOf(bundle) == 1 && bundle.Outcome == "PASS" }

// anchors gives the verifications on either side of a repair.
func (e *evidence) anchors(repair repairRecord) (before, after spine.Bundle, found bool) {
	bundles := e.bundles[repair.Task]
	at, found := slices.BinarySearchFunc(bundles, repair.Iteration, func(b filed[spine.Bundle], iteration int) int { return b.record.Iteration - iteration })
	if !found || at == 0 || isGreen(bundles[at-1].record) {
		return before, after, false
	}
	return bundles[at-1].record, bundles[at].record, true
}

// misstates reports whether a repair record says anything that its bundles do not.
func (r repairRecord) misstates(before, after spine.Bundle) bool {
	return r.Before.Score != scoreOf(before) || r.After.Score != scoreOf(after) || r.Productive != (scoreOf(after) > scoreOf(before))
}
