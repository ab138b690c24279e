// Package work turns a ticket into a result: a commit, evidence, receipts and notes. It knows nothing of GitHub.
//
// The phases run from top to bottom in job.propose. Each takes the draft, which is the work so far, and gives it back,
// also when it fails, so that paid work can be kept. Any end but success is an error, usually an *ending.
// What a phase has to report goes into the journal, which becomes the result.
package work

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/workspace"
)

// Host is the machine's side of the work.
type Host struct {
	Repo     *gitrepo.Repo
	Scratch  string   // a folder for sandboxes
	Environ  []string // the program's own
	Hidden   []string // folders that no sandbox may read
	Secrets  *secret.Set
	Log      io.Writer
	Progress func(Progress)
	Removals *sync.WaitGroup // of workspaces; the owner of Scratch waits for them
	Engines  Engines

	ContainerEngines []string // the addresses at which one may listen
	Transcripts      Transcripts
}

// Progress is how far the work has come.
type Progress struct {
	Phase    string
	Reserved budget.Spend
	Spent    func() budget.Spend
}

// Do does a ticket's work. Whatever ends it, the result holds all the spend and any work that is safe to keep.
// Cancel ctx with a Halt to stop it.
func Do(ctx context.Context, host Host, ticket handoff.Ticket) handoff.Result {
	ctx, cancel := context.WithTimeoutCause(ctx, ticket.Grant.Duration(), atTimeCap(ticket.Grant.Seconds))
	defer cancel()

	journal := newJournal(host, &ticket)
	d := draft{defaultTitle: host.Secrets.Scrub(cmp.Or(ticket.Memory.EarlierTitle, ticket.Item.Title))}
	m, err := startMeter(host.Environ, &ticket)
	if err != nil {
		return journal.close(d, endingOf(ctx, err))
	}
	journal.spent = m.Spent
	journal.transcript = openTranscript(host, &ticket, journal)
	job := newJob(host, &ticket, journal, m)
	defer job.checks.workspaces.Close()
	defer job.maker.closeWorkspace()

	announceWeaknesses(journal, host, ticket.Loop)
	d, err = job.run(ctx, d)
	m.Close()
	closeTranscript(journal.transcript, journal)
	traffic := job.checks.workspaces.Traffic()
	journal.notice(hostNotices(ticket.Loop, d, traffic)...)
	if err == nil {
		return journal.close(d, success(ticket.Loop.Level, d))
	}
	d, end := job.keep(context.WithoutCancel(ctx), d.withRefusedHosts(traffic), endingOf(ctx, err))
	return journal.close(d, end.namingRefused(ticket.Loop, traffic))
}

// job is the parts that do one ticket's work. It does not change once it is made.
type job struct {
	ticket   *handoff.Ticket
	journal  *journal
	commits  commits
	maker    *maker
	checks   checks
	reviewer reviewer
}

func newJob(host Host, ticket *handoff.Ticket, journal *journal, m *meter.Meter) job {
	base := workspace.Base{Branch: ticket.BaseBranch, Commit: ticket.BaseCommit}
	workspaces := newWorkspaces(host, ticket.Instructions, base, journal)
	caller := caller{ticket: ticket, journal: journal, meter: m, secrets: host.Secrets, log: host.Log}
	commits := commits{ticket: ticket, journal: journal, repo: host.Repo, secrets: host.Secrets}
	return job{
		ticket:  ticket,
		journal: journal,
		commits: commits,
		checks:  checks{ticket: ticket, journal: journal, commits: commits, workspaces: workspaces},
		maker: &maker{
			ticket:     ticket,
			journal:    journal,
			engine:     host.Engines.Maker,
			caller:     caller,
			commits:    commits,
			workspaces: workspaces,
		},
		reviewer: reviewer{
			ticket:     ticket,
			journal:    journal,
			engine:     host.Engines.Reviewer,
			caller:     caller,
			repo:       host.Repo,
			workspaces: workspaces,
		},
	}
}

// run does as much as the loop's level allows.
func (j job) run(ctx context.Context, d draft) (draft, error) {
	j.journal.enter("check out")
	d, err := j.commits.resume(ctx, d)
	if err != nil {
		return d, err
	}
	switch j.ticket.Loop.Level {
	case config.ReportOnly:
		return j.maker.report(ctx, d)
	case config.PlanOnly:
		return j.maker.writePlan(ctx, d)
	}
	return j.propose(ctx, d)
}

// propose is the whole way to a verified commit. A phase that a resumed draft has passed does nothing.
func (j job) propose(ctx context.Context, d draft) (draft, error) {
	d, err := j.checks.takeBaseline(ctx, d)
	if err != nil {
		return d, err
	}
	before, err := j.checks.surveyGoal(ctx, d.Start)
	if err != nil {
		return d, err
	}
	d.goalState = before.text
	d, err = j.maker.plan(ctx, d)
	if err != nil {
		return d, err
	}
	d, err = j.make(ctx, d)
	if err != nil {
		return d, err
	}
	d, err = j.prove(ctx, d)
	if err != nil {
		return d, err
	}
	if err := j.checks.judgeGoal(ctx, d, before); err != nil {
		return d, err
	}
	d, err = j.checks.runGoalFurther(ctx, d, before)
	if err != nil {
		return d, err
	}
	if err := j.checks.holdout(ctx, d.head()); err != nil {
		return d, err
	}
	if err := requireProof(j.ticket.Loop, d); err != nil {
		return d, err
	}
	why := "the work is verified, and its pull request is not opened without approval"
	if !j.ticket.HasGitHub {
		why = "the work is verified, and is not offered for merging without approval"
	}
	return d, passGate(j.ticket.Loop, d, config.PullGate, why)
}

// announceWeaknesses says at the start what is weaker than promised.
func announceWeaknesses(journal *journal, host Host, loop config.Loop) {
	engines := host.Engines
	journal.notice(engines.Maker.Notices()...)
	journal.notice(proc.Weaknesses(workspace.Isolates(loop))...)
	if loop.Network == config.ClosedNetwork {
		journal.notice(proc.NetworkWeaknesses(workspace.Isolates(loop))...)
	}
	journal.notice(workspace.OpenContainerEngines(loop, host.Environ, engines.Maker.Needs, host.ContainerEngines)...)
	if engines.Reviewer != nil {
		journal.notice(engines.Reviewer.Notices()...)
		journal.notice(workspace.OpenContainerEngines(loop, host.Environ, engines.Reviewer.Needs, host.ContainerEngines)...)
	}
}
