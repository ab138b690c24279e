// Package decide holds the loop's rules: reconcile, choose, claim, settle, and people's commands.
// They read and edit a spine in memory and do nothing else, so the store can apply them many times.
package decide

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// Turn is one application of the rules to a spine.
type Turn struct {
	Spine *spine.Spine
	Loops []config.Loop // all of them, the one that has the spine's own queue first
	Loop  config.Loop   // the one whose turn it is
	Named bool          // a person asked for Loop
	Facts Facts
	Now   time.Time
	Seed  string // random, and the same each time the turn is applied; it is the id of the turn's claim
}

// newID gives an id that is random, yet the same each time the turn is applied.
func (t Turn) newID(of string) string { return Digest(t.Seed + of)[:idLength] }

const idLength = 6

// Digest identifies a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	// The first character is a letter, so that YAML and people never take an id for a number.
	sum[0] &= 0x7f
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}

func (t Turn) ledger() *spine.Ledger { return &t.Spine.Ledger }

// As gives the turn of another loop. One that is no longer configured is treated like the first.
func (t Turn) As(name string) Turn {
	if name != t.Loop.Name {
		t.Named, t.Loop = false, t.Loops[max(0, slices.IndexFunc(t.Loops, func(l config.Loop) bool { return l.Name == name }))]
		t.Loop.Name = name
	}
	return t
}

// State is the loop's state file.
func (t Turn) State() *spine.State { return t.Spine.StateAt(t.Loop.State) }

// Boards gives one turn for each state file, as the first loop that has it.
func (t Turn) Boards() (boards []Turn) {
	for _, loop := range t.Loops {
		if board := t.As(loop.Name); !slices.ContainsFunc(boards, func(other Turn) bool { return other.State() == board.State() }) {
			boards = append(boards, board)
		}
	}
	return boards
}

// shares reports whether an item of another loop is also this loop's: loops with one
// state file have one queue, and an issue is one item whichever label it carries.
func (t Turn) shares(key spine.Key) bool {
	return key.Loop == t.Loop.Name || strings.HasPrefix(key.ID, issuePrefix) || t.As(key.Loop).State() == t.State()
}

// record finds what has happened to an item, whichever loop took it.
func (t Turn) record(id string) *spine.Record {
	for i := range t.ledger().Items {
		if record := &t.ledger().Items[i]; record.ID == id && t.shares(record.Key) {
			return record
		}
	}
	return nil
}

// Archived reports whether an item was finished so long ago that the ledger no longer has it.
func (t Turn) Archived(id string) bool {
	return slices.ContainsFunc(t.Spine.FinishedBy(id), func(loop string) bool { return t.shares(spine.Key{Loop: loop, ID: id}) })
}

// recordFor is record, and starts one if there is none.
func (t Turn) recordFor(id, title string) *spine.Record {
	if t.record(id) == nil {
		t.ledger().Items = append(t.ledger().Items, spine.Record{Key: spine.Key{Loop: t.Loop.Name, ID: id}, Title: title, Status: spine.Open})
	}
	return t.record(id)
}

// stacks reports whether the loop's items build on one branch.
func (t Turn) stacks() bool {
	return t.Loop.Pursues() || t.Loop.PullRequests.Per == "loop" || t.Loop.PullRequests.Per == "" && !t.opensPulls()
}

func (t Turn) opensPulls() bool { return t.Facts.GitHub && t.Loop.Gate(config.PullGate) != config.Skip }

func ownBranch(key spine.Key) string {
	return config.WorkBranchPrefix + spine.Slug(key.Loop) + "/" + spine.Slug(key.ID)
}
