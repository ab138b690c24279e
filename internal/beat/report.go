package beat

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// Report covers today and the days before it. As in Status, policy that cannot be read is among its problems.
func (s *Session) Report(ctx context.Context, days int) (report render.Report, err error) {
	var past audit.Past
	past.Snapshot, err = s.store.Read(ctx)
	if err != nil {
		return report, err
	}
	past.State, err = past.Past()
	if err != nil {
		return report, err
	}
	past.Log, err = s.history(past.Snapshot)
	if err != nil {
		return report, err
	}
	sp := past.Spine
	now := past.Now
	span := audit.Span{Start: now.Truncate(24*time.Hour).AddDate(0, 0, 1-days), Loop: s.Loop}
	var unreadable spine.Problems
	past.Charges, unreadable = sp.ChargesSince(slices.MinFunc([]time.Time{span.Start, budget.WeekStart(now)}, time.Time.Compare), now)

	report = render.Report{Project: s.project, Loop: s.Loop, Report: audit.Summarize(past, span), NoSpine: !sp.Found && !past.Config.Found}
	if len(past.Log) > 0 {
		report.LastBeat = past.Log[len(past.Log)-1].At
	}
	report.Problems = slices.Concat(s.addCaps(ctx, &report, past), unreadable, report.Problems)
	s.tidy(&report)
	return report, nil
}

// addCaps gives the report the caps that status shows, and says what is wrong with them.
func (s *Session) addCaps(ctx context.Context, report *render.Report, past audit.Past) (problems spine.Problems) {
	unreachable := s.readOutside(ctx)
	rules, err := s.rulesOf(past.Snapshot)
	errors.As(err, &problems)
	// A loop that is no longer set up still has a past.
	problems = slices.DeleteFunc(problems, func(p spine.Problem) bool { return p.Code == "unknown_name" })
	if unreachable != nil {
		problems = append(problems, spine.Problem{Severity: spine.Warning, Code: "github", Message: "caps set in repository variables are left out: " + unreachable.Error()})
	}
	loop := rules.shown()
	report.Caps, report.Spent = rules.usage(loop, past.Spine.Charges(past.Now), past.Now)
	own := rules.policy.Loops[loop]
	if !rules.named && len(own) > 0 && slices.ContainsFunc(past.Charges, func(c budget.Charge) bool { return c.Loop != "" && c.Loop != loop }) {
		// The spend of several loops cannot be held against the caps of one.
		maps.DeleteFunc(report.Caps, func(key budget.Key, limit render.Cap) bool { return own[key] == limit.Cap })
		problems = append(problems, spine.Problem{Severity: spine.Warning, Code: "loop_caps", Message: "caps that bind one loop alone are left out; name it with --loop to see them"})
	}
	return problems
}

// tidy keeps one problem for each line at fault, and takes credentials out of what people and agents wrote: a report is made to be shared.
func (s *Session) tidy(report *render.Report) {
	problems := spine.Problems{}
	told := map[spine.Problem]bool{}
	for _, p := range report.Problems {
		if place := (spine.Problem{File: p.File, Line: p.Line}); p.File == "" || !told[place] {
			p.Message = s.secrets.Scrub(p.Message)
			problems = append(problems, p)
			told[place] = true
		}
	}
	report.Problems = problems
	for i, item := range report.Items {
		report.Items[i].ID, report.Items[i].Title = s.secrets.Scrub(item.ID), s.secrets.Scrub(item.Title)
	}
	for i := range report.Beats {
		beat := &report.Beats[i]
		beat.Item, beat.Title, beat.Reason = s.secrets.Scrub(beat.Item), s.secrets.Scrub(beat.Title), s.secrets.Scrub(beat.Reason)
	}
}
