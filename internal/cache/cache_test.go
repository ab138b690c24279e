//go:build unix

package cache

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, content string, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func newDir(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() { _ = proc.RemoveAll(dir) }) // read-only folders too
	return dir
}

func acquire(t *testing.T, store, name string) *Slot {
	t.Helper()
	slot, err := Acquire(store, name)
	must(t, err)
	return slot
}

// fill has a slot keep one file of that size.
func fill(t *testing.T, slot *Slot, key string, size int) {
	t.Helper()
	write(t, slot.Sandbox, strings.Repeat("x", size), "home/.cache/tool/entry")
	kept, _ := slot.Take(slot.Sandbox, InHome(slot.Sandbox), nil)
	must(t, slot.Remember(Record{Key: key, Made: time.Now(), Folders: kept}))
}

func TestOnlyCachesArePicked(t *testing.T) {
	sandbox := newDir(t)
	want := map[string]Kind{
		"home/.cache/go-build": Download, "home/go/pkg": Download, "home/.npm/_cacache": Download,
		"home/Library/Caches/pip": Download, "home/.local/share/pnpm": Download, "home/.cargo/registry": Download,
		"home/.local/lib": Install, "home/.cache/pypoetry": Install, "home/.m2/repository": Install,
		"home/.tool/data": Unknown, "home/.local/share/tool": Unknown,
		"work/node_modules": Install, "work/app/node_modules": Install, "work/env": Install, "work/target": Install,
	}
	for name := range want {
		write(t, sandbox, "", name+"/file")
	}
	write(t, sandbox, "", "work/env/pyvenv.cfg", "work/target/CACHEDIR.TAG", "work/dist/stale.js", "work/java/target/Stale.class",
		"home/.npmrc", "home/.npm/_logs/1", "home/.config/gh/hosts.yml", "home/.m2/settings.xml", "home/pgdata/base/1", "tmp/x/y")
	must(t, os.Symlink("/usr", filepath.Join(sandbox, "work/vendor")))

	untracked := strings.Fields("node_modules app/node_modules env target dist java/target vendor")
	for _, folder := range slices.Concat(InHome(sandbox), InWork(sandbox, untracked)) {
		if kind, wanted := want[folder.Path]; !wanted || kind != folder.Kind {
			t.Errorf("picked %+v", folder)
		}
		delete(want, folder.Path)
	}
	if len(want) > 0 {
		t.Errorf("not picked: %v", want)
	}
}

func TestACopyIsExactAndPrivate(t *testing.T) {
	slot := acquire(t, filepath.Join(newDir(t), "store"), "p")
	defer slot.Release(0)
	const module = "home/go/pkg/mod/m@v1"
	then := time.Now().Add(-time.Hour).Truncate(time.Second)
	write(t, slot.Sandbox, "code", module+"/a.go", "home/.cache/turbo/passed", "home/.cache/go-build/trim.txt")
	must(t, os.Symlink("a.go", filepath.Join(slot.Sandbox, module, "link")))
	must(t, os.Chtimes(filepath.Join(slot.Sandbox, module, "a.go"), then, then))
	must(t, os.Chmod(filepath.Join(slot.Sandbox, module), 0o555))
	kept, _ := slot.Take(slot.Sandbox, InHome(slot.Sandbox), nil)

	for range 2 {
		sandbox := newDir(t)
		must(t, slot.CopyTo(t.Context(), sandbox, kept))
		text, _ := os.ReadFile(filepath.Join(sandbox, module, "link"))
		file, _ := os.Stat(filepath.Join(sandbox, module, "a.go"))
		dir, _ := os.Stat(filepath.Join(sandbox, module))
		if string(text) != "code" || !file.ModTime().Equal(then) || dir.Mode().Perm() != 0o555 {
			t.Errorf("the copy has %q of %v in a folder of mode %v", text, file.ModTime(), dir.Mode())
		}
		if holds(sandbox, "home/.cache/turbo") || !holds(sandbox, "home/.cache/go-build/testexpire.txt") {
			t.Error("the results of tests were copied")
		}
		write(t, sandbox, "evil", module+"/a.go")
	}

	must(t, os.Remove(filepath.Join(slot.files(), "home/.cache/go-build/trim.txt")))
	if slot.CopyTo(t.Context(), newDir(t), kept) == nil {
		t.Error("a cache that has lost a file was copied")
	}
}

func TestACopyNeverFollowsOrReplacesWhatACommitHas(t *testing.T) {
	slot := acquire(t, filepath.Join(newDir(t), "store"), "p")
	defer slot.Release(0)
	write(t, slot.Sandbox, "cached", "work/app/node_modules/x", "work/vendor/x")
	kept, _ := slot.Take(slot.Sandbox, InWork(slot.Sandbox, []string{"app/node_modules", "vendor"}), nil)

	sandbox, outside := newDir(t), newDir(t)
	write(t, sandbox, "committed", "work/vendor/y")
	must(t, os.Symlink(outside, filepath.Join(sandbox, "work/app")))
	must(t, slot.CopyTo(t.Context(), sandbox, kept))
	if len(kept) != 2 || holds(outside, "node_modules") || holds(sandbox, "work/vendor/x") {
		t.Errorf("of %v, one was copied", kept)
	}
}

func TestAFolderWithASecretIsNotKept(t *testing.T) {
	const value = "made-up-value-123"
	slot := acquire(t, filepath.Join(newDir(t), "store"), "p")
	defer slot.Release(0)
	write(t, slot.Sandbox, "", "home/.cache/clean/a", "home/.cache/named/"+value)
	write(t, slot.Sandbox, "bWFkZS11cC12YWx1ZS0xMjM=", "home/.cache/encoded/a")
	for padding := 32 << 10; padding < 32<<10+40; padding += 8 { // across the end of the first piece that is read
		write(t, slot.Sandbox, strings.Repeat(" ", padding)+value, "home/.cache/long"+strings.Repeat("x", padding%64)+"/a")
	}
	kept, withSecret := slot.Take(slot.Sandbox, InHome(slot.Sandbox), secret.NewSet(value))
	if len(kept) != 1 || kept[0].Path != "home/.cache/clean" || len(withSecret) != 7 {
		t.Errorf("kept %v, and left %v", kept, withSecret)
	}
}

func TestBeatsAtOnceHaveSlotsOfTheirOwn(t *testing.T) {
	store := filepath.Join(newDir(t), "store")
	first := acquire(t, store, "p")
	fill(t, first, "key", 10)
	second := acquire(t, store, "p")
	if _, found := second.Find("key"); found || second.Sandbox == first.Sandbox {
		t.Error("two beats share a slot")
	}
	second.Release(0)
	first.Release(100)

	again := acquire(t, store, "p")
	defer again.Release(0)
	_, found := again.Find("key")
	_, foundOther := again.Find("other")
	if !found || foundOther || again.Sandbox != first.Sandbox || holds(again.Sandbox, ".") {
		t.Errorf("found %v and %v at %s", found, foundOther, again.Sandbox)
	}
}

func TestTheStoreKeepsWhatWasUsedLastWithinItsLimit(t *testing.T) {
	store := filepath.Join(newDir(t), "store")
	for age, name := range []string{"a", "b", "c", "huge"} {
		slot := acquire(t, store, name)
		fill(t, slot, "key", 10*len(name))
		slot.Release(25)
		then := time.Now().Add(time.Duration(age-10) * time.Hour)
		_ = os.Chtimes(slot.dir, then, then)
	}
	left, _ := filepath.Glob(filepath.Join(store, privateFolder, "*"))
	if len(left) != 2 || filepath.Base(left[0]) != "b-1" || filepath.Base(left[1]) != "c-1" {
		t.Errorf("the store has %v", left)
	}
}

func TestAStoreThatIsASymlinkIsRefused(t *testing.T) {
	store := filepath.Join(newDir(t), "store")
	must(t, os.Symlink(newDir(t), store))
	if _, err := Acquire(store, "p"); err == nil || !strings.Contains(err.Error(), "not a folder of this user") {
		t.Errorf("got %v", err)
	}
}
