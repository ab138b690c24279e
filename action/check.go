package action

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

func checkEvents() []string { return []string{"pull_request", "merge_group"} }

func isCheckEvent(name string) bool { return slices.Contains(checkEvents(), name) }

// checkEvent is what a check needs of either event's payload.
type checkEvent struct {
	Pull struct {
		Number     int
		State      string
		Base, Head struct {
			Ref, SHA string
			Repo     struct{ ID int64 }
		}
	} `json:"pull_request"`
	Group struct {
		BaseRef string `json:"base_ref"`
		BaseSHA string `json:"base_sha"`
		HeadSHA string `json:"head_sha"`
	} `json:"merge_group"`
}

// proposal takes the head from the payload: GITHUB_SHA is a test merge, on which a status is not shown.
func (e checkEvent) proposal() app.Proposal {
	return app.Proposal{
		Base: cmp.Or(e.Pull.Base.Ref, strings.TrimPrefix(e.Group.BaseRef, "refs/heads/")), Parent: e.Group.BaseSHA,
		Head: cmp.Or(e.Pull.Head.SHA, e.Group.HeadSHA), Branch: e.Pull.Head.Ref, Number: e.Pull.Number,
	}
}

func namesBaseAndHead(p app.Proposal) bool {
	return p.Base != "" && gitrepo.IsCommitID(p.Head) && gitrepo.IsCommitID(cmp.Or(p.Parent, p.Head))
}

func readCheckEvent(name string) (event checkEvent, err error) {
	raw, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(raw, &event)
	}
	if err == nil && !namesBaseAndHead(event.proposal()) {
		err = fmt.Errorf("%s names no base and head", name)
	}
	if err != nil {
		const fix = "GITHUB_EVENT_PATH must name the payload of a pull request or a merge group"
		return event, fault.Usage(fmt.Errorf("read the event: %w; %s", err, fix))
	}
	return event, nil
}

// check is the job on a pull request or in a merge queue. The verdict alone decides the exit code.
func (s *invocation) check(ctx context.Context, options app.Options) error {
	event, err := readCheckEvent(s.getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return err
	}
	s.last = render.Summary{Outcome: spine.Idle, Reason: "the pull request is closed", PullRequest: event.Pull.Number}
	if event.Pull.State == "closed" {
		fmt.Fprintln(s.log, "The pull request is closed, so there is nothing to check.")
		return nil
	}
	check, refused, err := app.CheckProposal(ctx, options, event.proposal())
	if err != nil {
		return err
	}
	s.reportCheck(check)
	if len(refused) > 0 && event.Pull.Head.Repo != event.Pull.Base.Repo {
		fmt.Fprintln(s.log, "A fork's token cannot write a status or a comment; "+
			"this job's result and summary stand for them.")
		return nil
	}
	for _, failure := range refused {
		s.note(spine.Warning, failure.Error())
	}
	return nil
}

func (s *invocation) reportCheck(check render.Check) {
	for _, problem := range check.Problems {
		problem.File = safetext.Terminal(s.secrets.Scrub(problem.File))
		s.problem(problem)
	}
	for _, d := range check.Differences {
		if d.Loosens {
			file := safetext.Terminal(s.secrets.Scrub(d.File))
			s.problem(spine.Problem{File: file, Line: d.Line, Severity: "notice", Message: d.Text})
		}
	}
	fmt.Fprint(s.log, s.secrets.Scrub(check.String()))
	s.last.Outcome = spine.Reported
	s.last.Reason = check.Headline()
	s.markdown = check.Markdown()
	if !check.Passed {
		s.last.Outcome = spine.Failed
		s.code = 1
	}
}
