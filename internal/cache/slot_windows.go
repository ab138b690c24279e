package cache

import (
	"io/fs"
	"os"

	"github.com/loopbeat/loopbeat/internal/proc"
)

func tryLock(*os.File) error { return proc.Supported() }

func isOwn(fs.FileInfo) bool { return true }
