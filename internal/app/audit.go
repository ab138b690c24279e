package app

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Audit is a spine of the dotloop or the root layout, opened to be judged.
type Audit struct {
	audit.Subject
	session *Session
	record  *Record
	around  audit.Surroundings
}

// OpenAudit reads the spine in files, which are those of options.Dir with the record laid over them.
// It gives nil if there is none, and starts no process.
func OpenAudit(options Options, files fs.FS, record *Record) *Audit {
	snapshot := &store.Snapshot{Base: "this branch", Files: files, PolicyFiles: files, Now: time.Now().UTC()}
	snapshot.Config, snapshot.Problems = config.Load(files)
	snapshot.Spine = spine.Read(files, files, snapshot.Config.Spine.Paths, snapshot.Now)
	hasOurLayout := snapshot.Spine.Layout == spine.DotLoop || snapshot.Spine.Layout == spine.Root
	if !hasOurLayout || !snapshot.Spine.Found && !snapshot.Config.Found {
		return nil
	}
	snapshot.Problems = append(snapshot.Problems, snapshot.Spine.Problems...)
	a := &Audit{session: newSession(options), record: record, around: machine(options.Environ)}
	current, err := policy.Read(snapshot, a.session.overrides())
	broken, _ := errors.AsType[spine.Problems](err)
	snapshot.Problems = slices.Concat(broken, current.Warnings)
	a.Subject = subjectOf(snapshot, current)
	a.Stale = record.Stale
	return a
}

// machine gives what is known of the surroundings before git and GitHub are asked.
func machine(environ []string) audit.Surroundings {
	return audit.Surroundings{Environ: environ, ContainerEngines: proc.ContainerEngineAddresses(environ)}
}

// subjectOf resolves each loop as a beat would.
func subjectOf(snapshot *store.Snapshot, current policy.Policy) audit.Subject {
	subject := audit.Subject{Snapshot: snapshot, Budget: current.Limits}
	for _, loop := range current.Loops {
		resolved := audit.Loop{Loop: loop, Rules: instructions.DiffRules(snapshot, loop)}
		resolved.SetUp, resolved.Checks = instructions.Commands(snapshot, loop)
		resolved.CanProve = handoff.Instructions{Loop: loop, Verify: resolved.Checks}.CanProve()
		_, resolved.Fault = instructions.Read(snapshot, loop)
		subject.Loops = append(subject.Loops, resolved)
	}
	return subject
}

// Scrub takes credentials out of problems, which can quote a file or a remote.
func (a *Audit) Scrub(problems spine.Problems) spine.Problems {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = a.session.secrets.Scrub(problems[i].Message)
	}
	return problems
}
