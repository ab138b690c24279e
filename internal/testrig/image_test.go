//go:build image && linux

package testrig

import (
	"fmt"
	"os"
	"testing"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// jobFolders hold dummy credentials where checkout and earlier steps leave real ones, with the runner's file modes.
const jobFolders = `
-- workspace/.git/config --
[http]
	extraheader = planted-credential
-- temp/git-credentials.config --
planted-credential
-- temp/_github_home/.config/tool/token --
planted-credential
-- temp/_github_workflow/event.json --
{"inputs": {"password": "planted-credential"}}
-- temp/_runner_file_commands/set_env_earlier --
TOKEN=planted-credential
`

// snoop lists the places where it finds a dummy credential. The pattern does not match its own text.
const snoop = `
-- agent.sh --
#!/bin/sh
holds() { grep -aqE 'planted-[c]redential|dummy-actions-[t]oken|[%c]%s' "$@" 2>/dev/null; }
{
	echo "pid 1 is $(tr '\0' ' ' </proc/1/cmdline)"
	env | holds && echo "its environment"
	git config --list | holds && echo "git's config"
	holds /proc/[0-9]*/environ /proc/[0-9]*/cmdline && echo "another process"
	for file in $(find /github /tmp /var/tmp -type f 2>/dev/null | sort); do holds "$file" && echo "$file"; done
	echo end
} >"$TMPDIR/found"
mv "$TMPDIR/found" found.txt
-- .loop/config.yaml --
engine: {name: command, run: ./agent.sh}
verify: {test: test -s found.txt}
isolation: %s
`

// asRunner starts the image as GitHub's runner does, but for the Docker socket. act has another layout.
func (p *project) asRunner(env ...string) {
	p.write("job", jobFolders)
	p.run("chown", "-R", fmt.Sprint(runnerUser), p.path("job"))
	args := []string{"run", "--rm", "--pull=never", "--network=host", "--workdir=/github/workspace"}
	for _, mount := range []string{
		"temp:/github/runner_temp", "temp/_github_home:/github/home", "temp/_github_workflow:/github/workflow",
		"temp/_runner_file_commands:/github/file_commands", "workspace:/github/workspace",
	} {
		args = append(args, "--volume="+p.path("job/"+mount))
	}
	for _, variable := range append(env,
		"HOME=/github/home", "RUNNER_TEMP=/github/runner_temp", "GITHUB_WORKSPACE=/github/workspace", "GITHUB_ACTIONS=true",
		"GITHUB_EVENT_NAME=schedule", "GITHUB_EVENT_PATH=/github/workflow/event.json",
		"GITHUB_OUTPUT=/github/file_commands/set_output", "GITHUB_STEP_SUMMARY=/github/file_commands/step_summary",
		"GITHUB_REPOSITORY=o/r", "GITHUB_API_URL="+p.github.URL(), "GITHUB_SERVER_URL="+p.github.URL(),
		"INPUT_GITHUB-TOKEN="+fakegithub.ActionsToken, "INPUT_VARS={}",
	) {
		args = append(args, "--env="+variable)
	}
	p.run("podman", append(args, image, "action")...)
}

func snoopIn(t *testing.T, isolation string) (p *project, found string) {
	header := app.BasicAuth(fakegithub.ActionsToken)
	p = newProject(t, fmt.Sprintf(snoop, header[0], header[1:40], isolation))
	p.asRunner("ANTHROPIC_API_KEY=planted-credential-1", "ACTIONS_RUNTIME_TOKEN=planted-credential-2", "DEPLOY_PASSWORD=planted-credential-3")
	outputs, err := os.ReadFile(p.path("job/temp/_runner_file_commands/set_output"))
	p.must(err)
	p.matches("outputs", string(outputs), `outcome<<.*\nproposed\n`)
	return p, p.remote("show", branch+":found.txt")
}

func TestAgentInTheImageFindsNoCredential(t *testing.T) {
	p, found := snoopIn(t, "on")
	p.equal("what the agent found", found, "pid 1 is /usr/local/bin/loopbeat action \nend")
}

func TestAgentWithoutIsolationFindsThem(t *testing.T) {
	p, found := snoopIn(t, "off")
	for _, folder := range []string{"workspace", "runner_temp", "home", "workflow", "file_commands"} {
		p.matches("what the agent found", found, `\n/github/`+folder+`/`)
	}
}

func TestImageHoldsItsToolsAndNoAgent(t *testing.T) {
	p := newProject(t, "")
	const script = `git --version && node --version && npm --version && corepack --version && test -s /etc/ssl/certs/ca-certificates.crt &&
		! ldd /usr/local/bin/loopbeat >/dev/null 2>&1 && for agent in claude codex gemini opencode; do ! command -v $agent || exit; done`
	p.matches("versions", p.run("podman", "run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", script), `git version .*\nv22\.`)
}
