package engine

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestEveryKeyOfTheSchemaIsRead(t *testing.T) {
	want := Answer{
		Status: "blocked", Summary: "s", Lessons: []string{"l"}, Escalations: []string{"e"}, Watch: []string{"w"},
		Queue: []string{"q"}, Resolved: []string{"T1"}, Steps: []string{"1"}, WritePaths: []string{"a/**"},
		FailureMode: "f", Hypothesis: "h", Verdict: "reject", Findings: []string{"x"}, Scores: map[string]float64{"tests": 0.5},
	}
	text, _ := json.Marshal(want)
	if got, err := parseAnswer(string(text)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	equal(t, "keys in the schema, which also has usage", len(answerSchema().Properties), reflect.TypeFor[Answer]().NumField()+1)
}

func TestAnswerInAFinalMessage(t *testing.T) {
	for name, c := range map[string]struct{ message, summary, verdict, fault string }{
		"nothing":            {},
		"prose":              {message: " Fixed it. \n", summary: "Fixed it."},
		"bare":               {message: `{"summary": "s", "verdict": "approve"}`, summary: "s", verdict: "approve"},
		"fenced":             {message: "Looks good.\n```json\n{\"verdict\": \"approve\"}\n```", summary: "Looks good.", verdict: "approve"},
		"the last counts":    {message: `{"verdict": "approve"} or rather {"verdict": "reject", "summary": "s"}`, summary: "s", verdict: "reject"},
		"braces in a string": {message: `{"summary": "a } and {\"verdict\": 1}"}`, summary: `a } and {"verdict": 1}`},
		"other JSON":         {message: `I set {"port": 80}.`, summary: `I set {"port": 80}.`},
		"other JSON after":   {message: `{"summary": "s"} with {"port": {"status": 1}}`, summary: "s"},
		"a fragment before":  {message: "See {\"a\n{\"summary\": \"s\"}", summary: "s"},
		"nulls":              {message: `{"summary": "s", "verdict": null, "lessons": null}`, summary: "s"},
		"a wrong value":      {message: `{"summary": "s", "verdict": "yes"}`, summary: "s", fault: `verdict: value must be one of "approve", "reject"`},
		"a wrong type":       {message: `{"verdict": "approve", "lessons": [1], "summary": "s"}`, summary: "s", fault: "lessons/0: expected string"},
		"an unknown key":     {message: `{"verdcit": "approve", "summary": "s"}`, summary: "s", fault: "verdcit"},
		"cut off":            {message: `Done. {"verdict": "approve", "summ`, summary: "Done.", fault: "not valid JSON"},
		"a stray comma":      {message: "{\"verdict\": \"reject\",}", fault: "not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := answerIn(c.message)
			if want := (Answer{Summary: c.summary, Verdict: c.verdict}); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if c.fault != "" {
				failsWith(t, err, c.fault)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnAnswerIsFoundAfterAHugeMessage(t *testing.T) {
	for _, filler := range []string{`{"a" `, `{"`, "{", "word "} {
		got, err := answerIn(strings.Repeat(filler, 3*maxSummary) + "\n.\n" + `{"summary": "s"}`)
		if err != nil || got.Summary != "s" {
			t.Errorf("after %q: got %.20q, %v", filler, got.Summary, err)
		}
	}
}
