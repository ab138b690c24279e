package project

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var rustLinters = []linter{
	{name: "format", command: "cargo fmt", defaults: "--all", check: "--check", rewrites: true},
	{name: "clippy", command: "cargo clippy", defaults: "--workspace"},
}

func (p project) rust() Conventions {
	if !p.has("Cargo.toml") {
		return Conventions{}
	}
	toolchain := p.rustToolchain()
	c := Conventions{
		ProjectType: "rust",
		TaskRunner:  "cargo",
		FullHistory: containsAny(p.text("Cargo.toml"), "vergen", "git-version"),
	}
	// Another channel formats and warns in other ways, and a sandbox has only one.
	usable := p.ci
	if !strings.HasPrefix(toolchain.Newest(), "nightly") {
		usable.calls = slices.DeleteFunc(slices.Clone(p.ci.calls), usesNightlyRust)
	}
	usable.addLinters(&c, "", rustLinters)
	for _, component := range []string{"rustfmt", "clippy"} {
		command := strings.TrimPrefix(component, "rust")
		if usable.runs("cargo " + command) {
			toolchain.Parts = append(toolchain.Parts, component)
		} else if p.ci.runs("cargo "+command, "cargo +nightly "+command) {
			c.Notes = append(c.Notes, "CI runs cargo "+command+" on nightly Rust, so it is not among the checks")
		}
	}
	c.Toolchains = []Toolchain{toolchain}
	if inCI := usable.first("cargo test"); p.testsNeedCheck(inCI) {
		// A call for one package or one test is but a part of what CI runs.
		if inCI.hasWord("-p", "--package", "--test", "--doc", "--manifest-path", "--no-default-features") {
			inCI = call{}
		}
		c.addCheck("test", "cargo test"+inCI.argumentsOr("cargo test", "--workspace"))
	}
	return c
}

func usesNightlyRust(c call) bool {
	return slices.ContainsFunc(c.job.Steps, func(s step) bool {
		return strings.HasSuffix(s.Uses, "@nightly") || strings.HasPrefix(s.With["toolchain"], "nightly")
	})
}

var rustChannel = lazy.Regexp(`(?m)^(?:channel *= *["'])?(\w[\w.-]*)(?:["']|$)`)

func (p project) rustToolchain() Toolchain {
	for _, in := range []folder{p.folder, p.root} {
		for _, file := range []string{"rust-toolchain", "rust-toolchain.toml"} {
			if channel := rustChannel().FindStringSubmatch(in.text(file)); channel != nil {
				return Toolchain{Language: "rust", Versions: []string{channel[1]}, Source: file}
			}
		}
	}
	return Toolchain{Language: "rust"}
}
