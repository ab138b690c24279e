//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A mishap befalls a beat at one of a story's effects, which count from 1.
type mishap struct {
	effect int
	kind   string
}

const (
	killBefore = "kill-before"
	killAfter  = "kill-after"
	loseReply  = "lose-reply" // the write lands, and the beat hears that it failed
	freeze     = "freeze"     // the beat sleeps, and wakes when others have released its claim and done all the work

	pushEffect   = "push"
	engineEffect = "engine"
)

// TestCrash plays each story in testdata/crash undisturbed, to count its effects, and then once
// for each mishap at each effect. All must reach the same end. Stories have three more commands:
//
//	beats        runs beats until one has nothing to do
//	undisturbed  the same, as a prelude: its effects are not counted, and nothing befalls them
//	survived     checks the spine, the spend and the processes
func TestCrash(t *testing.T) {
	stories, _ := filepath.Glob("testdata/crash/*.txtar")
	for _, story := range share(stories, 1) {
		t.Run(strings.TrimSuffix(filepath.Base(story), ".txtar"), func(t *testing.T) {
			undisturbed := &witness{}
			if !t.Run("count", func(t *testing.T) { play(t, story, undisturbed) }) {
				return
			}
			mishaps := mishapsOf(undisturbed.effects)
			t.Logf("%d mishaps at %d effects: %q", len(mishaps), len(undisturbed.effects), undisturbed.effects)
			for _, m := range share(mishaps, 2) {
				t.Run(fmt.Sprintf("%s-%d", m.kind, m.effect), func(t *testing.T) {
					t.Parallel()
					play(t, story, &witness{mishap: m})
				})
			}
		})
	}
}

func mishapsOf(effects []string) (mishaps []mishap) {
	for i, effect := range effects {
		kinds := []string{killBefore, killAfter}
		if effect != engineEffect {
			kinds = append(kinds, loseReply)
		}
		if effect == engineEffect || effect == pushEffect {
			kinds = append(kinds, freeze)
		}
		for _, kind := range kinds {
			mishaps = append(mishaps, mishap{i + 1, kind})
		}
	}
	return mishaps
}

func play(t *testing.T, story string, w *witness) {
	p := params(t, "")
	setUp := p.Setup
	p.Files = []string{story}
	p.Setup = func(env *testscript.Env) error {
		if err := setUp(env); err != nil {
			return err
		}
		return w.setUp(env)
	}
	p.Cmds["beats"] = func(ts *testscript.TestScript, _ bool, _ []string) { w.beats(ts) }
	p.Cmds["undisturbed"] = func(ts *testscript.TestScript, _ bool, _ []string) { w.undisturbed(ts) }
	p.Cmds["survived"] = func(ts *testscript.TestScript, _ bool, _ []string) { w.survived(ts) }
	testscript.Run(t, p)
}
