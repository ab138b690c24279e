package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkContract times whole processes of the real binary, in turns, and reports ratios of their medians.
func BenchmarkContract(b *testing.B) {
	binary := builtBinary(b)
	contract := func(b *testing.B, iterations int) string {
		folder := b.TempDir()
		output(b, binary, "scaffold", folder)
		writeHistory(b, folder, iterations)
		return folder
	}
	b.Run("doctor", func(b *testing.B) {
		if _, err := exec.LookPath("python3"); err != nil {
			b.Skip("there is no python3 to compare with")
		}
		python := output(b, "python3", "-c", "import sys; print(sys.executable)") // not a shim that starts it
		compare(b, "doctor/python", []string{binary, "doctor", contract(b, 0)}, []string{python, "-c", "pass"})
	})
	b.Run("metrics", func(b *testing.B) {
		long := []string{binary, "metrics", contract(b, 10_000)}
		if report := output(b, long...); !strings.Contains(report, `"iterations_claiming_success":5000,"false_completions":0,"false_completion_rate":0,"repair_passes":5000`) {
			b.Fatalf("%.300s", report)
		}
		compare(b, "10000/1000", long, []string{binary, "metrics", contract(b, 1_000)})
	})
}

func output(b *testing.B, args ...string) string {
	out, err := exec.Command(args[0], args[1:]...).Output()
	if err != nil {
		b.Fatalf("%s: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

func compare(b *testing.B, unit string, first, second []string) {
	var millis [2][]float64
	for b.Loop() {
		for i, args := range [][]string{first, second} {
			start := time.Now()
			output(b, args...)
			millis[i] = append(millis[i], time.Since(start).Seconds()*1000)
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(millis[i]))[len(millis[i])/2] }
	b.ReportMetric(median(0), "ms-first")
	b.ReportMetric(median(1), "ms-second")
	b.ReportMetric(median(0)/median(1), unit)
}

// writeHistory has each task fail, be repaired and pass. A green bundle's iteration has to be found in the log.
func writeHistory(b *testing.B, folder string, iterations int) {
	var log, receipts strings.Builder
	write := func(name, text string) { writeFiles(b, folder, map[string]string{name: text}) }
	for i := 1; i < iterations; i += 2 {
		score := float64(i) / float64(iterations)
		fmt.Fprintf(&log, "## Iteration %d\n### Outcome\nrepair_triggered\n## Iteration %d\n### Outcome\ntask_passed, see verify-%[2]d.json\n", i, i+1)
		receipts.WriteString(strings.Repeat(`{"cost_usd": 0.1}`+"\n", 2))
		write(fmt.Sprintf(".loop/artifacts/verify-%d.json", i), fmt.Sprintf(`{"iteration_id": %d, "task": "T%[1]d", "outcome": "FAIL", "score": %g}`, i, score))
		write(fmt.Sprintf(".loop/artifacts/verify-%d.json", i+1), fmt.Sprintf(`{"task": "T%d", "outcome": "PASS", "score": 1}`, i))
		write(fmt.Sprintf(".loop/repair/%d.json", i+1), fmt.Sprintf(`{"verification_before": {"score": %g}, "verification_after": {"score": 1}, "productive": true}`, score))
	}
	if iterations > 0 {
		write("RUNLOG.md", log.String())
		write(".loop/receipts/all.jsonl", receipts.String())
	}
}
