package meter

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
)

const (
	toMessages  = "/v1/messages"
	toResponses = "/v1/responses"
	toChat      = "/v1/chat/completions"
	toGemini    = "/v1beta/models/gemini-2.5-pro:generateContent"
)

func withModel(fields string) string { return `{"model":"o3",` + fields + `}` }

func TestWhatBreaksTheBoundIsRemoved(t *testing.T) {
	for _, c := range []struct {
		path, fields, gone, kept string
		allowable                bool
	}{
		{toMessages, `"tools":[{"name":"Bash"},{"type":"web_search_20250305"}]`, "web_search", "Bash", true},
		{toMessages, `"tools":[{"type":"bash_20250124"},{"type":"not_yet_invented"}]`, "invented", "bash_2025", true},
		{toMessages, `"tools":[{"name":"Bash"},{"type":"advisor_2026"}]`, "advisor", "Bash", false},
		{toMessages, `"mcp_servers":[{}]`, "mcp_servers", "", true},
		{toMessages, `"speed":"fast"`, "fast", "", false},
		{toMessages, `"spee\u0064":"fast"`, "fast", "", false},
		{toMessages, `"fallbacks":[{}]`, "fallbacks", "", false},
		{toMessages, `"context_management":{"edits":[{"type":"clear_thinking_1"},{"type":"compact_1"}]}`, "compact", "clear_thinking", false},
		{toMessages, `"messages":[{"content":[{"type":"image","source":{"type":"file","file_id":"F1"}}]}]`, "F1", "left out", true},
		{toMessages, `"messages":[{"content":[{"type":"tool_result","content":[{"type":"document","source":{"type":"base64","data":"PDF"}}]}]}]`, "PDF", "tool_result", true},
		{toResponses, `"tools":[{"type":"custom","name":"exec"},{"type":"web_search"}]`, "web_search", "exec", true},
		{toResponses, `"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"function"},{"type":"mcp"}]}]}]`, "mcp", "function", true},
		{toResponses, `"input":[{"type":"function_call_output","output":[{"type":"input_image","file_id":"F1"}]}]`, "F1", "input_text", true},
		{toResponses, `"service_tier":"priority"`, "priority", `"service_tier":"default"`, false},
		{toResponses, `"background":true`, "background", "", false},
		{toResponses, `"context_management":[{}]`, "context_management", "", false},
		{toResponses, `"reasoning":{"mode":"pro","effort":"low"}`, "pro", "low", false},
		{toChat, `"n":8`, `"n"`, "", false},
		{toChat, `"web_search_options":{}`, "web_search", "", true},
		{toChat, `"messages":[{"content":[{"type":"file","file":{"file_id":"F1"}},{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}]}]`, "F1", "base64,AA", true},
		{toGemini, `"tools":[{"function_declarations":[{"name":"ls"}],"google_search":{}}]`, "earch", "ls", true},
		{toGemini, `"generation_config":{"candidate_count":8}`, "ount", "", false},
		{toGemini, `"service_tier":"priority"`, "priority", "", false},
		{toGemini, `"contents":[{"parts":[{"file_data":{"file_uri":"F1"}},{"inline_data":{"mime_type":"image/png","data":"AA"}}]}]`, "F1", "AA", true},
		{toGemini, `"contents":[{"parts":[{"functionResponse":{"name":"read","parts":[{"inlineData":{"mimeType":"video/mp4"}}]}}]}]`, "mp4", "read", true},
	} {
		for _, allowed := range []bool{false, true} {
			r := scripted(t, Options{ServerTools: allowed, Prices: map[string]Rates{"o3": {}}})
			want(t, c.fields+": status", r.post(c.path, withModel(c.fields)).status, 200)
			sent := string(r.fake.Requests()[0].Body)
			stays := allowed && c.allowable
			want(t, c.gone+" is in "+sent, strings.Contains(sent, c.gone), stays)
			want(t, c.fields+": no warning", len(r.Close().Warnings) == 0, stays)
			if !stays {
				wantIn(t, sent, c.kept)
			}
		}
	}
}

func TestWhatCannotBeRemovedIsRefused(t *testing.T) {
	for fields, path := range map[string]string{
		`"tools":[{"type":"web_search_20250305"}]`: toMessages,
		`"thread":"t"`:                                 toMessages,
		`"previous_response_id":"r"`:                   toResponses,
		`"conversation":"c"`:                           toResponses,
		`"prompt":{"id":"p"}`:                          toResponses,
		`"input":[{"type":"item_reference","id":"i"}]`: toResponses,
		`"input":[{"id":"i"}]`:                         toResponses,
		`"input":[{"type":"reasoning","id":"i"}]`:      toResponses,
		`"cached_content":"c"`:                         toGemini,
		`"tools":[{"googleSearch":{}}]`:                toGemini,
	} {
		r := scripted(t, Options{})
		got := r.post(path, withModel(fields))
		want(t, fields, got.status, 400)
		wantIn(t, got.body, "server_tools: true")
		want(t, "forwarded", len(r.fake.Requests()), 0)
		want(t, "stopped", r.isStopped(), false)
		want(t, fields+" where allowed", scripted(t, Options{ServerTools: true}).post(path, withModel(fields)).status, 200)
	}
}

func TestTheStandardTierAndStreamedUsageAreAskedFor(t *testing.T) {
	r := scripted(t, Options{})
	r.ask(viaMessages, true, 10, "hello")
	r.post(toChat, withModel(`"stream":true,"stream_options":{"include_usage":false},"max_tokens":9,"max_completion_tokens":5`))
	sent := r.fake.Requests()
	wantIn(t, string(sent[0].Body), `"service_tier":"standard_only"`)
	want(t, "body", string(sent[1].Body),
		`{"model":"o3","stream":true,"stream_options":{"include_usage":true},"service_tier":"default","max_completion_tokens":5}`)
}

func TestABadRequestIsRefusedWithItsFault(t *testing.T) {
	r := scripted(t, Options{})
	for body, fault := range map[string]string{
		``:              "not JSON",
		`{"model":"o3"`: "not JSON",
		`7`:             "not a JSON object",
		`{}`:            "names no model",
		withModel(`"max_tokens":1,"max_token\u0073":99999`):         "twice",
		withModel(`"max_tokens":-1`):                                "not a positive number",
		withModel(`"tools":{"type":"web_search"}`):                  "not a list",
		withModel(`"a":"` + filler(mostBytes) + `"`):                "larger than 32 MB",
		withModel(`"a":[` + strings.Repeat("0,", mostNodes) + `0]`): "values",
	} {
		got := r.post(toMessages, body)
		want(t, fault, got.status, 400)
		want(t, "the answer is JSON", json.Valid([]byte(got.body)), true)
		wantIn(t, got.body, fault)
	}
	want(t, "forwarded", len(r.fake.Requests()), 0)
}

func TestACompressedRequestIsHeldAtItsDecodedSize(t *testing.T) {
	send := func(encoding string, size int) reply {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, viaMessages.body(true, 100, filler(size)))
		w.Close()
		r := scripted(t, Options{Grant: grant(10_000, 0)})
		r.fake.CountWith(func(body []byte) int64 { return int64(len(body)) })
		request := r.request(toMessages, packed.String())
		request.Header.Set("Content-Encoding", encoding)
		return do(request)
	}
	want(t, "small", send("gzip", 1_000).status, 200)
	wantIn(t, send("gzip", 20_000).body, "TOKEN-CAP")
	wantIn(t, send("gzip", mostBytes).body, "larger than")
	wantIn(t, send("zstd", 1_000).body, "zstd")
}

// FuzzRequest checks that the tree keeps a document's meaning, and that no shape of request upsets a wire.
func FuzzRequest(f *testing.F) {
	f.Add(` { "a\"\u0000" : [ 1.5e3 , true , null , { } , [ ] ] , "b" : "\\\"\\" , "é" : "<\ud83d\ude00>" } `)
	f.Add(withModel(`"tools":[1,null,[],{"tools":3}],"messages":[null,{"content":[[],{"type":"image","source":[]}]}],"input":{"type":"input_image"}`))
	f.Add(withModel(`"generationConfig":[1],"_":1,"a__b":2,"thinking":7,"contents":{"parts":{"function_response":{"parts":[1]}}}`))
	for _, d := range dialects {
		f.Add(d.body(true, 10, "a", "b"))
	}
	m := scripted(f, Options{}).meter
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := parseObject([]byte(text))
		var before, after any
		if err != nil || json.Unmarshal([]byte(text), &before) != nil {
			return
		}
		if err := json.Unmarshal(tree.appendTo(nil), &after); err != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("%s became %s", text, tree.appendTo(nil))
		}
		for _, w := range []wire{messages{}, responses{}, chat{}, gemini{}} {
			w.read(&tally{}, tree)
			if r, err := m.prepare(route{wire: w}, []byte(text)); err == nil {
				w.limit(r, 4321)
				if sent := r.body.appendTo(nil); !json.Valid(sent) || !bytes.Contains(sent, []byte(":4321")) {
					t.Errorf("%T made %s of %s", w, sent, text)
				}
			}
		}
	})
}
