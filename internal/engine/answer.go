package engine

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Answer is what the agent has to say, and its only way into the spine.
type Answer struct {
	Status      string   `json:"status"` // done, blocked or empty
	Summary     string   `json:"summary"`
	Lessons     []string `json:"lessons"`
	Escalations []string `json:"escalations"`
	Watch       []string `json:"watch"`
	Queue       []string `json:"queue"`
	Resolved    []string `json:"resolved"`

	Steps      []string `json:"steps"`
	WritePaths []string `json:"write_paths"`

	FailureMode string `json:"failure_mode"`
	Hypothesis  string `json:"hypothesis"`

	Verdict  string             `json:"verdict"` // approve, reject or empty
	Findings []string           `json:"findings"`
	Scores   map[string]float64 `json:"scores"`
}

const (
	maxAnswer  = 1 << 20 // bytes of an answer file, or of the end of a final message
	maxSummary = 4000    // bytes of prose that stand in for a summary
	maxFaults  = 5
)

var (
	//go:embed answer.schema.json
	answerSchemaText string
	answerSchema     = sync.OnceValue(func() *jsonschema.Schema {
		return jsonschema.MustCompileString("answer.schema.json", answerSchemaText)
	})

	objectStart = lazy.Regexp(`\{\s*"([^"\n]*)`)
	emptyFence  = lazy.Regexp("```\\w*\\s*```")
)

// parseAnswer reads one JSON object. Of an invalid one it keeps only the summary.
func parseAnswer(text string) (Answer, error) {
	var fields map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil || fields == nil {
		return Answer{}, notAnObject(err)
	}
	// Models write null for a key that they have nothing for.
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	var invalid *jsonschema.ValidationError
	if errors.As(answerSchema().Validate(fields), &invalid) {
		summary, _ := fields["summary"].(string)
		found := slices.Sorted(slices.Values(faults(invalid)))
		return Answer{Summary: clip(summary, maxSummary)},
			fmt.Errorf("the answer is not valid: %s", strings.Join(found[:min(len(found), maxFaults)], "; "))
	}
	var answer Answer
	err := json.Unmarshal([]byte(text), &answer)
	return answer, err
}

func notAnObject(err error) error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		return fmt.Errorf("the answer is not valid JSON: %w", err)
	}
	return errors.New(`the answer is not a JSON object; write it like {"summary": "..."}`)
}

func faults(err *jsonschema.ValidationError) (found []string) {
	for _, cause := range err.Causes {
		found = append(found, faults(cause)...)
	}
	if len(found) > 0 {
		return found
	}
	where := strings.TrimPrefix(err.InstanceLocation, "/")
	return []string{clip(strings.TrimPrefix(where+": "+err.Message, ": "), 200)}
}

// answerIn takes the answer from a CLI's final message: the last JSON object that
// uses an answer's keys. The prose around it stands in for a missing summary.
func answerIn(message string) (Answer, error) {
	message = message[max(0, len(message)-maxAnswer):]
	start, end := lastAnswer(message)
	if start == end {
		return Answer{Summary: clip(message, maxSummary)}, nil
	}
	answer, err := parseAnswer(message[start:end])
	prose := emptyFence().ReplaceAllString(message[:start]+message[end:], "")
	answer.Summary = cmp.Or(answer.Summary, clip(prose, maxSummary))
	return answer, err
}

// lastAnswer finds the last object that is meant as an answer, even a malformed one.
// It reads each byte once, whatever the message holds.
func lastAnswer(message string) (start, end int) {
	for at := 0; ; {
		match := objectStart().FindStringSubmatchIndex(message[at:])
		if match == nil {
			return start, end
		}
		from := at + match[0]
		firstKey := message[at+match[2] : at+match[3]]
		length, keys := scanObject(message[from:])
		at = from + length
		if isAnswerKey(firstKey) || slices.ContainsFunc(keys, isAnswerKey) {
			start = from
			end = at
		}
	}
}

// scanObject gives the length of the object that text starts with, and its keys.
// A malformed object has none, and ends where it goes wrong.
func scanObject(text string) (length int, keys []string) {
	var fields map[string]json.RawMessage
	var syntax *json.SyntaxError
	decoder := json.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&fields); {
	case err == nil:
		return int(decoder.InputOffset()), slices.Collect(maps.Keys(fields))
	case errors.As(err, &syntax):
		return min(len(text), max(1, int(syntax.Offset))), nil
	}
	return len(text), nil
}

func isAnswerKey(key string) bool { return answerSchema().Properties[key] != nil }
