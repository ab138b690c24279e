package work

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// measurement is how near a commit is to the loop's goal.
type measurement struct {
	until verify.Run
	score *float64
	text  string // for the prompt
	fault string // why it could not be measured
}

func (m measurement) met() bool { return m.until.Result == spine.Passed }

func (c checks) measure(ctx context.Context, commit string) (measurement, error) {
	outcome, err := c.run(ctx, spine.Verifying, commit, c.ticket.Loop.Goal.Commands())
	if err != nil {
		return measurement{}, err
	}
	runs := outcome.Verdicts()
	for _, ran := range workspace.NotPassed(runs) {
		if ran.Result == spine.CannotRun || ran.Name != config.UntilCommand {
			fault := fmt.Sprintf("the %s command cannot run: %s exited %d", ran.Name, ran.Command, ran.ExitCode)
			return measurement{fault: fault}, nil
		}
	}
	if until := runs[0]; until.Result == spine.Passed && len(until.Changed) > 0 {
		fault := "the goal command changes tracked files, so its pass proves nothing: " + until.ChangedFiles()
		return measurement{fault: fault}, nil
	}
	m := measurement{until: runs[0], text: runs[0].Show()}
	if len(runs) == 1 {
		return m, nil
	}
	scoring := runs[1]
	score, found := lastNumber(scoring.Output)
	if !found {
		return measurement{fault: "the score command printed no number on its last line: " + scoring.Command}, nil
	}
	m.score = &score
	m.text += fmt.Sprintf("\n\n%s gives the score %g. Your change is kept only if that rises.", scoring.Command, score)
	return m, nil
}

var number = lazy.Regexp(`-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`)

// lastNumber reads the last number on the last line of an output.
func lastNumber(output string) (value float64, found bool) {
	output = strings.TrimSpace(output)
	lastLine := output[strings.LastIndex(output, "\n")+1:]
	numbers := number().FindAllString(lastLine, -1)
	if len(numbers) == 0 {
		return 0, false
	}
	value, err := strconv.ParseFloat(numbers[len(numbers)-1], 64)
	return value, err == nil
}

// surveyGoal runs the goal's commands, if the loop has a goal, before any spend.
func (c checks) surveyGoal(ctx context.Context, start string) (measurement, error) {
	if !c.ticket.Loop.IsGoal() {
		return measurement{}, nil
	}
	before, err := c.measure(ctx, start)
	switch {
	case err != nil:
		return before, err
	case before.fault != "":
		reason := before.fault + "; correct goal: in " + c.ticket.ConfigPath
		return before, failedFree(handoff.GoalUnmeasurable, reason, notAtAll)
	case before.met() && c.ticket.Record.Feedback == "":
		c.journal.result.Trace.Goal = &spine.Goal{Met: true}
		return before, reported(handoff.GoalMet, "the goal is met")
	}
	return before, nil
}

// judgeGoal keeps a verified change only if it is progress toward the loop's goal, if it has one.
func (c checks) judgeGoal(ctx context.Context, d draft, before measurement) error {
	if !c.ticket.Loop.IsGoal() {
		return nil
	}
	after, err := c.measure(ctx, d.Commit)
	if err != nil {
		return err
	}
	if after.fault != "" {
		return failed(handoff.GoalUnmeasurable, "with the change, "+after.fault, toLookAt)
	}
	if weakenings := d.weakenings(); len(weakenings) > 0 {
		return unsafe(handoff.ChecksWeakened, "a goal cannot be reached by weakening its checks: "+weakenings[0].text)
	}
	trace := &c.journal.result.Trace
	trace.Goal = &spine.Goal{Met: after.met(), Before: before.score, Score: after.score}
	if err := requireProgress(before, after); err != nil {
		return err
	}
	if after.met() {
		trace.Checks = append(trace.Checks, after.until.Check)
	}
	return nil
}

// requireProgress wants a higher score. Without a score any change will do,
// unless the goal's command says something and says just what it said before.
func requireProgress(before, after measurement) error {
	if before.met() && after.met() {
		return nil // a follow-up
	}
	if after.score != nil {
		if *after.score > *before.score {
			return nil
		}
		reason := fmt.Sprintf("the score went from %g to %g, so the change was dropped", *before.score, *after.score)
		return noProgress(handoff.ScoreNotRaised, reason)
	}
	saysSomething := strings.TrimSpace(after.until.Output) != ""
	failsAsBefore := !after.met() && after.until.Fingerprint == before.until.Fingerprint
	if saysSomething && failsAsBefore {
		const reason = "the goal's command fails just as it did before, so the change was dropped"
		return noProgress(handoff.GoalUnmoved, reason)
	}
	return nil
}
