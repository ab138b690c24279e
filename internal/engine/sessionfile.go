package engine

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const maxSessionFileRead = 64 << 20

// sessionFile follows the session file of a CLI whose stream has no usage until the end.
// It only lets the cap act sooner: the final account comes from the stream.
type sessionFile struct {
	folder, pattern string // where to look, once that is known
	path            string
	offset          int64
	lines           lineWriter
}

// catchUp reads what was added since the last time, if the file is there yet.
func (j *sessionFile) catchUp() {
	if j.path == "" && j.pattern != "" {
		if found, _ := fs.Glob(os.DirFS(j.folder), j.pattern); len(found) > 0 {
			j.path = filepath.Join(j.folder, found[0])
		}
	}
	if info, err := os.Lstat(j.path); err != nil || !info.Mode().IsRegular() || info.Size() <= j.offset {
		return
	}
	file, err := os.OpenFile(j.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	read, _ := io.Copy(&j.lines, io.NewSectionReader(file, j.offset, maxSessionFileRead))
	j.offset += read
}
