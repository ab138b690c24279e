package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// allBeats is as many beats as have work.
const allBeats = math.MaxInt

// ParseBeats reads how many beats to run.
func ParseBeats(text string) (int, error) {
	if text == "all" {
		return allBeats, nil
	}
	beats, err := strconv.Atoi(text)
	if err != nil || beats < 1 {
		return 0, fmt.Errorf("cannot read %q; write a number from 1 up, or all", text)
	}
	return beats, nil
}

// Run runs up to the given number of beats, and shows each. It ends early after one that had no work.
func (s *Session) Run(ctx context.Context, beats int, show func(render.Summary)) error {
	if err := s.canWork(); err != nil {
		return err
	}
	deps := s.beatDeps()
	for range beats {
		s.Progress(render.Progress{Phase: "observe"})
		report, err := beat.Run(ctx, deps, s.workHost())
		s.Progress(render.Progress{})
		if report.Outcome != "" {
			show(report.Summary)
		}
		isLast := s.DryRun || ctx.Err() != nil || !mayHaveMoreWork(report)
		if err != nil || isLast {
			return err
		}
		// No count of attempts bounds the beats that stall, so without a number each loop may stall only once.
		if report.Stalled && beats == allBeats {
			deps.StalledLoops = append(deps.StalledLoops, report.Trace.Loop)
		}
		deps.BeatID = beat.NewID()
		deps.First = false
	}
	return nil
}

func mayHaveMoreWork(last beat.Report) bool {
	hadWork := last.Trace != nil || last.Outcome == spine.Proposed
	return hadWork && last.Outcome != spine.Halted
}

func (s *Session) canWork() error {
	if s.cannotWork == nil && s.Issue != 0 && s.forge == nil {
		return fault.Usage(errors.New("--issue needs a repository on GitHub; use --item for an item of the queue"))
	}
	return fault.Usage(s.cannotWork)
}

// beatDeps gives what the first beat of a run needs.
func (s *Session) beatDeps() beat.Deps {
	host := engine.Host{Environ: s.Environ}
	if s.InstallEngines {
		host.Install = filepath.Join(s.scratch, "engines")
	}
	return beat.Deps{
		Sources: s.sources(),
		Request: beat.Request{
			Overrides: s.overrides(),
			Item:      s.Item,
			Issue:     s.Issue,
			Event:     s.Event,
			First:     true,
			DryRun:    s.DryRun,
			Local:     s.Local,
			WorkUntil: s.WorkUntil,
		},
		BeatID:   beat.NewID(),
		Project:  s.project,
		Secrets:  s.secrets,
		Engines:  &beat.Engines{Host: host, Env: s.env, Secrets: s.secrets},
		Log:      s.Log,
		Progress: s.Progress,
	}
}

func (s *Session) workHost() work.Host {
	return work.Host{
		Repo:     s.store.Repo(),
		Scratch:  s.scratch,
		Environ:  s.Environ,
		Hidden:   s.hiddenPaths(),
		Log:      s.Log,
		Progress: func(progress work.Progress) { s.Progress(render.Progress(progress)) },
		Removals: &s.removals,

		ContainerEngines: proc.ContainerEngineAddresses(s.Environ),
		Transcripts:      work.Transcripts{Folder: s.transcriptFolder(), ByDefault: s.checkout != nil},
	}
}

// runnerPaths name the files and folders through which a step could reach the runner or the token.
var runnerPaths = []string{
	"RUNNER_TEMP", "GITHUB_WORKSPACE", "GITHUB_EVENT_PATH",
	"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
}

// hiddenPaths are those that no sandbox may read.
func (s *Session) hiddenPaths() []string {
	hidden := []string{filepath.Join(s.scratch, "git")}
	for _, name := range runnerPaths {
		if s.env[name] != "" {
			hidden = append(hidden, s.env[name])
		}
	}
	if s.env["GITHUB_WORKSPACE"] == "/github/workspace" {
		// In a container the runner mounts parts of RUNNER_TEMP again, as HOME and for every step's file commands.
		hidden = append(hidden, "/github")
	}
	if s.checkout != nil {
		hidden = append(hidden, s.checkout.Root, s.checkout.GitDir)
	}
	return hidden
}
