package action

import (
	"maps"
	"strings"
	"testing"
)

const onSchedule = "GITHUB_EVENT_NAME=schedule"

func TestEmptyInputsTakeTheirDefaults(t *testing.T) {
	in, err := readInputs(runner{environ: []string{onSchedule, "INPUT_BEATS=", "INPUT_DRY-RUN= ", "INPUT_VARS="}})
	if err != nil || in.beats != 1 || in.options.DryRun || len(in.options.Vars) != 0 {
		t.Errorf("got %d beats, %+v, %v", in.beats, in.options, err)
	}
}

func TestVarsAreTextNamedInCapitals(t *testing.T) {
	got, err := parseVars(`{"loop_kill_switch": true, "LOOP_DAILY_MAX_COST_USD": 2.50, "A": "x\ny", "B": null}`)
	want := map[string]string{"LOOP_KILL_SWITCH": "true", "LOOP_DAILY_MAX_COST_USD": "2.50", "A": "x\ny", "B": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for variable, want := range map[string]string{
		"INPUT_BEATS=0":            "the input beats",
		"INPUT_BEATS=-1":           "the input beats",
		"INPUT_BEATS=many":         "the input beats",
		"INPUT_TIMEOUT-MINUTES=2h": "the input timeout-minutes",
		"INPUT_TIMEOUT-MINUTES=15": "must be 20 or more",
		"INPUT_DRY-RUN=perhaps":    "write true or false",
		"INPUT_VARS=Object":        "toJSON(vars)", // what ${{ vars }} gives
		"INPUT_VARS=[]":            "toJSON(vars)",
		"INPUT_STEP=all":           "write claim, work or settle",
		"INPUT_STEP=work":          "needs the input handoff",
		"INPUT_HANDOFF=folder":     "the input step",
		"GITHUB_EVENT_NAME=watch":  `the event "watch"`,
	} {
		if _, err := readInputs(runner{environ: []string{onSchedule, variable}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", variable, err, want)
		}
	}
}

func TestBadInputsFailTheStepAllAtOnce(t *testing.T) {
	const token = "dummy-token-of-this-test"
	r, read := fileRunner(t, "GITHUB_OUTPUT")
	var log strings.Builder
	code := Run(t.Context(), append(r.environ, onSchedule, "INPUT_GITHUB-TOKEN="+token, "INPUT_BEATS=many", "INPUT_DRY-RUN="+token), &log)
	outputs := readOutputs(t, read())
	if code != 2 || outputs["outcome"] != "failed" || !strings.Contains(outputs["reason"], "beats") || !strings.Contains(outputs["reason"], "dry-run") {
		t.Errorf("got exit code %d and %q", code, outputs)
	}
	rest, masked := strings.CutPrefix(log.String(), "::add-mask::"+token+"\n")
	if !masked || strings.Contains(rest+read(), token) || !strings.Contains(rest, "::error ") {
		t.Errorf("want the token masked first and never shown, and an error; got\n%s%s", &log, read())
	}
}
