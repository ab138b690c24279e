package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// viewOf says what git shows in a ticket's workspaces.
func viewOf(ticket *handoff.Ticket) gitrepo.View {
	return gitrepo.View{
		LeaveOut:    func(name string) bool { return isKeptFromAgents(ticket, name) },
		Branch:      ticket.BaseBranch,
		Base:        ticket.BaseCommit,
		FullHistory: ticket.Loop.FullHistory(),
	}
}

// isKeptFromAgents covers every name that the config can have, since it may have had another in an earlier commit.
func isKeptFromAgents(ticket *handoff.Ticket, name string) bool {
	showsHoldouts := len(ticket.Loop.Holdout.List) > 0 && slices.Contains(config.Paths(), name)
	return showsHoldouts || spine.IsEvidence(name)
}

// noteWhatGitLeftOut tells of what the agent wrote that its commit does not hold as written.
// The warning replaces that of the workspace's last commit.
func (m *maker) noteWhatGitLeftOut(ctx context.Context, d draft) (draft, error) {
	m.journal.notice(m.workspace.Tree.Gaps()...)
	edits, err := m.workspace.Tree.EditsInSubmodules(ctx)
	if err != nil {
		return d, err
	}
	d.Warnings = slices.DeleteFunc(slices.Clone(d.Warnings), func(warning string) bool { return warning == d.leftOut })
	d.leftOut = ""
	if len(edits) == 0 {
		return d, nil
	}
	const mostNamed = 5
	named := strings.Join(edits[:min(len(edits), mostNamed)], ", ")
	if len(edits) > mostNamed {
		named += fmt.Sprintf(" and %d more", len(edits)-mostNamed)
	}
	d.leftOut = m.commits.secrets.Scrub("Edits inside a submodule are not part of this change: " + named +
		". They belong in the submodule's own repository.")
	d.Warnings = append(d.Warnings, d.leftOut)
	m.journal.say("warning: %s", d.leftOut)
	return d, nil
}
