package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/trial"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// Try runs the baseline of each loop, or of the one that was named, and looks at whether work could be delivered.
// It calls no model, moves no ref, and writes no file outside the session's scratch folder.
func (s *Session) Try(ctx context.Context) (trial.Report, error) {
	if s.store.Repo() == nil {
		return trial.Report{}, fault.Usage(s.cannotWork)
	}
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return trial.Report{}, err
	}
	current, err := policy.Read(snapshot, s.overrides())
	if err := errors.Join(policy.CheckContract(snapshot), err); err != nil {
		return trial.Report{}, err
	}
	subject := subjectOf(snapshot, current)
	subject.Loops = slices.DeleteFunc(slices.Clone(subject.Loops), func(loop audit.Loop) bool {
		if current.Named {
			return loop.Name != current.Loop.Name
		}
		return !subject.HasWork(loop)
	})

	findings := s.policyFindings(snapshot, current)
	for _, loop := range subject.Loops {
		if loop.Fault != nil {
			continue // tryDelivery reports it
		}
		found, err := s.tryBaseline(ctx, snapshot, loop.Loop, current.Limits)
		if err != nil {
			return trial.Report{}, err
		}
		for _, finding := range found {
			finding.Loop = loop.Name
			findings = append(findings, finding)
		}
	}
	findings = append(findings, s.tryDelivery(ctx, subject).Findings()...)
	report := trial.Report{Base: snapshot.Base, Commit: snapshot.Tree.Commit, Config: snapshot.Config.Path}
	return report.With(findings, s.secrets.Set), context.Cause(ctx)
}

// policyFindings warns where the trial is not of what the user may think, or where no beat would follow it.
func (s *Session) policyFindings(snapshot *store.Snapshot, current policy.Policy) (findings []trial.Finding) {
	warn := func(code, text string) { findings = append(findings, trial.FromText(trial.Warning, code, text)) }
	for _, problem := range current.Warnings {
		findings = append(findings, trial.FromProblem(trial.Warning, problem))
	}
	for _, pause := range current.Limits.Pauses(current.Loop.Name, snapshot.Now) {
		warn("paused", fmt.Sprintf("the loop is paused: %s; clear that switch, or run loopbeat resume", pause))
	}
	if s.checkout != nil {
		name := snapshot.Config.Path
		tried, _ := store.ReadFile(snapshot.PolicyFiles, name)
		onDisk, err := store.ReadFile(os.DirFS(s.checkout.Root), name)
		if err == nil && !slices.EqualFunc(bytes.Fields(tried), bytes.Fields(onDisk), bytes.Equal) {
			const text = "your %s differs from the one on %s, which was tried; push yours, or try it with --local"
			warn("other_config", fmt.Sprintf(text, name, snapshot.Base))
		}
	}
	return findings
}

func (s *Session) tryBaseline(
	ctx context.Context, snapshot *store.Snapshot, loop config.Loop, limits budget.Policy,
) ([]trial.Finding, error) {
	if loop.Level < config.DraftPulls {
		message := fmt.Sprintf("setup and the checks, since a loop at level %s runs none", loop.Level)
		findings := []trial.Finding{{Status: trial.Unseen, Code: "checks", Message: message}}
		variables := workspace.Baseline{Variables: workspace.CheckVariables(s.Environ, loop)}
		return append(findings, trial.Loop{}.Baseline(variables)...), nil
	}
	told, err := instructions.Read(snapshot, loop)
	if err != nil {
		return nil, err
	}
	s.secrets.Add(workspace.SecretValues(s.Environ, loop)...)
	host := s.workHost()
	host.Secrets = s.secrets.Set
	heading := fmt.Sprintf("Trying the loop %s on %s, in the sandbox:", loop.Name, snapshot.Base)
	fmt.Fprintln(s.Log, safetext.OneLine(heading))

	limit := time.Duration(limits.For(loop.Name)[budget.RunSeconds].Value) * time.Second
	capped := ctx
	if limit > 0 { // a cap of zero is a pause
		var cancel context.CancelFunc
		capped, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	base := workspace.Base{Branch: snapshot.Base, Commit: snapshot.Tree.Commit}
	baseline, err := work.TryBaseline(capped, host, told, base)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && capped.Err() != nil:
		return []trial.Finding{trial.OverTime(limit)}, nil
	case err != nil:
		return []trial.Finding{trial.FromText(trial.Trouble, "no_workspace", err.Error())}, nil
	}
	findings := trial.Loop{Instructions: told, Environ: s.Environ}.Baseline(baseline)
	return append(findings, trial.Formatters(instructions.FormatClashes(snapshot, loop), baseline.Checks)...), nil
}

func (s *Session) tryDelivery(ctx context.Context, subject audit.Subject) trial.Delivery {
	seen := trial.Delivery{Local: s.location != ""}
	seen.Surroundings = machine(s.Environ)
	proposes := func(loop audit.Loop) bool { return loop.Level >= config.DraftPulls }
	seen.OpensPulls = slices.ContainsFunc(subject.Loops, proposes)
	branch := config.WorkBranchPrefix + spine.Slug(subject.Loops[0].Name) + "/" + beat.NewID()
	seen.PushErr = s.store.Repo().CanPush(ctx, gitrepo.Move{Branch: branch, To: subject.Tree.Commit})
	if s.cannotWork != nil {
		seen.NoToken = s.cannotWork.Error()
	} else if s.forge != nil {
		ctx, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		seen.GitHub = &audit.GitHub{}
		seen.GitHub.Err = (&Audit{Subject: subject, session: s}).lookUp(ctx, seen.GitHub)
		_, seen.PullsErr = s.forge.Client.OpenPulls(ctx, 1)
	}
	seen.Signing = s.trySigning(ctx, subject, seen.GitHub)
	seen.Health = audit.Delivery(subject, seen.Surroundings)
	return seen
}
