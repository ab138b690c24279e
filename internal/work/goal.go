package work

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// standing is how near a commit is to the loop's goal.
type standing struct {
	until verify.Run
	score *float64
	words string // for the prompt
	fault string // why it could not be measured
}

func (s standing) met() bool { return s.until.Result == spine.Passed }

func (r *run) goalCommands() (commands []spine.Command) {
	if goal := r.Loop.Goal; goal.Score != "" {
		return []spine.Command{{Name: "goal", Run: goal.Until}, {Name: "score", Run: goal.Score}}
	} else if goal.Until != "" {
		return []spine.Command{{Name: "goal", Run: goal.Until}}
	}
	return nil
}

var number = lazy.Regexp(`-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?`)

func (r *run) measure(ctx context.Context, commit string) (s standing, err error) {
	runs, err := r.runFresh(ctx, spine.Verifying, commit, r.goalCommands())
	if err != nil {
		return s, err
	}
	for _, ran := range runs {
		if ran.Result == spine.CannotRun || ran.Name != "goal" && ran.Result != spine.Passed {
			return standing{fault: fmt.Sprintf("the %s command cannot run: %s exited %d", ran.Name, ran.Command, ran.ExitCode)}, nil
		}
	}
	s.until = runs[0]
	s.words = fmt.Sprintf("$ %s\n%s\n(exit %d)", s.until.Command, strings.TrimSpace(s.until.Output), s.until.ExitCode)
	if len(runs) == 1 {
		return s, nil
	}
	output := strings.TrimSpace(runs[1].Output)
	numbers := append([]string{""}, number().FindAllString(output[strings.LastIndex(output, "\n")+1:], -1)...)
	score, unreadable := strconv.ParseFloat(numbers[len(numbers)-1], 64)
	s.score = &score
	if unreadable != nil {
		s.fault = "the score command printed no number on its last line: " + runs[1].Command
	}
	s.words += fmt.Sprintf("\n\n%s gives the score %g. Your change is kept only if that rises.", runs[1].Command, score)
	return s, nil
}

// surveyGoal runs the goal's commands before any spend.
func (r *run) surveyGoal(ctx context.Context) (err error) {
	if !r.Loop.Pursues() {
		return nil
	}
	r.before, err = r.measure(ctx, r.at.Start)
	switch {
	case err != nil:
		return err
	case r.before.fault != "":
		return &ending{outcome: spine.Failed, reason: r.before.fault + "; correct goal: in " + r.ConfigPath, next: handoff.TryAgainFree}
	case r.before.met() && r.Record.Feedback == "":
		r.trace.Goal = &spine.Goal{Met: true}
		return &ending{outcome: spine.Reported, reason: "the goal is met"}
	}
	return nil
}

// judgeGoal keeps a verified change only if it is progress. Without a score that is
// any change, unless the goal's command says something and says just what it said before.
func (r *run) judgeGoal(ctx context.Context) error {
	if !r.Loop.Pursues() {
		return nil
	}
	after, err := r.measure(ctx, r.at.Commit)
	if err != nil {
		return err
	} else if after.fault != "" {
		return &ending{outcome: spine.Failed, reason: "with the change, " + after.fault, keep: toLookAt}
	}
	if len(r.weakened) > 0 {
		return unsafe("a goal cannot be reached by weakening its checks", []diffrule.Violation{{Message: r.weakened[0]}})
	}
	r.trace.Goal = &spine.Goal{Met: after.met(), Before: r.before.score, Score: after.score}
	dropped := &ending{outcome: spine.Reported, next: handoff.NoProgress}
	switch {
	case r.before.met() && after.met(): // a follow-up
	case after.score != nil && *after.score <= *r.before.score:
		dropped.reason = fmt.Sprintf("the score went from %g to %g, so the change was dropped", *r.before.score, *after.score)
		return dropped
	case after.score == nil && !after.met() && strings.TrimSpace(after.until.Output) != "" && after.until.Fingerprint == r.before.until.Fingerprint:
		dropped.reason = "the goal's command fails just as it did before, so the change was dropped"
		return dropped
	}
	if after.met() {
		r.trace.Checks = append(r.trace.Checks, after.until.Check)
	}
	return nil
}
