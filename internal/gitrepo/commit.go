package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var commitID = lazy.Regexp(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// IsCommitID reports whether text is a whole id, in either of git's two hashes.
func IsCommitID(text string) bool { return commitID().MatchString(text) }

// With makes a commit on top of the tree's that changes the given files; nil deletes one.
// It needs none of the other files' blobs. A file keeps its mode, and a symlink's target is written.
func (t *Tree) With(files map[string][]byte, message string) (string, error) {
	var edits bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found, resolved, err := t.resolve(name, 0)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("write %s: %w", name, err)
		}
		content := files[name]
		if content == nil {
			fmt.Fprintf(&edits, "D %s\n", quoted(resolved))
			continue
		}
		mode := cmp.Or(found.mode, modeFile)
		fmt.Fprintf(&edits, "M %s inline %s\ndata %d\n%s\n", mode, quoted(resolved), len(content), content)
		t.repo.objects.here.Store(blobID(content, len(t.Commit)), true)
	}
	return t.repo.commit(t.ctx, t.Commit, message, edits.String())
}

// Copy makes a commit on top of onto that also has those of from's files that wanted picks.
// If onto has them all, it gives onto.
func (r *Repo) Copy(ctx context.Context, from, onto, message string, wanted func(path string) bool) (string, error) {
	deltas, err := r.rawDiff(ctx, onto, from)
	deltas = slices.DeleteFunc(deltas, func(d delta) bool { return d.Path == "" || !wanted(d.Path) })
	var blobs []string
	for _, d := range deltas {
		blobs = append(blobs, d.newID)
	}
	if err := errors.Join(err, r.prefetch(ctx, blobs)); err != nil {
		return "", err
	}
	return r.apply(ctx, onto, message, deltas)
}

// ErrConflict means that both sides changed the same lines.
var ErrConflict = errors.New("both sides changed the same lines")

// Rebase makes one commit on top of onto with the changes from from to to.
// Where there are none it gives onto.
func (r *Repo) Rebase(ctx context.Context, from, to, onto, message string) (string, error) {
	ours, err := r.rawDiff(ctx, from, to)
	if err != nil {
		return "", err
	}
	theirs, err := r.Paths(ctx, from, onto)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(ours, func(d delta) bool { return slices.Contains(theirs, d.path()) }) {
		ours, err = r.merge(ctx, from, to, onto)
		if err != nil {
			return "", err
		}
	}
	return r.apply(ctx, onto, message, ours)
}

// merge joins the two sides line by line, and gives the result as changes to onto.
// A git before 2.38 cannot, which counts as a conflict.
func (r *Repo) merge(ctx context.Context, from, to, onto string) ([]delta, error) {
	// A shallow history hides the merge base, so both sides are made children of it.
	sides := []string{"merge-tree", "--write-tree"}
	for _, side := range []string{onto, to} {
		child, err := r.Rebase(ctx, from, side, from, "Side")
		if err != nil {
			return nil, err
		}
		sides = append(sides, child)
	}
	tree, err := r.git.run(ctx, sides...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return r.rawDiff(ctx, onto, tree)
}

func (r *Repo) apply(ctx context.Context, onto, message string, deltas []delta) (string, error) {
	if len(deltas) == 0 {
		return onto, nil
	}
	// Deletions go first, since a file may take the place of a folder.
	var deletions, writes strings.Builder
	for _, d := range deltas {
		if d.Path == "" {
			fmt.Fprintf(&deletions, "D %s\n", quoted(d.OldPath))
		} else {
			fmt.Fprintf(&writes, "M %s %s %s\n", d.Mode, d.newID, quoted(d.Path))
		}
	}
	return r.commit(ctx, onto, message, deletions.String()+writes.String())
}

// commit builds with fast-import, which unlike an index reads only the trees that change.
func (r *Repo) commit(ctx context.Context, parent, message, edits string) (string, error) {
	author := r.Author()
	message = strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n"
	script := fmt.Sprintf("commit refs/scratch\nmark :1\ncommitter %s %d +0000\n", author, time.Now().Unix())
	script += fmt.Sprintf("data %d\n%s\nfrom %s\n%s\n", len(message), message, parent, edits)
	script += "get-mark :1\nreset refs/scratch\n\n"
	return r.git.feed(ctx, []byte(script), "fast-import", "--quiet")
}

func quoted(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
}

func blobID(content []byte, hexDigits int) string {
	hash := sha1.New()
	if hexDigits == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return fmt.Sprintf("%x", hash.Sum(nil))
}
