package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// ci is what a repository's workflows do to judge a change.
type ci struct {
	jobs  []*job
	calls []call
}

// in keeps the calls that are made in one folder.
func (w ci) in(dir string) ci {
	w.calls = slices.DeleteFunc(slices.Clone(w.calls), func(c call) bool { return c.dir != dir })
	return w
}

// coveredBy marks the calls that the Makefile's targets lead to.
func (w ci) coveredBy(targets []string) ci {
	w.calls = slices.Clone(w.calls)
	for i, c := range w.calls {
		w.calls[i].covered = slices.Contains(targets, c.target)
	}
	return w
}

// all gives the calls of any of the commands, those of ordinary jobs first.
func (w ci) all(commands ...string) (calls []call) {
	for _, c := range w.calls {
		if slices.ContainsFunc(commands, c.is) && !c.hasWord("--version", "--help") {
			calls = append(calls, c)
		}
	}
	return calls
}

// first gives the first such call, or one that is not found.
func (w ci) first(commands ...string) call {
	if calls := w.all(commands...); calls != nil {
		return calls[0]
	}
	return call{}
}

func (w ci) runs(commands ...string) bool { return w.first(commands...).found() }

// step gives the first step that uses an action.
func (w ci) step(action string) step {
	for _, j := range w.jobs {
		if at := slices.IndexFunc(j.Steps, func(s step) bool { return s.action() == action }); at >= 0 {
			return j.Steps[at]
		}
	}
	return step{}
}

// inputs gives every value that ordinary jobs pass to an action's input, or else those of the other jobs.
func (w ci) inputs(action, input string) (values []string) {
	for _, j := range w.jobs {
		if values != nil && !j.isOrdinary() {
			break
		}
		for _, s := range j.Steps {
			if s.action() == action && s.With[input] != "" {
				values = appendNew(values, j.variants(s.With[input])...)
			}
		}
	}
	return values
}

// elsewhere gives the jobs that another repository's workflow carries out, so that their steps cannot be read.
func (w ci) elsewhere() (jobs []*job) {
	for _, j := range w.jobs {
		isElsewhere := j.Uses != "" && !strings.HasPrefix(j.Uses, "./")
		if isElsewhere && j.isOrdinary() && checkWord().MatchString(j.file+" "+j.id) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// comparesAfter reports whether a job looks for changed files, as it does after a generator.
func (w ci) comparesAfter(c call) bool {
	return slices.ContainsFunc(w.all("git diff", "git status"), func(other call) bool { return other.job == c.job })
}

var testCommand = lazy.Regexp(`(?i)(\b|_)(tests?|pytest|unittest|tox|rspec|rake|phpunit|verify|check|nextest)(\b|_)`)

// testJobs gives the ordinary jobs that seem to run tests.
func (w ci) testJobs() (jobs []*job) {
	for _, c := range w.calls {
		runsTests := testCommand().MatchString(c.String()) && !c.is("test") && !c.is("echo")
		if runsTests && c.job.isOrdinary() && !slices.Contains(jobs, c.job) {
			jobs = append(jobs, c.job)
		}
	}
	return jobs
}

// needsHistory reports whether the tests run on a checkout with history or tags, or a command asks git for a version.
func (w ci) needsHistory() bool {
	jobs := w.testJobs()
	for _, j := range jobs {
		for _, s := range j.Steps {
			if s.action() == "actions/checkout" && (s.With["fetch-depth"] == "0" || s.With["fetch-tags"] == "true") {
				return true
			}
		}
	}
	return slices.ContainsFunc(w.all("git describe"), func(c call) bool { return slices.Contains(jobs, c.job) })
}

var packageName = lazy.Regexp(`^[a-z0-9][a-z0-9+.-]+$`)

// systemPackages names what the first job with tests installs with apt-get.
func (w ci) systemPackages() (names []string) {
	jobs := w.testJobs()
	if jobs == nil {
		return nil
	}
	// A package of an added source would not be found.
	if slices.ContainsFunc(w.all("add-apt-repository", "apt-key"), func(c call) bool { return c.job == jobs[0] }) {
		return nil
	}
	for _, c := range w.all("apt-get") {
		at := slices.Index(c.words, "install")
		if c.job != jobs[0] || at < 0 || !c.exact {
			continue
		}
		for _, word := range c.words[at+1:] {
			if packageName().MatchString(word) {
				names = appendNew(names, word)
			}
		}
	}
	return names
}

// notes says what the jobs do that no command here repeats.
func (w ci) notes() (notes []string) {
	for _, j := range w.elsewhere() {
		notes = append(notes, fmt.Sprintf(
			"the job %q of the workflow %q is defined in another repository; compare the checks with it", j.id, j.file))
	}
	for _, j := range w.testJobs() {
		for _, name := range slices.Sorted(maps.Keys(j.Services)) {
			notes = append(notes, fmt.Sprintf(
				"CI starts the service %q for its tests; "+
					"if they need it, add it under services: and its address under env:", name))
		}
	}
	isOnLinux := func(c call) bool { return c.job.runsOnLinux() }
	if len(w.calls) > 0 && !slices.ContainsFunc(w.calls, isOnLinux) {
		notes = append(notes, "CI runs only on Windows or macOS, and the loop on Linux; see that the checks pass there")
	}
	return notes
}
