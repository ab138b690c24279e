package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
)

// Why ReadUpTo did not read a file that exists.
var (
	ErrTooLarge = errors.New("it is too large")
	ErrNotPlain = errors.New("it is a folder, a pipe or a device")
)

// ReadUpTo gives a plain file of at most limit bytes. A larger one is refused before any of it is read.
func ReadUpTo(files fs.FS, name string, limit int64) ([]byte, error) {
	// Asked before opening, which would block if the file is a pipe.
	info, err := fs.Stat(files, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotPlain
	case info.Size() > limit:
		return nil, ErrTooLarge
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A file in git has a size only once it is open.
	info, err = file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, ErrTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, max(0, info.Size())+bytes.MinRead))
	size, err := content.ReadFrom(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, ErrTooLarge
	}
	return content.Bytes(), nil
}

// The sizes in bytes of the largest ledger file, and of the largest spine file of any kind, that are read.
const (
	LedgerLimit = 16 << 20
	LogLimit    = 64 << 20
)
