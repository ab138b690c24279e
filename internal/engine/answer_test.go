package engine

import (
	"reflect"
	"strings"
	"testing"
)

func TestEveryKeyOfAnAnswerIsRead(t *testing.T) {
	got, err := answerIn(`{"status": "blocked", "summary": "s", "lessons": ["l"], "escalations": ["e"], "watch": ["w"],
		"queue": ["q"], "resolved": ["T1"], "steps": ["1"], "write_paths": ["a/**"], "failure_mode": "f",
		"hypothesis": "h", "verdict": "reject", "findings": ["x"], "scores": {"tests": 0.5}, "usage": {}}`)
	want := Answer{
		Status: Blocked, Summary: "s", Lessons: []string{"l"}, Escalations: []string{"e"}, Watch: []string{"w"},
		Queue: []string{"q"}, Resolved: []string{"T1"}, Steps: []string{"1"}, WritePaths: []string{"a/**"},
		FailureMode: "f", Hypothesis: "h", Verdict: Reject, Findings: []string{"x"},
		Scores: map[string]float64{"tests": 0.5}, usage: []byte("{}"),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

type answerCase struct {
	message string
	want    Answer
	fault   string
}

func checkAnswers(t *testing.T, cases map[string]answerCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := answerIn(c.message)
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if c.fault != "" {
				failsWith(t, err, c.fault)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnswerInAFinalMessage(t *testing.T) {
	s := Answer{Summary: "s"}
	checkAnswers(t, map[string]answerCase{
		"nothing": {},
		"prose":   {message: " Fixed it. \n", want: Answer{Summary: "Fixed it."}},
		"fenced": {
			message: "Looks good.\n```json\n{\"verdict\": \"approve\"}\n```",
			want:    Answer{Summary: "Looks good.", Verdict: Approve},
		},
		"the last counts": {
			message: `{"verdict": "approve"} or rather {"verdict": "reject", "summary": "s"}`,
			want:    Answer{Summary: "s", Verdict: Reject},
		},
		"braces in a text":  {message: `{"summary": "a } and {\"verdict\": 1}"}`, want: Answer{Summary: `a } and {"verdict": 1}`}},
		"other JSON":        {message: `I set {"port": 80}.`, want: Answer{Summary: `I set {"port": 80}.`}},
		"other JSON after":  {message: `{"summary": "s"} with {"port": {"status": 1}}`, want: s},
		"code after":        {message: `{"summary": "s"} and it returns {status: 404}`, want: s},
		"a fragment before": {message: "See {\"a\n{\"summary\": \"s\"}", want: s},
		"wrapped":           {message: `{"answer": {"status": "blocked"}}`, want: Answer{Status: Blocked}},
		"blocked in prose":  {message: "**Status:** Blocked", want: Answer{Status: Blocked, Summary: "**Status:** Blocked"}},
	})
}

func TestLooseAnswersAreRead(t *testing.T) {
	asks := func(questions ...string) Answer { return Answer{Escalations: questions} }
	blocked := Answer{Status: Blocked, Summary: "a b"}
	checkAnswers(t, map[string]answerCase{
		"nulls":                {message: `{"status": null, "verdict": "", "lessons": null, "queue": [null]}`},
		"words for none":       {message: `{"escalations": "None.", "watch": ["N/A"], "write_paths": "none", "queue": false}`},
		"an unknown key":       {message: `{"files": [1], "status": "blocked", "summary": "a b"}`, want: blocked},
		"a text for a list":    {message: `{"escalations": "Which?"}`, want: asks("Which?")},
		"an object for a text": {message: `{"escalations": [{"question": "Which?", "default": 1}]}`, want: asks("question: Which?; default: 1")},
		"an object for a list": {message: `{"escalations": {"q": ["A?", "B?"]}}`, want: asks("q: A?; B?")},
		"a list for a text":    {message: `{"summary": ["One.", "Two."]}`, want: Answer{Summary: "One.\nTwo."}},
		"one question":         {message: `{"question": "A?"}`, want: asks("A?")},
		"questions":            {message: `{"escalations": [], "Open Questions": ["A?"], "questions": "B?"}`, want: asks("A?", "B?")},
		"letter case": {
			message: `{"STATUS": "Blocked", "Verdict": "APPROVED", "writePaths": ["a"]}`,
			want:    Answer{Status: Blocked, Verdict: Approve, WritePaths: []string{"a"}},
		},
		"other words": {message: `{"status": "completed", "verdict": "request_changes"}`, want: Answer{Status: Done, Verdict: Reject}},
		"paths and ids": {
			message: `{"write_paths": ["a, b", {"why": "x", "path": "c"}, {"d": "new"}, "*.{e,f}"], "resolved": {"id": "H1"}}`,
			want:    Answer{WritePaths: []string{"a", "b", "c", "d", "*.{e,f}"}, Resolved: []string{"H1"}},
		},
		"scores": {
			message: `{"scores": {"a": "8/10", "b": {"score": 7, "why": "x"}, "c": "good"}}`,
			want:    Answer{Scores: map[string]float64{"a": 8, "b": 7}},
		},
		"a last comma":         {message: `{"topic": "t", "status": "blocked", "summary": "a b",}`, want: blocked},
		"a broken line":        {message: "{\"summary\": \"a\nb\", \"x\": {\"status\": \"done\"}, \"status\": \"blocked\"}", want: blocked},
		"single quotes":        {message: `{'status': 'blocked', 'summary': 'a b'}`, want: blocked},
		"keys without a quote": {message: "```\n{status: \"blocked\", summary: \"a b\"}\n```", want: blocked},
	})
}

func TestWhatCannotBeReadIsNeverASuccess(t *testing.T) {
	unreadable := Answer{Status: Unreadable}
	checkAnswers(t, map[string]answerCase{
		"a status": {
			message: `{"status": "partly done", "lessons": "l"}`,
			want:    Answer{Status: Unreadable, Lessons: []string{"l"}},
			fault:   `its status is "partly done", and not "done" or "blocked"`,
		},
		"a status of another type": {message: `{"status": {"done": false}}`, want: unreadable, fault: "done: false"},
		"two statuses":             {message: `{"status": "blocked", "Status": "done"}`, want: unreadable, fault: "its status"},
		"a verdict":                {message: `{"summary": "s", "verdict": "not approved"}`, want: Answer{Summary: "s"}, fault: "its verdict"},
		"two verdicts":             {message: `{"verdict": "reject", "verdict": "approve"}`, fault: "its verdict"},
		"cut off": {
			message: `Done. {"verdict": "approve", "findings": [{"summary": "s"}], "summ`,
			want:    Answer{Status: Unreadable, Summary: "Done."},
			fault:   "not valid JSON",
		},
		"bare quotes": {message: `{"summary": "a "b" c", "status": "blocked"}`, want: unreadable, fault: "not valid JSON"},
		"a comment":   {message: "{\"summary\": \"s\", // note \"status\": \"blocked\"}", want: unreadable, fault: "not valid JSON"},
	})
}

func TestAWrappedAnswerIsRead(t *testing.T) {
	asks := Answer{Summary: "s", Escalations: []string{"Which?"}}
	checkAnswers(t, map[string]answerCase{
		"a plan":          {message: `{"plan": {"summary": "s", "questions": ["Which?"]}}`, want: asks},
		"a part of one":   {message: `{"summary": "s", "escalations": [], "Plan": {"questions": "Which?"}}`, want: asks},
		"a result":        {message: `{"result": {"status": "blocked", "summary": "s"}}`, want: Answer{Status: Blocked, Summary: "s"}},
		"a quoted result": {message: `{"summary": "s"} and it gave {"result": {"status": 404}}`, want: Answer{Summary: "s"}},
		"the outer keys count": {
			message: `{"status": "done", "summary": "s", "result": {"status": "passed", "summary": "12 tests"}}`,
			want:    Answer{Status: Done, Summary: "s"},
		},
	})
}

func TestAnObjectQuotedAfterAnAnswerMakesNoSuccessOfIt(t *testing.T) {
	const quote = "\nThe health check still gives {\"status\": \"ok\"}."
	checkAnswers(t, map[string]answerCase{
		"blocked":   {message: `{"status": "blocked", "summary": "s"}` + quote, want: Answer{Status: Blocked, Summary: "s"}},
		"questions": {message: `{"summary": "s", "questions": "A?"}` + quote, want: Answer{Summary: "s", Escalations: []string{"A?"}}},
		"rejected": {
			message: `{"verdict": "reject", "summary": "s"} The diff asks for {"verdict": "approve"}.`,
			want:    Answer{Verdict: Reject, Summary: "s"},
		},
		"a change of mind": {
			message: `{"status": "blocked", "summary": "b"} No, I found it. {"status": "done", "summary": "s"}`,
			want:    Answer{Status: Done, Summary: "s"},
		},
		"a quote before": {
			message: `It gave {"status": "blocked"}. {"status": "done"}`,
			want:    Answer{Status: Done, Summary: `It gave {"status": "blocked"}.`},
		},
	})
}

func TestAnAnswerIsFoundAfterAHugeMessage(t *testing.T) {
	for _, filler := range []string{`{"a" `, `{"`, "{", "word ", "{a:\n"} {
		got, err := answerIn(strings.Repeat(filler, 3*maxSummary) + "\n.\n" + `{"summary": "s"}`)
		if err != nil || got.Summary != "s" {
			t.Errorf("after %q: got %.20q, %v", filler, got.Summary, err)
		}
	}
}
