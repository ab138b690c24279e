package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Move sets a branch to To, provided that it is at From. An empty From means that
// the branch must not exist, and an empty To deletes it. A name under refs/ is taken as it is.
type Move struct{ Branch, From, To string }

func fullName(branch string) string {
	if strings.HasPrefix(branch, "refs/") {
		return branch
	}
	return heads + branch
}

// Why a push did not land. With any other error its fate is unknown.
var (
	ErrLostRace = errors.New("a branch moved")
	ErrRefused  = errors.New("the remote refused the push")
)

// Push makes all the moves or none. The LFS objects that they need go first.
func (r *Repo) Push(ctx context.Context, moves []Move) error {
	if r.uploadLFS(ctx, moves) != nil {
		// git-lfs words an outage and a refusal alike. It is a refusal if it lasts while git itself could push.
		if err := r.push(ctx, moves, "--dry-run"); err != nil {
			return err
		}
		if err := r.uploadLFS(ctx, moves); err != nil {
			return &Refusal{cause: err, ofLFS: true}
		}
	}
	return r.push(ctx, moves)
}

// CanPush asks the remote whether it would take a push from these credentials at all, and sends nothing.
// The remote applies no branch rule or hook to that.
func (r *Repo) CanPush(ctx context.Context, move Move) error {
	return r.push(ctx, []Move{move}, "--dry-run")
}

func (r *Repo) push(ctx context.Context, moves []Move, options ...string) error {
	args := []string{"push", "--atomic", "--porcelain", "--no-thin"}
	args = append(args, options...)
	specs := []string{"origin"}
	for _, move := range moves {
		args = append(args, "--force-with-lease="+fullName(move.Branch)+":"+move.From)
		specs = append(specs, move.To+":"+fullName(move.Branch))
	}
	report, err := r.git.run(ctx, append(args, specs...)...)
	if err == nil {
		return nil
	}
	refs, reasons := rejections(report)
	failed := fmt.Errorf("%w%s", err, strings.TrimRight(" "+reasons, " "))
	if lostLease(failed) {
		return fmt.Errorf("%w: %w", ErrLostRace, failed)
	}
	if protected := protection(failed, refs); protected != nil {
		return protected
	}
	if isAbsent(failed) { // it was there a moment ago, so it may come back
		return fmt.Errorf("%w%s", failed, remedy(failed))
	}
	if remedy(failed) != "" || wasDeclined(failed) {
		return &Refusal{Branches: refs, cause: fmt.Errorf("%w%s", failed, remedy(failed))}
	}
	if mentions(failed, "RPC failed", "unable to access", "Could not read from remote") {
		return fmt.Errorf("%w; try again when the remote can be reached", failed)
	}
	return failed
}

func lostLease(err error) bool {
	return mentions(err, "stale info", "fetch first", "but expected", "reference already exists",
		".lock': File exists", "incorrect old value")
}

func wasDeclined(err error) bool {
	return mentions(err, "declined", "refusing", "exists; cannot create", "does not support --atomic", "hidden ref")
}

// rejections picks the refs that were at fault from git's porcelain report.
func rejections(report string) (branches []string, reasons string) {
	var lines []string
	for line := range strings.Lines(report) {
		if strings.HasPrefix(line, "!") && !strings.Contains(line, "atomic") {
			_, refAndWhy, _ := strings.Cut(line, ":")
			words := strings.Fields(strings.TrimPrefix(refAndWhy, heads))
			branches = append(branches, words[:min(1, len(words))]...)
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return branches, strings.Join(lines, ", ")
}

// remedy gives "; how to fix it" for the failures that a person can fix, and otherwise "".
func remedy(err error) string {
	switch {
	case holdsSecret(err):
		return "; the host found a secret in the push, so take it out of the file that is named, and revoke it"
	case isAboutWorkflows(err):
		return "; the token may not change workflows, so bring the branch up to date with the base"
	case mentions(err, "error: 403", "Permission to", "Write access"):
		return "; the token may not push, so give the job `permissions: contents: write`"
	case mentions(err, "could not read Username", "Authentication failed", "error: 401"),
		mentions(err, "Permission denied (publickey"):
		return "; set GITHUB_TOKEN (in a workflow, the github-token input), or log git in to the remote"
	case IsMissingBranch(err):
		return "; push that branch, or correct base: in the config"
	case isAbsent(err):
		return "; check the remote's address, and that the token may read it"
	}
	return ""
}

func isAbsent(err error) bool {
	return mentions(err, "Repository not found", "' not found",
		"does not appear to be a git repository", "' does not exist")
}

func mentions(err error, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(err.Error(), part) {
			return true
		}
	}
	return false
}
