// Package decide holds the loop's rules: reconcile, choose, claim, settle, and people's commands.
// They read and edit a spine in memory and do nothing else, so the store can apply them many times.
package decide

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// Facts are what a beat observed outside the spine. What was not looked up is absent.
type Facts struct {
	GitHub   bool
	Pulls    map[string]Pull   // by the series of their branch; zero where there is none
	Closed   map[int]bool      // mirrored issues that have been closed or deleted
	Dead     map[string]bool   // claims whose holder is provably dead
	Landed   map[string]bool   // for work without a pull request: whether its commit has reached the base
	Branches map[string]string // tips of the work branches
	Code     string            // identifies the base's files, the spine aside
}

// Pull is a pull request of the loop's.
type Pull struct {
	Number int
	Head   string
	Open   bool
	Merged bool
}

// Turn is one application of the rules to a spine.
type Turn struct {
	Spine *spine.Spine
	Loop  config.Loop
	Facts Facts
	Now   time.Time
	Seed  string // random, and the same each time the turn is applied; it is the id of the turn's claim
}

// newID gives an id that is random, yet the same each time the turn is applied.
func (t Turn) newID(of string) string { return digest(t.Seed + of)[:idLength] }

const idLength = 6

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	// The first character is a letter, so that YAML and people never take an id for a number.
	sum[0] &= 0x7f
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}

func (t Turn) ledger() *spine.Ledger { return &t.Spine.Ledger }

// record finds what has happened to an item of the state file, whichever loop took it.
func (t Turn) record(id string) *spine.Record {
	for i := range t.ledger().Items {
		if record := &t.ledger().Items[i]; record.ID == id {
			return record
		}
	}
	return nil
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
	return t.Loop.PullRequests.Per == "loop" || t.Loop.PullRequests.Per == "" && !t.opensPulls()
}

func (t Turn) opensPulls() bool { return t.Facts.GitHub && t.Loop.Gate(config.PullGate) != config.Skip }

func ownBranch(key spine.Key) string {
	return "loopbeat/" + spine.Slug(key.Loop) + "/" + spine.Slug(key.ID)
}
