package spine

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/loopbeat/loopbeat/budget"
)

// TestFormat1OpensWhole writes each record again as it was read, so that no field can have been dropped.
func TestFormat1OpensWhole(t *testing.T) {
	stored, err := txtar.ParseFile("testdata/format-1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := txtar.FS(stored)
	now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	s := Read(files, files, Paths{}, now)
	if len(s.Problems)+len(s.Changes()) > 0 {
		t.Fatalf("problems %v, and changes to %d files", s.Problems, len(s.Changes()))
	}
	again := Records{state: files, written: Files{LedgerPath: append([]byte(ledgerHeader), toYAML(s.Ledger)...)}}
	for _, receipt := range s.Receipts {
		line, _ := json.Marshal(receipt)
		again.written[receiptsPath(receipt.At)] = append(append(again.written[receiptsPath(receipt.At)], line...), '\n')
	}
	for _, file := range stored.Files {
		switch path.Dir(file.Name) {
		case tracesDir:
			trace, _ := s.Trace(file.Name)
			name, _ := again.AddTrace(trace)
			again.written[file.Name] = again.written[name]
		case archiveDir:
			if path.Ext(file.Name) == ".yaml" {
				moved, _ := readLedger(fstest.MapFS{LedgerPath: {Data: file.Data}})
				again.written[file.Name] = toYAML(moved)
			}
		case plansDir:
			plan, _ := s.Plan(file.Name)
			again.written[file.Name] = toYAML(plan)
		}
	}
	compared := 0
	for name, content := range again.written {
		if want, err := fs.ReadFile(files, name); err == nil {
			compared++
			if !bytes.Equal(content, want) {
				t.Errorf("%s is written again as\n%s", name, content)
			}
		}
	}
	history, err := s.History(now)
	for _, entry := range history {
		if !bytes.Contains(txtar.Format(stored), []byte(entry.markdown())) {
			t.Errorf("an entry is written again as\n%s", entry.markdown())
		}
	}
	spent := budget.Sum(s.Charges(now), "", now).Daily
	if compared != 15 || err != nil || len(history) != 7 || spent.Runs != 8 || spent.Tokens != 117_000 || spent.Cost != 6_100_000 {
		t.Errorf("%d files compared, %d log entries (%v), and %+v spent", compared, len(history), err, spent)
	}
	if len(s.FinishedBy("T1")) != 1 || len(s.Budget.Pauses("default", now)) != 1 || len(s.State.Items(Queue)) != 6 {
		t.Errorf("T1 was finished by %v, the pauses are %v, the queue is %v", s.FinishedBy("T1"), s.Budget.Pauses("default", now), s.State.Items(Queue))
	}
}

func TestFormat1KeepsEveryField(t *testing.T) {
	stored, err := txtar.ParseFile("testdata/format-1-fields.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := txtar.FS(stored)
	ledger, read := readLedger(files)
	again := Records{state: files, written: Files{}}
	trace, _ := again.Trace(stored.Files[1].Name)
	name, _ := again.AddTrace(trace)
	for i, content := range [][]byte{toYAML(ledger), again.written[name]} {
		if file := stored.Files[i]; !bytes.Equal(content, file.Data) {
			t.Errorf("%s is written again as\n%s\n%v", file.Name, content, read.problems)
		}
	}
}
