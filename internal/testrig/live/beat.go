package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// An event is what the runner would tell the action. No workflow of the scratch repository gets the real one.
type event struct {
	name    string
	payload map[string]any
}

func dispatched() event { return event{name: "workflow_dispatch"} }

// byPerson gives an event whose payload has one object with one field, beside the sender.
func (t *story) byPerson(name, object, field, value string) event {
	return event{name, map[string]any{
		"sender": map[string]string{"login": t.login, "type": "User"},
		object:   map[string]string{field: value},
	}}
}

var outputEntry = regexp.MustCompile(`(?m)^([\w-]+)<<\w+\n(.*)$`)

// beat runs loopbeat as the host action's last step does. It gives the first line of each output.
func (t *story) beat(ctx context.Context, e event, wantOutcome string) (map[string]string, error) {
	payload, err := json.Marshal(e.payload)
	if err != nil {
		return nil, err
	}
	eventPath := filepath.Join(t.dir, "event.json")
	outputPath := filepath.Join(t.dir, "output")
	if err := errors.Join(os.WriteFile(eventPath, payload, 0o644), os.WriteFile(outputPath, nil, 0o644)); err != nil {
		return nil, err
	}
	action := command(ctx, t.loopbeat, "action", "--sudo")
	action.Env = append(action.Env,
		"GITHUB_REPOSITORY="+t.repository, "GITHUB_EVENT_NAME="+e.name, "GITHUB_EVENT_PATH="+eventPath,
		"GITHUB_OUTPUT="+outputPath, "GITHUB_STEP_SUMMARY=", "INPUT_GITHUB_TOKEN="+t.appToken, "INPUT_VARS={}")
	action.Stdout = t.report.log
	action.Stderr = t.report.log
	endGroup := t.report.group("A beat on " + e.name)
	ended := action.Run()
	endGroup()

	text, err := os.ReadFile(outputPath)
	outputs := map[string]string{}
	for _, entry := range outputEntry.FindAllStringSubmatch(string(text), -1) {
		outputs[entry[1]] = entry[2]
	}
	if outputs["outcome"] != wantOutcome {
		err = fmt.Errorf("the beat's outcome is %q, not %q: %s", outputs["outcome"], wantOutcome, outputs["reason"])
	}
	return outputs, errors.Join(err, ended)
}

// command gives a child that does not inherit the test's tokens. On a cancel it has nearly all the time to end
// that the runner gives a step.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	child := exec.CommandContext(ctx, name, args...)
	isTheTests := func(entry string) bool { return strings.HasPrefix(entry, "LIVE_TEST_") }
	child.Env = slices.DeleteFunc(os.Environ(), isTheTests)
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	child.WaitDelay = 7 * time.Second
	return child
}
