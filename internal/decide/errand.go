package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// GitHub cannot create an issue or a comment only if it is absent. So the beat whose commit
// calls for one takes it on as an errand, and beats that run beside it keep off.
// An errand names a pull request by its commit, a reply by its id, and the rest as below.

// DashboardErrand names the dashboard in an errand.
const DashboardErrand = "dashboard"

// MirrorErrand names an inbox entry's issue in an errand.
func MirrorErrand(key spine.Key) string { return key.Loop + "/" + key.ID }

// Holders gives, by beat, those whose death would free a claim or an errand.
func Holders(ledger spine.Ledger) map[string]spine.Holder {
	holders := map[string]spine.Holder{}
	for _, claim := range ledger.Claims {
		holders[claim.ID] = claim.Holder
	}
	for _, errand := range ledger.Errands {
		holders[errand.Beat] = errand.Holder
	}
	return holders
}

// Undertake comes last in an update, and takes on what GitHub lacks and no other beat owes.
// That alone is not worth a commit, or a write that GitHub keeps refusing would cost two in every beat.
func (t Turn) Undertake(holder spine.Holder) {
	ledger := t.ledger()
	ledger.Errands = slices.DeleteFunc(ledger.Errands, t.lapsed)
	if owes := slices.DeleteFunc(t.lacking(), t.LeftToAnother); t.Facts.GitHub && len(owes) > 0 && len(t.Spine.Changes()) > 0 {
		t.endErrand()
		ledger.Errands = append(ledger.Errands, spine.Errand{Beat: t.Seed, Holder: holder, Since: t.Now, Owes: owes})
	}
}

// LeftToAnother reports whether another beat is about to create this.
func (t Turn) LeftToAnother(what string) bool {
	return slices.ContainsFunc(t.ledger().Errands, func(e spine.Errand) bool {
		return e.Beat != t.Seed && !t.lapsed(e) && slices.Contains(e.Owes, what)
	})
}

func (t Turn) lapsed(e spine.Errand) bool {
	return t.Facts.Dead[e.Beat] || t.ledger().Claim(e.Beat) == nil && t.Now.After(e.Since.Add(grace))
}

func (t Turn) endErrand() {
	t.ledger().Errands = slices.DeleteFunc(t.ledger().Errands, func(e spine.Errand) bool { return e.Beat == t.Seed })
}

func (t Turn) lacking() (names []string) {
	ledger := t.ledger()
	for _, record := range ledger.Items {
		if target := record.Target; target.Live() && !target.WithoutPull && !target.Published {
			names = append(names, target.Commit)
		}
	}
	for _, mirror := range ledger.Mirrors {
		if mirror.Issue == 0 {
			names = append(names, MirrorErrand(mirror.Key))
		}
	}
	for _, reply := range ledger.Comments.Replies {
		names = append(names, reply.ID)
	}
	if !ledger.Dashboard.Since.IsZero() && ledger.Dashboard.Issue == 0 {
		names = append(names, DashboardErrand)
	}
	return names
}
