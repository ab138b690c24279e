package handoff

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

var (
	claimedAt  = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	baseCommit = strings.Repeat("a", 40)
	workCommit = strings.Repeat("b", 40)
	elsewhere  = strings.Repeat("c", 40)
)

// honestBeat gives a ticket and the proposal that answers it.
func honestBeat() (Ticket, Result) {
	ticket := Ticket{BaseCommit: baseCommit}
	ticket.Claim = spine.Claim{ID: "b1", Started: claimedAt}
	ticket.Item.ID = "T1"
	ticket.Loop.Name = "default"
	ticket.Loop.Level = config.DraftPulls
	ticket.Verify = []spine.Command{{Name: "test"}}
	spend := budget.Spend{Tokens: 10, Cost: 20}
	return ticket, Result{
		Trace: spine.Trace{
			Beat: "b1", Loop: "default", Item: "T1", Started: claimedAt, Level: "L2",
			Outcome: spine.Proposed, ReasonCode: string(Verified), Spend: spend, Start: baseCommit, Commit: workCommit,
			Checks: []spine.Check{{Name: "test", Result: spine.Passed}},
			Review: &spine.Review{Approved: true},
		},
		Receipts: []spine.Receipt{{Claim: "b1", Loop: "default", Item: "T1", Role: "write", Spend: spend, At: claimedAt}},
		Bundles:  []spine.Bundle{{Iteration: 1, Task: "T1", Outcome: "PASS", Commit: workCommit}},
	}
}

func keeping(r *Result, kept spine.Checkpoint) {
	r.Trace.Outcome = spine.OverBudget
	r.Checkpoint = &kept
}

func approved(t *Ticket, commit string) {
	t.Loop.Gates.Pull.Action = config.Ask
	t.Record.Checkpoint = &spine.Checkpoint{Phase: spine.Reviewing, Commit: commit, Granted: []string{"pull_request"}}
}

func TestVet(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Ticket, *Result)
		want string // in the refusal; empty for none
	}{
		"honest":          {func(*Ticket, *Result) {}, ""},
		"another beat":    {func(_ *Ticket, r *Result) { r.Trace.Beat = "b2" }, "of the beat"},
		"another item":    {func(_ *Ticket, r *Result) { r.Trace.Item = "T2" }, "another loop, item"},
		"another's plan":  {func(_ *Ticket, r *Result) { r.Plan = &spine.Plan{Item: "T2"} }, "plan is for another"},
		"another's caps":  {func(_ *Ticket, r *Result) { r.Receipts[0].Loop = "other" }, "receipt"},
		"another's run":   {func(_ *Ticket, r *Result) { r.Receipts[0].Claim = "b0" }, "receipt"},
		"a false release": {func(_ *Ticket, r *Result) { r.Receipts[0].Released = true }, "receipt"},
		"negative spend":  {func(_ *Ticket, r *Result) { r.Receipts[0].Tokens = -1 }, "negative"},
		"absurd spend":    {func(_ *Ticket, r *Result) { r.Trace.Cost = 1e15 }, "absurd"},
		"no receipts":     {func(_ *Ticket, r *Result) { r.Receipts = nil }, "do not add up"},
		"markup":          {func(_ *Ticket, r *Result) { r.Trace.Steps = []spine.Step{{Status: "@all"}} }, "a status"},
		"no commit id":    {func(_ *Ticket, r *Result) { r.Trace.Commit = "main" }, "a commit belongs"},
		"another's proof": {func(_ *Ticket, r *Result) { r.Bundles[0].Task = "T2" }, "verification"},
		"iterations":      {func(_ *Ticket, r *Result) { r.Bundles[0].Iteration = 1 << 30 }, "counts more"},
		"repairs back":    {func(_ *Ticket, r *Result) { r.Trace.Repairs = -5 }, "fewer than none"},
		"time back":       {func(_ *Ticket, r *Result) { r.Trace.Millis = -1 }, "duration"},
		"a goal":          {func(_ *Ticket, r *Result) { r.Trace.Goal = &spine.Goal{Met: true} }, "goal"},
		"a path":          {func(_ *Ticket, r *Result) { r.Trace.Plan = ".loop/config.yaml" }, "stored plan"},
		"no outcome":      {func(_ *Ticket, r *Result) { r.Trace.Outcome = "merged" }, "ends in a way"},
		"no gate":         {func(_ *Ticket, r *Result) { r.Next = AskAPerson }, "gate"},
		"parts":           {func(_ *Ticket, r *Result) { r.Parts = []string{"a", "b"} }, "parts"},
		"done by a word":  {func(_ *Ticket, r *Result) { r.Trace.Outcome = spine.Reported }, "without a change"},
		"nothing to push": {func(_ *Ticket, r *Result) { r.Trace.Commit = "" }, "not finished"},
		"no checks":       {func(_ *Ticket, r *Result) { r.Trace.Checks = nil }, "every check"},
		"a red check":     {func(_ *Ticket, r *Result) { r.Trace.Checks[0].Result = spine.Red }, "every check"},
		"no holdout":      {func(t *Ticket, _ *Result) { t.Loop.Holdout.List = t.Verify }, "every check"},
		"another start":   {func(_ *Ticket, r *Result) { r.Trace.Start = elsewhere }, "does not start"},
		"off its stack":   {func(t *Ticket, _ *Result) { t.Stack.Commit = elsewhere }, "does not start"},
		"no approval":     {func(t *Ticket, _ *Result) { t.Loop.Gates.Pull.Action = config.Ask }, "approval"},
		"other approval":  {func(t *Ticket, _ *Result) { approved(t, elsewhere) }, "approval"},
		"its approval":    {func(t *Ticket, _ *Result) { approved(t, workCommit) }, ""},
		"a branch":        {func(_ *Ticket, r *Result) { keeping(r, spine.Checkpoint{Branch: "main"}) }, "branch"},
		"a phase":         {func(_ *Ticket, r *Result) { keeping(r, spine.Checkpoint{Phase: "merge"}) }, "phase"},
		"no review":       {func(_ *Ticket, r *Result) { r.Trace.Review = nil }, "no review"},
		"rejected":        {func(_ *Ticket, r *Result) { r.Trace.Review.Approved = false }, "approval"},
		"a verdict":       {func(_ *Ticket, r *Result) { r.Trace.Proof = &spine.Proof{Verdict: "@all"} }, "a status"},
		"rejected, and findings are skipped": {func(t *Ticket, r *Result) {
			t.Loop.Gates.Findings.Action = config.Skip
			r.Trace.Review.Approved = false
		}, ""},
		"rejected, and approved by a person": {func(t *Ticket, r *Result) {
			t.Loop.Gates.Findings.Action = config.Ask
			t.Record.Checkpoint = &spine.Checkpoint{Commit: workCommit, Granted: []string{string(config.FindingsGate)}}
			r.Trace.Review.Approved = false
		}, ""},
		"a forged grant": {
			func(_ *Ticket, r *Result) { keeping(r, spine.Checkpoint{Granted: []string{"plan"}}) }, "no person gave",
		},
		"a commit at L1": {func(t *Ticket, r *Result) {
			t.Loop.Level = config.ReportOnly
			r.Trace.Level = "L1"
			keeping(r, spine.Checkpoint{Start: baseCommit, Commit: workCommit})
		}, "level"},
		"verified on an older base": {func(t *Ticket, r *Result) {
			t.Record.Checkpoint = &spine.Checkpoint{Phase: spine.Reviewing, Start: elsewhere, Commit: workCommit}
			r.Trace.Start = elsewhere
		}, ""},
	} {
		ticket, result := honestBeat()
		c.edit(&ticket, &result)
		err := ticket.Vet(result)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestCorrectDatesReceiptsAndKeepsAnApprovalWithItsCommit(t *testing.T) {
	ticket, result := honestBeat()
	approved(&ticket, elsewhere)
	granted := []string{"pull_request", "budget", ProofGate, string(config.FindingsGate)}
	keeping(&result, spine.Checkpoint{Phase: spine.Reviewing, Commit: workCommit, Granted: granted})
	now := claimedAt.Add(time.Minute)
	result.Receipts = []spine.Receipt{{At: claimedAt.AddDate(0, -1, 0)}, {At: now.AddDate(1, 0, 0)}}
	got := ticket.Correct(result, now)
	if !got.Receipts[0].At.Equal(claimedAt) || !got.Receipts[1].At.Equal(now) {
		t.Errorf("the receipts are %v", got.Receipts)
	}
	if !slices.Equal(got.Checkpoint.Granted, []string{"budget"}) {
		t.Errorf("the grants are %q", got.Checkpoint.Granted)
	}
}

func TestParseResultBoundsAndScrubsEveryText(t *testing.T) {
	parse := func(result Result) (Result, error) {
		raw, _ := json.Marshal(result)
		return ParseResult(raw, strings.NewReplacer("secret", "***").Replace)
	}
	_, result := honestBeat()
	result.Notes.Lessons = []string{"a secret"}
	result.Trace.Review = &spine.Review{Scores: map[string]float64{"secret": 1}}
	result.Output = strings.Repeat("x", 2*longestText)
	result.GitBundle = make([]byte, largestRecord)
	got, err := parse(result)
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(got)
	if strings.Contains(string(stored), "secret") || len(got.Output) > longestText || len(got.GitBundle) != largestRecord {
		t.Errorf("got %+v with %d bytes of output and %d of bundle", got.Trace, len(got.Output), len(got.GitBundle))
	}

	result.Trace.Warnings = make([]string, largestRecord/2)
	if _, err := parse(result); err == nil {
		t.Error("a result of any size is taken")
	}
	if _, err := ParseResult([]byte(`{"Trace": {`), nil); err == nil {
		t.Error("half a result is taken")
	}
}
