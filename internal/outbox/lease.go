package outbox

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// GitHub cannot create an issue or a comment only if it is absent. So the beat whose commit calls for one
// takes a lease on that write, and beats that run beside it keep off. The ledger stores leases as errands.
// A lease names a pull request by its commit, a reply by its id, and the rest as below.

const dashboardName = "dashboard"

func mirrorName(key spine.Key) string { return key.Loop + "/" + key.ID }

// LeaseWrites comes last in an update. It takes a lease on what GitHub lacks and no other beat is about to write.
// That alone is not worth a commit, or a write that GitHub keeps refusing would cost two in every beat.
func LeaseWrites(t turn.Turn, holder spine.Holder) {
	ledger := t.Ledger()
	ledger.Errands = slices.DeleteFunc(ledger.Errands, func(lease spine.Errand) bool { return hasLapsed(t, lease) })
	free := slices.DeleteFunc(missing(*ledger), func(name string) bool { return LeasedByAnother(t, name) })
	if !t.Facts.GitHub || len(free) == 0 || len(t.Spine.Changes()) == 0 {
		return
	}
	endLease(t)
	ledger.Errands = append(ledger.Errands, spine.Errand{Beat: t.BeatID, Holder: holder, Since: t.Now, Owes: free})
}

// LeasedByAnother reports whether another beat is about to make this write.
func LeasedByAnother(t turn.Turn, name string) bool {
	return slices.ContainsFunc(t.Ledger().Errands, func(lease spine.Errand) bool {
		return lease.Beat != t.BeatID && !hasLapsed(t, lease) && slices.Contains(lease.Owes, name)
	})
}

func hasLapsed(t turn.Turn, lease spine.Errand) bool {
	if t.Facts.Dead[lease.Beat] {
		return true
	}
	isWorking := t.Ledger().Claim(lease.Beat) != nil
	return !isWorking && t.Now.After(lease.Since.Add(turn.Grace))
}

func endLease(t turn.Turn) {
	ledger := t.Ledger()
	ledger.Errands = slices.DeleteFunc(ledger.Errands, func(lease spine.Errand) bool { return lease.Beat == t.BeatID })
}

// missing names what the ledger calls for and GitHub does not have yet.
func missing(ledger spine.Ledger) []string {
	var names []string
	for _, record := range ledger.Items {
		if needsPull(record.Target) && !record.Target.Published {
			names = append(names, record.Target.Commit)
		}
	}
	for _, mirror := range ledger.Mirrors {
		if mirror.Issue == 0 {
			names = append(names, mirrorName(mirror.Key))
		}
	}
	for _, reply := range ledger.Comments.Replies {
		names = append(names, reply.ID)
	}
	if !ledger.Dashboard.Since.IsZero() && ledger.Dashboard.Issue == 0 {
		names = append(names, dashboardName)
	}
	return names
}

func needsPull(target spine.Target) bool { return target.Live() && !target.WithoutPull }
