package action

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/beat"
)

func beatEvents() []string {
	return []string{"schedule", "workflow_dispatch", "repository_dispatch", "workflow_run", "issues", "issue_comment"}
}

// readInputs names every input that cannot be read, at once.
func readInputs(r runner) (options beat.Options, beats int, err error) {
	options = beat.Options{
		Environ: r.environ, Token: r.input("github-token"),
		Loop: r.input("loop"), Engine: r.input("engine"), Model: r.input("model"), InstallEngines: true, Log: r.log,
	}
	var faults [5]error
	options.Event, faults[4] = readEvent(r)
	if events := append(beatEvents(), checkEvents()...); !slices.Contains(events, options.Event.Name) {
		faults[0] = fmt.Errorf("loopbeat does not run on the event %q; use one of %s", options.Event.Name, strings.Join(events, ", "))
	}
	beats, err = beat.ParseBeats(cmp.Or(r.input("beats"), "1"))
	if err != nil {
		faults[1] = fmt.Errorf("the input beats: %w", err)
	}
	options.DryRun, err = strconv.ParseBool(cmp.Or(r.input("dry-run"), "false"))
	if err != nil {
		faults[2] = fmt.Errorf("the input dry-run: cannot read %q; write true or false", r.input("dry-run"))
	}
	options.Vars, faults[3] = parseVars(r.input("vars"))
	return options, beats, beat.Usage(errors.Join(faults[:]...))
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
