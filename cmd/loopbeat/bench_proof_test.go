//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

const (
	// The check counts its test's sleep each time, since Go's test cache would hide it.
	uncachedConfig = "engine: {name: command, run: sh agent.sh}\nverify: {test: go test -count=1 ./...}\n"
	slowTest       = "package library\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\n" +
		"func TestSlow(*testing.T) { time.Sleep(2 * time.Second) }\n"
	addsTest = `printf 'func TestLimit(t *testing.T) {\n\tif Limit != 2 {\n\t\tt.Error(Limit)\n\t}\n}\n' >>library_test.go`
)

// BenchmarkProofAgainstWarmTests measures the further runs of a beat against its own verification, which is one warm
// run of the tests on a fresh checkout. docs/development/performance.md has the command and the method.
func BenchmarkProofAgainstWarmTests(b *testing.B) {
	r := newRig(b)
	agents := map[string]string{
		"prose":     "echo Serves. >README.md\n",
		"code":      "echo 'var Other = 2' >>status.go\n",
		"code+test": "sed -i 's/Limit = 1/Limit = 2/' status.go\n" + addsTest,
	}
	ratios := map[string][]float64{}
	for b.Loop() {
		for kind, agent := range agents {
			dir := filepath.Join(r.dir, fmt.Sprint(kind, len(ratios[kind])))
			r.write(dir, spine.Files{
				".loop/state.md":    queueOf(1),
				".loop/config.yaml": []byte(uncachedConfig),
				"agent.sh":          []byte(agent),
				"go.mod":            []byte("module library\n\ngo 1.22\n"),
				"library_test.go":   []byte(slowTest),
				"status.go":         []byte("package library\n\nconst Status = 200\n\nvar Limit = 1\n"),
			})
			r.publish(dir)
			says := "  untested: "
			if kind == "code+test" {
				says = "TestLimit fails without"
			}
			r.time(says, r.binary, "-C", dir, "run")
			millis := r.phaseTimes(dir)
			b.Logf("%s: %v", kind, millis)
			ratios[kind] = append(ratios[kind], millis["proof"]/millis[spine.Verifying])
		}
	}
	for kind, all := range ratios {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], kind+"/warm")
	}
	b.ReportMetric(0, "ns/op")
}

// phaseTimes gives the milliseconds of each phase of a project's one beat.
func (r *rig) phaseTimes(dir string) map[spine.Phase]float64 {
	command := exec.Command(r.binary, "-C", dir, "report", "--json")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TMPDIR=" + r.dir}
	output, err := command.Output()
	var report struct {
		Beats []struct{ Phases []spine.Step }
	}
	if err != nil || json.Unmarshal(output, &report) != nil || len(report.Beats) != 1 {
		r.Fatalf("report: %v\n%s", err, output)
	}
	millis := map[spine.Phase]float64{}
	for _, step := range report.Beats[0].Phases {
		millis[step.Phase] += float64(step.Millis)
	}
	return millis
}
