package cache

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// Record describes what a slot keeps.
type Record struct {
	Key     string // of the inputs that the caches came from; empty if no later beat may use them
	Made    time.Time
	Folders []Folder
	Result  json.RawMessage // the caller's own
}

// Bytes is the size of all the folders.
func (r Record) Bytes() (bytes int64) {
	for _, folder := range r.Folders {
		bytes += folder.Bytes
	}
	return bytes
}

const recordFile = "record.json"

// oldest is the age at which a record is no longer used. Systems clear out temporary files that are older.
const oldest = 7 * 24 * time.Hour

// Find gives the slot's record if it has that key.
func (s *Slot) Find(key string) (Record, bool) {
	record := readRecord(s.dir)
	return record, record.Key == key && record.isUsable()
}

func (r Record) isUsable() bool { return r.Key != "" && time.Since(r.Made) < oldest }

// readRecord gives an empty record for one that is missing or damaged.
func readRecord(dir string) Record {
	var record Record
	text, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil || json.Unmarshal(text, &record) != nil {
		return Record{}
	}
	return record
}

// Remember makes what Take has kept known to later beats. It comes last, so a crash leaves no record of half a cache.
func (s *Slot) Remember(record Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, recordFile), text, 0o600)
}

// Clear drops all that the slot keeps.
func (s *Slot) Clear() error {
	if err := os.RemoveAll(filepath.Join(s.dir, recordFile)); err != nil {
		return err
	}
	return proc.RemoveAll(s.files())
}

// Take moves folders out of a sandbox in which no agent's code has run, and no process is left.
// It gives those that it kept, and the paths of those that it left because they hold one of the secrets.
// secrets is nil if the sandbox was given none. The slot must be clear.
func (s *Slot) Take(sandbox string, folders []Folder, secrets *secret.Set) (kept []Folder, withSecret []string) {
	for _, folder := range folders {
		from := filepath.Join(sandbox, folder.Path)
		entries, _, err := list(from)
		if err != nil || len(entries) == 0 {
			continue // a cache is only ever a help
		}
		if secrets != nil && holdsSecret(from, entries, secrets) {
			withSecret = append(withSecret, folder.Path)
			continue
		}
		if expireGoTests(from, entries) != nil {
			continue
		}
		to := filepath.Join(s.files(), folder.Path)
		if cmp.Or(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to)) != nil {
			continue
		}
		_, folder.Bytes, err = list(to)
		if cmp.Or(err, proc.TakeBack(to)) == nil {
			kept = append(kept, folder)
		}
	}
	return kept, withSecret
}

// holdsSecret is also true of a tree that cannot be read.
func holdsSecret(root string, entries []entry, secrets *secret.Set) bool {
	for _, e := range entries {
		text := filepath.Base(root + e.name)
		if e.info.Mode()&fs.ModeSymlink != 0 {
			target, _ := os.Readlink(root + e.name)
			text += " " + target
		}
		if secrets.HasValue([]byte(text)) || e.info.Mode().IsRegular() && fileHoldsSecret(root+e.name, secrets) {
			return true
		}
	}
	return false
}

func fileHoldsSecret(name string, secrets *secret.Set) bool {
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	found, err := secrets.ReadsValue(file)
	return found || err != nil
}

// expireGoTests does what `go clean -testcache` does to each of Go's build caches, which it knows by their trim.txt.
// Go would repeat a test's pass although a commit has changed a script that the test runs.
func expireGoTests(root string, entries []entry) error {
	for _, e := range entries {
		if e.name == "" || e.info.Name() != "trim.txt" {
			continue
		}
		mark := filepath.Join(filepath.Dir(root+e.name), "testexpire.txt")
		now := fmt.Appendf(nil, "%d\n", time.Now().UnixNano())
		if err := cmp.Or(os.RemoveAll(mark), os.WriteFile(mark, now, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
