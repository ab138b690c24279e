package work

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/spine"
)

// Prompt gives the first prompt that the job's agent would get, or "" if the work would resume at its checks.
func (j Job) Prompt() (string, error) {
	kept := j.Record.Checkpoint
	switch {
	case j.Loop.Level == config.ReportOnly:
		return j.brief(engine.Report).Prompt()
	case j.Loop.Level == config.PlanOnly:
		return j.brief(engine.Plan).Prompt()
	case kept == nil || kept.Phase == "" || kept.Phase == spine.Planning || j.hasLost(*kept):
		if j.Loop.Plans() {
			return j.brief(engine.Plan).Prompt()
		}
		return j.brief(engine.Make).Prompt()
	case kept.Phase != spine.Making:
		return "", nil
	}
	brief := j.brief(engine.Make)
	brief.Resumed = kept.Commit != ""
	if plan, err := j.Snapshot.Spine.Plan(kept.Plan); kept.Plan != "" && err == nil {
		brief.Plan = &plan
	}
	return brief.Prompt()
}

const logInPrompt = 10

// brief gives what every role's prompt may draw on.
func (j Job) brief(role engine.Role) engine.Brief {
	sp := j.Snapshot.Spine
	brief := engine.Brief{
		Role: role, ItemID: j.Item.ID, Item: strings.TrimSpace(j.Item.Text + "\n\n" + j.Mission),
		FromIssue: j.Record.Issue != nil, Recurs: j.Loop.Recurs(), Feedback: j.Record.Feedback, Context: strings.TrimSpace(j.Woken + "\n\n" + j.Context),
		Verify: j.Verify, Allow: j.Loop.AllowPaths,
		Constraints: sp.Constraints.Text, Guidance: j.Guidance, Engine: j.Loop.Engine.Name,
	}
	if checker, _ := j.Loop.Checker(); role == engine.Review {
		brief.Engine = checker.Name
	} else {
		brief.LastAttempt = j.Record.NextInput
	}
	if sp.Contract != nil {
		brief.Constraints = strings.TrimSpace(brief.Constraints + "\n\n" + sp.Contract.Brief)
	}
	for _, rule := range j.Rules.Deny {
		brief.Deny = append(brief.Deny, rule.Text)
	}
	state := sp.StateAt(j.Loop.State)
	// What the main loop has learnt of the repository holds for every loop.
	for _, file := range slices.Compact([]*spine.State{sp.State, state}) {
		for _, lesson := range file.Items(spine.Lessons) {
			brief.Lessons = append(brief.Lessons, lesson.Text)
		}
	}
	for _, entry := range slices.Concat(state.Items(spine.Inbox), state.Items(spine.Watch)) {
		if decide.MayResolve(entry) {
			brief.Open = append(brief.Open, fmt.Sprintf("%s (yours): %s", entry.ID, entry.Title))
		} else if !entry.Done {
			brief.Open = append(brief.Open, strings.TrimPrefix(entry.ID+": "+entry.Title, ": "))
		}
	}
	log := sp.Log()
	for _, e := range log[max(0, len(log)-logInPrompt):] {
		brief.Log = append(brief.Log, strings.Join(strings.Fields(fmt.Sprint(e.At.Format(time.RFC3339), " ", e.Item, " ", e.Status, " ", e.Outcome, " ", e.Reason)), " "))
	}
	return brief
}
