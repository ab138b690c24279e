package gitrepo

import (
	"errors"
	"runtime"
	"testing"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// The test is not parallel, so that what it counts was allocated by it.
func TestAFileOverALimitIsNotReadIntoMemory(t *testing.T) {
	const size = 20 << 20
	remote := t.TempDir()
	sh(t, remote, "git init -q -b trunk; head -c 20971520 /dev/zero >large; git add -A; git commit -qm first")
	repo, _, tip, err := Clone(t.Context(), t.TempDir()+"/git", Remote{URL: remote, InPlace: true}, "", environ())
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	tree := repo.Tree(t.Context(), tip)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = textfile.ReadUpTo(tree, "large", size-1)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, textfile.ErrTooLarge) || allocated > size/4 {
		t.Errorf("got %v, with %d bytes allocated", err, allocated)
	}
	if content := must(textfile.ReadUpTo(tree, "large", size)); len(content) != size {
		t.Errorf("a file at the limit gives %d bytes", len(content))
	}
}
