package starter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/project"
)

// Actions that are not GitHub's own are named by commit, since they run in a job that can push.
// A project's own pin goes first, as it knows the project's version.
const (
	setupRuby = "ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601"        // v1.315.0
	setupPHP  = "shivammathur/setup-php@f3e473d116dcccaddc5834248c87452386958240" // 2.37.2
	usualRuby = "3.4"
)

// setupStep is a step of the workflow that puts a tool on the runner.
type setupStep struct{ Uses, Run, With, Comment string }

// fitsImage reports whether the action's image has all that a project is built with.
// A script in a project of another language is likely to call that language's tools.
func fitsImage(found project.Conventions) bool {
	for _, toolchain := range found.Toolchains {
		worksWithImage := toolchain.Versions == nil || slices.ContainsFunc(toolchain.Versions, isImageNode)
		if toolchain.Language != "node" || !worksWithImage {
			return false
		}
	}
	return found.SystemPackages == nil
}

func isImageNode(version string) bool { return strings.HasPrefix(version+".", project.ImageNode+".") }

// buildStep gives the host action the Go that it needs at a commit that is no release.
func buildStep() setupStep {
	return setupStep{
		Uses:    "actions/setup-go@v6",
		With:    "go-version: stable, cache: false",
		Comment: "builds loopbeat; not needed if the action's ref is a release",
	}
}

// setupSteps names versions in full: the job checks nothing out, so an action could not read them from a file.
func setupSteps(found project.Conventions, actionIsRelease bool) []setupStep {
	goStep := buildStep()
	isGoProject := slices.Contains(strings.Split(found.ProjectType, ", "), "go")
	if isGoProject {
		goStep.Comment = "for your checks; add steps here for other tools that they need"
	}
	var steps []setupStep
	for _, toolchain := range found.Toolchains {
		if toolchain.Language == "go" && toolchain.Versions != nil {
			goStep.With = fmt.Sprintf("go-version: %q, cache: false", toolchain.Newest())
		}
		step, isNeeded := toolchainStep(toolchain)
		if toolchain.Source != "" {
			step.Comment = "keep the version the same as in " + toolchain.Source
		}
		if isNeeded {
			steps = append(steps, step)
		}
	}
	if found.SystemPackages != nil {
		steps = append(steps, setupStep{
			Run:     "sudo apt-get update && sudo apt-get install -y " + strings.Join(found.SystemPackages, " "),
			Comment: "as CI does for its tests",
		})
	}
	if actionIsRelease && !isGoProject {
		return steps
	}
	return append([]setupStep{goStep}, steps...)
}

// toolchainStep gives false where the runner's own version will do.
func toolchainStep(t project.Toolchain) (step setupStep, isNeeded bool) {
	version := t.Newest()
	switch t.Language {
	case "node":
		step.Uses = "actions/setup-node@v6"
		step.With = fmt.Sprintf("node-version: %q, package-manager-cache: false", version)
	case "python":
		step.Uses = "actions/setup-python@v6"
		step.With = fmt.Sprintf("python-version: %q, allow-prereleases: true", version)
	case "java":
		step.Uses = "actions/setup-java@v5"
		step.With = fmt.Sprintf("distribution: temurin, java-version: %q", strings.TrimPrefix(version, "1."))
	case "dotnet":
		step.Uses = "actions/setup-dotnet@v5"
		step.With = fmt.Sprintf("dotnet-version: %q", strings.Join(t.Versions, "\n"))
	case "rust":
		step.Run = "rustup toolchain install " + version
		for _, component := range t.Parts {
			step.Run += " --component " + component
		}
	case "php":
		step.Uses = cmp.Or(t.Action, setupPHP)
		step.With = fmt.Sprintf("php-version: %q, coverage: none", version)
		if t.Parts != nil {
			step.With += fmt.Sprintf(", extensions: %q", strings.Join(t.Parts, ", "))
		}
	case "ruby":
		step.Uses = cmp.Or(t.Action, setupRuby)
		step.With = fmt.Sprintf("ruby-version: %q", cmp.Or(version, usualRuby))
		return step, true // The runner's Ruby has no Bundler.
	default:
		return step, false
	}
	return step, version != ""
}
