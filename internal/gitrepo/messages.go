package gitrepo

import (
	"cmp"
	"context"
	"strings"
)

// Author is who commits are made as, written "Name <address>".
func (r *Repo) Author() string { return cmp.Or(r.author, "loopbeat <noreply@loopbeat.invalid>") }

const itemTrailers = "--format=%(trailers:key=Loopbeat-Item,valueonly,unfold)"

// ItemOf gives the item that a commit's trailer names, or "" if the commit is not a loop's work.
func (r *Repo) ItemOf(ctx context.Context, commit string) string {
	item, _ := r.git.run(ctx, "log", "--max-count=1", "--no-show-signature", itemTrailers, commit)
	return strings.TrimSpace(item)
}

// Subjects gives the subjects of the commits that lead to tip, the newest first. It leaves out merges, and
// commits whose message has a line that starts with one of the prefixes.
func (r *Repo) Subjects(ctx context.Context, tip string, without ...string) []string {
	// A hundred reach past a run of the loop's own. If they cannot be had, those that are here will do.
	_ = r.fetch(ctx, []string{tip}, "--deepen=100", "origin", "--stdin")
	args := []string{"log", "--max-count=100", "--no-merges", "--no-show-signature", "--format=%s", "--invert-grep"}
	for _, prefix := range without {
		args = append(args, "--grep=^"+prefix)
	}
	subjects, _ := r.git.run(ctx, append(args, tip)...)
	return strings.FieldsFunc(subjects, func(r rune) bool { return r == '\n' })
}
