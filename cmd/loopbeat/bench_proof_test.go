//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

const (
	// The check pays for its test's sleep each time, which Go's test cache would hide.
	proofConfig = `engine: {name: command, run: sh agent.sh}
verify: {test: go test -count=1 ./...}
pull_requests: {per: item, max_open: 50}
`
	slowTest = `package library

import (
	"testing"
	"time"
)

func TestSlow(*testing.T) { time.Sleep(2 * time.Second) }
`
	// agentOfThreeKinds makes the kinds of change in turn.
	agentOfThreeKinds = `case $((${LOOPBEAT_ITEM#NEW-} % 3)) in
1) echo Limits. >README.md ;;
2) echo 'var Other = 2' >>limit.go ;;
0) sed -i 's/= 1/= 2/' limit.go
   echo 'func TestLimit(t *testing.T) { if Limit != 2 { t.Error(Limit) } }' >>limit_test.go ;;
esac
`
)

// BenchmarkProofAgainstWarmTests measures the further runs of a beat against its own verification, which is one warm
// run of the tests on a fresh checkout. docs/development/performance.md has the command and the method.
func BenchmarkProofAgainstWarmTests(b *testing.B) {
	r := newRig(b)
	dir := filepath.Join(r.dir, "library")
	r.write(dir, spine.Files{
		".loop/state.md":    queueOf(48),
		".loop/config.yaml": []byte(proofConfig),
		".loop/budget.md":   []byte("daily: {max_runs: 48}\n"),
		"agent.sh":          []byte(agentOfThreeKinds),
		"go.mod":            []byte("module library\n\ngo 1.22\n"),
		"limit.go":          []byte("package library\n\nvar Limit = 1\n"),
		"limit_test.go":     []byte(slowTest),
	})
	r.publish(dir)
	ratios := map[string][]float64{}
	for b.Loop() {
		for _, kind := range []struct{ name, says string }{
			{"prose", "changes no code"}, {"code", "it adds none"}, {"code+test", "TestLimit fails without"},
		} {
			r.time(kind.says, r.binary, "-C", dir, "run")
			millis := r.lastPhaseTimes(dir)
			b.Logf("%s: %v", kind.name, millis)
			ratios[kind.name] = append(ratios[kind.name], millis["proof"]/millis[spine.Verifying])
		}
	}
	for kind, all := range ratios {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], kind+"/warm")
	}
	b.ReportMetric(0, "ns/op")
}

// lastPhaseTimes gives the milliseconds of each phase of a project's last beat.
func (r *rig) lastPhaseTimes(dir string) map[spine.Phase]float64 {
	command := exec.Command(r.binary, "-C", dir, "report", "--json")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TMPDIR=" + r.dir}
	output, err := command.Output()
	var report struct {
		Beats []struct{ Phases []spine.Step }
	}
	if err != nil || json.Unmarshal(output, &report) != nil || len(report.Beats) == 0 {
		r.Fatalf("report: %v\n%s", err, output)
	}
	millis := map[spine.Phase]float64{}
	for _, step := range report.Beats[len(report.Beats)-1].Phases {
		millis[step.Phase] += float64(step.Millis)
	}
	return millis
}
