package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"
)

func TestReadRefusesWhatIsTooLargeOrNoPlainFile(t *testing.T) {
	r := Reader{Files: fstest.MapFS{"four": {Data: []byte("1234")}, "pipe": {Mode: fs.ModeNamedPipe}}}
	if raw, err := r.Read("four", 4); string(raw) != "1234" || err != nil {
		t.Errorf("at the limit: %q, %v", raw, err)
	}
	if _, err := r.Read("four", 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := r.Read("pipe", 4); !errors.Is(err, ErrNotPlain) {
		t.Errorf("a pipe: %v", err)
	}
}

func TestRecordsAreReadFromArchivesTooAndBrokenOnesAreNamed(t *testing.T) {
	r := ReadRecords(fstest.MapFS{
		".loop/receipts/2030-05-01.jsonl": {Data: []byte("{}\r\n\n{oops\n")},
		".loop/archive/old.jsonl":         {Data: []byte(`{"schema": "loop-engineer/receipt@1"}` + "\nanother record\n")},
		".loop/archive/items.yaml":        {Data: []byte("- {id: T1}\n---\nitems: [{id: T2}]\n")},
		".loop/archive/traces/a.json":     {Data: []byte("{}")},
		".loop/traces/b.json":             {Data: []byte("[]")},
	})
	got := fmt.Sprintf("%d receipts, %d items, %d trace", len(r.Receipts), len(r.Archived), len(r.Traces))
	for _, p := range r.Problems {
		got += fmt.Sprintf("; %s:%d %s", p.File, p.Line, p.Code)
	}
	want := "2 receipts, 2 items, 1 trace; " +
		".loop/receipts/2030-05-01.jsonl:3 invalid_json; .loop/traces/b.json:1 invalid_json"
	if got != want {
		t.Errorf("got %s", got)
	}
}
