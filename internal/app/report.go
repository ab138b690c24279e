package app

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/overview"
	"github.com/loopbeat/loopbeat/internal/policy"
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
	span := audit.Span{Start: past.Now.Truncate(24*time.Hour).AddDate(0, 0, 1-days), Loop: s.Loop}
	chargesStart := budget.WeekStart(past.Now)
	if span.Start.Before(chargesStart) {
		chargesStart = span.Start
	}
	var unreadable spine.Problems
	past.Charges, unreadable = past.Spine.ChargesSince(chargesStart, past.Now)

	report = render.Report{
		Project: s.project,
		Loop:    s.Loop,
		Report:  audit.Summarize(past, span),
		NoSpine: !past.Spine.Found && !past.Config.Found,
	}
	if len(past.Log) > 0 {
		report.LastBeat = past.Log[len(past.Log)-1].At
	}
	report.Problems = slices.Concat(s.addCaps(ctx, &report, past), unreadable, report.Problems)
	s.tidy(&report)
	return report, nil
}

// addCaps gives the report the caps that status shows, and says what is wrong with them.
func (s *Session) addCaps(ctx context.Context, report *render.Report, past audit.Past) spine.Problems {
	overrides, unreachable := s.overridesWithGitHub(ctx)
	current, err := policy.Read(past.Snapshot, overrides)
	problems, _ := errors.AsType[spine.Problems](err)
	// A loop that is no longer set up still has a past.
	problems = slices.DeleteFunc(problems, func(p spine.Problem) bool { return p.Code == policy.UnknownName })
	warn := func(code, message string) {
		problems = append(problems, spine.Problem{Severity: spine.Warning, Code: code, Message: message})
	}
	if unreachable != nil {
		warn("github", "caps set in repository variables are left out: "+unreachable.Error())
	}
	loop := overview.LoopToShow(current)
	report.Caps, report.Spent = overview.Caps(current, loop, past.Spine.Charges(past.Now), past.Now)
	own := current.Limits.Loops[loop]
	othersSpent := slices.ContainsFunc(past.Charges, func(c budget.Charge) bool {
		return c.Loop != "" && c.Loop != loop
	})
	if !current.Named && len(own) > 0 && othersSpent {
		// The spend of several loops cannot be held against the caps of one.
		maps.DeleteFunc(report.Caps, func(key budget.Key, limit render.Cap) bool { return own[key] == limit.Cap })
		warn("loop_caps", "caps that bind one loop alone are left out; name it with --loop to see them")
	}
	today := budget.Caps{}
	for key, limit := range report.Caps {
		today[key] = limit.Cap
	}
	report.Days[len(report.Days)-1].Caps = policy.Daily(today)
	return problems
}

// tidy keeps one problem for each line at fault. Since a report is made to be shared,
// it also takes credentials out of what people and agents wrote.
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
	for i := range report.Items {
		item := &report.Items[i]
		item.ID = s.secrets.Scrub(item.ID)
		item.Title = s.secrets.Scrub(item.Title)
	}
	for i := range report.Beats {
		beat := &report.Beats[i]
		beat.Item = s.secrets.Scrub(beat.Item)
		beat.Title = s.secrets.Scrub(beat.Title)
		beat.Reason = s.secrets.Scrub(beat.Reason)
	}
}
