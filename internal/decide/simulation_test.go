package decide_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

var (
	full    = flag.Bool("full", false, "simulate 10,000 schedules")
	oneSeed = flag.Uint64("seed", 0, "simulate only this schedule, and print it")
)

func TestSimulation(t *testing.T) {
	if *oneSeed != 0 {
		s := simulate(*oneSeed)
		t.Log(s)
		if s.broken != "" {
			t.Fail()
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, so collecting would take half the time
	count := uint64(300)
	if *full {
		count = 10_000
	}
	failed := simulateAll(count)
	for _, s := range failed[:min(len(failed), 10)] {
		t.Errorf("seed %d: %s", s.seed, s.broken)
	}
	if len(failed) > 0 {
		t.Fatalf("%d of %d schedules fail. The shortest:\n%s", len(failed), count, failed[0])
	}
}

// simulateAll gives the schedules that fail, shortest first.
func simulateAll(count uint64) []*simulation {
	all := make([]*simulation, count)
	workers := sync.WaitGroup{}
	last := atomic.Uint64{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := last.Add(1); seed <= count; seed = last.Add(1) {
				if s := simulate(seed); s.broken != "" {
					all[seed-1] = s
				}
			}
		})
	}
	workers.Wait()
	all = slices.DeleteFunc(all, func(s *simulation) bool { return s == nil })
	slices.SortStableFunc(all, func(a, b *simulation) int { return len(a.schedule) - len(b.schedule) })
	return all
}

const (
	statePath  = ".loop/state.md"
	budgetPath = ".loop/budget.md"
	runCap     = 2 * budget.Dollar
	runTime    = 10 * time.Minute
	maxSkew    = 2 * time.Minute // of any clock, either way
	day        = 24 * time.Hour
)

// simulation is one schedule: beats and people acting on one remote, in an order that the seed decides.
// It keeps its own account of what happened, and the checks compare the spine with that.
type simulation struct {
	*rand.Rand
	remote
	seed     uint64
	now      time.Time
	loops    []config.Loop
	schedule []string
	broken   string // the invariant that failed

	gitHub, stacked bool
	metered         bool // otherwise an agent can overrun its reservation
	calm            bool // the trouble has stopped

	beats    []*simBeat
	tasks    []*task
	lines    []string // what people have written in the state file, in order
	dailyCap budget.MicroUSD
	runsCap  int
	paused   bool
	receipts []spine.Receipt
}

func simulate(seed uint64) (s *simulation) {
	s = &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed}
	defer func() {
		if cause := recover(); cause != nil && s.broken == "" {
			s.broken = fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	s.begin()
	for range 20 + s.IntN(40) {
		s.trouble()
	}
	s.calmDown()
	return s
}

func (s *simulation) begin() {
	s.now = time.Date(2026, 3, 10, 23, s.IntN(60), 0, 0, time.UTC)
	s.gitHub, s.stacked, s.metered = s.chance(75), s.chance(50), s.chance(85)
	settings := "pull_requests: {per: " + map[bool]string{true: "loop", false: "item"}[s.stacked] + "}"
	s.remote = newRemote(fstest.MapFS{config.Path: {Data: []byte(settings)}, statePath: {Data: []byte("## Queue\n\n")}})
	loaded, _ := config.Load(s.files)
	s.loops = loaded.Loops()
	s.note("%s, GitHub %t, metered %t", settings, s.gitHub, s.metered)
	s.setCaps(budget.MicroUSD(3+s.IntN(10))*budget.Dollar, 3+s.IntN(10))
	for range 2 + s.IntN(2) {
		s.addTask()
	}
	if s.seed%200 == 0 { // so long a ledger is slow to read
		s.fillLedger()
	}
}

// fillLedger adds so many finished records, dated so late, that the next one to finish is archived.
func (s *simulation) fillLedger() {
	s.write(s.apply("", s.now, turn.Facts{}, func(tn turn.Turn) {
		for i := range 119 {
			record := tn.EnsureRecord(fmt.Sprint("old", i), "")
			record.Status, record.LastRun = spine.Done, s.now.Add(7*day)
		}
	}))
}

// trouble lets one thing happen.
func (s *simulation) trouble() {
	running := s.running()
	switch roll := s.IntN(100); {
	case roll < 12:
		s.review()
	case roll < 22:
		s.meddle()
	case roll < 27:
		s.wait(pick(s, []time.Duration{time.Minute, 5 * time.Minute, 14 * time.Minute, 20 * time.Minute}))
	case len(running) == 0 || roll < 40 && len(running) < 4:
		s.startBeat().advance(1 + s.IntN(9))
	case roll < 46:
		pick(s, running).kill()
	default:
		pick(s, running).advance(1 + s.IntN(4))
	}
}

// calmDown lets the beats finish, and then has people answer all that they are asked.
func (s *simulation) calmDown() {
	s.calm = true
	s.note("the trouble stops")
	for _, b := range s.running() {
		b.advance(untilDone)
	}
	s.setCaps(100*budget.Dollar, 100)
	s.wait(time.Hour)
	for round := 0; s.unfinished() != ""; round++ {
		s.require(round < 25, "every item reaches an end, but %s", s.unfinished())
		s.answer()
		s.startBeat().advance(untilDone)
	}
	s.answer()
	s.startBeat().advance(untilDone)
	s.checkEnd()
}

func (s *simulation) running() []*simBeat {
	return slices.DeleteFunc(slices.Clone(s.beats), func(b *simBeat) bool { return b.next == nil })
}

func (s *simulation) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.note("%s pass", d)
}

// chance is never true once the trouble has stopped.
func (s *simulation) chance(percent int) bool { return !s.calm && s.IntN(100) < percent }

func pick[T any](s *simulation, from []T) T { return from[s.IntN(len(from))] }

func (s *simulation) note(format string, args ...any) {
	s.schedule = append(s.schedule, s.now.Format("Jan 2 15:04:05 ")+fmt.Sprintf(format, args...))
}

// require ends the schedule if an invariant does not hold.
func (s *simulation) require(holds bool, format string, args ...any) {
	if !holds {
		s.broken = fmt.Sprintf(format, args...)
		panic(s.broken)
	}
}

func (s *simulation) String() string {
	return fmt.Sprintf("%s\n%s\nTo run it again: go test ./internal/decide -run Simulation -v -seed %d", strings.Join(s.schedule, "\n"), s.broken, s.seed)
}
