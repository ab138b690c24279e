//go:build unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	full = flag.Bool("full", false, "try every crash, and crowds of sixteen")
	seed = flag.Uint64("seed", 1, "without -full, picks the crashes to try")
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
// for each mishap at each effect. All must reach the same end. Stories have two more commands:
//
//	beats      runs beats until one has nothing to do
//	survived   checks the spine, the spend and the processes
func TestCrash(t *testing.T) {
	stories, _ := filepath.Glob("testdata/crash/*.txtar")
	dice := rand.New(rand.NewPCG(*seed, 0))
	if !*full {
		stories = sample(dice, stories, 1)
	}
	for _, story := range stories {
		t.Run(strings.TrimSuffix(filepath.Base(story), ".txtar"), func(t *testing.T) {
			undisturbed := &witness{}
			if !t.Run("count", func(t *testing.T) { play(t, story, undisturbed) }) {
				return
			}
			mishaps := mishapsOf(undisturbed.effects)
			if t.Logf("%d mishaps at %d effects: %q", len(mishaps), len(undisturbed.effects), undisturbed.effects); !*full {
				mishaps = sample(dice, mishaps, 2)
			}
			for _, m := range mishaps {
				t.Run(fmt.Sprintf("%s-%d", m.kind, m.effect), func(t *testing.T) {
					t.Parallel()
					play(t, story, &witness{mishap: m})
				})
			}
		})
	}
}

func sample[T any](dice *rand.Rand, all []T, n int) []T {
	dice.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:n]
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
	p.Cmds["survived"] = func(ts *testscript.TestScript, _ bool, _ []string) { w.survived(ts) }
	testscript.Run(t, p)
}
