package forge

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/verify"
)

const (
	longestFaults   = 4000 // characters
	longestLog      = 3000 // bytes, of each
	mostLogs        = 2    // since each costs a call
	longestWorkflow = 1 << 20
	// timeToStart is how long a CI service with no file in the repository gets to report on a commit.
	timeToStart = 10 * time.Minute
)

// hasPassed reports whether CI has run and passed, or the repository has none.
func hasPassed(ci ghclient.CI, files fs.FS, now time.Time) bool {
	if len(ci.Failed) > 0 || ci.Pending || ci.AwaitingApproval {
		return false
	}
	if ci.Started {
		return true
	}
	hadTime := !ci.Proposed.IsZero() && now.Sub(ci.Proposed) >= timeToStart
	return hadTime && len(ci.Hidden) == 0 && !configuresCI(files)
}

var (
	otherCIFiles = []string{
		".appveyor.yml", ".buildkite", ".circleci", ".cirrus.yml", ".drone.yml", ".semaphore", ".travis.yml",
		".woodpecker", ".woodpecker.yml", "Jenkinsfile", "appveyor.yml", "azure-pipelines.yml",
	}
	// A doubtful match only leaves a draft for a person to mark.
	changeTrigger = lazy.Regexp(`(?m)^[^#\n]*\b(?:pull_request|pull_request_target|push)\b`)
)

// configuresCI reports whether the files set up CI that a pull request would start.
func configuresCI(files fs.FS) bool {
	exists := func(name string) bool {
		_, err := fs.Stat(files, name)
		return err == nil
	}
	runsOnChanges := func(name string) bool {
		text, err := textfile.ReadUpTo(files, name, longestWorkflow)
		return err != nil || changeTrigger().Match(text)
	}
	workflows, _ := fs.Glob(files, ".github/workflows/*.y*ml") // The pattern is well formed.
	return slices.ContainsFunc(otherCIFiles, exists) || slices.ContainsFunc(workflows, runsOnChanges)
}

func hiddenChecks(ci ghclient.CI) []string {
	var warnings []string
	for _, err := range ci.Hidden {
		const warning = "CI is judged only by what the token can read, and no fine-grained token can read check runs: "
		warnings = append(warnings, warning+err.Error())
	}
	return warnings
}

func describeChecks(failed []ghclient.Check) string {
	var lines []string
	for _, check := range failed {
		summary := safetext.Visible(check.Summary)
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("The check %q failed. %s", check.Name, summary)))
		lines = append(lines, check.Annotations...)
	}
	return safetext.VisiblePlain(strings.Join(lines, "\n"))
}

// failingLogs gives the failing part of the first jobs' logs, and why any could not be read.
func (f *Forge) failingLogs(ctx context.Context, jobs []ghclient.Job) (logs string, warnings []string) {
	var parts []string
	for _, job := range jobs[:min(len(jobs), mostLogs)] {
		log, err := f.Client.JobLog(ctx, job)
		if err != nil {
			warnings = append(warnings, "the follow-up goes without a log: "+err.Error())
			continue
		}
		if part := f.failingPart(log); part != "" {
			parts = append(parts, fmt.Sprintf("From the log of %q:\n%s", f.Secrets.Scrub(job.Name), quoted(part)))
		}
	}
	return strings.Join(parts, "\n\n"), warnings
}

var logTime = lazy.Regexp(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// failingPart scrubs the whole log before it cuts any, since half a secret cannot be recognised.
func (f *Forge) failingPart(log string) string {
	log = verify.Plain(logTime().ReplaceAllString(log, ""))
	log = f.Secrets.Scrub(safetext.VisiblePlain(log))
	return strings.TrimSpace(verify.Excerpt(failedSteps(log), longestLog))
}

// failedSteps gives the command and the output of each step that has an error. A log with none stays whole.
// The runner opens a step with a group that holds its script and its environment, which are left out.
func failedSteps(log string) string {
	var failed, step []string
	inHeader := false
	kept := 0 // of the step's lines
	for line := range strings.SplitSeq(log, "\n") {
		startsStep := strings.HasPrefix(line, "##[group]Run ")
		if startsStep || line == "Post job cleanup." {
			step = []string{strings.TrimPrefix(line, "##[group]")}
			kept = 0
			inHeader = startsStep
			continue
		}
		if line == "##[endgroup]" {
			inHeader = false
			continue
		}
		message, isError := strings.CutPrefix(line, "##[error]")
		if isError {
			step = append(step, "Error: "+message)
			failed = append(failed, step[kept:]...)
			kept = len(step)
		} else if !inHeader {
			step = append(step, strings.TrimPrefix(line, "##[group]"))
		}
	}
	if len(failed) == 0 {
		return log
	}
	return strings.Join(failed, "\n")
}
