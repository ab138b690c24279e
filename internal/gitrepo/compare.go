package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Comparison is what a head commit brings to a base.
type Comparison struct {
	MergeBase string
	Changes   []Change // without renames, and without contents other than a symlink's target
	Items     []string // what the Loopbeat-Item trailers of its commits name
}

var (
	errShallow = errors.New("this clone is too shallow to tell where the head left the base; " +
		"run git fetch --unshallow, or check out with fetch-depth: 0")
	errUnrelated = errors.New("the base and the head have no commit in common; " +
		"name the branch that the head was made from")
)

// Compare compares a head with its merge base. It fetches no history.
func (r *Repo) Compare(ctx context.Context, base, head string) (c Comparison, err error) {
	c.MergeBase, err = r.mergeBase(ctx, base, head)
	if err != nil {
		return c, err
	}
	trailers, err := r.git.run(ctx, "rev-list", "--no-commit-header", itemTrailers, base+".."+head, "--")
	if err != nil {
		return c, err
	}
	c.Items = strings.FieldsFunc(trailers, func(r rune) bool { return r == '\n' })
	deltas, err := r.rawDiff(ctx, c.MergeBase, head)
	for _, d := range deltas {
		if d.Mode == modeSymlink && err == nil {
			d.New, d.Size, err = r.objects.read(ctx, d.newID, LargestInDiff)
		}
		c.Changes = append(c.Changes, d.Change)
	}
	return c, err
}

// FetchAndCompare is Compare, with as much history fetched as it turns out to need.
func (r *Repo) FetchAndCompare(ctx context.Context, base, head string) (c Comparison, err error) {
	for _, depth := range []int{50, 1000, math.MaxInt32} {
		if err := r.fetch(ctx, []string{base, head}, "--depth="+strconv.Itoa(depth), "origin", "--stdin"); err != nil {
			return c, fmt.Errorf("fetch the commits to compare: %w%s", err, remedy(err))
		}
		c, err = r.Compare(ctx, base, head)
		if !errors.Is(err, errShallow) {
			break
		}
	}
	return c, err
}

// mergeBase refuses while either side's own history is cut short: git would
// then name an older commit, and the base's changes would look like the head's.
func (r *Repo) mergeBase(ctx context.Context, base, head string) (string, error) {
	ends, err := r.git.run(ctx, "rev-list", "--max-parents=0", base+"..."+head, "--")
	if err != nil {
		return "", err
	}
	if ends != "" {
		if shallow, _ := r.git.run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return "", errShallow
		}
	}
	commit, err := r.git.run(ctx, "merge-base", base, head)
	if answeredNo(err) {
		return "", errUnrelated
	}
	return commit, err
}

// Repo gives the checkout's own objects, to be read and never written. The caller closes it.
func (c *Checkout) Repo() *Repo { return &Repo{git: c.git, objects: objects{git: c.git}} }

// Resolve gives the commit that a ref names and, if the ref is a local or remote branch, the branch's own name.
func (c *Checkout) Resolve(ctx context.Context, ref string) (commit, branch string, err error) {
	commit, err = c.git.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil || strings.HasPrefix(commit, "^") {
		return "", "", fmt.Errorf("%q names no commit here; correct it, or fetch it first", ref)
	}
	full, err := c.git.run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref)
	if remote, found := strings.CutPrefix(full, "refs/remotes/"); found {
		_, branch, _ = strings.Cut(remote, "/")
	} else if local, found := strings.CutPrefix(full, heads); found {
		branch = local
	}
	return commit, branch, err
}
