package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// wakeUp is the part of a payload that decides whether, and which, loops wake.
type wakeUp struct {
	Action  string
	Sender  struct{ Login, Type string }
	Label   struct{ Name string }
	Comment struct{ Body string }
	Client  json.RawMessage `json:"client_payload"`
	Run     struct {
		ID         int64
		Attempt    int `json:"run_attempt"`
		Name       string
		Conclusion string
		Branch     string `json:"head_branch"`
		Commit     string `json:"head_sha"`
		Event      string
	} `json:"workflow_run"`
}

const longestPayload = 4000

func readEvent(r runner) (event beat.Event, err error) {
	event.Name = r.getenv("GITHUB_EVENT_NAME")
	var payload wakeUp
	needsPayload := event.Name != "schedule" && event.Name != "workflow_dispatch"
	if name := r.getenv("GITHUB_EVENT_PATH"); name != "" && needsPayload {
		raw, err := os.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(raw, &payload)
		}
		if err != nil {
			return event, fmt.Errorf("read the event's payload: %w", err)
		}
	}
	switch event.Name {
	case "issues", "issue_comment":
		event.Sender = payload.Sender.Login
		event.Label = payload.Label.Name
		event.Comment = payload.Comment.Body
		if payload.Sender.Type == "Bot" {
			event.Ignore = "the event came from a bot"
		}
	case "repository_dispatch":
		event.Type = payload.Action
		event.ID = "dispatch-" + r.getenv("GITHUB_RUN_ID")
		event.Text = fmt.Sprintf("The event %s woke this loop, with: %s",
			payload.Action, cmp.Or(string(payload.Client), "nothing"))
	case "workflow_run":
		run := payload.Run
		event.Type = run.Name
		event.Branch = run.Branch
		event.ID = fmt.Sprintf("run-%d-%d", run.ID, run.Attempt)
		event.Text = fmt.Sprintf("This loop was woken because the workflow %q failed on %s, at commit %s.",
			run.Name, run.Branch, run.Commit)
		event.Ignore = payload.whyNotThisRun(r.getenv("GITHUB_WORKFLOW"))
	}
	event.Text = textfile.Cut(safetext.VisiblePlain(event.Text), longestPayload)
	return event, nil
}

func (w wakeUp) whyNotThisRun(self string) string {
	switch run := w.Run; {
	case run.Conclusion != "failure" && run.Conclusion != "timed_out":
		return "the workflow run did not fail"
	case run.Name == self:
		return "the workflow run was the loop's own"
	case strings.HasPrefix(run.Event, "pull_request"):
		return "the workflow run was for a pull request, which anyone can open"
	}
	return ""
}
