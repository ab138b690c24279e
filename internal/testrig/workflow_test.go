//go:build image && linux

package testrig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

const (
	branch = "loopbeat/default/T1"

	nodeProject = `
-- package.json --
{"scripts": {"test": "node test.js"}}
-- test.js --
require("node:assert").equal(require("./part.js"), "Goodbye");
`
	nodeAgent = `
-- agent.sh --
#!/bin/sh
echo 'module.exports = "Goodbye";' >part.js
` + answer
	answer = `echo '{"summary": "Adds part.", "usage": {"tokens": 1200, "cost_usd": 0.25}}' >"$LOOPBEAT_ANSWER"`

	goProject = `
-- go.mod --
module example.com/part

go 1.22
-- Makefile --
test:
	go run .
-- main.go --
package main

func main() { println(part) }
-- agent.sh --
#!/bin/sh
printf 'package main\n\nconst part = "Goodbye"\n' >part.go
` + answer
)

// proposed checks all that a beat on T1 leaves behind.
func (p *project) proposed(j job, file string) {
	p.Helper()
	p.matches("pull requests", p.do("pulls"), `^#\d+ draft `+branch+` .*Say goodbye$`)
	p.matches("issues", p.do("issues"), `^#\d+ open .*Choose a licence\n#\d+ open .*dashboard.*$`)
	p.matches("statuses", p.do("statuses"), `^`+p.remote("rev-parse", branch)[:7]+` loopbeat/verify success .*$`)
	p.equal("the change", p.remote("diff", "--name-only", "main..."+branch), file)
	p.equal("changes to main outside the spine", p.remote("diff", "--name-only", p.git("rev-parse", "HEAD"), "main", "--", ":!.loop"), "")
	p.matches("the spine commit", p.remote("log", "-1", "--format=%an %B", "main"), `^github-actions\[bot\] loopbeat: [^[\n]*\n`)
	p.matches("the run log", p.remote("show", "main:.loop/run-log.md"), `T1`)
	p.equal("outputs", fmt.Sprintf("%s %s %s #%s", j.outputs["outcome"], j.outputs["item"], j.outputs["branch"], j.outputs["pull-request"]),
		"proposed T1 "+branch+" "+strings.Fields(p.do("pulls") + " none")[0])
	p.matches("the summary", j.summary, `(?is)proposed.*T1|T1.*proposed`)
}

// pausesThenProposes runs the schedule with the kill switch on, and then off.
func (p *project) pausesThenProposes(run func(event) job, file string) {
	p.Helper()
	paused := run(event{flags: []string{"--var", "LOOP_KILL_SWITCH=true", "--var", "LOOP_KILL_REASON=release week"}})
	p.equal("the outcome under the switch", paused.outputs["outcome"], "paused")
	p.matches("its reason", paused.outputs["reason"], `release week`)
	p.equal("branches under the switch", p.remote("for-each-ref", "--format=%(objectname)"), p.git("rev-parse", "HEAD"))
	p.equal("pull requests under the switch", p.do("pulls"), "")

	j := run(event{})
	p.proposed(j, file)
	p.equal("spend", j.outputs["tokens"]+" "+j.outputs["cost-usd"], "1200 0.25")
}

func TestDockerActionRunsANodeProject(t *testing.T) {
	p := newProject(t, nodeProject+nodeAgent, "--engine", "command")
	p.pausesThenProposes(p.inDocker, "part.js")
}

func TestHostActionRunsAMakefileThatDrivesGo(t *testing.T) {
	p := newProject(t, goProject, "--engine", "command")
	p.pausesThenProposes(p.onHost, "part.go")
}

func TestImageInstallsClaudeOnlyForWork(t *testing.T) {
	const key = "dummy-key-of-the-scripted-model"
	p := newProject(t, nodeProject)
	model := fakemodel.New(key)
	defer model.Close()
	registry := p.serveRegistry()
	flags := []string{"--secret", "ANTHROPIC_API_KEY=" + key, "--env", "ANTHROPIC_BASE_URL=" + model.URL(), "--env", "NPM_CONFIG_REGISTRY=" + registry.URL}
	model.Script(
		fakemodel.Step{Text: `{"steps": ["Add part.js"], "write_paths": ["part.js"]}`},
		fakemodel.Step{Write: &fakemodel.File{Path: "part.js", Content: "module.exports = \"Goodbye\";\n"}},
		fakemodel.Step{Text: `{"status": "done", "summary": "Adds part."}`},
		fakemodel.Step{Text: `{"verdict": "approve"}`},
	)

	j := p.inDocker(event{flags: flags})
	p.proposed(j, "part.js")
	served := model.Served()
	p.equal("tokens", j.outputs["tokens"], fmt.Sprint(served.Input+served.CacheWrite+served.Output))
	if registry.requests.Swap(0) == 0 {
		t.Error("the CLI did not come from the registry")
	}

	p.equal("the next outcome", p.inDocker(event{flags: flags}).outputs["outcome"], "idle")
	p.equal("an idle beat's requests to the registry", fmt.Sprint(registry.requests.Load()), "0")
}
