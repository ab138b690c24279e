package gitrepo

import (
	"slices"
	"testing"
)

func (f fixture) changes(w *Worktree, want ...string) string {
	f.t.Helper()
	commit := must(w.Commit(f.t.Context(), "Work"))
	if got := must(f.repo.Paths(f.t.Context(), f.tip, commit)); !slices.Equal(got, want) {
		f.t.Errorf("the commit changes %q, want %q", got, want)
	}
	return commit
}

func TestAttributesBringNoUntouchedFileIntoACommit(t *testing.T) {
	for name, c := range map[string]struct{ content, attributes string }{
		"text":             {`a\r\nb\r\n`, "text"},
		"eol":              {`a\r\nb\n`, "text eol=crlf"},
		"ident":            {`$Id: old $\n`, "ident"},
		"encoding":         {`\377\376a\0\n\0`, "working-tree-encoding=UTF-16"},
		"a wrong encoding": {`caf\351\n`, "working-tree-encoding=UTF-16"},
		"LFS":              {`not a pointer\r\n`, "filter=lfs diff=lfs merge=lfs -text"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "printf '"+c.content+"' >old.txt; echo 1 >a; git add -A; git commit -qm zeroth; touch -t 200001010000 old.txt; git add old.txt; "+
				"echo '*.txt "+c.attributes+"' >.gitattributes")
			w, dir := f.checkout()
			f.changes(w)
			sh(t, dir, "touch -t 200101010000 old.txt; echo 22 >a")
			f.changes(w, "a")
			sh(t, dir, "chmod +x old.txt")
			if commit := f.changes(w, "a", "old.txt"); f.repo.Tree(t.Context(), commit).ID("old.txt") != f.repo.Tree(t.Context(), f.tip).ID("old.txt") {
				t.Error("a change of mode changed the content")
			}
			sh(t, dir, "rm old.txt; echo 1 >a")
			f.changes(w, "old.txt")
		})
	}
}

func TestAttributesThatTheAgentAddsApplyOnlyToItsOwnWork(t *testing.T) {
	f := newFixture(t, `printf 'a\r\n' >kept; printf 'a\r\n' >edited`)
	w, dir := f.checkout()
	sh(t, dir, `echo '* text' >.gitattributes; printf 'b\r\n' >edited; touch -t 200101010000 kept`)
	tree := f.repo.Tree(t.Context(), f.changes(w, ".gitattributes", "edited"))
	if tree.ID("edited") != tree.IDOf([]byte("b\n")) {
		t.Error("the edited file was not converted")
	}
}

func TestAnEditOfTheSameSizeAndSecondIsSeen(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	w, dir := f.checkout()
	// The index is dated as the file is, so that the test does not depend on when a second ends.
	const edit = "touch -r a .git/then; echo $n >a; touch -r .git/then a "
	for _, n := range []string{"2", "3"} {
		sh(t, dir, "n="+n+"; "+edit+w.private+"/index")
		if tree := f.repo.Tree(t.Context(), f.changes(w, "a")); tree.ID("a") != tree.IDOf([]byte(n+"\n")) {
			t.Errorf("edit %s was missed", n)
		}
	}
}

func TestAFileMovedOverItsTwinIsSeen(t *testing.T) {
	f := newFixture(t, "echo 1 >a; echo 2 >b")
	w, dir := f.checkout()
	// As after a slow setup, the index is of a later second than the files.
	sh(t, dir, "touch -t 203701010000 "+w.private+"/index; mv a b")
	f.changes(w, "a", "b")
}
