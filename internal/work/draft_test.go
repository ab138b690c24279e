package work

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/testrig/changes"
	"github.com/loopbeat/loopbeat/spine"
)

// withAssertions is a draft that leaves some of a test's three assertions.
func withAssertions(left int, checkpoint spine.Checkpoint) draft {
	lines := []string{"def test_sum():\n", "    assert f(1) == 1\n", "    assert f(2) == 4\n", "    assert f(3) == 9\n"}
	change := changes.Edit("test_f.py", strings.Join(lines, ""), strings.Join(lines[:1+left], ""))
	warnings := proof.Warnings([]gitrepo.Change{change}, nil, fstest.MapFS{})
	return draft{Checkpoint: checkpoint, signs: signsOf(warnings, nil)}
}

func TestOnlyAWeakeningAfterRedIsUnsafe(t *testing.T) {
	oneLost := withAssertions(2, spine.Checkpoint{}).markedRed().Checkpoint
	reworded := oneLost
	reworded.Weakened = []string{"in other words"}
	noneLost := withAssertions(3, spine.Checkpoint{}).markedRed().Checkpoint
	withoutKeys := spine.Checkpoint{
		WasRed:   true,
		Weakened: []string{"test_f.py: test_sum has fewer assertions (2, was 3)"},
	}
	for name, c := range map[string]struct {
		green  draft
		unsafe bool
	}{
		"never red":                    {withAssertions(2, spine.Checkpoint{}), false},
		"weakened before red":          {withAssertions(2, oneLost), false},
		"the stored text differs":      {withAssertions(2, reworded), false},
		"weakened after red":           {withAssertions(2, noneLost), true},
		"weakened further":             {withAssertions(1, oneLost), true},
		"weakened further, still red":  {withAssertions(1, oneLost).markedRed(), true},
		"stored without keys":          {withAssertions(2, withoutKeys), false},
		"stored without keys, further": {withAssertions(1, withoutKeys), true},
	} {
		_, err := c.green.markedGreen()
		end := asUnsafe(err)
		if got := end != nil && end.code == handoff.ChecksWeakened; got != c.unsafe {
			t.Errorf("%s: unsafe is %v, want %v", name, got, c.unsafe)
		}
	}
}
