package store

import (
	"io/fs"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// ReadFile gives a spine or policy file whole, or textfile.ErrTooLarge if it is over the limit for its kind.
func ReadFile(files fs.FS, name string) ([]byte, error) {
	return textfile.ReadUpTo(files, name, limitOf(name))
}

func limitOf(name string) int64 {
	switch {
	case slices.Contains(config.Paths(), name):
		return config.Limit
	case name == spine.LedgerPath:
		return textfile.LedgerLimit
	}
	return textfile.LogLimit
}
