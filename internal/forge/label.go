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
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	enoughReady  = 3  // issues that are free to work on; the rest wait for a later beat
	mostLookups  = 30 // so that a flood of labels from strangers cannot use up the rate limit
	longestIssue = 16_000
)

// labelSearch finds out, for one beat, which issues are the loop's to work on.
type labelSearch struct {
	forge   *Forge
	ready   int // issues of the loop at hand that are free to work on
	lookups int

	// These become the facts of the same names.
	intake     []turn.Intake
	withdrawn  map[int]bool
	takenBy    map[int]int
	priorities map[int]int
	blockedBy  map[int][]int
}

// observeLabels lists the labelled issues itself, so that a dropped event loses nothing.
// named is an issue that a person asked for on the command line, or 0.
func (f *Forge) observeLabels(ctx context.Context, t turn.Turn, named int) (*labelSearch, error) {
	search := &labelSearch{
		forge:      f,
		withdrawn:  map[int]bool{},
		takenBy:    map[int]int{},
		priorities: map[int]int{},
		blockedBy:  map[int][]int{},
	}
	if named != 0 {
		issue, err := f.issue(ctx, named)
		if err != nil {
			return search, err
		}
		if !issue.Open {
			return search, fmt.Errorf("#%d is not an open issue; check the number after --issue", named)
		}
		return search, search.consider(ctx, t, issue, "")
	}
	for _, candidate := range t.Candidates() {
		if !candidate.Loop.HasQueue() {
			continue
		}
		if err := search.searchLoop(ctx, candidate); err != nil {
			return search, err
		}
	}
	return search, nil
}

func (s *labelSearch) searchLoop(ctx context.Context, t turn.Turn) error {
	s.ready = 0
	label := t.Loop.Trigger()
	issues, err := s.forge.Client.Issues(ctx, ghclient.IssueFilter{Label: label, OpenOnly: true})
	if err != nil {
		return err
	}
	slices.SortFunc(issues, func(a, b ghclient.Issue) int { return a.Number - b.Number })
	unlisted, err := s.recheckUnlisted(ctx, t, issues)
	if err != nil {
		return err
	}
	issues = append(issues, unlisted...)
	if len(issues) > mostLookups {
		// Not all can be looked at, so the latest come first and the rest take their chance.
		slices.SortFunc(issues, func(a, b ghclient.Issue) int {
			return cmp.Or(b.Updated.Compare(a.Updated), b.Number-a.Number)
		})
		rest := issues[mostLookups/3:]
		rand.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	}
	for _, issue := range issues {
		s.priorities[issue.Number] = queue.PriorityOfLabels(issue.Labels)
	}
	slices.SortStableFunc(issues, func(a, b ghclient.Issue) int {
		return s.priorities[a.Number] - s.priorities[b.Number]
	})
	for _, issue := range issues {
		if err := s.consider(ctx, t, issue, label); err != nil {
			return err
		}
	}
	return nil
}

// recheckUnlisted looks at the loop's issues that the listing lacks, since a listing can lag.
// It gives those that are still the loop's, and marks the others as withdrawn.
func (s *labelSearch) recheckUnlisted(
	ctx context.Context, t turn.Turn, listed []ghclient.Issue,
) ([]ghclient.Issue, error) {
	var kept []ghclient.Issue
	for _, record := range t.Ledger().Items {
		if record.Loop != t.Loop.Name || !decide.CanBeWithdrawn(record) {
			continue
		}
		number := record.Issue.Number
		if slices.ContainsFunc(listed, func(issue ghclient.Issue) bool { return issue.Number == number }) {
			continue
		}
		issue, err := s.forge.issue(ctx, number)
		if err != nil {
			return nil, err
		}
		if isHandedOver(issue, *record.Issue, t.Loop.Trigger()) {
			kept = append(kept, issue)
		} else {
			s.withdrawn[number] = true
		}
	}
	return kept, nil
}

// isHandedOver reports whether an issue is open and has the label, unless a person named it on the command line.
func isHandedOver(issue ghclient.Issue, taken spine.Issue, label string) bool {
	hasLabel := slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) })
	return issue.Open && (taken.Label == "" || hasLabel)
}

// IsWithdrawn looks afresh at whether an item's issue has been closed, or has lost the loop's label.
func (f *Forge) IsWithdrawn(ctx context.Context, taken spine.Issue, label string) (bool, error) {
	delete(f.issues, taken.Number)
	issue, err := f.issue(ctx, taken.Number)
	return err == nil && !isHandedOver(issue, taken, label), err
}

// consider takes in an issue whose label came from someone with write access, and looks for a person's pull request.
func (s *labelSearch) consider(ctx context.Context, t turn.Turn, issue ghclient.Issue, label string) error {
	if s.ready == enoughReady || s.lookups == mostLookups {
		return nil
	}
	id := turn.IssueID(issue.Number)
	var record spine.Record
	if known := t.Record(id); known != nil {
		record = *known
	} else if t.Archived(id) {
		return nil
	}
	isNew := record.Issue == nil || record.Issue.Withdrawn
	if !isNew && !mayStart(t, record) {
		return nil
	}
	s.lookups++
	history, err := s.forge.Client.History(ctx, issue.Number)
	if err != nil {
		return err
	}
	if isNew {
		taken, err := s.takeIn(ctx, t.Loop.Name, issue, label, history)
		if err != nil || !taken {
			return err
		}
	}
	personsPulls := slices.DeleteFunc(history.OpenPulls, func(n int) bool { return n == record.Target.PullRequest })
	if len(personsPulls) > 0 {
		s.takenBy[issue.Number] = personsPulls[0]
		return nil
	}
	if issue.Blocked {
		if err := s.findBlockers(ctx, issue.Number); err != nil {
			return err
		}
	}
	s.takenBy[issue.Number] = 0
	// An issue that waits for another must not use up the places of those that can start.
	mayWait := issue.Blocked || queue.NamesDependency(issue.Body) || len(record.Parts) > 0
	if !mayWait && (isNew || record.Status == spine.Open) {
		s.ready++
	}
	return nil
}

func (s *labelSearch) findBlockers(ctx context.Context, number int) error {
	blockers, elsewhere, err := s.forge.Client.BlockedBy(ctx, number)
	if err != nil {
		return err
	}
	if elsewhere > 0 {
		blockers = append(blockers, turn.IssueElsewhere)
	}
	s.blockedBy[number] = blockers
	return nil
}

// mayStart is true too for an item that this beat's commands or the clock may open.
func mayStart(t turn.Turn, record spine.Record) bool {
	mayOpen := len(t.Facts.Comments.Commands) > 0 || !record.SkipUntil.IsZero()
	return decide.CanBeWithdrawn(record) && (record.Status == spine.Open || mayOpen)
}

// takeIn reports false for an issue that a stranger labelled.
func (s *labelSearch) takeIn(
	ctx context.Context, loop string, issue ghclient.Issue, label string, history ghclient.History,
) (bool, error) {
	by := history.Labelled[strings.ToLower(label)]
	if label != "" {
		trusted, err := s.forge.canWrite(ctx, by)
		if err != nil || !trusted {
			return false, err
		}
	}
	var comments []ghclient.Comment
	for _, comment := range history.Comments {
		trusted, err := s.forge.canWrite(ctx, comment.Author)
		if err != nil {
			return false, err
		}
		if trusted && !steer.IsCommand(comment.Body) {
			comments = append(comments, comment)
		}
	}
	title := s.forge.Secrets.Scrub(safetext.VisiblePlain(issue.Title))
	body := textfile.Cut(s.forge.Secrets.Scrub(safetext.Visible(issue.Body)), longestIssue)
	discussion := textfile.Cut(s.forge.quoteComments(comments), longestIssue)
	text := strings.TrimSpace(title + "\n\n" + body + "\n\n" + discussion)
	s.intake = append(s.intake, turn.Intake{
		Loop:  loop,
		Title: title,
		Issue: spine.Issue{Number: issue.Number, Label: label, By: by, Text: text},
	})
	return true, nil
}
