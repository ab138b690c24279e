package project

import "strings"

// gradleFormatters are plugins that the task check runs, with the task that rewrites.
var gradleFormatters = []struct{ plugin, fix string }{
	{"spotless", "spotlessApply"},
	{"io.spring.javaformat", "format"},
	{"org.jlleitschuh.gradle.ktlint", "ktlintFormat"},
}

func (p project) gradle() Conventions {
	script := p.text("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	c := Conventions{
		ProjectType: "java",
		TaskRunner:  "gradle",
		Toolchains:  []Toolchain{p.javaToolchain(script)},
		FullHistory: containsAny(script, "axion-release", "nebula.release", "git-version", "reckon", "ratchetFrom"),
	}
	run := p.buildTool("gradlew", "gradle")
	for _, formatter := range gradleFormatters {
		if strings.Contains(script, formatter.plugin) {
			c.Fix = append(c.Fix, run+" "+formatter.fix)
		}
	}
	build := p.buildInCI("gradle", "test", "check", "build")
	linters := []string{"spotlessCheck", "ktlintCheck", "detekt", "checkstyleMain", "apiCheck"}
	p.addJavaChecks(&c, "gradle", run, build, linters)
	if p.testsNeedCheck(build) {
		c.addCheck("test", run+build.argumentsOr("gradle", "check"))
	}
	return c
}
