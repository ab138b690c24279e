package project

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// What the name of a script, a target or a tox environment says of it.
var (
	checkWord = lazy.Regexp(`(?i)lint|type|typing|check|test|format|fmt|prettier|biome|` +
		`phpstan|psalm|mypy|flake8|ruff|pre-commit|analy[sz]e|verify|validate|` +
		`(\b|_)(ci|tsc|vet|build|compile|deps|knip|spec|unit|style|stan|cs|qa)(\b|_)`)
	testWord   = lazy.Regexp(`(?i)(\b|_)(tests?|spec|unit)(\b|_)`)
	buildWord  = lazy.Regexp(`(?i)^(build|compile)`)
	formatWord = lazy.Regexp(`(?i)lint|format|fmt|prettier|biome|fix|tidy|(\b|_)(cs|style)(\b|_)`)
	// choreWord marks what prepares or ships, whatever else its name says.
	choreWord = lazy.Regexp(
		`(?i)install|setup|prepare|clean|update|upload|image|commit-?(lint|msg)|release|publish|deploy`)
)

// namesCheck reports whether a name is that of a check which a workspace can run.
func namesCheck(name string) bool {
	return isEveryday(name) && checkWord().MatchString(name)
}

// namesFix reports whether a name could be that of a formatter.
func namesFix(name string) bool {
	return isEveryday(name) && formatWord().MatchString(name) && !testWord().MatchString(name)
}

func isEveryday(name string) bool {
	return isPlainPath(name) && !specialWord().MatchString(name) && !choreWord().MatchString(name)
}

// inRunningOrder puts builds first, as other checks may need them, and tests last, as they take longest.
func inRunningOrder(names []string) []string {
	stage := func(name string) int {
		switch {
		case buildWord().MatchString(name):
			return 0
		case testWord().MatchString(name):
			return 2
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return stage(a) - stage(b) })
}

// rewrites reports whether a call changes source files.
func (c call) rewrites() bool {
	switch {
	case c.hasWord("--dry-run", "--check", "--diff", "--test"):
		return false
	case c.hasWord("--fix", "--write", "--apply", "--apply-unsafe", "--autocorrect"):
		return true
	case slices.ContainsFunc([]string{"gofmt", "goimports", "gofumpt", "prettier"}, c.is):
		return c.hasWord("-w")
	}
	return slices.ContainsFunc([]string{
		"go fmt", "go mod tidy", "cargo fmt", "black", "isort", "ruff format", "dprint fmt", "oxfmt", "deno fmt",
		"php-cs-fixer fix", "phpcbf", "pint",
	}, c.is)
}
