package work

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// Prompt gives the first prompt that a ticket's agent would get, or "" if the work would resume at its checks.
func Prompt(ticket handoff.Ticket) (string, error) {
	var d draft
	role := engine.Make
	switch {
	case ticket.Loop.Level == config.ReportOnly:
		role = engine.Report
	case ticket.Loop.Level == config.PlanOnly, ticket.MustSplit:
		role = engine.Plan
	case startsAtPlanning(&ticket):
		if ticket.Loop.Plans() {
			role = engine.Plan
		}
	case ticket.Record.Checkpoint.Phase == spine.Making:
		d = draft{Checkpoint: *ticket.Record.Checkpoint, plan: ticket.Memory.Plan}
	default:
		return "", nil
	}
	brief := makerBrief(&ticket, role, d)
	brief.Left = granted(ticket.Grant).tell(role, ticket.Loop.Level, time.Now())
	return brief.Prompt()
}

func startsAtPlanning(ticket *handoff.Ticket) bool {
	kept := ticket.Record.Checkpoint
	if kept == nil || kept.Phase == "" {
		return true
	}
	return kept.Phase == spine.Planning || branchIsGone(ticket, *kept)
}

func makerBrief(ticket *handoff.Ticket, role engine.Role, d draft) engine.Brief {
	brief := commonBrief(ticket, role)
	brief.Engine = ticket.Loop.Engine.Name
	brief.LastAttempt = ticket.Record.NextInput + d.earlierWork
	brief.Title = cmp.Or(d.Title, ticket.Memory.EarlierTitle)
	brief.Conventions = ticket.Conventions
	brief.Plan = d.plan
	brief.Goal = d.goalState
	brief.RedOnBase = showRedOnBase(d)
	_, brief.HasReviewer = ticket.Loop.ReviewEngine()
	brief.NetworkIsClosed = ticket.Loop.Network == config.ClosedNetwork
	brief.Handover = d.Handover
	switch {
	case d.Commit != "":
		brief.Resumed = true
		brief.Files = describeChanges(d.changes)
		brief.Account = d.account()
	case len(ticket.Memory.EarlierArtifacts) > 0: // a follow-up on a stack starts from the item's own commits
		brief.Resumed = true
		brief.Files = ticket.Memory.EarlierArtifacts
		brief.Account = ticket.Memory.EarlierSummary
	}
	if role == engine.Repair {
		brief.Log = nil // Other beats have no bearing on this failure.
	}
	return brief
}

func describeChanges(changes []gitrepo.Change) (lines []string) {
	const most = 100
	for _, change := range changes[:min(len(changes), most)] {
		switch change.OldPath {
		case "":
			lines = append(lines, change.Path+" (new)")
		case change.Path:
			lines = append(lines, change.Path)
		default:
			lines = append(lines, change.OldPath+" ("+fate(change)+")")
		}
	}
	if more := len(changes) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// fate says what became of a file that is no longer where it was.
func fate(change gitrepo.Change) string {
	if change.Path == "" {
		return "deleted"
	}
	return "moved to " + change.Path
}

func reviewerBrief(ticket *handoff.Ticket, d draft, diff string, passed []spine.Check) engine.Brief {
	reviewer, _ := ticket.Loop.ReviewEngine()
	brief := commonBrief(ticket, engine.Review)
	brief.Engine = reviewer.Name
	brief.Diff = diff
	brief.Checks = passed
	brief.Account = d.account()
	brief.Proof = d.proof()
	brief.Warnings = slices.Concat(d.signTexts(), d.findings().Warnings)
	brief.Removals = textsOf(d.weakenedSinceRed())
	brief.Rubric = ticket.Rubric
	return brief
}

// commonBrief gives what every role's prompt may draw on.
func commonBrief(ticket *handoff.Ticket, role engine.Role) engine.Brief {
	brief := engine.Brief{
		Role:        role,
		ItemID:      ticket.Item.ID,
		Item:        strings.TrimSpace(ticket.Item.Text + "\n\n" + ticket.Mission + ticket.TaskOrigin),
		FromIssue:   ticket.Record.Issue != nil || ticket.PartOfIssue,
		MaySplit:    ticket.MaySplit,
		MustSplit:   ticket.MustSplit,
		Recurs:      ticket.Loop.IsRecurring(),
		Feedback:    ticket.Record.Feedback,
		Context:     strings.TrimSpace(ticket.Woken + "\n\n" + ticket.Context),
		Verify:      ticket.Verify,
		BaseBranch:  ticket.BaseBranch,
		Guarded:     ticket.Rules.Guarded(),
		SpineFiles:  slices.DeleteFunc(slices.Clone(ticket.Rules.SpineFiles), isBelowLoop),
		Allow:       ticket.Loop.AllowPaths,
		Constraints: ticket.Constraints,
		Guidance:    ticket.Guidance,
		Lessons:     ticket.Memory.Lessons,
		Open:        ticket.Memory.Open,
		Log:         ticket.Memory.Log,
	}
	for _, rule := range ticket.Rules.Deny {
		brief.Deny = append(brief.Deny, rule.Text)
	}
	return brief
}

func isBelowLoop(name string) bool { return strings.HasPrefix(name, ".loop/") }
