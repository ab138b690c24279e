package work

import (
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

func TestEachRoleIsToldWhatItNeeds(t *testing.T) {
	ticket := &handoff.Ticket{BaseBranch: "trunk"}
	ticket.Item = spine.Item{ID: "T1", Text: "Retry failed calls"}
	ticket.Loop.Level = config.DraftPulls
	ticket.Verify = []spine.Command{{Name: "test", Run: "make test"}}
	ticket.Rules = diffrule.Rules{
		Deny:     []spine.Rule{{Text: "secrets/"}},
		Imported: map[string][]string{"style.md": {"CLAUDE.md"}},
	}
	stacked := *ticket
	stacked.Memory = handoff.Memory{EarlierSummary: "Adds a delay.", EarlierArtifacts: []string{"delay.go"}}
	planned := draft{plan: &spine.Plan{
		Summary:    "Wrap the client.",
		Steps:      []string{"Add the loop"},
		WritePaths: []string{"retry.go"},
		Questions:  []string{"How often? Default: three times"},
	}}
	begun := planned
	begun.Checkpoint = spine.Checkpoint{Commit: "c", Summary: "Adds a retry option.", Handover: "Only the test is left."}
	begun.changes = []gitrepo.Change{{Path: "retry.go"}, {OldPath: "old.go"}}

	for name, c := range map[string]struct {
		brief engine.Brief
		want  []string
	}{
		"report": {makerBrief(ticket, engine.Report, draft{}), []string{"within $3.00 and 15 minutes"}},
		"plan": {
			makerBrief(ticket, engine.Plan, draft{}),
			[]string{"within $1.00 and 5 minutes, which is until 12:05:00", "AGENTS.md", "style.md", "secrets/"},
		},
		"make": {
			makerBrief(ticket, engine.Make, planned),
			[]string{"Wrap the client.", "three times", "update tests", "run the checks", "`unfinished`", "AGENTS.md"},
		},
		"resumed make": {
			makerBrief(ticket, engine.Make, begun),
			[]string{"retry.go (new)", "old.go (deleted)", "origin/trunk...HEAD", "retry option", "Only the test"},
		},
		"follow-up on a stack": {
			makerBrief(&stacked, engine.Make, draft{}),
			[]string{"already here", "delay.go", "Adds a delay.", "origin/trunk...HEAD"},
		},
		"repair": {makerBrief(ticket, engine.Repair, begun), []string{"retry option", "Wrap the client.", "`unfinished`"}},
		"review": {reviewerBrief(ticket, begun, "+retry", nil), []string{"retry option"}},
	} {
		beat := left{Spend: budget.Spend{Cost: 4 * budget.Dollar}, time: 20 * time.Minute}
		c.brief.Left = beat.tell(c.brief.Role, ticket.Loop.Level, time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC))
		prompt, err := c.brief.Prompt()
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s:\n%s", name, prompt)
		for _, want := range append(c.want, "has $4.00 and 20 minutes left") {
			if !strings.Contains(prompt, want) {
				t.Errorf("the prompt of %s lacks %q", name, want)
			}
		}
	}
}

func TestOnlyCapsThatApplyAreTold(t *testing.T) {
	for want, l := range map[string]left{
		"45 seconds":                      {time: 45 * time.Second},
		"900 tokens and 3 minutes":        {Spend: budget.Spend{Tokens: 900}, time: 239 * time.Second},
		"$0.09, 900 tokens and 0 seconds": {Spend: budget.Spend{Tokens: 900, Cost: 99_999}, time: -time.Second},
	} {
		if got := l.words(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARepairOnlyAddsToTheAccount(t *testing.T) {
	full := strings.Repeat("a", longestSummary)
	for _, c := range []struct{ account, repair, want string }{
		{"Adds it.", "Fixed it.", "Adds it.\n\nIn a repair: Fixed it."},
		{"Adds it.", "", "Adds it."},
		{"Adds it.", "Adds it.", "Adds it."},
		{full, "Fixed it.", full},
	} {
		if got := withRepair(c.account, c.repair); got != c.want {
			t.Errorf("after %q, got %.60q", c.repair, got)
		}
	}
}
