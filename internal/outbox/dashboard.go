package outbox

import (
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// AddDashboard records that the dashboard is about to be created, once there is something to show.
func AddDashboard(t turn.Turn) {
	ledger := t.Ledger()
	hasContent := len(ledger.Items) > 0 || len(ledger.Mirrors) > 0
	if t.Facts.HasIssues && hasContent && ledger.Dashboard.Since.IsZero() {
		ledger.Dashboard.Since = t.Now
	}
}

// DashboardIsPending reports whether this beat writes the dashboard. A paused loop updates one, but creates none.
func DashboardIsPending(t turn.Turn, paused bool) bool {
	dashboard := t.Ledger().Dashboard
	switch {
	case dashboard == (spine.Dashboard{}):
		return false
	case dashboard.Issue != 0:
		return true
	}
	return !paused && !LeasedByAnother(t, dashboardName)
}
