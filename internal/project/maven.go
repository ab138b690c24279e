package project

import (
	"slices"
	"strings"
)

// mavenFormatters are plugins, with the goals that judge and that rewrite.
var mavenFormatters = []struct{ plugin, check, fix string }{
	{"spotless-maven-plugin", "spotless:check", "spotless:apply"},
	{"spring-javaformat-maven-plugin", "spring-javaformat:validate", "spring-javaformat:apply"},
	{"fmt-maven-plugin", "fmt:check", "fmt:format"},
	{"formatter-maven-plugin", "formatter:validate", "formatter:format"},
}

func (p project) maven() Conventions {
	pom := p.text("pom.xml")
	c := Conventions{
		ProjectType: "java",
		TaskRunner:  "maven",
		Toolchains:  []Toolchain{p.javaToolchain(pom)},
		FullHistory: containsAny(pom+p.text(".mvn/extensions.xml"), "jgitver", "git-versioning", "ratchetFrom"),
	}
	run := p.buildTool("mvnw", "mvn") + " -B"
	goals := []string{"checkstyle:check", "pmd:check"}
	for _, formatter := range mavenFormatters {
		goals = append(goals, formatter.check)
		if p.enforces(pom, formatter.plugin, formatter.check) {
			c.Fix = append(c.Fix, run+" "+formatter.fix)
		}
	}
	build := p.buildInCI("mvn", "test", "package", "verify", "install")
	p.addJavaChecks(&c, "mvn", run, build, goals)
	if p.testsNeedCheck(build) {
		build.words = slices.DeleteFunc(slices.Clone(build.words), func(word string) bool {
			return word == "-B" || word == "--batch-mode"
		})
		c.addCheck("test", run+build.argumentsOr("mvn", "verify"))
	}
	return c
}

// enforces reports whether the build or CI runs a plugin's goal, so that the code is known to be formatted.
func (p project) enforces(pom, plugin, goal string) bool {
	_, rest, _ := strings.Cut(pom, ">"+plugin+"<")
	settings, _, _ := strings.Cut(rest, "</plugin>")
	hasGoal := func(c call) bool { return c.hasWord(goal) }
	return strings.Contains(settings, "<goal>") || slices.ContainsFunc(p.ci.all("mvn"), hasGoal)
}
