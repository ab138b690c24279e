package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/spine"
)

// Report is a span's spend and results, beside today's caps. Its JSON is the public form.
type Report struct {
	Project string             `json:"project"`
	Loop    string             `json:"loop"` // empty for all
	Caps    map[budget.Key]Cap `json:"caps"`
	Spent   budget.Spent       `json:"spent"`
	audit.Report

	NoSpine  bool      `json:"-"`
	LastBeat time.Time `json:"-"` // in the span or not
}

const (
	maxItems = 7
	maxNotes = 20
)

// advice says what to do where there is nothing to show, and is empty otherwise.
func (r Report) advice() string {
	switch to, _ := time.Parse(time.DateOnly, r.To); {
	case len(r.Beats) > 0 || r.Total != (budget.Total{}) || r.Claims > 0:
		return ""
	case r.NoSpine:
		return "There is no spine here. Run loopbeat init to start a loop, or loopbeat demo to watch one."
	case r.LastBeat.IsZero():
		return "No beat has run yet. Queue a task with loopbeat add TEXT, then start a beat with loopbeat run."
	default:
		days := 1 + int(to.Sub(r.LastBeat.Truncate(24*time.Hour)).Hours()/24)
		return fmt.Sprintf("No beat ran in these days. The last was on %s; loopbeat report --days %d reaches it.",
			r.LastBeat.UTC().Format(time.DateOnly), days)
	}
}

func (r Report) subtitle() string {
	text := dateAs(r.From, "2 Jan 2006") + " to " + dateAs(r.To, "2 Jan 2006") + " (UTC)"
	if r.From == r.To {
		text = dateAs(r.To, "2 Jan 2006") + " (UTC)"
	}
	if r.Loop != "" {
		text += ", loop " + r.Loop
	}
	return text
}

func dateAs(date, layout string) string {
	day, _ := time.Parse(time.DateOnly, date)
	return day.Format(layout)
}

// figure is one of the report's headlines.
type figure struct {
	Name, Value, Detail string
	Bad                 bool
}

func (r Report) figures() []figure {
	tokens := brief(int64(r.Total.Tokens))
	runs := " tokens in " + counted(int(r.Total.Runs), "run")
	spent := figure{Name: "Spent", Value: cost(r.Total.Cost), Detail: tokens + runs}
	if r.Total.Cost == 0 {
		spent.Value = tokens
		spent.Detail = runs[1:] + "; no cost known"
	}
	each := figure{Name: "Cost per merged PR", Value: "n/a", Detail: "none was merged"}
	if r.CostPerMerged != nil && *r.CostPerMerged > 0 {
		each.Value = money(*r.CostPerMerged)
		each.Detail = "unmerged work included"
	} else if r.Merged > 0 {
		each.Detail = "no receipt has a cost"
	}
	falseOnes := figure{Name: "False completions", Value: "n/a", Detail: "no beat claimed success"}
	if r.Claims > 0 {
		falseOnes.Value = grouped(r.FalseCompletions)
		falseOnes.Bad = r.FalseCompletions > 0
		falseOnes.Detail = percent(r.FalseCompletions, r.Claims) + " of " + counted(r.Claims, "claim") + " of success"
	}
	others := grouped(r.Closed) + " closed, " + grouped(r.Open) + " open"
	merged := figure{Name: "Merged PRs", Value: grouped(r.Merged), Detail: others}
	return []figure{spent, merged, each, falseOnes}
}

// falseBeats gives the beats that were false completions, each with a reason.
func (r Report) falseBeats() (beats []audit.Beat) {
	for _, beat := range r.Beats {
		beat.Reason = strings.TrimSuffix(beat.Reason, ": a false completion")
		if beat.Outcome == spine.Proposed {
			beat.Reason = "proposed with no green verification on record"
		}
		if beat.FalseCompletion {
			beats = append(beats, beat)
		}
	}
	return beats
}

// series is the days in the unit of one daily cap.
type series struct {
	Key       budget.Key
	Name      string
	Cap, Peak int64 // Cap is today's, and 0 where there is none
}

// series gives cost, tokens and runs. The first that is both capped and spent leads, or else the first that is spent.
func (r Report) series(days []audit.DayTotal) []series {
	all := []series{
		{Key: budget.DailyCost, Name: "Cost"},
		{Key: budget.DailyTokens, Name: "Tokens"},
		{Key: budget.DailyRuns, Name: "Runs"},
	}
	for i := range all {
		all[i].Cap = r.Caps[all[i].Key].Value
		for _, day := range days {
			all[i].Peak = max(all[i].Peak, all[i].of(day))
		}
	}
	dollars := all[0]
	tokens := all[1]
	onlyTokensCapped := dollars.Cap == 0 && tokens.Cap > 0
	if tokens.Peak > 0 && (dollars.Peak == 0 || onlyTokensCapped) {
		all[0] = tokens
		all[1] = dollars
	}
	return all
}

func (s series) of(day audit.DayTotal) int64 { return budget.Spent{Daily: day.Total}.Against(s.Key) }

func (s series) capOn(day audit.DayTotal) int64 { return budget.Spent{Daily: day.Caps}.Against(s.Key) }

func (s series) reached(day audit.DayTotal) bool {
	return s.capOn(day) > 0 && s.of(day) >= s.capOn(day)
}

// full is the top of the scale. A cap far above every day is left off it, or it would flatten them all.
func (s series) full() int64 {
	if s.Cap/5 > s.Peak && s.Peak > 0 {
		return s.Peak
	}
	return max(s.Cap, s.Peak)
}

// usedCap is a daily or weekly cap, and how much of it is used now.
type usedCap struct {
	Name, Text, Source string
	Used, Cap          int64
}

func (r Report) gauges() (gauges []usedCap) {
	for _, g := range []struct {
		key  budget.Key
		name string
	}{
		{budget.DailyCost, "Cost today"}, {budget.DailyTokens, "Tokens today"}, {budget.DailyRuns, "Runs today"},
		{budget.WeeklyCost, "Cost, 7 days"}, {budget.WeeklyTokens, "Tokens, 7 days"},
	} {
		if limit, set := r.Caps[g.key]; set {
			text := amount(g.key, limit.Used) + " of " + amount(g.key, limit.Value)
			gauges = append(gauges, usedCap{g.name, text, limit.Source, limit.Used, limit.Value})
		}
	}
	return gauges
}

// spendMeasure ranks items by cost, or by tokens where nothing has a cost.
func (r Report) spendMeasure() (key budget.Key, weigh func(budget.Spend) int64) {
	if r.Total.Cost == 0 {
		return budget.DailyTokens, func(s budget.Spend) int64 { return int64(s.Tokens) }
	}
	return budget.DailyCost, func(s budget.Spend) int64 { return int64(s.Cost) }
}

func (r Report) notes() (notes []string) {
	for _, p := range r.Problems[:min(len(r.Problems), maxNotes)] {
		if p.Severity == spine.Error {
			p.Message = "error: " + p.Message
		}
		notes = append(notes, p.String())
	}
	if more := len(r.Problems) - maxNotes; more > 0 {
		notes = append(notes, fmt.Sprintf("and %s more; --json lists all", grouped(more)))
	}
	return notes
}

// latest gives the end of a list, newest first.
func latest[T any](list []T, most int) []T {
	list = slices.Clone(list[max(0, len(list)-most):])
	slices.Reverse(list)
	return list
}

// partOf says how much of a list is shown, unless that is all of it.
func partOf(which string, shown, all int) string {
	if shown >= all {
		return ""
	}
	return fmt.Sprintf("%s %s of %s", which, grouped(shown), grouped(all))
}

// phaseLetters is the timeline's key, as phase and letter.
func phaseLetters() [][2]string {
	return [][2]string{
		{"setup", "s"}, {"plan", "p"}, {"make", "m"}, {"verify", "v"}, {"proof", "f"},
		{"repair", "r"}, {"review", "w"}, {"holdout", "h"}, {"report", "t"},
	}
}

func letterOf(phase spine.Phase) string {
	for _, pair := range phaseLetters() {
		if pair[0] == string(phase) {
			return pair[1]
		}
	}
	return "?"
}

// keyFor gives the part of the key that some beats need.
func keyFor(beats []audit.Beat) [][2]string {
	return slices.DeleteFunc(phaseLetters(), func(pair [2]string) bool {
		return !slices.ContainsFunc(beats, func(b audit.Beat) bool {
			return slices.ContainsFunc(b.Phases, func(s spine.Step) bool { return string(s.Phase) == pair[0] })
		})
	})
}

func longest(beats []audit.Beat) (millis int64) {
	for _, beat := range beats {
		if len(beat.Phases) > 0 {
			millis = max(millis, beat.Millis)
		}
	}
	return millis
}
