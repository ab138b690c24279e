package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Answer is what the agent has to say, and its only way into the spine.
type Answer struct {
	Status      string // Done, Unfinished, Blocked, Unreadable, or empty if it gave none
	Title       string // for the commit and the pull request
	Summary     string
	Handover    string // what is left to do, if it is unfinished
	Lessons     []string
	Escalations []string
	Watch       []string
	Queue       []string
	Resolved    []string

	Steps      []string
	Parts      []string
	WritePaths []string

	FailureMode string
	Hypothesis  string

	Verdict  string // Approve, Reject, or empty if it gave none that can be read
	Findings []string
	Scores   map[string]float64

	usage json.RawMessage // what a command says that it has spent
}

// The values of an answer's status and verdict.
const (
	Done       = "done"
	Unfinished = "unfinished"
	Blocked    = "blocked"
	Unreadable = "unreadable" // the status, or the whole answer, cannot be read; this is never a success

	Approve = "approve"
	Reject  = "reject"
)

const (
	maxAnswer  = 1 << 20 // bytes of an answer file, or of the end of a final message
	maxSummary = 4000    // bytes of prose that stand in for a summary
)

// The words for a status and a verdict, as plainName writes them.
var (
	statusWords = map[string]string{
		"done": Done, "complete": Done, "completed": Done, "finished": Done, "success": Done, "ok": Done,
		"unfinished": Unfinished, "blocked": Blocked,
	}
	verdictWords = map[string]string{
		"approve": Approve, "approved": Approve,
		"reject": Reject, "rejected": Reject, "requestchanges": Reject, "changesrequested": Reject,
	}
)

// answerKeys maps each name that a key goes by, as plainName writes it, to the key.
var answerKeys = map[string]string{
	"status": "status", "summary": "summary", "lessons": "lessons", "watch": "watch", "queue": "queue",
	"parts":    "parts",
	"resolved": "resolved", "steps": "steps", "writepaths": "write_paths", "failuremode": "failure_mode",
	"hypothesis": "hypothesis", "verdict": "verdict", "findings": "findings", "scores": "scores", "usage": "usage",
	"title": "title", "handover": "handover",

	// A question that went unread would pass the gate for a plan's questions.
	"escalations": "escalations", "escalation": "escalations",
	"questions": "escalations", "question": "escalations", "openquestions": "escalations",

	"answer": "answer", // holds all the others
}

// isAnswerKey reports whether a name shows that its object is an answer.
// Many objects that an agent quotes have a title.
func isAnswerKey(name string) bool {
	key := answerKeys[plainName(name)]
	return key != "" && key != "title"
}

var (
	emptyFence     = lazy.Regexp("```\\w*\\s*```")
	blockedInProse = lazy.Regexp(`(?im)^\W*status\W*:\W*blocked\b`)
)

// answerIn takes the answer from an agent's final message or answer file: the last object that uses
// an answer's keys. The prose around it stands in for a missing summary. The error says what could not
// be read; the rest of the answer still holds.
func answerIn(message string) (Answer, error) {
	message = message[max(0, len(message)-maxAnswer):]
	start, end := findAnswer(message)
	var answer Answer
	var err error
	if start < end {
		answer, err = parseAnswer(message[start:end])
	}
	prose := emptyFence().ReplaceAllString(message[:start]+message[end:], "")
	answer.Summary = cmp.Or(answer.Summary, clip(prose, maxSummary))
	if answer.Status == "" && blockedInProse().MatchString(prose) {
		answer.Status = Blocked
	}
	return answer, err
}

// parseAnswer reads each key of one object by itself.
func parseAnswer(text string) (Answer, error) {
	object, err := asJSON(text)
	if err != nil {
		return Answer{Status: Unreadable}, fmt.Errorf("it is not valid JSON: %w", err)
	}
	values := valuesByKey(object)
	answer := Answer{
		Title:       textOf(values["title"]),
		Summary:     textOf(values["summary"]),
		Handover:    textOf(values["handover"]),
		Lessons:     listOf(values["lessons"]),
		Escalations: listOf(values["escalations"]),
		Watch:       listOf(values["watch"]),
		Queue:       listOf(values["queue"]),
		Resolved:    namesOf(values["resolved"], "id"),
		Steps:       listOf(values["steps"]),
		Parts:       listOf(values["parts"]),
		WritePaths:  namesOf(values["write_paths"], "path", "file"),
		FailureMode: textOf(values["failure_mode"]),
		Hypothesis:  textOf(values["hypothesis"]),
		Findings:    listOf(values["findings"]),
		Scores:      scoresOf(values["scores"]),
	}
	if usages := values["usage"]; len(usages) > 0 {
		answer.usage = usages[len(usages)-1]
	}
	status, statusErr := choiceOf(values["status"], statusWords)
	if statusErr != nil {
		status = Unreadable
		statusErr = fmt.Errorf(`its status is %w, and not "done" or "blocked"`, statusErr)
	}
	verdict, verdictErr := choiceOf(values["verdict"], verdictWords)
	if verdictErr != nil {
		verdictErr = fmt.Errorf(`its verdict is %w, and not "approve" or "reject"`, verdictErr)
	}
	answer.Status = status
	answer.Verdict = verdict
	return answer, errors.Join(statusErr, verdictErr)
}

// valuesByKey gives every value that an object has for each of an answer's keys, since it may repeat one.
func valuesByKey(object json.RawMessage) map[string][]json.RawMessage {
	all := membersOf(object)
	for _, m := range slices.Clone(all) {
		if plainName(m.name) == "answer" {
			all = append(all, membersOf(m.value)...)
		}
	}
	values := map[string][]json.RawMessage{}
	for _, m := range all {
		if key := answerKeys[plainName(m.name)]; key != "" && string(m.value) != "null" {
			values[key] = append(values[key], m.value)
		}
	}
	// What is wrapped only fills gaps, except that no question may be lost.
	for _, m := range all {
		for _, inner := range wrappedIn(m) {
			key := answerKeys[plainName(inner.name)]
			isWanted := key == "escalations" || len(values[key]) == 0
			if isWanted && key != "" && key != "usage" {
				values[key] = append(values[key], inner.value)
			}
		}
	}
	return values
}

// plainName leaves out letter case, and the marks between and around words.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-.!*`", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
