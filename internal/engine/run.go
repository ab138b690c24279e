package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/transcript"
)

// Call is one request to the agent.
type Call struct {
	Role               Role
	Loop, Item, Prompt string
	Sandbox            *proc.Sandbox
	Proxy              *egress.Proxy // nil where the network is open
	Meter              *meter.Meter
	ServerTools        bool
	Output             io.Writer          // progress, neither scrubbed nor bounded; may be nil
	Transcript         *transcript.Writer // may be nil
}

// Reply is what came of a call.
type Reply struct {
	Answer    Answer
	AnswerErr error       // what could not be read of the answer
	Usage     meter.Usage // right whatever the error
}

// Stopped is the error of a call that a cap or the provider ended.
type Stopped struct{ meter.Stop }

func (e *Stopped) Error() string { return e.Message }

// invocation is one run of the agent's process. An adapter fills in the last fields.
type invocation struct {
	Call
	environ    environ
	model      string
	provider   string // of the model; empty for a command
	effort     string // empty leaves it to the CLI
	login      *login
	session    *meter.Session
	folder     string // outside the worktree, and new, so that no earlier call has left anything in it
	output     *sharedWriter
	connectors []connector

	args, env []string
	protect   bool // the CLI cannot keep itself from writing, so file modes must
}

// Run has the agent do one call. The error is the context's cause if that ended it,
// a *Stopped if a cap or the provider did, and otherwise says how the agent failed.
func (e *Engine) Run(ctx context.Context, call Call) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	if stop := call.Meter.Exhausted(); stop != nil {
		return Reply{Usage: meter.Usage{Stop: stop}}, &Stopped{*stop}
	}
	inv, err := e.newInvocation(call)
	if err != nil {
		return Reply{}, err
	}
	defer os.RemoveAll(inv.folder)
	e.beginTranscript(call)
	var reply Reply
	err = inv.connect(ctx, e.servers)
	switch {
	case err != nil:
		reply.Usage = inv.session.Close()
	case e.cli == nil:
		reply, err = e.runCommand(ctx, inv)
	default:
		reply, err = e.runCLI(ctx, inv)
	}
	reply.Usage.Warnings = append(reply.Usage.Warnings, inv.disconnect()...)
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case reply.Usage.Stop != nil:
		err = &Stopped{*reply.Usage.Stop}
	}
	endTranscript(call, reply, err)
	return reply, err
}

func (e *Engine) newInvocation(call Call) (*invocation, error) {
	inv := &invocation{
		Call:    call,
		environ: e.environ,
		model:   e.model(call.Role),
		effort:  e.spec.Effort,
		login:   e.login,
		folder:  filepath.Join(call.Sandbox.Home(), "call-"+rand.Text()),
		output:  &sharedWriter{to: call.Output},
	}
	if e.cli != nil {
		inv.provider, _ = e.cli.ProviderOf(inv.model)
	}
	if err := inv.write(".keep", ""); err != nil {
		return nil, err
	}
	inv.env = append(e.environ.forAgent(e.spec.Env), "LOOPBEAT_ROLE="+string(call.Role), "LOOPBEAT_LOOP="+call.Loop,
		"LOOPBEAT_ITEM="+call.Item, "LOOPBEAT_ANSWER="+inv.answerFile())
	if !e.login.needsHome(e.environ) { // The sandbox may have the real one for another engine's login.
		inv.env = append([]string{"HOME=" + call.Sandbox.Home()}, inv.env...)
	}
	inv.session = call.Meter.Open()
	return inv, nil
}

func (inv *invocation) answerFile() string { return filepath.Join(inv.folder, "answer.json") }

// write puts a file in the call's folder.
func (inv *invocation) write(name, content string) error {
	if err := inv.Sandbox.WriteFile(filepath.Join(inv.folder, name), []byte(content)); err != nil {
		return fmt.Errorf("prepare the agent's files: %w", err)
	}
	return nil
}

func (inv *invocation) copy(from, name string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return fmt.Errorf("read the login: %w", err)
	}
	return inv.write(name, string(content))
}

// run runs the process to its end, or until the meter stops it.
func (inv *invocation) run(ctx context.Context, stdout, stderr io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-inv.session.Stopped():
			cancel()
		case <-ctx.Done():
		}
	}()
	command := proc.Command{
		Args:   inv.args,
		Env:    slices.Concat(inv.env, inv.Proxy.Overrides(inv.env)),
		Stdin:  strings.NewReader(inv.Prompt),
		Stdout: stdout,
		Stderr: stderr,
	}
	if inv.Proxy != nil {
		loan := inv.loan()
		command.Reachable = inv.onLoopback(loan)
		inv.Proxy.Lend(loan)
		defer inv.Proxy.Lend(egress.Loan{})
	}
	return inv.Sandbox.Run(ctx, command)
}

// failure adds the agent's own words to how it failed.
func failure(who string, err error, said string) error {
	said = strings.TrimSpace(said)
	if said == "" {
		return fmt.Errorf("%s failed (%w)", who, err)
	}
	return fmt.Errorf("%s failed (%w): %s", who, err, said)
}
