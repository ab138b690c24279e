package action

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/turn"
)

func beatEvents() []string {
	return []string{"schedule", "workflow_dispatch", "repository_dispatch", "workflow_run", "issues", "issue_comment"}
}

// inputs are what the workflow asks of this use of the action.
type inputs struct {
	options app.Options
	beats   int
	step    app.Step // empty for whole beats
	handoff app.Handoff
}

// readInputs names every input that cannot be read, at once.
func readInputs(r runner) (inputs, error) {
	in := inputs{
		options: app.Options{
			Environ:        r.environ,
			Token:          r.input("github-token"),
			Loop:           r.input("loop"),
			Engine:         r.input("engine"),
			Model:          r.input("model"),
			InstallEngines: true,
			Log:            r.log,
		},
		step:    app.Step(r.input("step")),
		handoff: app.Handoff{Folder: r.input("handoff"), TicketDigest: r.input("ticket-digest")},
	}
	var eventErr, beatsErr, dryRunErr, varsErr, timeoutErr error
	in.options.WorkUntil, timeoutErr = parseTimeout(r.input("timeout-minutes"), time.Now())
	in.options.Event, eventErr = readEvent(r)
	in.options.Vars, varsErr = parseVars(r.input("vars"))
	in.beats, beatsErr = app.ParseBeats(cmp.Or(r.input("beats"), "1"))
	if beatsErr != nil {
		beatsErr = fmt.Errorf("the input beats: %w", beatsErr)
	}
	in.options.DryRun, dryRunErr = strconv.ParseBool(cmp.Or(r.input("dry-run"), "false"))
	if dryRunErr != nil {
		dryRunErr = fmt.Errorf("the input dry-run: cannot read %q; write true or false", r.input("dry-run"))
	}
	nameErr := checkEventName(in.options.Event.Name)
	return in, fault.Usage(errors.Join(nameErr, beatsErr, timeoutErr, dryRunErr, varsErr, eventErr, in.checkStep()))
}

// parseTimeout gives when work must end in a job with that limit, or the zero time if none is given.
func parseTimeout(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	const shortest = turn.JobMargin + 5*time.Minute
	minutes, err := strconv.ParseUint(text, 10, 16)
	limit := time.Duration(minutes) * time.Minute
	if err != nil || limit < shortest {
		const fix = "write the job's own timeout-minutes, which must be %g or more"
		return time.Time{}, fmt.Errorf("the input timeout-minutes: cannot use %q; "+fix, text, shortest.Minutes())
	}
	return now.Add(limit - turn.JobMargin), nil
}

func checkEventName(name string) error {
	events := append(beatEvents(), checkEvents()...)
	if slices.Contains(events, name) {
		return nil
	}
	return fmt.Errorf("loopbeat does not run on the event %q; use one of %s", name, strings.Join(events, ", "))
}

func (in inputs) checkStep() error {
	switch {
	case in.step == "" && in.handoff == app.Handoff{}:
		return nil
	case !slices.Contains([]app.Step{app.ClaimStep, app.WorkStep, app.SettleStep}, in.step):
		const fix = "write claim, work or settle, or leave out step and handoff"
		return fmt.Errorf("the input step: cannot read %q; %s", in.step, fix)
	case in.handoff.Folder == "":
		return errors.New("the input step needs the input handoff; name a folder that all three steps share")
	case in.beats > 1:
		return errors.New("the input step runs part of one beat; leave out the input beats")
	case in.options.DryRun && in.step != app.ClaimStep:
		return errors.New("a dry run claims nothing, so it has no work or settle step; leave out the input dry-run")
	}
	return nil
}

func parseVars(text string) (map[string]string, error) {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &raw); err != nil {
		return nil, errors.New("the input vars is not a JSON object; write vars: ${{ toJSON(vars) }}")
	}
	vars := map[string]string{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value) // a number or a boolean in hand-written JSON
		}
		vars[strings.ToUpper(name)] = text
	}
	return vars, nil
}
