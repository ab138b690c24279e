package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// fix runs the fix commands on the agent's commit, and commits again with what they changed.
// A formatter also goes over the spine and the workflows. What it does there is left out.
func (m *maker) fix(ctx context.Context, d draft, commit string) (string, error) {
	if err := m.workspace.Fix(ctx); err != nil {
		return "", err
	}
	fixed, err := m.commits.fromWorkspace(ctx, m.workspace, d)
	if err != nil || fixed == "" {
		return "", err
	}
	var leftOut []string
	allowed, err := m.commits.repo.Pick(ctx, commit, fixed, m.commits.message(d), func(change gitrepo.Change) bool {
		name := cmp.Or(change.Path, change.OldPath)
		mayChange := len(m.ticket.Rules.Paths([]string{name}, m.commits.secrets)) == 0
		if !mayChange {
			leftOut = append(leftOut, name)
		}
		return mayChange
	})
	if err != nil || len(leftOut) == 0 {
		return fixed, err
	}
	m.journal.say("left out, as no commit may change them: %s", verify.Run{Changed: leftOut}.ChangedFiles())
	m.closeWorkspace() // it still has those changes, and the next commit would take them for the agent's
	return m.commits.onStart(ctx, d, allowed)
}

// takeIn makes what the commands changed a part of the draft, which then has to be verified again.
// It is false, with the draft as it was, if that would undo all the work or break a diff rule.
func (c checks) takeIn(ctx context.Context, d draft, outcome workspace.Outcome) (draft, bool, error) {
	if d.Commit == "" || outcome.Rewritten == "" {
		return d, false, nil
	}
	commit, err := c.commits.onStart(ctx, d, outcome.Rewritten)
	if err != nil || commit == "" {
		return d, false, err
	}
	taken, err := c.commits.inspect(ctx, d.withCommit(commit))
	if broken := asUnsafe(err); broken != nil {
		c.journal.say("with those changes, %s", broken.reason)
		return d, false, nil //nolint:nilerr // the work is safe without those changes
	}
	if err != nil {
		return d, false, err
	}
	c.journal.say("those changes join the commit, which is verified again")
	const warning = "Not all of this change is the agent's: %s, and that was taken in. " +
		"A command that is meant to rewrite files belongs under fix: in the config."
	return taken.withWarning(fmt.Sprintf(warning, outcome.Rewrites())), true, nil
}

// verdictsOn gives the runs that decide on a commit. One that changed tracked files counts as failed,
// since neither it nor those after it saw the commit as it is.
func verdictsOn(outcome workspace.Outcome) []verify.Run {
	if outcome.Failed() != nil {
		return outcome.Verdicts()
	}
	rewriters := workspace.Outcome{Preparation: outcome.Preparation}.Rewriters()
	runs := slices.Concat(rewriters, outcome.Checks)
	for i, ran := range runs {
		if len(ran.Changed) == 0 {
			continue
		}
		runs[i].Output += "\nIt changed these tracked files, which it must not: " + ran.ChangedFiles()
		if ran.Result == spine.Passed {
			runs[i].Result = spine.Red
			runs[i].Fingerprint = ran.ChangedFiles()
		}
	}
	return runs
}

// onlyRewrote reports whether a run counts as failed for no other reason than that it changed tracked files.
func onlyRewrote(ran verify.Run) bool { return ran.ExitCode == 0 && len(ran.Changed) > 0 }
