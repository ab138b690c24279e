package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/loopbeat/loopbeat/internal/meter"
)

// cli is the adapter of one agent CLI.
type cli struct {
	name string
	pin  string // its npm package and version, on a line that .ci/engines reads

	defaultModel func(environ) string
	providerOf   func(model string) (meter.Provider, error)

	logins     []login
	howToLogIn string

	configure func(context.Context, *start) error
	setAside  []string // settings in the worktree that it cannot be told to ignore
	reader    func(*transcript) func(line []byte)
}

func clis() []*cli { return []*cli{claude(), codex(), opencode(), gemini()} }

func always(model string) func(environ) string { return func(environ) string { return model } }

func only(id meter.Provider) func(string) (meter.Provider, error) {
	return func(string) (meter.Provider, error) { return id, nil }
}

func (e *Engine) runCLI(ctx context.Context, s *start) (Reply, error) {
	if err := e.configure(ctx, s); err != nil {
		return Reply{Usage: s.session.Close()}, err
	}
	running, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var stderr tail
	t := &transcript{start: s, cli: e.cli, interrupt: interrupt}
	stdout := &lineWriter{handle: e.cli.reader(t)}
	err := s.guardWorktree(ctx, e.cli.setAside, func() error { return s.run(running, stdout, &stderr) })
	stdout.flush()

	reply := Reply{Usage: t.close(err != nil && ctx.Err() == nil)}
	reply.Answer, reply.AnswerErr = answerIn(string(t.final))
	switch {
	case err != nil:
	case t.problem != "":
		err = errors.New("it reported an error")
	case !t.finished:
		err = errors.New("it ended without a result")
	default:
		return reply, nil
	}
	return reply, failure(e.cli.name, err, cmp.Or(t.problem, t.stray.String())+"\n"+stderr.String())
}

func (e *Engine) configure(ctx context.Context, s *start) error {
	s.args = []string{e.program}
	if s.login != nil {
		if err := s.login.lend(s); err != nil {
			return err
		}
	}
	return e.cli.configure(ctx, s)
}

// object is part of a CLI's configuration.
type object map[string]any

func (o object) String() string {
	text, _ := json.Marshal(o) // It holds only strings, numbers, booleans, lists and objects.
	return string(text)
}
