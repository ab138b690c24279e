package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Step is a part of a beat that can run in a process of its own.
type Step string

// The steps, in order. SettleStep also publishes.
const (
	ClaimStep  Step = "claim"
	WorkStep   Step = "work"
	SettleStep Step = "settle"
)

// The outcomes of a step that leaves the rest of the beat to the next.
const (
	claimed spine.Outcome = "claimed"
	worked  spine.Outcome = "worked"
)

// The files through which the steps pass their values.
const (
	ticketFile  = "ticket.json"
	resultFile  = "result.json"
	startedFile = "work-started"
)

// RunStep runs one step of a beat. The steps pass the ticket and the result through files in a folder.
func (s *Session) RunStep(ctx context.Context, step Step, folder string, show func(render.Summary)) error {
	if err := s.canWork(); err != nil {
		return err
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	deps := s.beatDeps()
	// The beat outlives this process, so only its workflow run can show that it has died.
	deps.Holder = spine.Holder{Run: s.holder.Run, Attempt: s.holder.Attempt}
	var summary render.Summary
	switch step {
	case ClaimStep:
		summary, err = claimStep(ctx, deps, folder)
	case WorkStep:
		summary, err = workStep(ctx, deps, s.workHost(), folder)
	case SettleStep:
		summary, err = settleStep(ctx, deps, folder)
	}
	if summary.Outcome != "" {
		show(summary)
	}
	return err
}

func claimStep(ctx context.Context, deps beat.Deps, folder string) (render.Summary, error) {
	if err := emptyHandoff(folder); err != nil {
		return render.Summary{}, err
	}
	found, err := beat.Claim(ctx, deps)
	if err != nil {
		return render.Summary{}, err
	}
	if found.Ticket == nil {
		report, err := beat.Publish(ctx, deps, found.View, found.Report)
		return report.Summary, err
	}
	if err := writeJSON(filepath.Join(folder, ticketFile), found.Ticket); err != nil {
		return render.Summary{}, err
	}
	return render.Summary{Outcome: claimed, Item: found.Ticket.Item.ID, Problems: found.Report.Problems}, nil
}

func workStep(ctx context.Context, deps beat.Deps, host work.Host, folder string) (render.Summary, error) {
	ticket, err := readTicket(folder)
	if err != nil {
		return render.Summary{}, err
	}
	resultPath := filepath.Join(folder, resultFile)
	summary := render.Summary{Outcome: worked, Item: ticket.Item.ID}
	if _, err := os.Stat(resultPath); err == nil {
		summary.Reason = "its result is in the handoff folder already"
		return summary, nil
	}
	// What a step that was killed has spent is unknown, so the ticket's budget may be gone.
	started, err := os.OpenFile(filepath.Join(folder, startedFile), os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return render.Summary{}, fmt.Errorf("begin the ticket's work, which is done only once: %w; "+
			"start a new beat from the claim step", err)
	}
	started.Close()
	host.Hidden = append(host.Hidden, folder) // The ticket holds the holdout commands.
	result, err := beat.WorkApart(ctx, deps, host, ticket)
	if err != nil {
		return render.Summary{}, err
	}
	return summary, writeJSON(resultPath, result)
}

func settleStep(ctx context.Context, deps beat.Deps, folder string) (render.Summary, error) {
	ticket, err := readTicket(folder)
	if err != nil {
		return render.Summary{}, err
	}
	var result handoff.Result
	if err := readJSON(filepath.Join(folder, resultFile), &result); err != nil {
		const fix = "run the work step first, with the same handoff folder"
		return render.Summary{}, fmt.Errorf("read the result: %w; %s", err, fix)
	}
	deps.BeatID = ticket.Claim.ID
	report, snapshot, err := beat.Settle(ctx, deps, ticket, result)
	if err != nil {
		return render.Summary{}, err
	}
	view := beat.Look(ctx, deps, ticket, snapshot)
	report, err = beat.Publish(ctx, deps, view, report)
	return report.Summary, err
}

// emptyHandoff makes the folder before anything is claimed, and removes what an earlier beat left there.
func emptyHandoff(folder string) error {
	err := errors.Join(
		os.MkdirAll(folder, 0o755),
		os.RemoveAll(filepath.Join(folder, ticketFile)),
		os.RemoveAll(filepath.Join(folder, resultFile)),
		os.RemoveAll(filepath.Join(folder, startedFile)),
	)
	if err != nil {
		return fault.Usage(fmt.Errorf("prepare the handoff folder: %w; name one that can be written", err))
	}
	return nil
}

func readTicket(folder string) (handoff.Ticket, error) {
	var ticket handoff.Ticket
	err := readJSON(filepath.Join(folder, ticketFile), &ticket)
	if err == nil && (ticket.Claim.ID == "" || len(ticket.Loops) == 0) {
		err = errors.New("it names no claim")
	}
	if err != nil {
		const fix = "run this step only after a claim step whose outcome is claimed, with the same handoff folder"
		return ticket, fault.Usage(fmt.Errorf("read the ticket: %w; %s", err, fix))
	}
	return ticket, nil
}

func readJSON[T any](path string, into *T) error {
	raw, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}

func writeJSON[T any](path string, value T) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return os.WriteFile(path, raw, 0o644)
}
