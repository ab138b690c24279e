package spine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

const (
	archiveDir   = ".loop/archive"
	archivedLogs = archiveDir + "/run-log-*.md"
	finishedPath = archiveDir + "/finished.txt"

	// History is moved in batches, so that most beats touch no archive.
	batch       = 100
	keptEntries = 50
	keptRecords = 20
)

// Archive keeps a beat's cost level as history grows. Old log entries and finished records move
// whole to files named by the day, and evidence older than retention leaves the tree.
// It gives the records that it moved.
func (s *Spine) Archive(now time.Time, retention time.Duration) (moved []Record) {
	for _, name := range s.Expired(s.state, now.Add(-retention)) {
		s.written[name] = nil
	}
	if s.Contract != nil { // its totals and its evidence are worked out from every entry and record
		return nil
	}
	s.archiveLog(now)
	return s.archiveRecords(now)
}

func (s *Spine) archiveRecords(now time.Time) (moved []Record) {
	for _, record := range s.Ledger.Items {
		// A goal's record, which has its loop's name, is needed to tell a new goal from the old.
		if record.Status == Done && record.ID != record.Loop {
			moved = append(moved, record)
		}
	}
	if len(moved) < batch+keptRecords {
		return nil
	}
	slices.SortStableFunc(moved, func(a, b Record) int { return a.LastRun.Compare(b.LastRun) })
	moved = moved[:len(moved)-keptRecords]
	index := []byte(s.finished.text)
	gone := map[Key]bool{}
	for _, record := range moved {
		gone[record.Key] = true
		index = fmt.Appendf(index, "%s %s\n", record.Loop, record.ID)
		if record.Task != "" {
			index = fmt.Appendf(index, "%s %s\n", record.Loop, record.Task)
		}
	}
	s.written[finishedPath] = index
	s.finished = &finishedList{text: string(index)}
	archived := toYAML(Ledger{Version: formatVersion, Items: moved})
	s.add(archiveDir, "ledger-"+now.Format(time.DateOnly), ".yaml", archived)
	s.Ledger.Items = slices.DeleteFunc(s.Ledger.Items, func(r Record) bool { return gone[r.Key] })
	s.Ledger.Archived.Items += len(moved)
	return moved
}

// FinishedBy gives the loops whose archived records have an id, or have it as their Task.
func (r *Records) FinishedBy(id string) []string { return r.finished.find(id) }

// readFinished insists on the list once there is one: without it, finished items would be done again.
func readFinished(state fs.FS, ledger Ledger) (*finishedList, Problems) {
	if ledger.Archived.Items == 0 {
		return &finishedList{}, nil
	}
	raw, err := fs.ReadFile(state, finishedPath)
	if err != nil {
		return &finishedList{}, Problems{unreadableRecord(finishedPath, err)}
	}
	return &finishedList{text: textfile.Decode(raw)}, nil
}

// finishedList is searched as text while few ids are asked for, since indexing years of them costs more.
type finishedList struct {
	text  string
	asked int
	byID  map[string][]string
}

func (f *finishedList) find(id string) []string {
	f.asked++
	if f.byID == nil && f.asked < batch && !strings.Contains(f.text, " "+id+"\n") {
		return nil
	}
	if f.byID == nil {
		f.byID = map[string][]string{}
		for line := range strings.Lines(f.text) {
			loop, id, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			f.byID[id] = append(f.byID[id], loop)
		}
	}
	return f.byID[id]
}

const (
	ownMarkdownEntry = `^## \d{4}-\S+ .*\n(?:\r?\n)?` + // the heading
		`(?:(?:- \*\*|  - ).*\n)*?` + // its fields
		`- \*\*Loopbeat claim:.*\n(?:\r?\n)?`
	ownJSONEntry = `^\{.*"loopbeat":\{.*\n`
)

// ownEntry matches one of our entries in either form, up to where any other text starts.
var ownEntry = lazy.Regexp(`(?m)` + ownMarkdownEntry + `|` + ownJSONEntry)

// archiveLog moves only our own entries, which no cap counts. What others wrote stays where they put it.
func (s *Spine) archiveLog(now time.Time) {
	log := s.log
	if len(log.entries) < batch+keptEntries || log.source.problems != nil || log.kept != nil {
		return
	}
	raw := log.source.raw
	spans := ownEntry().FindAllIndex(raw, -1)
	if len(spans) < batch+keptEntries {
		return
	}
	var moved []byte
	from := 0
	for _, span := range spans[:len(spans)-keptEntries] {
		log.kept = append(log.kept, raw[from:span[0]]...)
		moved = append(moved, raw[span[0]:span[1]]...)
		from = span[1]
	}
	log.kept = append(log.kept, raw[from:]...)
	s.add(archiveDir, "run-log-"+now.Format(time.DateOnly), ".md", moved)
	s.Ledger.Archived.Entries += len(spans) - keptEntries
}

// withoutArchived gives the base's log less the entries that we have archived, or nil if it has none of them.
// It opens only the archives that are late enough to hold one.
func (s *Spine) withoutArchived(theirs *runLog) []byte {
	have := indexOf(s.log.entries)
	first := slices.IndexFunc(theirs.entries, func(e Entry) bool {
		_, found := have.take(e)
		return !found && e.Beat != ""
	})
	if first < 0 {
		return nil
	}
	earliest := path.Join(archiveDir, "run-log-"+theirs.entries[first].At.Format(time.DateOnly))
	archived := map[string]bool{}
	names, _ := fs.Glob(s.state, archivedLogs)
	for _, name := range names {
		if name >= earliest {
			raw, _ := fs.ReadFile(s.state, name)
			for _, entry := range ownEntry().FindAll(raw, -1) {
				archived[string(bytes.TrimSpace(entry))] = true
			}
		}
	}
	if len(archived) == 0 {
		return nil
	}
	return ownEntry().ReplaceAllFunc(theirs.source.raw, func(entry []byte) []byte {
		if archived[string(bytes.TrimSpace(entry))] {
			return nil
		}
		return entry
	})
}

// History is Log with the archived entries too. It opens every archive, so no beat calls it.
func (s *Spine) History(now time.Time) ([]Entry, error) {
	names, err := fs.Glob(s.state, archivedLogs)
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var entries []Entry
	for _, name := range names {
		raw, unread := fs.ReadFile(s.state, name)
		entries = append(entries, newLog(newSource(name, raw, s.Paths.Encoding), now).entries...)
		err = errors.Join(err, unread)
	}
	// Where the state branch has been merged back, an entry may be both here and in an archive.
	archived := indexOf(entries)
	for _, e := range s.log.entries {
		if _, twice := archived.take(e); !twice {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries, err
}

var iterationInName = lazy.Regexp(`(\d+)\.json$`)

// Expired lists the evidence in files that is from before a time, unless unfinished work or a contract rests on it.
func (s *Spine) Expired(files fs.FS, before time.Time) (names []string) {
	before = before.UTC().Truncate(24 * time.Hour) // so that a beat's trace and its bundles go together
	needed := map[string]bool{}
	for _, record := range s.Ledger.Items {
		if record.Status != Done && record.Checkpoint != nil {
			needed[record.Checkpoint.Plan] = true
		}
		if target := record.Target; target.Live() {
			bundle := bundlePath(record.ID, target.Iteration)
			needed[target.Trace] = true
			needed[bundle] = true
			needed[strings.Replace(bundle, "verify-", "holdout-", 1)] = true
		}
	}
	list := func(dir string, isOld func(name string) bool) (count int) {
		entries, _ := fs.ReadDir(files, dir)
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); isOld(entry.Name()) && !needed[name] {
				names = append(names, name)
				count++
			}
		}
		return count
	}
	stampedBefore := func(name string) bool {
		at, err := time.Parse(stampForm, name[:min(len(name), len(stampForm))])
		return err == nil && at.Before(before)
	}
	list(plansDir, stampedBefore)
	if list(tracesDir, stampedBefore) == 0 || s.Contract != nil {
		return names
	}
	last := s.lastIterationBefore(before)
	for _, dir := range []string{bundlesDir, repairsDir} {
		list(dir, func(name string) bool {
			number, err := strconv.Atoi(append(iterationInName().FindStringSubmatch(name), "", "")[1])
			return err == nil && number <= last
		})
	}
	return names
}

// lastIterationBefore dates bundles and repair records, which carry only a number, by the
// receipts of a whole day earlier.
func (s *Spine) lastIterationBefore(before time.Time) (last int) {
	files, _ := fs.ReadDir(s.state, receiptsDir)
	for _, file := range slices.Backward(files) {
		if name := path.Join(receiptsDir, file.Name()); name < receiptsPath(before) {
			raw, _ := s.file(name)
			receipts, _ := parseReceipts(name, textfile.Decode(raw))
			for _, receipt := range receipts {
				last = max(last, receipt.Iteration)
			}
			break
		}
	}
	return last
}
