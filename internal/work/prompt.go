package work

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// Prompt gives the first prompt that the job's agent would get, or "" if the work would resume at its checks.
func Prompt(j handoff.Ticket) (string, error) {
	kept := j.Record.Checkpoint
	switch {
	case j.Loop.Level == config.ReportOnly:
		return briefFor(j, engine.Report).Prompt()
	case j.Loop.Level == config.PlanOnly:
		return briefFor(j, engine.Plan).Prompt()
	case kept == nil || kept.Phase == "" || kept.Phase == spine.Planning || hasLost(j, *kept):
		if j.Loop.Plans() {
			return briefFor(j, engine.Plan).Prompt()
		}
		return briefFor(j, engine.Make).Prompt()
	case kept.Phase != spine.Making:
		return "", nil
	}
	brief := briefFor(j, engine.Make)
	brief.Resumed = kept.Commit != ""
	brief.Plan = j.Memory.Plan
	return brief.Prompt()
}

// briefFor gives what every role's prompt may draw on.
func briefFor(t handoff.Ticket, role engine.Role) engine.Brief {
	brief := engine.Brief{
		Role:        role,
		Engine:      t.Loop.Engine.Name,
		ItemID:      t.Item.ID,
		Item:        strings.TrimSpace(t.Item.Text + "\n\n" + t.Mission),
		FromIssue:   t.Record.Issue != nil,
		Recurs:      t.Loop.Recurs(),
		Feedback:    t.Record.Feedback,
		Context:     strings.TrimSpace(t.Woken + "\n\n" + t.Context),
		Verify:      t.Verify,
		Allow:       t.Loop.AllowPaths,
		Constraints: t.Constraints,
		Guidance:    t.Guidance,
		Lessons:     t.Memory.Lessons,
		Open:        t.Memory.Open,
		Log:         t.Memory.Log,
	}
	if role == engine.Review {
		reviewer, _ := t.Loop.Checker()
		brief.Engine = reviewer.Name
	} else {
		brief.LastAttempt = t.Record.NextInput
	}
	for _, rule := range t.Rules.Deny {
		brief.Deny = append(brief.Deny, rule.Text)
	}
	return brief
}
