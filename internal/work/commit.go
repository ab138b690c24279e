package work

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/workspace"
)

// commits keeps a draft as one commit on its start, and judges what that holds.
type commits struct {
	ticket  *handoff.Ticket
	journal *journal
	repo    *gitrepo.Repo
	secrets *secret.Set
}

func (c commits) message(d draft) string {
	return c.ticket.CommitMessage(d.subject(), d.Summary, c.repo.Author())
}

// fromWorkspace commits a workspace's files on the draft's start. It gives "" if they are the same as there.
func (c commits) fromWorkspace(ctx context.Context, w *workspace.Workspace, d draft) (string, error) {
	commit, err := w.Tree.Commit(ctx, c.message(d))
	if err != nil {
		return "", err
	}
	return c.onStart(ctx, d, commit)
}

// onStart makes one commit on the draft's start with the files of another. It gives "" if they are the same as there.
func (c commits) onStart(ctx context.Context, d draft, files string) (string, error) {
	commit, err := c.repo.Rebase(ctx, d.Start, files, d.Start, c.message(d))
	if err == nil {
		commit, err = c.withoutTaskEdits(ctx, d, commit)
	}
	if err != nil || commit == d.Start {
		return "", err
	}
	return commit, nil
}

// markUnverified gives the draft's commit again, with a subject that says that it has not passed its checks.
func (c commits) markUnverified(ctx context.Context, d draft) (string, error) {
	return c.repo.Rebase(ctx, d.Start, d.Commit, d.Start, safetext.Unverified+c.message(d))
}

// inspect applies the diff rules to the work so far, and looks for checks that it weakens.
func (c commits) inspect(ctx context.Context, d draft) (draft, error) {
	changes, err := c.repo.Diff(ctx, d.Start, d.head())
	d.changes = changes
	d.signs = nil
	if err != nil {
		return d, notInspected(ctx, err)
	}
	if violations := c.ticket.Rules.Diff(changes, c.secrets); len(violations) > 0 {
		return d, breaksRules(violations)
	}
	return c.withSigns(ctx, d), nil
}

// withSigns finds what the draft's changes do to the checks.
func (c commits) withSigns(ctx context.Context, d draft) draft {
	loop := c.ticket.Loop
	commands := slices.Concat(c.ticket.Setup, c.ticket.Verify, loop.Holdout.List, loop.Goal.Commands())
	warnings := proof.Warnings(d.changes, commands, c.repo.Tree(ctx, d.Start))
	d.signs = signsOf(warnings, c.secrets)
	d.expectations = nil
	for _, warning := range warnings {
		if warning.Kind == proof.DataChanged {
			d.expectations = append(d.expectations, warning.Path)
		}
	}
	return d
}
