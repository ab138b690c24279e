// Package cache keeps what a trusted run of a project's commands left behind, and copies it into sandboxes.
//
// Caches hold absolute paths: those of Go's build cache, of a virtual environment, of Cargo's fingerprints.
// So a cache belongs to a slot, which is one fixed path at which every sandbox of a beat takes its turn.
// A beat locks its slot. One that runs beside it takes the next slot, which has caches of its own.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// Slot is a place for one sandbox at a time, and the caches that were made there.
type Slot struct {
	Sandbox string // free for a new sandbox
	Private string // holds the caches of every slot; no sandbox may read it

	dir  string // in Private
	lock *os.File
}

const privateFolder = "kept"

// Acquire locks the first free slot of that name in a store, which is a folder that it makes if need be.
func Acquire(store, name string) (*Slot, error) {
	private := filepath.Join(store, privateFolder)
	// The sandboxes' user has to pass through the store.
	if err := makeOwnFolder(store, 0o711); err != nil {
		return nil, err
	}
	if err := makeOwnFolder(private, 0o700); err != nil {
		return nil, err
	}
	for number := 1; ; number++ {
		dir := filepath.Join(private, fmt.Sprintf("%s-%d", name, number))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		slot, err := lockSlot(dir)
		if errors.Is(err, errTaken) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// A beat that was killed leaves its sandbox.
		if err := proc.RemoveAll(slot.Sandbox); err != nil {
			slot.lock.Close()
			return nil, err
		}
		return slot, nil
	}
}

// makeOwnFolder refuses a folder that another user has put there, as anyone can in /tmp.
func makeOwnFolder(dir string, mode fs.FileMode) error {
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !isOwn(info) {
		return fmt.Errorf("%s is not a folder of this user; remove it, or set TMPDIR", dir)
	}
	return os.Chmod(dir, mode)
}

var errTaken = errors.New("another beat has the slot")

func lockSlot(dir string) (*Slot, error) {
	lock, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errTaken // and has just removed it
	}
	if err != nil {
		return nil, err
	}
	err = tryLock(lock)
	if err == nil && !isStillAt(lock, dir) {
		err = errTaken
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	private := filepath.Dir(dir)
	sandbox := filepath.Join(filepath.Dir(private), filepath.Base(dir))
	return &Slot{Sandbox: sandbox, Private: private, dir: dir, lock: lock}, nil
}

func isStillAt(file *os.File, name string) bool {
	opened, openedErr := file.Stat()
	present, presentErr := os.Stat(name)
	return openedErr == nil && presentErr == nil && os.SameFile(opened, present)
}

func (s *Slot) files() string { return filepath.Join(s.dir, "files") }

// Release unlocks the slot, and trims the store to a number of bytes. Those slots go first that were
// used longest ago. Slots that other beats hold are counted and trimmed when they are released.
func (s *Slot) Release(limit int64) {
	entries, _ := os.ReadDir(s.Private)
	var others []*Slot
	for _, entry := range entries {
		if other, err := lockSlot(filepath.Join(s.Private, entry.Name())); err == nil {
			others = append(others, other)
		}
	}
	slices.SortFunc(others, func(a, b *Slot) int { return b.lastUsed().Compare(a.lastUsed()) })
	s.markUsed()

	var unwanted []*Slot
	for _, slot := range append([]*Slot{s}, others...) {
		record := readRecord(slot.dir)
		if !record.isUsable() || record.Bytes() > limit {
			unwanted = append(unwanted, slot)
			continue
		}
		limit -= record.Bytes()
		slot.lock.Close()
	}
	for _, slot := range unwanted {
		_ = cmp.Or(slot.Clear(), proc.RemoveAll(slot.Sandbox), proc.RemoveAll(slot.dir)) // the next release tries again
		slot.lock.Close()
	}
}

func (s *Slot) markUsed() {
	now := time.Now()
	_ = os.Chtimes(s.dir, now, now) // at worst it is trimmed early
}

func (s *Slot) lastUsed() time.Time {
	info, err := os.Stat(s.dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
