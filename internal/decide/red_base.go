package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// redBaseRest is the time between the turns of items on a red base. A short outage ends before a second is paid for.
const redBaseRest = time.Hour

// waitForBase records that an item could not make a check pass that fails on the base.
func waitForBase(t turn.Turn, key spine.Key, check string) {
	ledger := t.Ledger()
	isNews := ledger.RedBase == nil || ledger.RedBase.Check != check
	ledger.RedBase = &spine.RedBase{Code: t.Facts.BaseCode, Check: check, Loop: t.Loop.Name, LastTurn: t.Now}
	if !slices.Contains(ledger.RedItems, key) {
		ledger.RedItems = append(ledger.RedItems, key)
	}
	if isNews {
		inbox.Add(t, inbox.RedBase, "The loop is waiting: "+redBaseText(check))
	}
}

// nextOnRedBase gives an item that has not had its turn on the red base, since that item may be the cure.
// One that a person has asked for does not wait for the rest to end.
func nextOnRedBase(t turn.Turn, entries []queue.Entry, askedFor bool) (queue.Entry, bool) {
	ledger := t.Ledger()
	lastTurn := ledger.RedBase.LastTurn // a ledger of version 1 has none
	hasRested := !lastTurn.IsZero() && t.Now.Sub(lastTurn) >= redBaseRest
	if !hasRested && !askedFor {
		return queue.Entry{}, false
	}
	hadItsTurn := func(entry queue.Entry) bool { return slices.Contains(ledger.RedItems, entry.Key()) }
	return firstReady(slices.DeleteFunc(slices.Clone(entries), hadItsTurn))
}

// ClearRedBase lets items start again after a check failed on the base.
func ClearRedBase(t turn.Turn) {
	t.Ledger().RedBase = nil
	t.Ledger().RedItems = nil
	inbox.ClearEverywhere(t, inbox.RedBase)
}

func redBaseText(check string) string {
	return fmt.Sprintf("the check %q fails on the base too, "+
		"so items wait until it passes there, the base changes or someone runs loopbeat retry; "+
		"one more item gets a turn each hour, since it may be the cure", check)
}
