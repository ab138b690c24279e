//go:build engines

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

// task is the size of a piece of work, in turns of each role, and what befalls the maker on the way.
// The turns are assumed, from published runs of agents on SWE-bench.
type task struct {
	plan, make, repair, review int

	setbacks bool // an overload, a rate limit, a cache miss and one large read
	nested   bool // three nested agents at once
}

// TestRealCLITasks gives each CLI a task of real size. Its tools really run, and so its context grows from real files.
func TestRealCLITasks(t *testing.T) {
	usual := task{plan: 12, make: 35, review: 6, setbacks: true}
	nested := usual
	nested.nested = true
	for _, c := range []struct {
		name, engine string
		task         task
	}{
		{"claude-large", "claude", task{plan: 16, make: 55, repair: 14, review: 8}},
		{"claude", "{name: claude, model: sonnet}", nested},
		{"codex", "codex", usual},
		{"copilot", "copilot", usual},
		{"gemini", "gemini", usual},
		{"opencode", "opencode", usual},
	} {
		t.Run(c.name, func(t *testing.T) {
			cli, _, _ := strings.Cut(c.name, "-")
			model := &workingModel{turns: c.task.turns(), nestedTurns: map[int]int{}}
			p := realParams(t, "testdata/real/task", cli)
			setUp := p.Setup
			p.Setup = func(env *testscript.Env) error {
				if err := setUp(env); err != nil {
					return err
				}
				env.Setenv("ENGINE", c.engine)
				server := env.Values[servers{}].(servers).model
				server.Improvise(model.answer)
				server.CountWith(fakemodel.PromptTokens)
				return writeSources(filepath.Join(env.WorkDir, "repo"))
			}
			p.Cmds["agrees-with-bill"] = func(ts *testscript.TestScript, _ bool, args []string) {
				model.checkReceipts(t, serversOf(ts).model.Requests(), ts.ReadFile(args[0]))
			}
			testscript.Run(t, p)
		})
	}
}

const (
	sourceFiles = 130
	sourceBytes = 6 << 10 // about 1,800 tokens
	largeBytes  = 40 << 10
)

func source(n int) string { return fmt.Sprintf("src/file%d.txt", n) }

func large(n int) string { return fmt.Sprintf("src/large%d.txt", n) }

// code gives seeded text with the line length of source code.
func code(seed, size int) string {
	random := rand.New(rand.NewPCG(1, uint64(seed)))
	names := strings.Fields("request response client attempt deadline header backoff status body limit")
	name := func() string { return names[random.IntN(len(names))] }
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "\t%s, err := %s.%s(ctx, %s, %d)\n", name(), name(), name(), name(), random.IntN(1000))
	}
	return text.String()
}

func writeSources(repo string) error {
	files := map[string]string{"AGENTS.md": code(0, 4<<10)}
	for n := range sourceFiles {
		files[source(n)] = code(n+1, sourceBytes)
	}
	for n := range 3 {
		files[large(n)] = code(1000+n, largeBytes)
	}
	if err := os.Mkdir(filepath.Join(repo, "src"), 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(repo, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// turn is one answer of the model.
type turn struct {
	fakemodel.Step
	cacheExpired bool
}

func reads(first, count int) (turns []turn) {
	for n := range count {
		turns = append(turns, turn{Step: fakemodel.Step{Text: "Next I read this.", Read: source(first + n)}})
	}
	return turns
}

func answers(object string) turn {
	return turn{Step: fakemodel.Step{Text: "That is all.\n\n```json\n" + object + "\n```"}}
}

func runs(command string) turn { return turn{Step: fakemodel.Step{Run: command}} }

// turns scripts the whole beat. Each role ends with its answer, so no word of a prompt is relied on.
func (k task) turns() []turn {
	turns := reads(0, k.plan)
	turns = append(turns, answers(`{"summary": "Wrap the call.", "steps": ["Add it", "Test it"], "write_paths": ["retry/"]}`))
	turns = append(turns, k.makerTurns()...)
	if k.repair > 0 {
		turns = append(turns, runs("touch retry/broken"))
	}
	turns = append(turns, answers(`{"status": "done", "summary": "The client retries."}`))
	if k.repair > 0 {
		turns = append(turns, reads(70, k.repair)...)
		turns = append(turns, runs("rm retry/broken"), answers(`{"status": "done", "summary": "Mended the count."}`))
	}
	turns = append(turns, reads(90, k.review)...)
	return append(turns, answers(`{"verdict": "approve"}`))
}

// makerTurns read for the first half, and then write, run commands and read by turns.
func (k task) makerTurns() []turn {
	turns := reads(0, k.make)
	for n := k.make / 2; n < k.make; n++ {
		switch n % 3 {
		case 0:
			file := fakemodel.File{Path: fmt.Sprintf("retry/part%d.txt", n), Content: code(2000+n, 1500)}
			turns[n] = turn{Step: fakemodel.Step{Write: &file}}
		case 1:
			turns[n] = runs("cat " + source(n))
		}
	}
	if k.setbacks {
		turns[k.make-3].cacheExpired = true
		turns[k.make/2-1].Also = []fakemodel.Step{{Read: large(0)}, {Read: large(1)}, {Read: large(2)}}
		turns = slices.Insert(turns, k.make-6, turn{Step: fakemodel.Step{Status: http.StatusServiceUnavailable, Late: true}})
		turns = slices.Insert(turns, k.make-9, turn{Step: fakemodel.Step{Status: http.StatusTooManyRequests}})
	}
	if k.nested {
		for n := range nestedAgents {
			const args = `{"description": "Look", "prompt": %q, "subagent_type": "general-purpose", "run_in_background": false}`
			turns[2].Also = append(turns[2].Also, fakemodel.Step{Tool: "Agent", Args: fmt.Appendf(nil, args, nestedTask(n))})
		}
	}
	return turns
}

const (
	nestedAgents = 3
	nestedReads  = 8
)

func nestedTask(n int) string { return fmt.Sprintf("Survey area %d of the code", n) }

// workingModel plays a task's turns in order, and bills each by its real size.
type workingModel struct {
	turns       []turn // those that are left
	nestedTurns map[int]int
	unscripted  int
	cache       fakemodel.Cache
}

func (m *workingModel) answer(r fakemodel.Request) fakemodel.Step {
	next := m.next(r)
	if next.cacheExpired {
		m.cache.Expire()
	}
	if next.Status == 0 || next.Late {
		next.Usage = m.cache.Bill(r)
		next.Usage.Output = 450 // with the thinking
	}
	return next.Step
}

func (m *workingModel) next(r fakemodel.Request) turn {
	for n := range nestedAgents {
		// The agent that started it has the tasks of the others too.
		other := nestedTask((n + 1) % nestedAgents)
		if bytes.Contains(r.Body, []byte(nestedTask(n))) && !bytes.Contains(r.Body, []byte(other)) {
			return m.nextOfNested(n)
		}
	}
	if len(m.turns) == 0 {
		m.unscripted++
		return turn{}
	}
	next := m.turns[0]
	m.turns = m.turns[1:]
	return next
}

// nextOfNested takes a moment, so that the calls of the three overlap and are held at once.
func (m *workingModel) nextOfNested(n int) turn {
	done := m.nestedTurns[n]
	m.nestedTurns[n]++
	step := fakemodel.Step{Text: code(3000+n, 2000), Takes: 200 * time.Millisecond}
	if done < nestedReads {
		step.Text = "Next I read this."
		step.Read = source(100 + n*nestedReads + done)
	}
	return turn{Step: step}
}

// listPrices are dollars a million tokens of input, output, cache reads and cache writes. They
// are written here again so that the meter's table is not checked against itself.
var listPrices = map[string][4]float64{
	"claude-sonnet-5-6": {2, 10, 0.1, 2.5},
	"gpt-6.1-sol":       {2, 10, 0.1, 2.5},
	"gemini-3.8-flash":  {0.75, 3.75, 0.075, 0},
}

// checkReceipts also makes sure that the task had the size that it was meant to have.
func (m *workingModel) checkReceipts(t *testing.T, requests []fakemodel.Request, receipts string) {
	if len(m.turns) > 0 || m.unscripted > 0 {
		t.Errorf("%d turns were not played, and %d more were asked for", len(m.turns), m.unscripted)
	}
	var billed float64
	var context int64
	for _, r := range requests {
		price, listed := listPrices[r.Model]
		if !listed && len(r.Tools) > 0 { // A side call has ten tokens.
			t.Fatalf("listPrices lacks %s", r.Model)
		}
		b := r.Billed
		for i, tokens := range []int64{b.Input, b.Output, b.CacheRead, b.CacheWrite} {
			billed += price[i] * float64(tokens) / 1e6
		}
		context = max(context, b.Input+b.CacheRead+b.CacheWrite)
	}
	var booked float64
	for line := range strings.Lines(receipts) {
		var receipt struct {
			Cost float64 `json:"cost_usd"`
		}
		if err := json.Unmarshal([]byte(line), &receipt); err != nil {
			t.Fatal(err)
		}
		booked += receipt.Cost
	}
	t.Logf("%d calls, a context of up to %d tokens; billed $%.4f, booked $%.4f", len(requests), context, billed, booked)
	if context < 65_000 {
		t.Errorf("the context reached only %d tokens, so the tools did not do their work", context)
	}
	if math.Abs(booked-billed) > 0.02*billed {
		t.Errorf("the receipts have $%.4f, but the provider billed $%.4f", booked, billed)
	}
}
