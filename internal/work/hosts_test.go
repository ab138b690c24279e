package work

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/handoff"
)

func TestAReasonHasRoomForRefusedHosts(t *testing.T) {
	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprintf("host-number-%d.test", i))
	}
	longest := strings.Repeat("abcdefg.", 31) + "test"
	for want, c := range map[string]struct{ listed, refused []string }{
		"refused b.test; to allow that: allow_hosts: [a.test, b.test]": {[]string{"a.test"}, []string{"b.test"}},
		" more; to allow that: allow_hosts: [host-number-0.test, ":     {nil, many},
		"refused b.test; to allow that, add to allow_hosts":            {many, []string{"b.test"}},
		"add to allow_hosts": {nil, []string{longest}},
	} {
		loop := config.Loop{Network: config.ClosedNetwork, AllowHosts: c.listed}
		end := failed(handoff.AgentFailed, strings.Repeat("why ", longestReason), toLookAt)
		reason, _ := cutReason(end.namingRefused(loop, egress.Traffic{Refused: egress.ParseEntries(c.refused)}).reason, "")
		if !strings.HasPrefix(reason, "why why") || !strings.Contains(reason, want) {
			t.Errorf("the reason is %q, want %q in it", reason, want)
		}
	}
}

func TestAHostThatHasSinceBeenListedIsNotReported(t *testing.T) {
	d := draft{}.withRefusedHosts(egress.Traffic{Refused: egress.ParseEntries([]string{"a.test", "b.test"})})
	loop := config.Loop{Network: config.ClosedNetwork, AllowHosts: []string{"a.test"}}
	if got := hostNotices(loop, d, egress.Traffic{}); len(got) != 1 || !strings.Contains(got[0], "refused `b.test`. ") {
		t.Errorf("the notices are %q", got)
	}
}
