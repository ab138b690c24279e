package fakemodel

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const gemini25 = "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"

func start(t *testing.T, steps ...Step) *Server {
	s := New("key")
	t.Cleanup(s.Close)
	s.Script(steps...)
	return s
}

func post(t *testing.T, s *Server, key, path, body string) (status int, text string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Api-Key", key)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(got)
}

func TestStepsUseTheToolsOnOffer(t *testing.T) {
	const added = `*** Begin Patch\n*** Add File: a/b.txt\n+it's\n+done\n*** End Patch`
	const shell = `mkdir -p -- 'a' \u0026\u0026 printf %s 'it'\\''s\ndone\n' \u003e 'a/b.txt'`
	for name, c := range map[string]struct{ body, write, run string }{
		"Claude Code": {
			`{"system":"Primary working directory: /my repo\nIs git","tools":[{"name":"Write"},{"name":"Bash"}]}`,
			`Write {"content":"it's\ndone\n","file_path":"/my repo/a/b.txt"}`, `Bash {"command":"ls",`,
		},
		"no working directory": {`{"tools":[{"name":"Write"},{"name":"Bash"}]}`, `Bash {"command":"` + shell, "Bash"},
		"OpenCode": {
			`{"system":"Working directory: /r","tools":[{"function":{"name":"write"}},{"function":{"name":"bash"}}]}`,
			`write {"content":"it's\ndone\n","filePath":"/r/a/b.txt"}`, `bash {"command":"ls",`,
		},
		"OpenCode on Responses": {`{"tools":[{"name":"apply_patch"},{"name":"bash"}]}`, `apply_patch {"patchText":"` + added, "bash"},
		"Codex": {
			`{"tools":[{"type":"custom","name":"apply_patch"},{"name":"exec_command"}]}`,
			"apply_patch *** Begin Patch\n", `exec_command {"cmd":"ls"}`,
		},
		"Codex with JavaScript": {
			`{"input":[{"type":"additional_tools","tools":[{"type":"custom","name":"exec"}]}]}`,
			`exec text(await tools.apply_patch("` + added + `"))`, `exec text(await tools.exec_command({"cmd":"ls"}))`,
		},
		"Gemini CLI": {
			`{"s":"**Workspace Directories:**\n  - /r\n","tools":[{"functionDeclarations":[{"name":"write_file"},{"name":"run_shell_command"}]}]}`,
			`write_file {"content":"it's\ndone\n","file_path":"/r/a/b.txt"}`, `run_shell_command {"command":"ls"}`,
		},
	} {
		s := start(t)
		post(t, s, "key", "/v1/responses", c.body)
		calls := s.Requests()[0].calls(Step{Write: &File{"a/b.txt", "it's\ndone\n"}, Run: "ls"})
		for i, want := range []string{c.write, c.run} {
			if got := calls[i].name + " " + calls[i].input; !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestTheOutputLimitIsHonoured(t *testing.T) {
	for path, c := range map[string]struct{ limit, sign string }{
		"/v1/messages":         {`"max_tokens":50`, `"stop_reason":"max_tokens"`},
		"/v1/responses":        {`"max_output_tokens":50`, `event: response.incomplete`},
		"/v1/chat/completions": {`"max_completion_tokens":50`, `"finish_reason":"length"`},
		gemini25:               {`"generationConfig":{"maxOutputTokens":50}`, `"finishReason":"MAX_TOKENS"`},
	} {
		s := start(t, Step{Run: "the-command", Usage: Counts{Input: 5, Output: 51}})
		_, got := post(t, s, "key", path, `{"stream":true,"tools":[{"name":"Bash"}],`+c.limit+`}`)
		if !strings.Contains(got, c.sign) || strings.Contains(got, "the-command") || s.Served() != (Counts{Input: 5, Output: 50}) {
			t.Errorf("%s served %+v:\n%s", path, s.Served(), got)
		}
	}
}

func TestAScriptIsPlayedInOrder(t *testing.T) {
	s := start(t)
	for _, line := range []string{"error 429 2", "usage 1 2 3 4", "write a b", "say all is well"} {
		if _, err := s.Do(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
	}
	const turn = `{"model":"m","max_tokens":99,"tools":[{"name":"Bash"}]}`
	for i, c := range []struct {
		key, body string
		status    int
		says      string
	}{
		{"wrong", turn, 401, "authentication_error"},
		{"key", turn, 429, "rate_limit_error"},
		{"key", `{}`, 200, "A side call"},
		{"key", turn, 429, "rate_limit_error"},
		{"key", turn, 200, "printf"},
		{"key", turn, 200, "all is well"},
		{"key", turn, 200, "Done."},
	} {
		if status, got := post(t, s, c.key, "/v1/messages", c.body); status != c.status || !strings.Contains(got, c.says) {
			t.Errorf("call %d: %d %s, want %d %s", i, status, got, c.status, c.says)
		}
	}
	if got, _ := s.Do([]string{"served"}); got != "input=109 output=27 cache_read=6 cache_write=8 tokens=144\n" {
		t.Errorf("served: %s", got)
	}
	if got, _ := s.Do([]string{"requests"}); strings.Count(got, "/v1/messages model=m limit=99 tools=Bash\n") != 5 {
		t.Errorf("requests:\n%s", got)
	}
}

func TestABadCommandIsAnError(t *testing.T) {
	for _, line := range []string{"", "sing", "say", "write a", "error 200", "error 500 twice", "usage 1 2 3", "usage 1 2 3 -4"} {
		if _, err := start(t).Do(strings.Fields(line)); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}
