package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Warning is an edit that could make the checks pass without the work being done.
type Warning struct {
	Kind    Kind
	Path    string
	Subject string // the test or the command that it is about, if any
	Detail  string // what sets it apart from another of its kind on that subject, such as a count
	Message string // for people; it may quote the names of tests
	Grave   bool   // it weakens the check; otherwise a reviewer should merely see it
}

// Key identifies a warning from one commit to the next, however its message is worded.
// A weakening that goes further, such as one more assertion lost, has a new key.
func (w Warning) Key() string {
	return strings.Join([]string{string(w.Kind), w.Path, w.Subject, w.Detail}, "|")
}

// Kind names a kind of warning. Kinds are stored in checkpoints, as part of keys, so one is never renamed.
type Kind string

// Edits to tests and their data.
const (
	TestDeleted        Kind = "test_deleted"
	TestSkipped        Kind = "test_skipped"
	ReturnsEarly       Kind = "returns_early"
	FewerCases         Kind = "fewer_cases"
	FewerAssertions    Kind = "fewer_assertions"
	TrivialAssertion   Kind = "trivial_assertion"
	LooserAssertion    Kind = "looser_assertion"
	CatchesFailures    Kind = "catches_failures"
	ExpectationChanged Kind = "expectation_changed"
	DataRemoved        Kind = "data_removed"
	DataChanged        Kind = "data_changed"
	ReadsSource        Kind = "reads_source"
)

// Edits to what the commands run.
const (
	ScriptChanged    Kind = "script_changed"
	NPMScriptChanged Kind = "npm_script_changed"
	MakeRuleChanged  Kind = "make_rule_changed"
	MakefileShadowed Kind = "makefile_shadowed"
	MakeTargetFaked  Kind = "make_target_faked"
	SettingsChanged  Kind = "settings_changed"
)

// Edits to the code that a passing run does not show.
const (
	StubLeft          Kind = "stub_left"
	WarningSuppressed Kind = "warning_suppressed"
	ReachesForTests   Kind = "reaches_for_tests"
)

// More stands for the warnings about a file that are counted and not listed.
const More Kind = "more"

// gravestFirst orders warnings by gravity, and then by path.
func gravestFirst(a, b Warning) int {
	switch {
	case a.Grave == b.Grave:
		return cmp.Compare(a.Path, b.Path)
	case a.Grave:
		return -1
	}
	return 1
}

// abridge keeps the first few warnings of each file and gravity, and counts the others. They must be in order.
func abridge(all []Warning) (kept []Warning) {
	const most = 5
	for len(all) > 0 {
		first := all[0]
		n := slices.IndexFunc(all, func(w Warning) bool { return gravestFirst(first, w) != 0 })
		if n < 0 {
			n = len(all)
		}
		kept = append(kept, all[:min(n, most)]...)
		if n > most {
			kept = append(kept, Warning{
				Kind:    More,
				Path:    first.Path,
				Detail:  strconv.Itoa(n - most),
				Message: fmt.Sprintf("and %d more like these", n-most),
				Grave:   first.Grave,
			})
		}
		all = all[n:]
	}
	return kept
}
