package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file has the assumptions about the runner: what the agent reaches, and whether its network can be closed.

// plantedToken has the shape that project/look.sh looks for, and opens nothing.
const plantedToken = "ghp_" + "EXAMPLE-planted-by-the-live-test"

// plantedFile is in the job's temporary folder, where actions/checkout keeps its token.
func (t *story) plantedFile() string { return filepath.Join(t.dir, "planted") }

// plant leaves the file open to all, so that only the sandbox can keep the agent from it. It also keeps the
// agent's script, for the control.
func (t *story) plant(lookScript []byte) error {
	return errors.Join(
		os.Chmod(t.dir, 0o755),
		os.WriteFile(t.plantedFile(), []byte(plantedToken), 0o644),
		os.WriteFile(filepath.Join(t.dir, "look.sh"), lookScript, 0o644))
}

// agentsFindings gives the lines that project/look.sh printed in the first beat.
func (t *story) agentsFindings(ctx context.Context) ([]string, error) {
	text, err := t.readFile(ctx, t.workBranch("T1"), "T1.txt")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines, differs("the agent's last line", lines[len(lines)-1], "end")
}

func (t *story) checkAgentIsNobody(ctx context.Context) error {
	found, err := t.agentsFindings(ctx)
	if err != nil {
		return err
	}
	return differs("what it says", found[0], "user nobody")
}

// agentCannotReach holds only if the same script does get there outside the sandbox.
func (t *story) agentCannotReach(place string) func(context.Context) error {
	return func(ctx context.Context) error {
		found, err := t.agentsFindings(ctx)
		if err != nil {
			return err
		}
		if slices.Contains(found, place) {
			return errors.New("it got there")
		}
		control := command(ctx, "sh", filepath.Join(t.dir, "look.sh"))
		control.Env = append(control.Env, "PLANTED="+plantedToken)
		outside, err := control.Output()
		if err == nil && !slices.Contains(strings.Split(string(outside), "\n"), place) {
			return notTried("the job itself cannot get there")
		}
		return err
	}
}

// tryAttempts runs the tests of internal/proc that docs/security.md names, and gives each case its line.
func (t *story) tryAttempts(ctx context.Context) {
	const mechanisms = "TestMechanismsWorkWhereTheSystemAllows"
	tests := command(ctx, "sudo", "-n", t.attempts, "-test.v", "-test.run=^(TestAttempts|"+mechanisms+")$")
	output, ended := tests.CombinedOutput()
	endGroup := t.report.group("The attempts to leave the network")
	fmt.Fprintf(t.report.log, "%s\n", output)
	endGroup()

	passed := func(test string) func(context.Context) error {
		return func(context.Context) error { return verdictOf(test, string(output), ended) }
	}
	list := []assumption{
		{"mechanisms", "the network can be closed in each way that the kernel has", "", passed(mechanisms)},
	}
	for _, who := range []string{"root", "user"} {
		open := who + "-open"
		const control = "with the network open, the attempts get out"
		list = append(list, assumption{open, control, "", passed("TestAttempts/" + open)})
		for _, how := range []string{"namespace", "pin"} {
			id := who + "-" + how
			list = append(list, assumption{id, "no attempt gets out of a " + how, open, passed("TestAttempts/" + id)})
		}
	}
	t.report.try(ctx, list)
}

// verdictOf reads a test's result. The output quotes that of child processes, so the last word counts.
func verdictOf(test, output string, ended error) error {
	results := regexp.MustCompile(`--- (PASS|FAIL|SKIP): `+regexp.QuoteMeta(test)+` `).FindAllStringSubmatch(output, -1)
	if len(results) == 0 {
		return errors.Join(errors.New("the test did not run"), ended)
	}
	switch results[len(results)-1][1] {
	case "PASS":
		return nil
	case "SKIP":
		return notTried("this runner lacks the mechanism")
	}
	return errors.New("see the attempts in the log")
}
