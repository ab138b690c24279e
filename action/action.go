// Package action is loopbeat as a GitHub Action: inputs and events in; outputs, annotations and a summary out.
package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// invocation is one use of the action.
type invocation struct {
	runner
	secrets  *secret.Set
	last     render.Summary // of the last beat that had an item, or else the last
	spend    budget.Spend   // of all beats
	markdown string
	code     int

	transcripts  string // the folder, if it holds any
	ticketDigest string // of a claim step
}

// Run is the action. It writes the step's whole log to one stream, and gives its exit code.
func Run(ctx context.Context, environ []string, log io.Writer) int {
	s := &invocation{runner: runner{environ, log}}
	values := app.Secrets(environ)
	if token := s.input("github-token"); token != "" {
		values = append(values, token, app.BasicAuth(token))
	}
	for _, value := range values {
		s.mask(value)
	}
	s.secrets = secret.NewSet(values...)
	if err := s.run(ctx); err != nil {
		s.fail(err)
	}
	if err := s.finish(); err != nil {
		s.fail(err)
	}
	return s.code
}

func (s *invocation) run(ctx context.Context) error {
	in, err := readInputs(s.runner)
	if err != nil {
		return err
	}
	if isCheckEvent(in.options.Event.Name) {
		return s.check(ctx, in.options)
	}
	if s.input("vars") == "" {
		s.note(spine.Warning, "the input vars is not set, so caps and the kill switch in repository variables "+
			"may not reach the loop; add vars: ${{ toJSON(vars) }}")
	}
	session, err := app.Open(ctx, in.options)
	if err != nil {
		return err
	}
	defer session.Close()
	session.OnSecret(s.mask)
	if in.step != "" {
		s.ticketDigest, err = session.RunStep(ctx, in.step, in.handoff, s.report)
	} else {
		err = session.Run(ctx, in.beats, s.report)
	}
	s.transcripts = session.TranscriptsToUpload()
	return err
}

func (s *invocation) report(summary render.Summary) {
	for _, problem := range summary.Problems {
		s.problem(problem)
	}
	if summary.Prompt != "" {
		fmt.Fprintf(s.log, "::group::The prompt\n%s\n::endgroup::\n", safetext.Terminal(summary.Prompt))
	}
	switch summary.Outcome {
	case spine.Failed, spine.Unsafe:
		s.note(spine.Error, summary.String())
	case spine.OverBudget, spine.Waiting:
		s.note(spine.Warning, summary.String())
	default:
		s.note("notice", summary.String())
	}
	if summary.Item != "" || s.last.Item == "" {
		s.last = summary
	}
	s.spend = s.spend.Plus(summary.Spend)
	s.code = max(s.code, summary.ExitCode())
	s.markdown += summary.Markdown()
}

func (s *invocation) fail(err error) {
	problems := spine.Problems{{Severity: spine.Error, Message: fault.Explain(err)}}
	errors.As(err, &problems)
	for _, problem := range problems {
		s.problem(problem)
	}
	s.last.Outcome = spine.Failed
	s.last.Reason = s.secrets.Scrub(fault.Explain(err))
	s.markdown += render.ErrorMarkdown(s.last.Reason)
	s.code = fault.ExitCode(err)
}

func (s *invocation) note(severity spine.Severity, message string) {
	s.problem(spine.Problem{Severity: severity, Message: message})
}

func (s *invocation) problem(p spine.Problem) {
	p.Message = safetext.Terminal(s.secrets.Scrub(p.Message))
	s.annotate(p)
}

func (s *invocation) finish() error {
	cost, err := json.Marshal(s.spend.Cost)
	for _, output := range [][2]string{
		{"outcome", string(s.last.Outcome)},
		{"reason", s.last.Reason},
		{"item", s.last.Item},
		{"branch", s.last.Branch},
		{"pull-request", strconv.Itoa(s.last.PullRequest)},
		{"proof", s.last.Proof},
		{"tokens", strconv.FormatInt(int64(s.spend.Tokens), 10)},
		{"cost-usd", string(cost)},
		{"transcripts", s.transcripts},
		{"ticket-digest", s.ticketDigest},
	} {
		err = errors.Join(err, s.output(output[0], s.secrets.Scrub(output[1])))
	}
	return errors.Join(err, s.summary(s.secrets.Scrub(s.markdown)))
}
