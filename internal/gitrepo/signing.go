package gitrepo

import (
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// This file has what git does for package signing.

// Commit is what a commit object says.
type Commit struct {
	ID, Tree     string
	Parents      []string
	Author       string // "Name <address>"
	Message      string
	HasSignature bool // which has not been checked
}

// ReadCommit reads a commit that is here. It gives the parents even at the end of a shallow history.
func (r *Repo) ReadCommit(ctx context.Context, id string) (Commit, error) {
	object, err := r.git.run(ctx, "cat-file", "commit", id)
	if err != nil {
		return Commit{}, err
	}
	headers, message, _ := strings.Cut(object, "\n\n")
	commit := Commit{ID: id, Message: message}
	for header := range strings.SplitSeq(headers, "\n") {
		name, value, _ := strings.Cut(header, " ")
		switch name {
		case "tree":
			commit.Tree = value
		case "parent":
			commit.Parents = append(commit.Parents, value)
		case "author":
			commit.Author = value[:strings.LastIndex(value, ">")+1]
		case "gpgsig", "gpgsig-sha256":
			commit.HasSignature = true
		}
	}
	return commit, nil
}

// CommitsSince gives the commits that lead to tip from any of the starts, parents first.
func (r *Repo) CommitsSince(ctx context.Context, tip string, starts ...string) ([]string, error) {
	args := slices.Concat([]string{"rev-list", "--reverse", "--topo-order", tip, "--not"}, starts, []string{"--"})
	listing, err := r.git.run(ctx, args...)
	return strings.Fields(listing), err
}

// FetchChild brings a commit whose parents are here, and leaves the history as deep as it is.
func (r *Repo) FetchChild(ctx context.Context, commit string) error {
	return r.fetch(ctx, []string{commit}, "origin", "--stdin")
}

// Upload gives the remote a commit's objects, by forcing a ref there whose value matters to nobody.
func (r *Repo) Upload(ctx context.Context, scratchRef, commit string) error {
	moves := []Move{{Branch: scratchRef, To: commit}}
	if err := r.uploadLFS(ctx, moves); err != nil {
		return err
	}
	return r.push(ctx, moves, "--force")
}

// Withheld gives the refusal of a push that was never made, because its commit could not be readied.
func Withheld(cause error) *Refusal { return &Refusal{cause: cause, withheld: true} }

var signatureRule = lazy.Regexp(`(?i)must have (verified|valid) signatures`)

// WantsSignatures reports whether a rule for signed commits was among those that refused.
func (r *Refusal) WantsSignatures() bool { return signatureRule().MatchString(r.Rule) }
