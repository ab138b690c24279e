package beat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/notify"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
)

type notices map[notify.Service]outbox.Notices

// tellChat takes the notices that are due, posts them, and records how that went.
func tellChat(ctx context.Context, deps Deps, view observe.View, report Report) error {
	webhooks, unset := findWebhooks(view.Snapshot.Config.Notify, deps.Overrides.Env)
	deps.Secrets.Add(slices.Collect(maps.Values(webhooks))...)
	if len(webhooks) == 0 || deps.Local {
		return unset
	}
	services := slices.Sorted(maps.Keys(webhooks))
	reason := handoff.Reason{Code: report.Code, Text: report.Reason}
	taken, _, err := update(ctx, deps.Store, func(snapshot *store.Snapshot) (decision[notices], error) {
		taken := notices{}
		for _, service := range services {
			taken[service] = outbox.TakeNotices(view.At(snapshot).Turn(), string(service), report.Outcome, reason)
		}
		return decision[notices]{change: store.Change{Message: "notify"}, value: taken}, nil
	})
	if err != nil {
		return err
	}

	failures := []error{unset}
	unposted := map[notify.Service][]string{}
	for _, service := range services {
		left, err := post(ctx, deps, service, webhooks[service], taken[service].Texts)
		unposted[service] = left
		failures = append(failures, err)
	}
	_, err = deps.Store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		for _, service := range services {
			outbox.RecordPosts(view.At(snapshot).Turn(), taken[service], unposted[service])
		}
		return store.Change{Message: "note what chat took"}, nil
	})
	return errors.Join(append(failures, err)...)
}

// post gives the keys of the notices that were not posted. It stops at the first failure,
// so that a service that is down does not hold up the beat for each notice.
func post(
	ctx context.Context, deps Deps, service notify.Service, webhook string, texts map[string]string,
) ([]string, error) {
	keys := slices.Sorted(maps.Keys(texts))
	for i, key := range keys {
		text := safetext.Chat(deps.Secrets.Scrub("loopbeat, " + deps.Project + ": " + texts[key]))
		if err := notify.Post(ctx, service, webhook, text); err != nil {
			return keys[i:], err
		}
	}
	return nil, nil
}

// findWebhooks gives the webhooks that the config names. Its error names the variables that are not set.
func findWebhooks(named config.Notify, env map[string]string) (map[notify.Service]string, error) {
	webhooks := map[notify.Service]string{}
	var unset []error
	for service, variable := range map[notify.Service]string{notify.Slack: named.Slack, notify.Discord: named.Discord} {
		switch {
		case env[variable] != "":
			webhooks[service] = env[variable]
		case variable != "":
			const text = "%s is not set, so nothing is posted to %s; add it to the env of the step"
			unset = append(unset, fmt.Errorf(text, variable, service))
		}
	}
	return webhooks, errors.Join(unset...)
}
