package testresult

import "github.com/loopbeat/loopbeat/internal/lazy"

// nodeSettings has every Node process load hooks/node/preload.cjs, which picks the hook for the program.
func nodeSettings(hooks string) []setting {
	preload := `--require "` + hooks + `/node/preload.cjs"`
	return []setting{{variable: "NODE_OPTIONS", value: preload, separator: " ", programs: []string{"node"}}}
}

var nodeSigns = []sign{
	// With no test file, node --test starts no process that would load the hook.
	{line: lazy.Regexp(`^(?:#|ℹ) tests 0$`), runner: nodeTest},
	// Mocha loads every test file before it starts its runner.
	{line: lazy.Regexp(`^\W*Exception during run:`), ifStarted: mocha, didNotCompile: true},
}
