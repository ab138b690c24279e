package work

import (
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// breaksRules is the ending of a change that may not be pushed.
func breaksRules(violations []diffrule.Violation) *ending {
	end := unsafe(handoff.ChangeBreaksRule, "the change may not be pushed: "+listViolations(violations))
	if !slices.ContainsFunc(violations, func(v diffrule.Violation) bool { return !v.Slip }) {
		end.slips = violations
	}
	return end
}

// asSlip gives the ending of a change whose only fault is the paths that it touches, or nil.
func asSlip(err error) *ending {
	if end := asUnsafe(err); end != nil && len(end.slips) > 0 {
		return end
	}
	return nil
}

// repairSlip gives the agent its one repair to put back what it may not touch. The draft loses those
// edits first, so it is safe to keep whatever stops the beat. Only the agent's workspace still has them.
func (j job) repairSlip(ctx context.Context, d draft, slipped *ending) (draft, error) {
	j.maker.hasSlipped = true
	rest, err := j.commits.withoutSlips(context.WithoutCancel(ctx), d, slipped)
	if err != nil {
		return d, err
	}
	j.maker.holds = rest.Commit
	detail := "Put each of these back as it was before your change, and delete those that are new. " +
		"Make the rest of the work hold without them. If one is still touched, all the work is thrown away.\n"
	for _, slip := range slipped.slips {
		fault, _, _ := strings.Cut(slip.Message, "; ") // The rest tells a person how to lift the rule.
		detail += "\n" + slip.Path + " " + fault
	}
	o := objection{reason: "the change touches paths that it may not", detail: textfile.Cut(detail, longestDiff)}
	return j.repair(ctx, rest, o)
}

// withoutSlips gives the draft less the files that it may not touch, for an agent to go on from.
// If it cannot show that the rest is safe, it gives the unsafe ending again.
func (c commits) withoutSlips(ctx context.Context, d draft, slipped *ending) (draft, error) {
	names := slippedPaths(d.changes, slipped.slips)
	commit, err := c.repo.Pick(ctx, d.Start, d.Commit, c.message(d), func(change gitrepo.Change) bool {
		return !slices.Contains(names, change.Path) && !slices.Contains(names, change.OldPath)
	})
	if err != nil {
		return d, slipped
	}
	if commit == d.Start {
		commit = ""
	}
	rest, err := c.inspect(ctx, d.withCommit(commit))
	if err != nil {
		return d, slipped
	}
	listed := c.secrets.Scrub(textfile.Cut(strings.Join(names, ", "), longestText))
	c.journal.notice("The agent's edits to these paths may not be pushed, and were left out: " + listed)
	rest.Phase = spine.Making
	rest.leftOutSlips = listed
	return rest, nil
}

// slippedPaths has both ends of a rename, so that a denied file is not kept under another name.
func slippedPaths(changes []gitrepo.Change, slips []diffrule.Violation) (names []string) {
	for _, change := range changes {
		isAboutIt := func(v diffrule.Violation) bool { return v.Path == change.Path || v.Path == change.OldPath }
		if slices.ContainsFunc(slips, isAboutIt) {
			names = append(names, slices.Compact([]string{change.OldPath, change.Path})...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
