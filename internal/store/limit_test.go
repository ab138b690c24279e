package store

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

func TestEachKindOfFileIsReadUpToItsOwnLimit(t *testing.T) {
	content := make([]byte, textfile.LogLimit+1)
	limits := map[string]int{config.Path: 1 << 20, spine.LedgerPath: 16 << 20, ".loop/run-log.md": 64 << 20}
	for name, limit := range limits {
		_, err := ReadFile(fstest.MapFS{name: {Data: content[:limit+1]}}, name)
		if !errors.Is(err, textfile.ErrTooLarge) {
			t.Errorf("%s over its limit: got %v", name, err)
		}
		if _, err := ReadFile(fstest.MapFS{name: {Data: content[:min(limit, 2<<20)]}}, name); err != nil {
			t.Errorf("%s within its limit: got %v", name, err)
		}
	}
}
