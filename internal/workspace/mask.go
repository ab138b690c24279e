package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"
)

// largestMasked bounds the files that are searched. Settings and logs are smaller.
const largestMasked = 16 << 20

// now reads the file system's clock, which runs behind the process's. Without it, every file counts as new.
func (w *Workspace) now() time.Time {
	stamp := filepath.Join(w.Sandbox.Temp(), ".stamp")
	defer os.Remove(stamp)
	if err := w.Sandbox.WriteFile(stamp, nil); err != nil {
		return time.Time{}
	}
	info, err := os.Lstat(stamp)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// maskSecrets takes the loop's secrets out of the text files that setup and services wrote, such as an .npmrc.
func (w *Workspace) maskSecrets() error {
	secrets := w.factory.ownSecrets()
	if secrets == nil {
		return nil
	}
	return filepath.WalkDir(w.Sandbox.Root(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // a service's files come and go
		}
		info, err := entry.Info()
		if err != nil || info.ModTime().Before(w.setupBegan) {
			return nil //nolint:nilerr // likewise
		}
		text, _ := w.Sandbox.ReadFile(name, largestMasked)
		if !secrets.HasValue(text) || !utf8.Valid(text) {
			return nil
		}
		if err := w.Sandbox.WriteFile(name, []byte(secrets.Scrub(string(text)))); err != nil {
			return fmt.Errorf("take a secret out of a file that setup wrote: %w", err)
		}
		return nil
	})
}
