package handoff

import "github.com/loopbeat/loopbeat/internal/config"

// Instructions are what the base branch says about how a loop's work is done and proved.
type Instructions struct {
	Loop config.Loop
}

// Memory is what the spine remembers that bears on one item.
type Memory struct{}
