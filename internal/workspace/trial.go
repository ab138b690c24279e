package workspace

import (
	"os"
	"path/filepath"

	"github.com/loopbeat/loopbeat/internal/cache"
)

// KeepToScratch has the factory neither use nor change the machine's caches. Call it before any workspace is opened.
func (f *Factory) KeepToScratch() error {
	if err := os.MkdirAll(f.asideFolder(), 0o700); err != nil {
		return err
	}
	// The name is short, since a socket's path, which may be in the sandbox, has about 100 bytes.
	slot, err := cache.Acquire(filepath.Join(f.Scratch, "c"), "try")
	f.slot = slot
	return err
}
