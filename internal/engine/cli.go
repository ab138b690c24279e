package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/loopbeat/loopbeat/internal/catalog"
)

// adapter is how one agent CLI logs in, is started and is read.
type adapter struct {
	logins     []login // in order of preference
	howToLogIn string  // advice for a user who has no key; empty if the CLI has no login

	// configure adds the CLI's arguments, variables and files for one call.
	configure func(context.Context, *invocation) error
	// setAside lists settings in the worktree that the CLI cannot be told to ignore.
	setAside []string
	// reader gives a function that takes in each line of the CLI's output.
	reader func(*tracker) func(line []byte)
}

// adapters holds an adapter for each engine in the catalogue, by name. Each adapter's file adds its own.
var adapters = map[string]adapter{}

// cli is an agent CLI: its entry in the catalogue, and its adapter.
type cli struct {
	catalog.Engine
	adapter
}

// findCLI gives nil for a name that is not in the catalogue.
func findCLI(name string) *cli {
	entry, found := catalog.Find(name)
	if !found {
		return nil
	}
	return &cli{Engine: entry, adapter: adapters[name]}
}

func (e *Engine) runCLI(ctx context.Context, inv *invocation) (Reply, error) {
	if err := e.configure(ctx, inv); err != nil {
		return Reply{Usage: inv.session.Close()}, err
	}
	running, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var stderr tail
	t := &tracker{invocation: inv, cli: e.cli, interrupt: interrupt}
	stdout := &lineWriter{handle: e.cli.reader(t)}
	err := inv.guardWorktree(ctx, e.cli.setAside, func() error { return inv.run(running, stdout, &stderr) })
	stdout.flush()

	gaveUp := err != nil && ctx.Err() == nil
	reply := Reply{Usage: t.close(gaveUp)}
	reply.Answer, reply.AnswerErr = answerIn(string(t.final))
	inv.Transcript.Final(string(t.final))
	switch {
	case err != nil:
	case t.problem != "":
		err = errors.New("it reported an error")
	case !t.finished:
		err = errors.New("it ended without a result")
	default:
		return reply, nil
	}
	return reply, failure(e.cli.Name, err, cmp.Or(t.problem, t.stray.String())+"\n"+stderr.String())
}

func (e *Engine) configure(ctx context.Context, inv *invocation) error {
	inv.args = []string{e.program}
	if inv.login != nil {
		if err := inv.login.passTo(inv); err != nil {
			return err
		}
	}
	return e.cli.configure(ctx, inv)
}

// object is part of a CLI's configuration.
type object map[string]any

func (o object) String() string {
	text, _ := json.Marshal(o) // It holds only strings, numbers, booleans, lists and objects.
	return string(text)
}
