package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/meter"
)

// standIn puts a script in the place of a CLI. It leaves its arguments and environment in TMPDIR.
func standIn(t *testing.T, name, script string) *rig {
	t.Parallel()
	r := newRig(t, config.Engine{Name: name})
	r.file(r.bin+"/"+name, "#!/bin/sh\ncase $1 in sandbox | --version) exit 1;; esac\necho \"$@\" > $TMPDIR/args; env > $TMPDIR/env; cat > $TMPDIR/prompt\n"+script)
	return r
}

func printing(events string) string { return "cat <<'END'\n" + events + "\nEND\n" }

// streams are runs that list the worktree and answer: 130 tokens that count, and 1,000 from cache.
var streams = map[string]struct{ login, work, success, refusal string }{
	"claude": {
		".claude/.credentials.json",
		`{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":60,"cache_read_input_tokens":1000,"output_tokens":1}}}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."},{"type":"tool_use","name":"Bash","input":{"command":"ls -a"}}]}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":20}}}
{"type":"user","message":{"content":"a result"}}`,
		strings.Repeat(`{"type":"result","result":"{\"summary\":\"Listed\"}","modelUsage":{"a":{"inputTokens":60,"outputTokens":20,"cacheReadInputTokens":1000},"b":{"cacheCreationInputTokens":40,"outputTokens":10}}}`+"\n", 2),
		`{"type":"result","subtype":"success","is_error":true,"api_error_status":%d,"result":"No","modelUsage":{}}`,
	},
	"codex": {
		".codex/auth.json",
		`{"type":"item.completed","item":{"type":"agent_message","text":"Looking."}}
{"type":"item.started","item":{"type":"command_execution","command":"ls -a"}}`,
		`{"type":"error","message":"Reconnecting... 1/5 (stream disconnected)"}
{"type":"item.completed","item":{"type":"agent_message","text":"{\"summary\":\"Listed\"}"}}
{"type":"turn.completed","usage":{"input_tokens":1100,"cached_input_tokens":1000,"cache_write_input_tokens":40,"output_tokens":30}}`,
		`{"type":"turn.failed","error":{"message":"unexpected status %d"}}`,
	},
	"opencode": {
		".local/share/opencode/auth.json",
		`{"type":"step_start"}
{"type":"text","part":{"text":"Looking."}}
{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"ls -a"}}}}`,
		`{"type":"text","part":{"text":"{\"summary\":\"Listed\"}"}}
{"type":"step_finish","part":{"reason":"stop","tokens":{"input":60,"output":20,"reasoning":10,"cache":{"read":1000,"write":40}}}}`,
		`{"type":"error","error":{"name":"APIError","data":{"message":"No","statusCode":%d}}}`,
	},
	"gemini": {
		".gemini/oauth_creds.json",
		`{"type":"message","role":"assistant","content":"Looking."}
{"type":"tool_use","tool_name":"run_shell_command","parameters":{"command":"ls -a"}}`,
		`{"type":"message","role":"assistant","content":"{\"summary\":"}
{"type":"message","role":"assistant","content":"\"Listed\"}"}
{"type":"result","status":"success","stats":{"total_tokens":1130,"input_tokens":1100,"cached":1000,"output_tokens":20}}`,
		`{"type":"result","status":"error","error":{"message":"[API Error: {\"code\": %d}]"}}`,
	},
}

func (r *rig) loggedIn() *rig {
	r.file(r.home+"/"+streams[r.spec.Name].login, "{}")
	return r
}

func TestCLIsBehindTheMeter(t *testing.T) {
	for name, stream := range streams {
		t.Run(name, func(t *testing.T) {
			r := standIn(t, name, printing("a banner\n"+stream.work+"\n"+stream.success)).withKeys().loggedIn()
			r.spec.Models = map[string]string{"plan": "openai/small"}
			reply := r.set("CLAUDE_CODE_OAUTH_TOKEN=" + realKey).succeed(Plan)
			equal(t, "summary", reply.Answer.Summary, "Listed")
			equal(t, "spend that the meter did not see", reply.Usage.Spend, budget.Spend{})
			equal(t, "notices", len(r.engine.Notices()), 0)
			equal(t, "prompt", r.worked("../tmp/prompt"), "Do the item.")
			contains(t, r.output.String(), "Looking.\n> ", " ls -a\n")
			contains(t, r.worked("../tmp/args"), "--model=openai/small")
			contains(t, r.worked("../tmp/env"), "LOOPBEAT_ROLE=plan\n", "loopbeat-")
			equal(t, "it has a credential", strings.Contains(r.worked("../tmp/env")+r.worked("../tmp/args"), realKey), false)
		})
	}
}

func TestALoginIsCountedFromTheStream(t *testing.T) {
	for name, stream := range streams {
		t.Run(name, func(t *testing.T) {
			r := standIn(t, name, printing(stream.work+"\n"+stream.success)).loggedIn()
			spend := r.succeed(Make).Usage.Spend
			equal(t, "tokens", spend.Tokens, 130)
			equal(t, "cost", spend.Cost, map[string]budget.MicroUSD{"opencode": 60*2 + 30*10 + 100 + 100}[name])
			contains(t, r.transcribed(), " says\n    │ Looking.\n", "│ command: ls -a\n", "│ 1. ", " 1000 cache read, ", "in all: 130 tokens")
			equal(t, "subscription", r.engine.Subscription(), name != "opencode")
			contains(t, r.engine.Notices()[0], "The cap is softer")
			equal(t, "it has the real HOME", strings.Contains(r.worked("../tmp/env"), "HOME="+r.home+"\n"), name != "gemini")
		})
	}
}

func TestUnknownUsageIsChargedTheReservation(t *testing.T) {
	for name, stream := range streams {
		t.Run(name, func(t *testing.T) {
			reply, err := standIn(t, name, printing(stream.work)+"echo out of memory >&2; exit 3").loggedIn().run(Make)
			failsWith(t, err, name+" failed (exit status 3): out of memory")
			equal(t, "tokens", reply.Usage.Spend.Tokens, 1_000_000)
			contains(t, strings.Join(reply.Usage.Warnings, ""), "usage is unknown")
		})
	}
}

func TestAProvidersRefusalOfALoginIsAStopThatCostsNothing(t *testing.T) {
	for name, stream := range streams {
		for status, cause := range map[int]meter.Cause{401: meter.Rejected, 429: meter.Unavailable, 503: meter.Unavailable} {
			t.Run(fmt.Sprint(name, status), func(t *testing.T) {
				r := standIn(t, name, printing(fmt.Sprintf(stream.refusal, status))+"exit 1").loggedIn()
				equal(t, "spend", r.stopped(Make, cause).Usage.Spend, budget.Spend{})
			})
		}
	}
}

func TestExitingZeroIsNotEnough(t *testing.T) {
	for name, stream := range streams {
		for events, want := range map[string]string{stream.work + "\nodd words": "without a result): odd words", fmt.Sprintf(stream.refusal, 400): "reported an error"} {
			t.Run(name, func(t *testing.T) {
				_, err := standIn(t, name, printing(events)).withKeys().run(Make)
				failsWith(t, err, want)
			})
		}
	}
}

func TestALoginIsEndedWhileItRuns(t *testing.T) {
	retry := `{"type":"system","subtype":"api_retry","attempt":2,"error_status":401}`
	for events, cause := range map[string]meter.Cause{streams["claude"].work: meter.Cap, retry: meter.Rejected} {
		t.Run(string(cause), func(t *testing.T) {
			r := standIn(t, "claude", printing(events)+"sleep 600").set("CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
			r.grant.Tokens.Value = 50
			r.stopped(Make, cause)
			contains(t, r.worked("../tmp/env"), "CLAUDE_CODE_OAUTH_TOKEN=dummy-token\n")
		})
	}
}

func TestCodexIsCappedFromItsSessionFile(t *testing.T) {
	r := standIn(t, "codex", `mkdir -p ~/.codex/sessions/2030/01/02
echo '{"type":"token_usage_record","payload":{"usage":{"input_tokens":70}}}' > ~/.codex/sessions/2030/01/02/rollout-now-t1.jsonl
`+printing(`{"type":"thread.started","thread_id":"t1"}`+"\n"+streams["codex"].work)+"sleep 600").loggedIn()
	r.grant.Tokens.Value = 50
	equal(t, "tokens", r.stopped(Make, meter.Cap).Usage.Spend.Tokens, 70)
}

func TestACloudSwitchWinsOverAKeyAndBringsItsCredentials(t *testing.T) {
	r := standIn(t, "claude", "cp $GOOGLE_APPLICATION_CREDENTIALS seen\n"+printing(streams["claude"].success)).withKeys()
	r.must(os.WriteFile(r.home+"/account.json", []byte("dummy account"), 0o600))
	r.set("CLAUDE_CODE_USE_VERTEX=1", "CLOUD_ML_REGION=global", "GOOGLE_APPLICATION_CREDENTIALS="+r.home+"/account.json", "AWS_SECRET_ACCESS_KEY="+realKey)
	equal(t, "it cost nothing", r.succeed(Make).Usage.Spend.Cost == 0, false)
	equal(t, "credentials", r.worked("seen"), "dummy account")
	contains(t, r.worked("../tmp/env"), "CLAUDE_CODE_USE_VERTEX=1\n", "CLOUD_ML_REGION=global\n")
	equal(t, "it has other credentials", strings.Contains(r.worked("../tmp/env"), realKey), false)
	left, _ := os.ReadDir(r.sandbox.Home())
	equal(t, "files left in the sandbox's home", len(left), 0)
}

func TestSettingsAreSetAsideAndPutBack(t *testing.T) {
	r := standIn(t, "opencode", "find . -type f > $TMPDIR/seen; echo new > opencode.jsonc; mkdir .opencode/plugins; echo new > .opencode/plugins/b.js; exit 1")
	r.withKeys().start()
	for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/plugins/a.js", ".opencode/skills/s.md"} {
		r.must(r.sandbox.WriteFile("work/"+name, []byte("old\n")))
	}
	_, err := r.run(Make)
	failsWith(t, err, "exit status 1")
	equal(t, "what the CLI saw", r.worked("../tmp/seen"), "./.opencode/skills/s.md\n")
	for name, want := range map[string]string{"opencode.json": "old\n", "opencode.jsonc": "new\n", ".opencode/plugins/a.js": "old\n", ".opencode/plugins/b.js": "new\n"} {
		equal(t, name, r.worked(name), want)
	}
}

func TestCodexWithoutItsSandboxGetsAProtectedWorktree(t *testing.T) {
	r := standIn(t, "codex", "ls -ld . > $TMPDIR/mode\n"+printing(streams["codex"].success)).withKeys()
	r.succeed(Review)
	contains(t, r.worked("../tmp/mode"), "dr-x")
	r.succeed(Make)
	contains(t, r.worked("../tmp/mode"), "drwx")
}

func TestCopilotGoesByItsModelsProvider(t *testing.T) {
	const stream = `{"type":"assistant.message","data":{"content":"{\"summary\":\"Listed\"}"}}
{"type":"assistant.message","agentId":"a","data":{"content":"{\"status\":\"blocked\"}"}}
{"type":"result"}`
	for model, want := range map[string][2]string{
		"claude-opus-5-6":     {"anthropic", "claude-opus-5-6"},
		"gpt-5.5":             {"openai", "gpt-5.5"},
		"openai/vendor/model": {"openai", "vendor/model"},
	} {
		t.Run(model, func(t *testing.T) {
			r := standIn(t, "copilot", printing(stream)).withKeys()
			r.spec.Model = model
			answer := r.succeed(Make).Answer
			equal(t, "the answer, and not a nested agent's", answer.Summary+answer.Status, "Listed")
			contains(t, r.worked("../tmp/env"), "COPILOT_PROVIDER_TYPE="+want[0]+"\n", "COPILOT_OFFLINE=true\n")
			contains(t, r.worked("../tmp/args"), "--model="+want[1]+" ")
			equal(t, "it has the key", strings.Contains(r.worked("../tmp/env"), realKey), false)
		})
	}
}

func TestARefusalIsReportedInARoleThatWrites(t *testing.T) {
	const stream = `{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"Denied"}]}]}}
{"type":"result","modelUsage":{},"permission_denials":[{"tool_name":"Write","tool_input":{"content":"x","file_path":".npmrc"}}]}`
	r := standIn(t, "claude", printing(stream)).loggedIn()
	contains(t, strings.Join(r.succeed(Make).Usage.Warnings, ""), "claude refused the agent's call of Write (.npmrc)")
	contains(t, r.transcribed(), "the tool failed, or was refused\n    │ Denied\n")
	equal(t, "warnings of a plan", len(r.succeed(Plan).Usage.Warnings), 0)
}
