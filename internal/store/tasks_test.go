package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestMarksAreWrittenWithALedgerThatLiesBesideThem(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{".loop/config.yaml": "tasks: TODO.md\n", "TODO.md": "- [ ] A\r\n- [ ] B"} {
		if err := replace(filepath.Join(dir, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	after, err := InFolder(dir).Update(t.Context(), func(snapshot *Snapshot) (Change, error) {
		task := snapshot.TaskLists()["TODO.md"].Track(snapshot.Spine)[1]
		key := spine.Key{Loop: "default", ID: task.ItemID}
		snapshot.Spine.Ledger.Items = []spine.Record{{Key: key, Status: spine.Done, Task: task.Key}}
		return Change{Message: "finish"}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(filepath.Join(dir, "TODO.md"))
	if string(got) != "- [ ] A\r\n- [x] B" || !after.Spine.Ledger.Items[0].Marked {
		t.Errorf("got %q and %+v", got, after.Spine.Ledger.Items)
	}
}
