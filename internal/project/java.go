package project

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// java takes one build of a project that has two: Maven's, unless CI runs only Gradle.
func (p project) java() Conventions {
	hasGradle := p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	onlyGradleRuns := p.ci.runs("gradle") && !p.ci.runs("mvn")
	switch {
	case p.has("pom.xml") && (!hasGradle || !onlyGradleRuns):
		return p.maven()
	case hasGradle:
		return p.gradle()
	}
	return Conventions{}
}

var javaRelease = lazy.Regexp(`(?:<(?:java\.version|maven\.compiler\.(?:release|target)|release)>|` +
	`JavaLanguageVersion\.of\(|jvmToolchain\()(\d\d)\b`)

// javaToolchain prefers the release that the build names, if CI has it: Gradle looks for exactly that one.
func (p project) javaToolchain(build string) Toolchain {
	t := p.toolchain("java", "actions/setup-java", ".java-version")
	releases := submatches(javaRelease().FindAllStringSubmatch(build, -1))
	named := Toolchain{Language: "java"}.orFrom("the build file", releases...)
	if t.Versions == nil || slices.Contains(t.Versions, named.Newest()) {
		return named
	}
	return t
}

// buildTool gives the project's wrapper if it has one.
func (p project) buildTool(wrapper, tool string) string {
	if p.has(wrapper) {
		return p.script(wrapper)
	}
	return tool
}

// javaShipping matches a goal or a task that sends something away, or leaves the tests out.
var javaShipping = lazy.Regexp(
	`(?i)deploy|release|publish|sonar|coveralls|jib|docker|sign|--scan|skip|^-x$|^-s$|--settings`)

// buildInCI gives the first call of a build tool that has one of the goals and only builds and tests.
func (p project) buildInCI(tool string, goals ...string) call {
	for _, c := range p.ci.all(tool) {
		if c.hasWord(goals...) && !slices.ContainsFunc(c.words, javaShipping().MatchString) {
			return c
		}
	}
	return call{}
}

// addJavaChecks adds the goals or tasks of linters that CI runs beside the build.
func (p project) addJavaChecks(c *Conventions, tool, run string, build call, goals []string) {
	for _, goal := range goals {
		runsGoal := func(other call) bool { return other.hasWord(goal) && other.job.isOrdinary() && !other.covered }
		_, isCopied := build.arguments(tool)
		if slices.ContainsFunc(p.ci.all(tool), runsGoal) && (!isCopied || !build.hasWord(goal)) {
			c.addCheck(goal, run+" "+goal)
		}
	}
}
