// Package evidence finds and reads what beats leave under .loop: receipts, traces, verify bundles,
// repair records and rollouts.
//
// Reader is the only code that opens those files for judging. Package contract parses what it gives
// strictly, against the contract's schemas. Records parses it into the spine's own types.
package evidence

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Where evidence is kept.
const (
	LoopDir      = ".loop"
	ArchiveDir   = ".loop/archive"
	ReceiptsDir  = ".loop/receipts"
	RepairsDir   = ".loop/repair"
	RolloutPath  = ".loop/rollout.jsonl"
	BundlePrefix = "verify-" // of a verify bundle's name, in any folder
)

// LargestFile is the most that is read of one file of evidence.
const LargestFile = 64 << 20

// Why a file that exists was not read.
var (
	ErrTooLarge = textfile.ErrTooLarge
	ErrNotPlain = textfile.ErrNotPlain
)

// IsBundle reports whether a file is named as a verify bundle is.
func IsBundle(name string) bool {
	return strings.HasPrefix(path.Base(name), BundlePrefix) && path.Ext(name) == ".json"
}

// InArchive reports whether a file is under ArchiveDir.
func InArchive(name string) bool { return strings.HasPrefix(name, ArchiveDir+"/") }

// Reader reads files that nobody vouches for. It opens only plain files, and reads no more than a limit.
type Reader struct {
	Files fs.FS
	// Unreadable is told of each folder that exists and cannot be listed.
	Unreadable func(name string, err error)
}

// Read gives a whole file, or ErrTooLarge if it has more than limit bytes.
func (r Reader) Read(name string, limit int64) ([]byte, error) {
	return textfile.ReadUpTo(r.Files, name, limit)
}

// Head gives up to limit bytes from the start of a file.
func (r Reader) Head(name string, limit int64) ([]byte, error) {
	// To open a device or a pipe is already to act on it, so look first.
	info, err := fs.Stat(r.Files, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, ErrNotPlain
	}
	file, err := r.Files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), err
}

// Repairs lists the repair records that are not archived.
func (r Reader) Repairs() []string { return r.List(RepairsDir, "", ".json") }

// Receipts lists the files of receipts that are not archived.
func (r Reader) Receipts() []string { return r.List(ReceiptsDir, "", ".jsonl") }

// List gives, in order, the files of a folder whose names have the prefix and the suffix.
func (r Reader) List(folder, prefix, suffix string) (names []string) {
	for _, entry := range r.entries(folder) {
		if !entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names
}

// Walk visits, in order, the files at any depth of a folder. It passes over
// whatever has the name leftOut, and enters no linked folder.
func (r Reader) Walk(folder, leftOut string, visit func(name string, entry fs.DirEntry)) {
	for _, entry := range r.entries(folder) {
		name := path.Join(folder, entry.Name())
		switch {
		case entry.Name() == leftOut:
		case entry.IsDir():
			r.Walk(name, leftOut, visit)
		default:
			visit(name, entry)
		}
	}
}

func (r Reader) entries(folder string) []fs.DirEntry {
	info, err := fs.Stat(r.Files, folder)
	var entries []fs.DirEntry
	if err == nil && info.IsDir() {
		entries, err = fs.ReadDir(r.Files, folder)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.Unreadable(folder, err)
	}
	return entries
}

// Lines gives the lines of a JSON Lines file that are not blank, each with its number and without its ending.
func Lines(raw []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(raw) {
			number++
			if len(bytes.TrimSpace(line)) > 0 && !yield(number, bytes.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// Ratio gives part over whole, or nil if there is no whole: a figure with nothing behind it is unknown, not zero.
func Ratio[T ~int | ~int64](part T, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
