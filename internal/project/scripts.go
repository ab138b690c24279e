package project

import (
	"maps"
	"slices"
	"strings"
)

// scripts are the named commands of a package.json or a composer.json.
type scripts struct {
	texts map[string]string
	// named gives the scripts that a call starts.
	named func(call) []string
}

// calls lists what a script starts, through the scripts that it names.
func (s scripts) calls(name string) (calls []call) {
	for _, reached := range s.reachedFrom(name) {
		calls = append(calls, parse(s.texts[reached], call{})...)
	}
	return calls
}

// reachedFrom gives the scripts, and all that they lead to.
func (s scripts) reachedFrom(names ...string) []string {
	reached := slices.Clone(names)
	for i := 0; i < len(reached); i++ {
		for _, c := range parse(s.texts[reached[i]], call{}) {
			reached = appendNew(reached, s.named(c)...)
		}
	}
	return reached
}

func (s scripts) rewrites(name string) bool { return slices.ContainsFunc(s.calls(name), call.rewrites) }

// ends reports whether a script does something, and ends by itself.
func (s scripts) ends(name string) bool {
	text := s.texts[name]
	watches := func(c call) bool { return c.hasWord("--watch", "--watchAll") || c.is("vitest watch") }
	return text != "" && !strings.Contains(text, "no test specified") && !slices.ContainsFunc(s.calls(name), watches)
}

// inCI gives the scripts that ordinary jobs start and that no target of the Makefile covers,
// and all that any job starts.
func (s scripts) inCI(w ci) (wanted, all []string) {
	for _, c := range w.calls {
		all = appendNew(all, s.named(c)...)
		if c.job.isOrdinary() && !c.covered {
			wanted = appendNew(wanted, s.named(c)...)
		}
	}
	return wanted, all
}

// checks picks the checks among the candidates. Tests that rewrite still count, or the project would have none.
func (s scripts) checks(candidates []string) (names []string) {
	for _, name := range candidates {
		judges := !s.rewrites(name) || testWord().MatchString(name)
		if namesCheck(name) && s.ends(name) && judges {
			names = appendNew(names, name)
		}
	}
	// A script that only adds reports to the tests gives way to them.
	for i, name := range names {
		if s.ends("test") && s.wrapsTests(name) {
			names[i] = "test"
		}
	}
	return inRunningOrder(appendNew(nil, names...))
}

func (s scripts) wrapsTests(name string) bool {
	calls := parse(s.texts[name], call{})
	return len(calls) == 1 && testWord().MatchString(name) && slices.Equal(s.named(calls[0]), []string{"test"})
}

// fixes picks the scripts that format or mend code: those among the candidates,
// and for each tool that judges the code, one that runs it to rewrite.
func (s scripts) fixes(candidates []string, judges []call) (names []string) {
	var tools []string
	isFix := func(name string) bool {
		return namesFix(name) && s.ends(name) && s.rewrites(name)
	}
	for _, name := range candidates {
		if isFix(name) {
			names = appendNew(names, name)
			tools = append(tools, s.rewriters(name)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.texts)) {
		if !isFix(name) {
			continue
		}
		isUnwanted := func(tool string) bool {
			isJudge := func(c call) bool { return c.is(tool) }
			return slices.Contains(tools, tool) || !slices.ContainsFunc(judges, isJudge)
		}
		if !slices.ContainsFunc(s.rewriters(name), isUnwanted) {
			names = append(names, name)
			tools = append(tools, s.rewriters(name)...)
		}
	}
	return names
}

// rewriters names the programs with which a script rewrites, also where it passes --fix on to another script.
func (s scripts) rewriters(name string) (programs []string) {
	for _, c := range s.calls(name) {
		if !c.rewrites() {
			continue
		}
		inner := s.named(c)
		if inner == nil {
			programs = append(programs, strings.Replace(c.words[0], "phpcbf", "phpcs", 1))
		}
		for _, other := range inner {
			for _, innerCall := range s.calls(other) {
				programs = append(programs, innerCall.words[0])
			}
		}
	}
	return programs
}

// addTo adds the candidates as checks and fixes. run gives the command that starts a script.
func (s scripts) addTo(c *Conventions, candidates []string, w ci, run func(name string) string) {
	judges := slices.Clone(w.calls)
	for _, name := range s.checks(candidates) {
		c.addCheck(name, run(name))
		judges = append(judges, s.calls(name)...)
	}
	for _, name := range s.fixes(candidates, judges) {
		c.Fix = appendNew(c.Fix, run(name))
	}
}
