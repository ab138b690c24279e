package spine

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// beats runs the given number of beats, a day apart, that each finish an item. It gives their log entries.
func beats(t *testing.T, files fstest.MapFS, count int) (last *Spine, now time.Time, written []Entry) {
	now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for n := 1; n <= count; n++ {
		now = now.AddDate(0, 0, 1)
		s := Read(files, files, Paths{}, now)
		id := fmt.Sprint("T", n)
		trace, err := s.AddTrace(Trace{Item: id, Started: now})
		record := Record{Key: Key{"default", id}, Status: Done, LastRun: now}
		if n == 1 {
			record.Status = Covered
			record.Target = Target{Commit: "c", Trace: trace, Iteration: 1}
		}
		s.Ledger.Items = append(s.Ledger.Items, record)
		s.Append(Entry{At: now, Beat: "b" + id, Loop: "default", Item: id, Status: "completed", Outcome: Proposed, Artifacts: []string{"a", "b"}, Trace: trace})
		written = append(written, s.log.entries[len(s.log.entries)-1])
		s.Archive(now, 30*24*time.Hour)
		for _, err := range []error{err, s.Problems.Err(), s.AddBundle(Bundle{Task: id, Iteration: n}), s.AddReceipt(Receipt{At: now, Iteration: n})} {
			if err != nil {
				t.Fatal(err)
			}
		}
		for name, content := range s.Changes() {
			files[name] = (&fstest.MapFile{Data: content})
			if content == nil {
				delete(files, name)
			}
		}
	}
	return Read(files, files, Paths{}, now), now, written
}

func TestArchivingLosesAndAltersNothing(t *testing.T) {
	for log, theirs := range map[string]string{
		dotLog:  "# Run log\r\n\r\n## 2025-01-01T00:00:00Z — THEIRS-1\r\n\r\n- **Status:** completed\r\n\r\nA remark.\r\n",
		rootLog: "# Log\n\n{\"run_id\": \"2025-01-01T00:00:00Z\", \"pattern\": \"theirs\", \"tokens_estimate\": 5}\n",
	} {
		files := fstest.MapFS{log: {Data: []byte(theirs)}}
		s, now, written := beats(t, files, 260)
		history, err := s.History(now)
		if err != nil || !reflect.DeepEqual(history[1:], written) {
			t.Errorf("%s: %d entries read back of %d written: %v", log, len(history)-1, len(written), err)
		}
		if live := len(s.Log()); live > batch+keptEntries || live+s.Ledger.Archived.Entries != 261 || !strings.HasPrefix(string(files[log].Data), theirs) {
			t.Errorf("%s keeps %d entries, and counts %d as archived", log, live, s.Ledger.Archived.Entries)
		}
		for n := 1; n <= 261; n++ {
			id := fmt.Sprint("T", n)
			loops := s.FinishedBy(id)
			if inLedger := s.Ledger.Record(Key{"default", id}) != nil; (inLedger != slices.Contains(loops, "default")) != (n <= 260) {
				t.Errorf("%s: in the ledger %v, finished by %v", id, inLedger, loops)
			}
		}
		traces, _ := fs.Glob(files, tracesDir+"/*")
		bundles, _ := fs.Glob(files, bundlesDir+"/*")
		if len(s.Ledger.Items) > batch+keptRecords || len(traces) != 32 || !strings.HasSuffix(traces[0], "-T1.json") || len(bundles) != 32 || bundles[0] != bundlePath("T1", 1) {
			t.Errorf("%d records, %d traces from %s, and %d bundles are left", len(s.Ledger.Items), len(traces), traces[0], len(bundles))
		}
		delete(files, finishedPath)
		if lost := Read(files, files, Paths{}, now); lost.Problems.Err() == nil {
			t.Error("a lost list of finished items is no error")
		}
	}
}
