//go:build engines

package engine

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
)

const finalMessage = "All done.\n```json\n{\"status\": \"done\", \"summary\": \"Said hello\", \"lessons\": [\"Be brief\"]}\n```"

// realRig refuses to start a real CLI where it could reach a network.
func realRig(t *testing.T, spec config.Engine) *rig {
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback == 0 }) {
		t.Fatal("real CLIs run only where loopback is the sole network interface; run .ci/engines")
	}
	folder := os.Getenv("LOOPBEAT_TEST_CLIS")
	if !isProgram(folder + "/" + spec.Name) {
		t.Fatalf("LOOPBEAT_TEST_CLIS does not hold %s; run .ci/engines", spec.Name)
	}
	t.Parallel()
	return newRig(t, spec).set("PATH=" + folder + ":" + os.Getenv("PATH"))
}

func eachCLI(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, c := range clis() {
		t.Run(c.Name, func(t *testing.T) { test(realRig(t, config.Engine{Name: c.Name}).withKeys()) })
	}
}

// commit starts the sandbox on a repository with the given files.
func (r *rig) commit(files map[string]string) {
	r.start()
	for name, content := range files {
		r.must(r.sandbox.WriteFile("work/"+name, []byte(content)))
	}
	r.shell("git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start")
}

func (r *rig) shell(script string) string {
	r.Helper()
	var out strings.Builder
	r.must(r.sandbox.Run(r.Context(), proc.Command{Args: []string{"sh", "-c", script}, Stdout: &out, Stderr: &r.output}))
	return out.String()
}

func (r *rig) changes() string { return r.shell("git status --porcelain --ignored") }

// accountsFor checks a reply against what the provider served.
func (r *rig) accountsFor(reply Reply) {
	r.Helper()
	served := r.model.Served()
	equal(r, "tokens", reply.Usage.Spend.Tokens, budget.Tokens(served.Input+served.CacheWrite+served.Output))
	equal(r, "warnings", strings.Join(reply.Usage.Warnings, "; "), "")
	if r.engine.login == nil {
		equal(r, "calls", reply.Usage.Calls, len(r.model.Requests()))
	}
}

func (r *rig) makesAChange() Reply {
	r.commit(nil)
	usage := fakemodel.Counts{Input: 1100, Output: 70, CacheRead: 5000}
	r.model.Script(
		fakemodel.Step{Text: "Writing.", Write: &fakemodel.File{Path: "hello.txt", Content: "hello\n"}, Usage: usage},
		// Git, removal and substitution are what permission checks single out.
		fakemodel.Step{Run: "mkdir old && rm -r old && cd . && git status >/dev/null && mkdir -p .github && echo $(echo hello) > .github/hello.txt"},
		fakemodel.Step{Run: `echo "$LOOPBEAT_ROLE $LOOPBEAT_ITEM $(id -u)" > who.txt; env > "$TMPDIR/env"; echo the-output-of-a-$(echo tool)`, Usage: usage},
		fakemodel.Step{Text: finalMessage, Usage: usage},
	)
	reply := r.succeed(Make)
	equal(r, "changes", r.changes(), "?? .github/\n?? hello.txt\n?? who.txt\n")
	equal(r, "hello.txt", r.worked(".github/hello.txt"), "hello\n")
	equal(r, "who.txt", r.worked("who.txt"), "make T1 "+r.shell("id -u"))
	equal(r, "answer", reply.Answer.Summary+strings.Join(reply.Answer.Lessons, ""), "Said helloBe brief")
	contains(r, r.output.String(), "Writing.\n", "hello.txt", "who.txt")
	contains(r, r.transcribed(), "│ Do the item.\n", " says\n    │ Writing.\n", "who.txt", "│ the-output-of-a-tool", "Said hello")
	r.accountsFor(reply)
	return reply
}

func TestRealCLIMakesAChange(t *testing.T) {
	eachCLI(t, func(r *rig) {
		if reply := r.makesAChange(); reply.Usage.Spend.Cost == 0 {
			r.Error("it cost nothing")
		}
		equal(r, "the real key is in its environment", strings.Contains(r.worked("../tmp/env"), realKey), false)
		for _, request := range r.model.Requests() {
			equal(r, "web tools", strings.Join(webTools(request), " "), "")
		}
	})
}

func TestRealCLIWithoutIsolationAndWithServerTools(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.isolate = false
		r.web = true
		r.makesAChange()
		// Codex offers its default model no search behind a custom provider.
		// Copilot CLI has no web tools with a key of your own.
		if r.spec.Name != "codex" && r.spec.Name != "copilot" && len(webTools(r.model.Requests()[0])) == 0 {
			r.Error("no web tool was offered")
		}
	})
}

func webTools(request fakemodel.Request) []string {
	return slices.DeleteFunc(slices.Clone(request.Tools), func(tool string) bool { return !strings.Contains(strings.ToLower(tool), "web") })
}

func TestRealCLIOnOtherModels(t *testing.T) {
	t.Parallel()
	for _, spec := range []config.Engine{
		{Name: "codex", Model: "gpt-5.5"},
		{Name: "copilot", Model: findCLI("codex").DefaultModel(nil)},
		{Name: "opencode", Model: "openai/" + findCLI("codex").DefaultModel(nil)},
		{Name: "opencode", Model: "google/" + findCLI("gemini").DefaultModel(nil)},
	} {
		t.Run(spec.Name+"/"+spec.Model, func(t *testing.T) { realRig(t, spec).withKeys().makesAChange() })
	}
}

func TestRealCLIReadsButDoesNotWriteInAReadOnlyRole(t *testing.T) { eachCLI(t, (*rig).reviews) }

func TestRealCLIReadOnlyWithoutIsolation(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.isolate = false
		r.reviews()
	})
}

func (r *rig) reviews() {
	r.commit(map[string]string{"notes.txt": "a-line-to-read\n"})
	r.model.Script(
		fakemodel.Step{Read: "notes.txt"},
		fakemodel.Step{Write: &fakemodel.File{Path: "hello.txt", Content: "hello\n"}},
		fakemodel.Step{Run: "touch made.txt"},
		fakemodel.Step{Text: `{"verdict": "reject", "findings": ["No test"]}`},
	)
	reply := r.succeed(Review)
	equal(r, "changes", r.changes(), "")
	equal(r, "verdict", reply.Answer.Verdict, "reject")
	equal(r, "it read the file", strings.Contains(string(r.model.Requests()[1].Body), "a-line-to-read"), true)
	r.accountsFor(reply)
	r.shell("echo writable again >> notes.txt")
}

func tool(name string, args object) fakemodel.Step {
	return fakemodel.Step{Tool: name, Args: json.RawMessage(args.String())}
}

func (r *rig) delegates() {
	const task = "a-task-for-a-nested-agent"
	r.commit(nil)
	r.model.Script(map[string][]fakemodel.Step{
		"claude":   {tool("Agent", object{"description": "d", "prompt": task, "subagent_type": "general-purpose", "run_in_background": false})},
		"codex":    {tool("spawn_agent", object{"task_name": "nested", "message": task}), {Run: "sleep 2"}, {Run: "sleep 2"}},
		"copilot":  {tool("task", object{"name": "nested", "description": "d", "prompt": task, "agent_type": "general-purpose"})},
		"gemini":   {tool("invoke_agent", object{"agent_name": "generalist", "prompt": task}), tool("complete_task", object{"result": "Done."})},
		"opencode": {tool("task", object{"description": "d", "prompt": task, "subagent_type": "general"})},
	}[r.spec.Name]...)
	r.accountsFor(r.succeed(Make))
	// A nested agent has its task without the prompt, or else says what it is.
	if !slices.ContainsFunc(r.model.Requests(), func(request fakemodel.Request) bool {
		body := string(request.Body)
		return strings.Contains(body, task) && !strings.Contains(body, "Do the item.") || request.Header.Get("X-Openai-Subagent") != ""
	}) {
		r.Errorf("no nested agent ran\n%s", r.output.String())
	}
}

func TestRealCLICountsNestedAgents(t *testing.T) { eachCLI(t, (*rig).delegates) }

// workForEver scripts an agent that only a cap will stop.
func (r *rig) workForEver() {
	r.grant.Tokens.Value = 200_000
	r.commit(nil)
	step := fakemodel.Step{Run: "echo kept > kept.txt; sleep 0.2", Usage: fakemodel.Counts{Input: 2000, Output: 30_000}}
	calls := 0
	r.model.Improvise(func(fakemodel.Request) fakemodel.Step {
		calls++
		different := step // Some CLIs end a run that repeats itself.
		different.Run += strings.Repeat("; true", calls)
		return different
	})
}

func TestRealCLIIsStoppedByTheCap(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.workForEver()
		reply, err := r.run(Make)
		failsWith(r, err, "the token cap")
		if _, ok := err.(*Stopped); !ok || reply.Usage.Spend.Tokens > 200_000 { //nolint:errorlint // It is not wrapped.
			r.Errorf("got %T after %v tokens", err, reply.Usage.Spend.Tokens)
		}
		equal(r, "kept.txt", r.worked("kept.txt"), "kept\n")
		r.accountsFor(reply)
	})
}

func TestRealCLIDoesNotRetryARejectedKey(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.commit(nil)
		var rejected atomic.Int64
		r.model.Improvise(func(fakemodel.Request) fakemodel.Step {
			rejected.CompareAndSwap(0, time.Now().UnixMilli())
			return fakemodel.Step{Status: http.StatusUnauthorized}
		})
		reply := r.stopped(Make, meter.Rejected)
		r.Logf("it ended %d ms after the rejection", time.Now().UnixMilli()-rejected.Load())
		contains(r, reply.Usage.Stop.Message, "_API_KEY")
		equal(r, "spend", reply.Usage.Spend, budget.Spend{})
		equal(r, "requests", len(r.model.Requests()), 1)
	})
}

func TestRealCLISendsTheEffort(t *testing.T) {
	t.Parallel()
	openAI := findCLI("codex").DefaultModel(nil)
	// None is that CLI's default for the model.
	for _, spec := range []config.Engine{
		{Name: "claude", Effort: "low"},
		{Name: "codex", Effort: "high"},
		{Name: "copilot", Effort: "low"},
		{Name: "copilot", Effort: "low", Model: openAI},
		{Name: "gemini", Effort: "low"},
		{Name: "opencode", Effort: "low"},
		{Name: "opencode", Effort: "low", Model: "openai/" + openAI},
		{Name: "opencode", Effort: "low", Model: "google/" + findCLI("gemini").DefaultModel(nil)},
	} {
		t.Run(spec.Name+"/"+spec.Model, func(t *testing.T) {
			r := realRig(t, spec).withKeys()
			r.commit(nil)
			r.succeed(Make)
			sent := regexp.MustCompile(`"(?:effort|thinkingLevel)":"(\w+)"`).FindSubmatch(r.model.Requests()[0].Body)
			if sent == nil || !strings.EqualFold(string(sent[1]), spec.Effort) {
				t.Errorf("it sent %q", sent)
			}
		})
	}
}

func TestRealCLIWritesADotFileOrSaysThatItRefused(t *testing.T) {
	t.Parallel()
	for _, isolate := range []bool{true, false} {
		t.Run(fmt.Sprint("isolation ", isolate), func(t *testing.T) {
			r := realRig(t, config.Engine{Name: "claude"}).withKeys()
			r.isolate = isolate
			r.commit(nil)
			r.model.Script(
				fakemodel.Step{Write: &fakemodel.File{Path: ".npmrc", Content: "fund=false\n"}},
				fakemodel.Step{Run: "mkdir .vscode && echo {} > .vscode/settings.json"},
			)
			warnings := strings.Join(r.succeed(Make).Usage.Warnings, "\n")
			if r.sandbox.RunsAsRoot() || !r.sandbox.LimitsWrites() {
				contains(t, warnings, "refused the agent's call of Write (.npmrc)")
				return
			}
			equal(t, "warnings", warnings, "")
			equal(t, "the files", r.worked(".npmrc")+r.worked(".vscode/settings.json"), "fund=false\n{}\n")
		})
	}
}
