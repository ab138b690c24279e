package workspace

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	questionTime = 30 * time.Second
	fetchTime    = 2 * time.Minute
)

// survey finds, in a workspace of the base, the hosts that work may need although setup and the checks did not.
// A tool that fails names none, and a host that is then refused is reported as any other.
func (w *Workspace) survey(ctx context.Context) {
	f := w.factory
	if !f.isLearningHosts() {
		return
	}
	found := project.FindRegistries(f.Repo.Tree(ctx, f.Base.Commit))
	addresses := found.Settings
	for _, question := range found.Questions {
		addresses = append(addresses, w.ask(ctx, question))
	}
	// Those on loopback are the project's own services, unless the machine's variables name them.
	named := slices.DeleteFunc(egress.HostsIn(strings.Join(addresses, "\n")), egress.Host.IsLoopback)
	f.network.learnt.Registries = egress.Union(f.registriesInVariables(), named)

	for _, name := range slices.Sorted(maps.Keys(f.Loop.MCP)) {
		w.fetchServer(ctx, f.Loop.MCP[name])
	}
}

// learnGoalHosts runs a goal's commands on the base, whatever their verdict. A beat measures the goal where its
// work starts, which may be an agent's commit. They get a workspace of their own, so what they install is no cache.
func (f *Factory) learnGoalHosts(ctx context.Context) error {
	commands := f.goalCommands()
	if !f.isLearningHosts() || len(commands) == 0 {
		return nil
	}
	_, err := f.RunFresh(ctx, f.Base.Commit, commands)
	return err
}

// goalCommands gives none for a loop that only reads, since that measures nothing.
func (f *Factory) goalCommands() []spine.Command {
	if f.Loop.Level < config.DraftPulls {
		return nil
	}
	return f.Loop.Goal.Commands()
}

func (w *Workspace) ask(ctx context.Context, question project.Question) string {
	ctx, cancel := context.WithTimeout(ctx, questionTime)
	defer cancel()
	var answer strings.Builder
	_ = w.Sandbox.Run(ctx, proc.Command{
		Args:   []string{"/bin/sh", "-c", "{ " + question.Run + "; } | head -n 100"},
		Dir:    question.Dir,
		Stdout: &answer,
	})
	return answer.String()
}

// fetchServer starts an MCP server that a package manager has to download, which shows from where.
// The server gets none of its variables, and is ended at its first word.
func (w *Workspace) fetchServer(ctx context.Context, server config.Server) {
	if !slices.Contains(strings.Fields("npx npm pnpx pnpm yarn bunx deno uvx uv pipx go"), path.Base(server.Command)) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	_ = w.Sandbox.Run(ctx, proc.Command{
		Args:   append([]string{server.Command}, server.Args...),
		Stdin:  strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"),
		Stdout: stopAtAnswer(cancel),
	})
}

// stopAtAnswer is a writer that calls a function when a server has written JSON.
type stopAtAnswer func()

func (stop stopAtAnswer) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(`"jsonrpc"`)) {
		stop()
	}
	return len(p), nil
}
