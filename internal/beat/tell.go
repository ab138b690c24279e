package beat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/notify"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// tell lets people know, on GitHub and in chat. A beat that was interrupted leaves that to the next.
func (b *beat) tell(ctx context.Context) error {
	if b.DryRun || ctx.Err() != nil {
		return nil //nolint:nilerr // the beat itself has ended well
	}
	if b.forge != nil {
		if err := b.converge(ctx); err != nil {
			return err
		}
	}
	if err := b.notify(ctx); err != nil {
		b.warn(spine.Problem{Severity: spine.Warning, Code: "notify", Message: err.Error()})
	}
	return nil
}

// converge makes GitHub match the spine, and notes there what it made.
func (b *beat) converge(ctx context.Context) error {
	b.Progress(render.Progress{Phase: "converge"})
	turn := b.glance(b.snapshot)
	done := b.forge.Converge(ctx, forge.Wanted{
		Turn: turn, Store: b.store, Snapshot: b.snapshot, Paused: b.summary.Outcome == spine.Halted,
		Dashboard: func() render.Dashboard { return b.dashboard(turn) },
	})
	if b.summary.Outcome == spine.Proposed {
		b.summary.PullRequest = done.Numbers[b.summary.Branch]
	}
	if done.Refused != nil && b.summary.PullRequest == 0 && b.summary.ExitCode() == 0 {
		b.summary.Outcome, b.summary.Reason = spine.Failed, b.secrets.Scrub(done.Refused.Error())+"; the branch is kept, and the next beat tries again"
	} else if done.Refused != nil {
		done.Warnings = append(done.Warnings, done.Refused)
	}
	for _, warning := range done.Warnings {
		b.warn(spine.Problem{Severity: spine.Warning, Code: "github", Message: warning.Error()})
	}
	return b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
		turn.RecordPublished(done.Published)
		return store.Change{Message: "note what is on GitHub"}, nil
	})
}

// notify records each notice before it posts it, so that two beats cannot both do so.
func (b *beat) notify(ctx context.Context) (err error) {
	webhooks, err := b.webhooks()
	if len(webhooks) == 0 || b.Local {
		return err
	}
	services := slices.Sorted(maps.Keys(webhooks))
	notices := map[notify.Service]map[string]string{}
	if err := b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
		for _, service := range services {
			notices[service] = turn.Notices(string(service), b.summary.Outcome, b.summary.Reason)
		}
		return store.Change{Message: "notify"}, nil
	}); err != nil {
		return err
	}
	var untold []string
	for _, service := range services {
		left, failure := b.post(ctx, service, webhooks[service], notices[service])
		untold = append(untold, left...)
		err = errors.Join(err, failure)
	}
	return errors.Join(err, b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
		turn.Untold(untold)
		return store.Change{Message: "note what chat did not take"}, nil
	}))
}

// post stops at the first failure, so that a service that is down does not hold up the beat for each notice.
func (b *beat) post(ctx context.Context, service notify.Service, webhook string, notices map[string]string) (untold []string, err error) {
	keys := slices.Sorted(maps.Keys(notices))
	for i, key := range keys {
		if err := notify.Post(ctx, service, webhook, safetext.Chat(b.secrets.Scrub("loopbeat, "+b.project+": "+notices[key]))); err != nil {
			return keys[i:], err
		}
	}
	return nil, nil
}

func (b *beat) webhooks() (webhooks map[notify.Service]string, err error) {
	webhooks = map[notify.Service]string{}
	named := b.snapshot.Config.Notify
	for service, variable := range map[notify.Service]string{notify.Slack: named.Slack, notify.Discord: named.Discord} {
		if b.env[variable] != "" {
			webhooks[service] = b.env[variable]
			b.hold(b.env[variable])
		} else if variable != "" {
			err = errors.Join(err, fmt.Errorf("%s is not set, so nothing is posted to %s; add it to the env of the step", variable, service))
		}
	}
	return webhooks, err
}
