package project

import (
	"slices"
	"strings"
)

// linter is a tool that judges or rewrites code. It is used only where CI runs it: elsewhere it may well fail.
type linter struct {
	name     string // of the check
	command  string // how a call of it starts
	defaults string // its arguments where CI's cannot be copied
	check    string // the option that keeps it from rewriting
	fix      string // the option that makes it rewrite
	rewrites bool
	// needsArguments is true where a guess at the arguments would most likely fail on code that CI passes.
	needsArguments bool
}

// modeOptions choose between judging and rewriting, so they are not copied from CI.
var modeOptions = strings.Fields(`--check --check-only --diff --list-different --dry-run --verify-no-changes
	--fix --no-fix --write --exit-non-zero-on-fix --autocorrect --autocorrect-all`)

func (l linter) program() string { return strings.Fields(l.command)[0] }

// addLinters adds a check, and a fix where there is one, for each linter that CI runs. It gives their programs.
// launcher goes before each command.
func (w ci) addLinters(c *Conventions, launcher string, linters []linter) (programs []string) {
	for _, l := range linters {
		inCI := w.first(l.command)
		if !inCI.found() || !inCI.job.isOrdinary() {
			continue
		}
		if _, ok := inCI.arguments(l.command); !ok && l.needsArguments && !inCI.covered {
			c.Notes = append(c.Notes, "CI runs "+l.command+" in a way that could not be copied; add it under verify:")
			continue
		}
		programs = appendNew(programs, l.program())
		args := l.arguments(inCI)
		if !inCI.covered {
			c.addCheck(l.name, joinWords(launcher+l.command, l.check, args))
		}
		if l.rewrites {
			c.Fix = appendNew(c.Fix, joinWords(launcher+l.command, l.fix, args))
		}
	}
	return programs
}

func (l linter) arguments(inCI call) string {
	args, ok := inCI.arguments(l.command)
	if !ok {
		return l.defaults
	}
	args = slices.DeleteFunc(args, func(arg string) bool {
		isShortCheck := arg == "-c" && l.check == "--check"
		return slices.Contains(modeOptions, arg) || arg == l.check || arg == l.fix || isShortCheck
	})
	return strings.TrimSuffix(strings.TrimSuffix(" "+shellText(args), " --"), " ")
}

// joinWords puts one space between the parts that are not empty.
func joinWords(parts ...string) string {
	var text string
	for _, part := range parts {
		text = strings.TrimSpace(text + " " + strings.TrimSpace(part))
	}
	return text
}
