//go:build image && linux

package testrig

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// artifactAction stands in for actions/upload-artifact or actions/download-artifact, with a folder as the service.
const artifactAction = `
-- action.yml --
name: artifact
description: Copies an artifact.
inputs:
  name: {description: the artifact}
  path: {description: where it is in the job}
  if-no-files-found: {description: ignored}
  retention-days: {description: ignored}
runs:
  using: composite
  steps:
    - shell: bash
      env: {ARTIFACT: "%s/${{ inputs.name }}", FILES: "${{ inputs.path }}"}
      run: %s
`

// split readies an event for the split workflow. between is a command that is run on each artifact once it is uploaded.
func (p *project) split(e event, between string) event {
	p.Helper()
	store := p.path("artifacts")
	p.must(os.MkdirAll(store, 0o755))
	p.write("upload", fmt.Sprintf(artifactAction, store, `mkdir -p "$ARTIFACT" && cp "$FILES" "$ARTIFACT" && cd "$ARTIFACT" && `+between))
	p.write("download", fmt.Sprintf(artifactAction, store, `mkdir -p "$FILES" && cp "$ARTIFACT"/* "$FILES"`))
	e.flags = append(e.flags,
		"--container-options", "--volume "+store+":"+store,
		"--local-repository", "actions/upload-artifact@v7="+p.path("upload"),
		"--local-repository", "actions/download-artifact@v8="+p.path("download"))

	// act does not know cache-mode, and gives every job the same token whatever its permissions.
	text, err := os.ReadFile(p.path("checkout/.github/workflows/loopbeat.yml"))
	p.must(err)
	forAct := strings.NewReplacer(
		"    cache-mode:", "    # cache-mode:",
		"step: work\n", "step: work\n          github-token: "+fakegithub.ReadOnlyToken+"\n")
	p.write("checkout", "-- .github/workflows/act.yml --\n"+forAct.Replace(string(text)))
	e.workflow = "act.yml"
	return e
}

func TestSplitWorkflowOnTheHost(t *testing.T) {
	p := newProject(t, goProject, "--engine", "command", "--split")

	tampered := p.onHost(p.split(event{fails: true}, `sed -i 's/"tokens":1200/"tokens":-1200/g' *`))
	p.matches("a tampered result", tampered.outputs["reason"], `refused.*negative`)
	p.equal("its branches", p.remote("for-each-ref", "refs/heads/loopbeat/"), "")

	p.proposed(p.onHost(p.split(event{}, "true")), "part.go")

	idle := p.onHost(p.split(event{}, "true"))
	p.equal("the next outcome", idle.outputs["outcome"], "idle")
	p.equal("the jobs of an idle beat", fmt.Sprint(strings.Count(idle.log, "Job succeeded")), "1")
}

func TestSplitWorkflowInDocker(t *testing.T) {
	p := newProject(t, nodeProject+nodeAgent, "--engine", "command", "--split")
	p.proposed(p.inDocker(p.split(event{}, "true")), "part.js")
}
