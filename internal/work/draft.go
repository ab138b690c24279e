package work

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// draft is the work so far. Its Checkpoint is the part that a later beat can take up.
type draft struct {
	spine.Checkpoint
	defaultTitle string // for as long as the agent has given none
	plan         *spine.Plan

	began   string           // the commit that held the work when the beat began
	changes []gitrepo.Change // from Start to Commit
	signs   []sign           // that those changes tamper with the checks
	repairs int              // those of this beat that count toward repair_cap

	// The further runs go by these.
	expectations  []string     // changed files that hold what tests expect, wherever they lie
	checksAtStart []verify.Run // the baseline's, if the work starts there
	flaky         []string     // names of checks
	shown         shown

	// The maker is told these, beside what the ticket holds.
	goalState    string       // where the goal stood at Start
	earlierWork  string       // a kept change that no longer applies
	leftOut      string       // which of its edits the commit does not hold
	leftOutSlips string       // the paths that it may not touch, and has yet to put back
	redOnBase    []verify.Run // what failed in the baseline, if the work starts there
}

// sign is a proof.Warning that has had its secrets taken out.
type sign struct {
	key   string
	text  string
	grave bool
	// removal is a test that is gone, with its rows or its golden files. An item can ask for that.
	removal bool
}

func signsOf(warnings []proof.Warning, secrets *secret.Set) (signs []sign) {
	removals := []proof.Kind{proof.TestDeleted, proof.FewerCases, proof.DataRemoved}
	for _, warning := range warnings {
		signs = append(signs, sign{
			key:     secrets.Scrub(warning.Key()),
			text:    secrets.Scrub(located(warning.Path, warning.Message)),
			grave:   warning.Grave,
			removal: slices.Contains(removals, warning.Kind),
		})
	}
	return signs
}

// subject names the work, in its commit and its pull request.
func (d draft) subject() string { return cmp.Or(d.Title, d.defaultTitle) }

// head is the commit that holds the work so far.
func (d draft) head() string { return cmp.Or(d.Commit, d.Start) }

// account is what the maker has said of its work. Until it says something, the summary is only the plan's.
func (d draft) account() string {
	if d.plan != nil && d.Summary == d.plan.Summary {
		return ""
	}
	return d.Summary
}

func (d draft) signTexts() []string { return textsOf(d.signs) }

func textsOf(signs []sign) (texts []string) {
	for _, s := range signs {
		texts = append(texts, s.text)
	}
	return texts
}

func (d draft) weakenings() []sign {
	return slices.DeleteFunc(slices.Clone(d.signs), func(s sign) bool { return !s.grave })
}

// withCommit withdraws what was said of an earlier commit. An approval of spend is not about a commit.
func (d draft) withCommit(commit string) draft {
	d.Commit = commit
	d.Review = nil
	d.Granted = handoff.WithoutCommitApprovals(d.Granted)
	if d.Phase == spine.Reviewing {
		d.Phase = spine.Verifying
	}
	return d
}

// withWarning adds one for the pull request, unless it is there.
func (d draft) withWarning(warning string) draft {
	d.Warnings = union(d.Warnings, []string{warning})
	return d
}

func (d draft) withFlakes(names []string) draft {
	d.flaky = union(d.flaky, names)
	for _, name := range names {
		d = d.withWarning(fmt.Sprintf("The check %q is flaky: it both failed and passed on one commit.", name))
	}
	return d
}

// markedRed notes that the checks have failed, and the first time also what the work had weakened by then.
func (d draft) markedRed() draft {
	if d.WasRed {
		return d
	}
	d.WasRed = true
	d.Weakened = nil
	d.WeakenedKeys = nil
	for _, weakening := range d.weakenings() {
		d.Weakened = append(d.Weakened, weakening.text)
		d.WeakenedKeys = append(d.WeakenedKeys, weakening.key)
	}
	return d
}

// weakenedSinceRed gives the weakenings that came after the checks had failed.
func (d draft) weakenedSinceRed() []sign {
	return slices.DeleteFunc(d.weakenings(), func(s sign) bool {
		return !d.WasRed || handoff.WasWeakened(d.Checkpoint, s.key, s.text)
	})
}

// onlyRemovedTests reports whether tests were removed after the checks had failed, and nothing else was weakened.
func (d draft) onlyRemovedTests() bool {
	weakened := d.weakenedSinceRed()
	return len(weakened) > 0 && !slices.ContainsFunc(weakened, func(s sign) bool { return !s.removal })
}

// markedGreen notes that the checks have passed. That is unsafe if they were weakened after they had failed.
func (d draft) markedGreen() (draft, error) {
	if weakened := d.weakenedSinceRed(); len(weakened) > 0 {
		return d, unsafe(handoff.ChecksWeakened, greenByWeakening+weakened[0].text)
	}
	return d.verified(), nil
}

const greenByWeakening = "a repair turned the checks green by weakening them: "

func (d draft) verified() draft {
	d.Phase = spine.Reviewing
	d.WasRed = false
	d.Weakened = nil
	d.WeakenedKeys = nil
	return d
}
