//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

// bareBeat is the same job with no claim, budget, isolation or clean checkout.
const bareBeat = `dir=$(mktemp -d); trap 'rm -rf "$dir"' EXIT
git clone -q --depth 1 "$1" "$dir"; cd "$dir"
git config user.name bare; git config user.email bare@example.invalid
base=$(git symbolic-ref --short HEAD) branch=bare/$(date +%s)-$$
git switch -q -c "$branch"; sh -c 'echo $$ >>made'; sh -c true
git add -A; git commit -qm Work; git push -q origin "$branch"
git switch -q "$base"; date >>bare-log; git add bare-log; git commit -qm Record; git push -q origin "$base"`

// BenchmarkRatios measures each job against its baseline, in turns, and reports the ratios of the medians.
// docs/development/performance.md has the command and the method.
func BenchmarkRatios(b *testing.B) {
	r := newRig(b)
	young := r.repository("young", 100)
	old := r.repository("old", 30_000)
	url := "file://" + young + ".git"
	few := r.queue(1000)
	many := r.queue(10_000)
	jobs := map[string][]string{
		"bare":   {"sh", "-ec", bareBeat, "-", url},
		"clone":  {"sh", "-ec", `git clone -q --depth 1 "$1" "$TMPDIR/clone$$"`, "-", url},
		"beat":   {r.binary, "-C", young, "run"},
		"old":    {r.binary, "-C", old, "run"},
		"idle":   {r.binary, "-C", young, "run", "--loop", "empty"},
		"paused": {"env", "LOOP_KILL_SWITCH=on", r.binary, "-C", young, "run"},
		"1000":   {r.binary, "-C", few, "status", "--local"},
		"10000":  {r.binary, "-C", many, "status", "--local"},
	}
	says := map[string]string{"beat": "proposed", "old": "proposed", "idle": "idle", "paused": "paused"}
	times := map[string][]time.Duration{}
	for b.Loop() {
		for name, args := range jobs {
			r.forgetCaches()
			times[name] = append(times[name], r.time(says[name], args...))
			if name == "beat" {
				times["next"] = append(times["next"], r.time(says[name], args...)) // it reuses the baseline
			}
		}
	}
	median := func(name string) float64 {
		slices.Sort(times[name])
		return times[name][len(times[name])/2].Seconds()
	}
	for _, pair := range [][2]string{{"beat", "bare"}, {"next", "bare"}, {"idle", "clone"}, {"paused", "clone"}, {"old", "beat"}, {"10000", "1000"}} {
		b.ReportMetric(median(pair[0])/median(pair[1]), pair[0]+"/"+pair[1])
		b.Logf("%s %.3f s, %s %.3f s", pair[0], median(pair[0]), pair[1], median(pair[1]))
	}
	b.ReportMetric(float64(r.peakKB)/1024, "peak-MB")
	b.ReportMetric(0, "ns/op")
}

type rig struct {
	*testing.B
	dir, binary string
	peakKB      int
}

func newRig(b *testing.B) *rig {
	r := &rig{B: b, dir: b.TempDir(), binary: builtBinary(b)}
	// The sandbox's user has to reach the folders below.
	r.time("", "chmod", "755", r.dir, filepath.Dir(r.dir))
	return r
}

// time runs a command that must say a given word, and samples the program's own peak memory, its children's aside.
func (r *rig) time(says string, args ...string) time.Duration {
	command := exec.Command(args[0], args[1:]...)
	var out bytes.Buffer
	command.Stdout = &out
	command.Stderr = &out
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TMPDIR=" + r.dir, "GIT_CONFIG_NOSYSTEM=1", "LOOPBEAT_RUN_DIR=" + r.dir}
	began := time.Now()
	done := make(chan error, 1)
	if err := command.Start(); err != nil {
		r.Fatal(err)
	}
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil || !strings.Contains(out.String(), says) {
				r.Fatalf("%v: %v\n%s", args, err, &out)
			}
			return time.Since(began)
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			if _, rest, found := strings.Cut(string(status), "VmHWM:"); found && slices.Contains(args, r.binary) {
				peak, _ := strconv.Atoi(strings.Fields(rest)[0])
				r.peakKB = max(r.peakKB, peak)
			}
		}
	}
}

func (r *rig) write(dir string, files spine.Files) {
	for name, content := range files {
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if err == nil && content == nil {
			err = os.RemoveAll(name)
		} else if err == nil {
			err = os.WriteFile(name, content, 0o644)
		}
		if err != nil {
			r.Fatal(err)
		}
	}
}

func queueOf(items int) []byte {
	text := []byte("## Queue\n\n")
	for n := range items {
		text = fmt.Appendf(text, "- [ ] **NEW-%d** — Do the thing with the number %[1]d\n", n+1)
	}
	return text
}

func (r *rig) queue(items int) string {
	dir := filepath.Join(r.dir, fmt.Sprint("queue", items))
	r.write(dir, spine.Files{".loop/state.md": queueOf(items)})
	return dir
}

// repository has 5,000 files of about 6 KB that compress as source does, a spine with a history, and a packed remote.
func (r *rig) repository(name string, beats int) string {
	dir := filepath.Join(r.dir, name)
	dice := rand.New(rand.NewPCG(1, 2))
	words := rand.NewZipf(dice, 1.2, 4, 20_000)
	files := spine.Files{
		".loop/state.md": queueOf(100), ".loop/budget.md": []byte("daily: {max_tokens: 100M}\nper_run: {max_tokens: 100k}\n"),
		".loop/config.yaml": []byte("engine: {name: command, run: echo $$ >>made}\nverify: {test: 'true'}\nloops: {empty: {state: EMPTY.md}}\n"),
	}
	for n := range 5000 {
		var text []byte
		for size := 2000 + dice.IntN(8000); len(text) < size; {
			text = fmt.Appendf(text, "\tvalue%x := call%x(arg%x)\n", words.Uint64(), words.Uint64(), words.Uint64())
		}
		files[fmt.Sprintf("src/p%d/f%d.go", n/25, n)] = text
	}
	r.write(dir, files)
	r.age(dir, beats)
	r.publish(dir)
	return dir
}

// publish commits a folder, and gives it a packed remote.
func (r *rig) publish(dir string) {
	r.time("", "sh", "-ec", `cd "$1"; git init -q -b main; git add -A; git -c user.name=a -c user.email=a@example.invalid -c gc.auto=0 commit -qm Start
git clone -q --bare --no-local . "$1.git"; git -C "$1.git" config uploadpack.allowFilter true; git remote add origin "file://$1.git"`, "-", dir)
}

// age gives a spine the records of earlier beats, sixteen a day, that each finished an item. It archives as beats do.
func (r *rig) age(dir string, beats int) {
	const apart = 90 * time.Minute
	for first := 0; first < beats; first += 125 {
		now := time.Now().UTC().Truncate(time.Second).Add(-time.Duration(beats-first) * apart)
		s := spine.Read(os.DirFS(dir), os.DirFS(dir), spine.Paths{}, now)
		s.Archive(now, 90*24*time.Hour)
		for n := first + 1; n <= min(beats, first+125); n++ {
			now = now.Add(apart)
			id := fmt.Sprint("OLD-", n)
			spend := budget.Spend{Tokens: 1000, Cost: 10_000}
			trace, _ := s.AddTrace(spine.Trace{Item: id, Started: now, Outcome: spine.Proposed})
			_ = s.AddBundle(spine.Bundle{Task: id, Iteration: n})
			_ = s.AddReceipt(spine.Receipt{Iteration: n, At: now, Claim: id, Spend: spend})
			s.Append(spine.Entry{At: now, Beat: id, Loop: "default", Item: id, Status: "completed", Outcome: spine.Proposed, Spend: spend, Trace: trace})
			s.Ledger.Iteration = n
			s.Ledger.Items = append(s.Ledger.Items, spine.Record{
				Key: spine.Key{Loop: "default", ID: id}, Title: "An old item", Status: spine.Done, LastRun: now, Evidence: []string{trace}, Spend: spend,
			})
		}
		r.write(dir, s.Changes())
	}
}
