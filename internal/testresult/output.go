package testresult

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// sign is a line of a command's output that tells what no hook can, because no test process was started.
type sign struct {
	line          lazy.Pattern
	runner        string // that started, if the line shows that
	ifStarted     string // the line counts only if this runner left a report
	didNotCompile bool
	incomplete    bool // some results were taken from an earlier run
	unrecorded    bool // the runner ran tests: if it left no report, its hook was bypassed
}

var signs = slices.Concat(goSigns, nodeSigns, cargoSigns, phpSigns, junitSigns)

// outputSigns watches a command's output.
type outputSigns struct {
	lines lineWriter
	seen  []*sign
}

func (o *outputSigns) Write(p []byte) (int, error) {
	o.lines.write(p, o.visit)
	return len(p), nil
}

func (o *outputSigns) visit(line string) {
	const longestSign = 1000
	line = verify.Plain(line[:min(len(line), longestSign)])
	for i := range signs {
		s := &signs[i]
		if !slices.Contains(o.seen, s) && s.line().MatchString(line) {
			o.seen = append(o.seen, s)
		}
	}
}

func (o *outputSigns) end() []*sign {
	o.lines.flush(o.visit)
	return o.seen
}

// addSigns comes after the reports. A runner whose hook was bypassed stays unknown, lest it seem to have run no test.
func (c *collection) addSigns(seen []*sign) {
	bypassed := map[string]bool{}
	for _, s := range seen {
		if s.unrecorded && !c.runners[s.runner] {
			bypassed[s.runner] = true
		}
	}
	for _, s := range seen {
		if s.ifStarted != "" && !c.runners[s.ifStarted] {
			continue
		}
		c.didNotCompile = c.didNotCompile || s.didNotCompile
		c.incomplete = c.incomplete || s.incomplete
		if s.runner != "" && !bypassed[s.runner] {
			c.runners[s.runner] = true
		}
	}
}
