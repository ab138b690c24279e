package forge

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	enoughReady  = 3  // issues that are free to work on; the rest wait for a later beat
	mostLookups  = 30 // so that a flood of labels from strangers cannot use up the rate limit
	longestIssue = 16_000
)

// labels finds out, for one beat, which issues are the loop's to work on.
type labels struct {
	*Forge
	facts          *decide.Facts
	ready, lookups int
}

// observeLabels lists the labelled issues itself, so that a dropped event loses nothing.
// named is an issue that a person asked for on the command line, or 0.
func (f *Forge) observeLabels(ctx context.Context, turn decide.Turn, named int, facts *decide.Facts) error {
	facts.Withdrawn = map[int]bool{}
	facts.TakenBy = map[int]int{}
	l := &labels{Forge: f, facts: facts}
	if named != 0 {
		issue, err := f.issue(ctx, named)
		if err == nil && !issue.Open {
			err = fmt.Errorf("#%d is not an open issue; check the number after --issue", named)
		}
		if err != nil {
			return err
		}
		return l.consider(ctx, turn, issue, "")
	}
	for _, loop := range turn.Rota() {
		if !loop.Loop.HasQueue() {
			continue
		}
		l.ready = 0
		if err := l.observeLoop(ctx, loop); err != nil {
			return err
		}
	}
	return nil
}

func (l *labels) observeLoop(ctx context.Context, turn decide.Turn) error {
	label := turn.Loop.Trigger()
	issues, err := l.Client.Issues(ctx, ghclient.IssueFilter{Label: label, OpenOnly: true})
	if err != nil {
		return err
	}
	slices.SortFunc(issues, func(a, b ghclient.Issue) int { return a.Number - b.Number })
	for _, record := range turn.Spine.Ledger.Items {
		if record.Loop != turn.Loop.Name || !decide.Withdrawable(record) ||
			slices.ContainsFunc(issues, func(i ghclient.Issue) bool { return i.Number == record.Issue.Number }) {
			continue
		}
		// A listing can lag, so the issue itself has the last word.
		issue, err := l.issue(ctx, record.Issue.Number)
		if err != nil {
			return err
		}
		if issue.Open && (record.Issue.Label == "" || slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) })) {
			issues = append(issues, issue)
		} else {
			l.facts.Withdrawn[record.Issue.Number] = true
		}
	}
	if len(issues) > mostLookups {
		// Not all can be looked at, so the latest come first and the rest take their chance.
		slices.SortFunc(issues, func(a, b ghclient.Issue) int { return cmp.Or(b.Updated.Compare(a.Updated), b.Number-a.Number) })
		rest := issues[mostLookups/3:]
		rand.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	}
	for _, issue := range issues {
		if err := l.consider(ctx, turn, issue, label); err != nil {
			return err
		}
	}
	return nil
}

// consider takes in an issue whose label came from someone with write access, and looks for a person's pull request.
func (l *labels) consider(ctx context.Context, turn decide.Turn, issue ghclient.Issue, label string) error {
	var record spine.Record
	if i := slices.IndexFunc(turn.Spine.Ledger.Items, func(r spine.Record) bool { return r.ID == decide.IssueID(issue.Number) }); i >= 0 {
		record = turn.Spine.Ledger.Items[i]
	}
	isNew := record.Issue == nil || record.Issue.Withdrawn
	if !isNew && !l.mayStart(record) || record.ID == "" && turn.Archived(decide.IssueID(issue.Number)) || l.ready == enoughReady || l.lookups == mostLookups {
		return nil
	}
	l.lookups++
	history, err := l.Client.History(ctx, issue.Number)
	if err != nil {
		return err
	}
	if isNew {
		if taken, err := l.takeIn(ctx, turn.Loop.Name, issue, label, history); !taken || err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(history.OpenPulls, func(number int) bool { return number == record.Target.PullRequest })
	l.facts.TakenBy[issue.Number] = append(others, 0)[0]
	if len(others) == 0 && (isNew || record.Status == spine.Open) {
		l.ready++
	}
	return nil
}

// mayStart is true too for an item that this beat's commands or the clock may open.
func (l *labels) mayStart(record spine.Record) bool {
	return decide.Withdrawable(record) && (record.Status == spine.Open || len(l.facts.Comments.Commands) > 0 || !record.SkipUntil.IsZero())
}

func (l *labels) takeIn(ctx context.Context, loop string, issue ghclient.Issue, label string, history ghclient.History) (bool, error) {
	by := history.Labelled[strings.ToLower(label)]
	if label != "" {
		if trusted, err := l.mayCommand(ctx, by); !trusted || err != nil {
			return false, err
		}
	}
	var comments []ghclient.Comment
	for _, comment := range history.Comments {
		trusted, err := l.mayCommand(ctx, comment.Author)
		if err != nil {
			return false, err
		}
		if trusted && !decide.IsCommand(comment.Body) {
			comments = append(comments, comment)
		}
	}
	title := l.Secrets.Scrub(safetext.Visible(issue.Title))
	body := textfile.Cut(l.Secrets.Scrub(safetext.Visible(issue.Body)), longestIssue)
	text := strings.TrimSpace(title + "\n\n" + body + "\n\n" + textfile.Cut(l.quoteComments(comments), longestIssue))
	l.facts.Intake = append(l.facts.Intake, decide.Intake{Loop: loop, Title: title, Issue: spine.Issue{Number: issue.Number, Label: label, By: by, Text: text}})
	return true, nil
}

func (f *Forge) mayCommand(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	return f.Client.CanWrite(ctx, login)
}
