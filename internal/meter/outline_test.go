package meter

import (
	"hash/maphash"
	"slices"
	"strings"
	"testing"
)

func TestTheInputBound(t *testing.T) {
	var (
		system   = `{"type":"text","text":"` + filler(40_000) + `"}`
		task     = `{"role":"user","content":"` + filler(20_000) + `"}`
		marked   = `{"role":"user","content":[{"type":"text","text":"` + filler(20_000) + `","cache_control":{"type":"ephemeral"}}]}`
		thought  = `{"role":"assistant","content":[{"type":"thinking","thinking":"` + filler(8_000) + `","signature":"s"}]}`
		more     = `{"role":"user","content":"` + filler(3_000) + `"}`
		picture  = `{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"DATA"}}]}`
		toolCall = `{"role":"assistant","content":[{"type":"tool_use","input":{"cache_control":"DATA"}}]}`
		loaded   = `{"role":"user","content":[{"type":"tool_result","content":[{"type":"tool_reference","tool_name":"late"}]}]}`
		deferred = `"tools":[{"name":"late","defer_loading":true,"description":"` + filler(5_000) + `"}],`
		clearing = `"context_management":{"edits":[{"type":"clear_tool_uses_20250919"}]},`
	)
	call := func(settings string, messages ...string) string {
		return `{` + settings + `"model":"m","system":[` + system + `],"messages":[` + strings.Join(messages, ",") + `]}`
	}
	with := func(text, data string) string { return strings.Replace(text, "DATA", data, 1) }
	subagent := `{"model":"m","system":"You search.","messages":[` + more + `]}`
	const billed = 15_000 // for every earlier call
	for name, c := range map[string]struct {
		earlier []string
		next    string
		about   int64
	}{
		"a first call counts its bytes":     {nil, call("", task), 60_000},
		"an extension counts what is new":   {[]string{call("", task)}, call("", task, more), billed + 3_000},
		"a moved cache marker is not new":   {[]string{call("", marked)}, call("", task, more), billed + 3_000},
		"a subagent may come between":       {[]string{call("", task), subagent}, call("", task, more), billed + 3_000},
		"a new system block counts alone":   {[]string{call("", task, thought)}, strings.Replace(call("", task, thought), `"system":[`, `"system":[{"text":"v2"},`, 1), billed},
		"a repeated message counts again":   {[]string{call("", task)}, call("", task, task), billed + 20_000},
		"a hundred alike are all known":     {[]string{call("", slices.Repeat([]string{more}, 100)...)}, call("", slices.Repeat([]string{more}, 101)...), billed + 3_000},
		"reasoning counts after a rewrite":  {[]string{call("", task, thought, more)}, call("", task, thought), billed + 8_000},
		"reasoning counts after a reorder":  {[]string{call("", task, thought, more)}, call("", task, more, thought), billed + 8_000},
		"reasoning is known in extension":   {[]string{call("", task, thought)}, call("", task, thought, more), billed + 3_000},
		"another model has other tokens":    {[]string{call("", task)}, strings.Replace(call("", task), `"m"`, `"n"`, 1), 60_000},
		"a pruned call teaches nothing":     {[]string{call(clearing, task)}, call("", task), 60_000},
		"a tool's input is never a marker":  {[]string{call("", task, toolCall)}, call("", task, with(toolCall, filler(7_000))), billed + 7_000},
		"a loaded tool counts when it does": {[]string{call(deferred, task)}, call(deferred, task, loaded), billed + 5_000},
		"a tiny image can be many tokens":   {nil, call("", picture), 40_000 + 4_784},
		"a large image is no more":          {nil, call("", with(picture, filler(2_000_000))), 40_000 + 4_784},
	} {
		t.Run(name, func(t *testing.T) {
			m := &Meter{seed: maphash.MakeSeed()}
			outline := func(body string) outline {
				r, err := m.prepare(route{wire: messages{}}, []byte(body))
				if err != nil {
					t.Fatal(err)
				}
				return r.outline
			}
			for _, body := range c.earlier {
				m.history.learn(outline(body), billed)
			}
			if got := m.history.bound(outline(c.next)); got < c.about+1_000 || got > c.about+1_400 {
				t.Errorf("bound = %d, want a little over %d", got, c.about+1_000)
			}
		})
	}
}
