package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// service is one that has been started.
type service struct {
	stop  context.CancelFunc
	ended chan struct{}
	ran   verify.Run // is set once ended is closed
}

// startService gives a run that has passed if the service is ready.
func (w *Workspace) startService(ctx context.Context, spec config.Service) verify.Run {
	began := time.Now()
	secrets := w.factory.Secrets
	command := spine.Command{Name: "service " + spec.Name, Run: spec.Run}
	serving, stop := context.WithCancel(ctx)
	s := &service{stop: stop, ended: make(chan struct{})}
	w.services = append(w.services, s)
	go func() {
		defer close(s.ended)
		s.ran = verify.Serve(serving, w.Sandbox, command, secrets, w.envWithSecrets()...)
	}()

	ran := verify.Run{Check: spine.Check{Name: command.Name, Command: secrets.Scrub(spec.Run), Result: spine.Passed}}
	if why := w.await(ctx, s, spec); why != "" {
		s.end()
		ran = s.ran
		ran.Output += why
	}
	ran.Millis = time.Since(began).Milliseconds()
	return ran
}

// await says why a service did not get ready, or gives "" once it is.
func (w *Workspace) await(ctx context.Context, s *service, spec config.Service) string {
	if spec.Ready == "" {
		return ""
	}
	patience := time.Duration(spec.WaitSeconds) * time.Second
	limit := "its wait_seconds"
	// The beat is to end with this service's name, and not at its time cap.
	if deadline, capped := ctx.Deadline(); capped && time.Until(deadline)/2 < patience {
		patience = time.Until(deadline) / 2
		limit = "half of what is left of max_duration_seconds"
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	var lastAnswer string
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		probe := spine.Command{Name: "ready", Run: spec.Ready}
		ran := verify.Execute(waiting, w.Sandbox, probe, w.factory.Secrets, w.envWithSecrets()...)
		if ran.Result == spine.Passed && !s.hasEnded() {
			return ""
		}
		if waiting.Err() == nil || lastAnswer == "" {
			lastAnswer = ran.Show()
		}
		select {
		case <-s.ended:
			return "\nIt ended before it was ready.\n"
		case <-waiting.Done():
			const why = "\nIt was not ready after %s, which is %s:\n%s\n"
			return fmt.Sprintf(why, patience.Round(time.Second), limit, lastAnswer)
		case <-time.After(pause):
		}
	}
}

func (s *service) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *service) end() {
	s.stop()
	<-s.ended
}

// failedServices tells of those that have ended by themselves, which is likely to be why a check fails.
func (w *Workspace) failedServices() (text string) {
	for _, s := range w.services {
		if s.hasEnded() {
			text += fmt.Sprintf("\nThe %s has ended:\n%s\n", s.ran.Name, s.ran.Show())
		}
	}
	return text
}

// EndServices ends them, the last first, and removes the data that they put in the worktree, which is not work.
func (w *Workspace) EndServices() {
	for _, s := range slices.Backward(w.services) {
		s.end()
	}
	for _, name := range w.serviceFiles {
		_ = w.Sandbox.Remove(filepath.Join(w.Sandbox.Work(), name)) // what stays is judged as any other file
	}
	w.services = nil
	w.serviceFiles = nil
}
