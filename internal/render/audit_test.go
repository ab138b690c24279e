package render

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/contract"
)

func TestReportsForATerminal(t *testing.T) {
	root := t.TempDir()
	issue := contract.Issue{Code: "duplicate_task", Message: "two \x1b[2Jtasks", Path: filepath.Join(root, "TASKS.json"), Line: 3, Fix: "rename one"}
	for got, wanted := range map[string][]string{
		Health(contract.Health{Paths: map[string]string{"workspace": root}, Lifecycle: "running", Issues: []contract.Issue{issue}}): {
			"TASKS.json:3: two ", "[duplicate_task]\n  fix: rename one\n1 issue in " + root + " (running).\n",
		},
		Health(contract.Health{OK: true, Warnings: []contract.Issue{issue}}):                  {"Only 1 warning in "},
		Inspection(contract.Inspection{Score: 74, Verdict: "ok", Gaps: []string{"No gate."}}): {"74 out of 100: ok\n\nGaps:\n  No gate.\n"},
		Metrics(contract.Metrics{Claims: 4, FalseCompletions: 1, CostPerSuccess: new(1.5), Provenance: contract.Provenance{Unrecognized: []string{"fine"}}}): {
			"1 of 4 claims (25%)", "no repairs", "$1.50", "fine: not a known outcome",
		},
	} {
		for _, want := range wanted {
			if !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
				t.Errorf("want %q, and no escape, in:\n%s", want, got)
			}
		}
	}
}
