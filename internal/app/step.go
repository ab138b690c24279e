package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/textfile"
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

// Handoff is how the steps pass the ticket and the result.
type Handoff struct {
	Folder string
	// TicketDigest is what the claim step gave, if the ticket has been where the work step could change it.
	TicketDigest string
}

// RunStep runs one step of a beat. A claim step that leaves a ticket gives its digest.
func (s *Session) RunStep(
	ctx context.Context, step Step, files Handoff, show func(render.Summary),
) (ticketDigest string, err error) {
	if err := s.canWork(); err != nil {
		return "", err
	}
	files.Folder, err = filepath.Abs(files.Folder)
	if err != nil {
		return "", err
	}
	deps := s.beatDeps()
	// The beat outlives this process, so only its workflow run can show that it has died.
	deps.Holder = spine.Holder{Run: s.holder.Run, Attempt: s.holder.Attempt}
	var summary render.Summary
	switch step {
	case ClaimStep:
		summary, ticketDigest, err = claimStep(ctx, deps, files.Folder)
	case WorkStep:
		summary, err = workStep(ctx, deps, s.workHost(), files)
	case SettleStep:
		summary, err = settleStep(ctx, deps, files)
	}
	if summary.Outcome != "" {
		show(summary)
	}
	return ticketDigest, err
}

func claimStep(ctx context.Context, deps beat.Deps, folder string) (_ render.Summary, ticketDigest string, _ error) {
	if err := emptyHandoff(folder); err != nil {
		return render.Summary{}, "", err
	}
	deps.IsClaimStep = true
	found, err := beat.Claim(ctx, deps)
	if err != nil {
		return render.Summary{}, "", err
	}
	if found.Ticket == nil {
		report, err := beat.Publish(ctx, deps, found.View, found.Report)
		return report.Summary, "", err
	}
	raw, err := writeJSON(filepath.Join(folder, ticketFile), found.Ticket)
	if err != nil {
		return render.Summary{}, "", err
	}
	summary := render.Summary{Outcome: claimed, Item: found.Ticket.Item.ID, Problems: found.Report.Problems}
	return summary, digestOf(raw), nil
}

func digestOf(ticket []byte) string { return fmt.Sprintf("%x", sha256.Sum256(ticket)) }

func workStep(ctx context.Context, deps beat.Deps, host work.Host, files Handoff) (render.Summary, error) {
	folder := files.Folder
	ticket, err := readTicket(files)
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
	result, err := beat.WorkStep(ctx, deps, host, ticket)
	if err != nil {
		return render.Summary{}, err
	}
	_, err = writeJSON(resultPath, result)
	return summary, err
}

func settleStep(ctx context.Context, deps beat.Deps, files Handoff) (render.Summary, error) {
	ticket, err := readTicket(files)
	if err != nil {
		return render.Summary{}, err
	}
	deps.BeatID = ticket.Claim.ID
	report, snapshot, err := beat.SettleStep(ctx, deps, ticket, func() ([]byte, error) {
		return readResult(files.Folder)
	})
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

func readTicket(files Handoff) (handoff.Ticket, error) {
	var ticket handoff.Ticket
	raw, err := textfile.ReadUpTo(os.DirFS(files.Folder), ticketFile, handoff.LargestResult)
	if err == nil && files.TicketDigest != "" && digestOf(raw) != files.TicketDigest {
		return ticket, errors.New("the ticket is not the one that the claim step made, so nothing is done with it, " +
			"and a later beat charges the reservation; see whether the work job has changed it")
	}
	if err == nil {
		err = json.Unmarshal(raw, &ticket)
	}
	if err == nil && (ticket.Claim.ID == "" || len(ticket.Loops) == 0) {
		err = errors.New("it names no claim")
	}
	if err != nil {
		const fix = "run this step only after a claim step whose outcome is claimed, with the same handoff folder"
		return ticket, fault.Usage(fmt.Errorf("read the ticket: %w; %s", err, fix))
	}
	return ticket, nil
}

func readResult(folder string) ([]byte, error) {
	raw, err := textfile.ReadUpTo(os.DirFS(folder), resultFile, handoff.LargestResult)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("the work step left no result; see its log")
	}
	if err != nil {
		return nil, fmt.Errorf("the work step's result cannot be read: %w", err)
	}
	return raw, nil
}

// writeJSON gives what it wrote.
func writeJSON[T any](path string, value T) ([]byte, error) {
	raw, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, err)
	}
	return raw, os.WriteFile(path, raw, 0o644)
}
