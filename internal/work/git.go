package work

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// noteWhatGitLeftOut tells of what the agent wrote that its commit does not hold as written.
// The warning replaces that of the workspace's last commit.
func (m *maker) noteWhatGitLeftOut(ctx context.Context, d draft) (draft, error) {
	m.journal.notice(m.workspace.Tree.Gaps()...)
	edits, err := m.workspace.Tree.EditsInSubmodules(ctx)
	if err != nil {
		return d, err
	}
	d.Warnings = slices.DeleteFunc(slices.Clone(d.Warnings), func(warning string) bool { return warning == m.leftOut })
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
	m.leftOut = d.leftOut
	d = d.withWarning(d.leftOut)
	m.journal.say("warning: %s", d.leftOut)
	return d, nil
}
