package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/store"
)

// Steered is what a command did. Its JSON is the public form.
type Steered struct {
	Item     string   `json:"item"`
	Location string   `json:"location"`
	Paused   bool     `json:"paused"`
	Switches []string `json:"switches"` // that hold the loop now
	Needless bool     `json:"-"`        // a resume found no pause to clear
	Did      string   `json:"-"`        // what the command did, in words
	Held     string   `json:"-"`        // why the item that was retried still cannot start
}

// Steer carries out a person's command in one commit.
func (s *Session) Steer(ctx context.Context, command steer.Command) (Steered, error) {
	command.At = time.Now().UTC().Truncate(time.Second)
	command.By = cmp.Or(command.By, s.person(ctx))
	if kind, found := s.secrets.Find([]byte(command.Text)); found {
		return Steered{}, fault.Usage(fmt.Errorf("the text holds %s, and the spine is committed; leave it out", kind))
	}
	before, err := s.store.Read(ctx)
	if err != nil {
		return Steered{}, err
	}
	view := observe.View{BeatID: beat.NewID(), Snapshot: before}
	view.Policy, err = policy.Read(before, s.overrides())
	// A broken budget or config must not keep anyone from pausing.
	if err != nil && command.Verb != steer.Pause {
		return Steered{}, err
	}

	done := Steered{Needless: command.Verb == steer.Resume && before.Spine.Ledger.Pause == nil}
	after, err := s.store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		t, err := view.At(snapshot).FreshTurn(ctx, s.store)
		if err != nil {
			return store.Change{}, err
		}
		change := policy.CreateIfMissing(snapshot, s.project)
		done.Item, err = steer.Apply(t, command)
		done.Did = command.Done(t, done.Item)
		done.Held = command.StillHeld(t, done.Item)
		change.Message = strings.TrimSpace(string(command.Verb) + " " + safetext.Title(done.Item, 50))
		change.ToBase = change.Message
		return change, fault.Usage(err)
	})
	if err != nil {
		return Steered{}, err
	}
	done.Location = s.locate(after)
	done.Switches = s.switchesSet(ctx, after, command.Verb == steer.Resume)
	done.Paused = len(done.Switches) > 0
	return done, nil
}

// switchesSet names the switches that pause the loop.
// Those on GitHub cost two calls, so they are read only if asked for.
func (s *Session) switchesSet(ctx context.Context, snapshot *store.Snapshot, onGitHubToo bool) []string {
	overrides := s.overrides()
	if onGitHubToo {
		var err error
		overrides, err = s.overridesWithGitHub(ctx)
		if err != nil {
			warning := "warning: the switches on GitHub could not be read: " + err.Error()
			fmt.Fprintln(s.Log, safetext.Terminal(s.secrets.Scrub(warning)))
		}
	}
	current, _ := policy.Read(snapshot, overrides) // As much as can be read will do.
	switches := []string{}
	for _, pause := range current.Limits.Pauses(current.Loop.Name, time.Now()) {
		switches = append(switches, pause.String())
	}
	return switches
}

func (s *Session) person(ctx context.Context) string {
	name := ""
	if s.checkout != nil {
		name = s.checkout.Person(ctx)
	}
	return cmp.Or(s.env["GITHUB_ACTOR"], name, s.env["USER"], "a maintainer")
}
