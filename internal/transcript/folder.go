package transcript

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// mostKept is how many transcripts a folder holds.
const mostKept = 50

// A file's name is its beat's start, loop and id, so that names sort by age.
const timeInName = "20060102T150405.000Z"

var fileName = lazy.Regexp(`^\d{8}T[\d.]+Z_([^/]+)_([^_/]+)\.txt$`)

// Kept is a transcript in a folder.
type Kept struct{ Path, Loop, BeatID string }

// List gives the transcripts in a folder, oldest first. A folder that is not there has none.
func List(folder string) ([]Kept, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Kept
	for _, entry := range entries {
		if match := fileName().FindStringSubmatch(entry.Name()); match != nil && entry.Type().IsRegular() {
			all = append(all, Kept{Path: filepath.Join(folder, entry.Name()), Loop: match[1], BeatID: match[2]})
		}
	}
	return all, nil
}

// Beat says whose transcript it is.
type Beat struct{ ID, Loop, Item string }

// Create starts a beat's transcript in a folder, and removes the oldest ones to make room.
func Create(folder string, beat Beat, secrets *secret.Set) (*Writer, error) {
	if err := makeRoom(folder); err != nil {
		return nil, err
	}
	now := time.Now()
	name := fmt.Sprintf("%s_%s_%s.txt", now.UTC().Format(timeInName), beat.Loop, beat.ID)
	if !fileName().MatchString(name) {
		return nil, fmt.Errorf("the loop %q and the beat %q make no file name", beat.Loop, beat.ID)
	}
	// In a container the runner's user, who uploads the file, is not its owner.
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	w := &Writer{secrets: secrets, began: now, file: file}
	title := fmt.Sprintf("Beat %s of the loop %s, item %s, %s UTC",
		beat.ID, beat.Loop, beat.Item, now.UTC().Format(time.DateTime))
	w.write(w.oneLine(title) + "\n")
	return w, nil
}

func makeRoom(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	all, err := List(folder)
	for _, old := range all[:max(0, len(all)-mostKept+1)] {
		_ = os.Remove(old.Path) // A parallel beat may have done so.
	}
	return err
}
