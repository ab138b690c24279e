package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// An assumption is something that loopbeat leans on, with a way to find out whether it is true.
type assumption struct {
	id, claim string
	needs     string // the id of an earlier one without which it cannot be tried, or ""
	check     func(context.Context) error
}

// notTried is the error of a check that could show nothing, with the reason.
type notTried string

func (n notTried) Error() string { return string(n) }

// report writes each verdict as it comes, so that a cancelled run keeps those that it has.
type report struct {
	log     io.Writer
	summary string // the file of the step summary, or ""
	secrets *secret.Set

	held            []string // ids
	broken, untried int
}

// try goes on after an assumption fails, with all that do not need it.
func (r *report) try(ctx context.Context, assumptions []assumption) {
	for _, a := range assumptions {
		err := r.check(ctx, a)
		text := a.id + ": " + a.claim
		switch {
		case err == nil:
			r.held = append(r.held, a.id)
			r.line("held", text)
		case errors.As(err, new(notTried)):
			r.untried++
			r.line("not tried", fmt.Sprintf("%s (%v)", text, err))
		default:
			r.broken++
			r.line("BROKEN", fmt.Sprintf("%s (%v)", text, err))
		}
	}
}

func (r *report) check(ctx context.Context, a assumption) error {
	const cancelled = notTried("the run was cancelled")
	if ctx.Err() != nil {
		return cancelled
	}
	if a.needs != "" && !r.hasHeld(a.needs) {
		return notTried("it needs " + a.needs)
	}
	err := a.check(ctx)
	if ctx.Err() != nil {
		return cancelled
	}
	return err
}

func (r *report) hasHeld(id string) bool { return slices.Contains(r.held, id) }

// line writes to the log and the summary. The text may quote a server, so it stays text.
func (r *report) line(verdict, text string) {
	text = safetext.OneLine(r.secrets.Scrub(text))
	fmt.Fprintf(r.log, "%-9s  %s\n", verdict, safetext.Terminal(text))
	if r.summary == "" {
		return
	}
	file, err := os.OpenFile(r.summary, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o644)
	if err == nil {
		_, err = fmt.Fprintf(file, "- **%s** %s\n", verdict, safetext.Inline(text))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		fmt.Fprintln(r.log, "note: write the step summary:", err)
	}
}

// group folds what is logged until the function that it gives is called.
func (r *report) group(title string) (end func()) {
	fmt.Fprintf(r.log, "::group::%s\n", title)
	return func() { fmt.Fprintln(r.log, "::endgroup::") }
}
