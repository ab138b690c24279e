package project

import (
	"slices"
	"strings"
)

// makeChecks gives the Makefile's targets that serve as checks: those that CI runs, or else test or check.
func (p project) makeChecks() (targets []string) {
	rules := p.makefile().rules
	for _, c := range p.ci.calls {
		if rules[c.target] != nil && c.job.isOrdinary() && p.isCheckTarget(c.target) {
			targets = appendNew(targets, c.target)
		}
	}
	if slices.ContainsFunc(targets, p.isTestTarget) || p.ciTestsAnotherWay() {
		return inRunningOrder(targets)
	}
	for _, usual := range []string{"test", "check"} {
		if rules[usual] != nil {
			return inRunningOrder(appendNew(targets, usual))
		}
	}
	return inRunningOrder(targets)
}

func (p project) ciTestsAnotherWay() bool { return p.hasManifest() && p.ci.testJobs() != nil }

// isCheckTarget leaves out a target that rewrites files, or needs what a sandbox does not have.
func (p project) isCheckTarget(target string) bool {
	isWholeWord := !strings.Contains(target, "test") || testWord().MatchString(target) || target == "unittest"
	return namesCheck(target) && isWholeWord && !slices.ContainsFunc(p.ci.calls, func(c call) bool {
		needsMore := c.is("docker") || c.is("docker-compose") || c.is("kubectl") || slices.Contains(c.launcher, "sudo")
		return c.target == target && (needsMore || c.rewrites() && !testWord().MatchString(target))
	})
}

func (p project) isTestTarget(target string) bool {
	if testWord().MatchString(target) {
		return true
	}
	var inside ci
	for _, c := range p.ci.calls {
		if c.target == target {
			inside.calls = append(inside.calls, c)
		}
	}
	isUsual := target == "check" && inside.calls == nil
	return isUsual || inside.runs("go test", "cargo test", "pytest", "npm test", "rspec", "phpunit")
}

// addMake adds the targets as checks. Where CI does not tell what to run, they stand in for the languages' own.
func (p project) addMake(c *Conventions, targets []string) {
	if targets == nil {
		return
	}
	launcher := ""
	if slices.ContainsFunc(c.Setup, makesVenv) {
		launcher = `PATH="$PWD/` + venv + `/bin:$PATH" `
	}
	c.TaskRunner = "make"
	c.FullHistory = c.FullHistory || strings.Contains(p.text("GNUmakefile", "makefile", "Makefile"), "git describe")
	if p.ci.calls == nil {
		c.Verify = []Command{{Name: "test", Run: launcher + "make " + targets[0]}}
		return
	}
	for _, target := range targets {
		c.addCheck(target, launcher+"make "+target)
	}
}
