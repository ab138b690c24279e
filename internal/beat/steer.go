package beat

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
)

// Steered is what a command did. Its JSON is the public form.
type Steered struct {
	Item     string   `json:"item"`
	Location string   `json:"location"`
	Paused   bool     `json:"paused"`
	Switches []string `json:"switches"` // that hold the loop now
	Needless bool     `json:"-"`        // a resume found no pause to clear
}

// Steer carries out a person's command in one commit.
func (s *Session) Steer(ctx context.Context, command decide.Command) (Steered, error) {
	b := s.newBeat()
	done := Steered{Switches: []string{}}
	command.At, command.By = time.Now().UTC().Truncate(time.Second), cmp.Or(command.By, s.person(ctx))
	if kind, found := s.secrets.Find([]byte(command.Text)); found {
		return done, Usage(fmt.Errorf("the text holds %s, and the spine is committed; leave it out", kind))
	}
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return done, err
	}
	done.Needless = command.Verb == decide.Resume && snapshot.Spine.Ledger.Pause == nil
	// A broken budget or config must not keep anyone from pausing.
	b.rules, err = b.rulesOf(snapshot)
	if err != nil && command.Verb != decide.Pause {
		return done, err
	}
	err = b.update(ctx, func(turn decide.Turn, snapshot *store.Snapshot) (change store.Change, err error) {
		if !snapshot.Spine.Found {
			change = b.create(snapshot)
		}
		done.Item, err = turn.Apply(command)
		change.Message = strings.TrimSpace(string(command.Verb) + " " + safetext.Title(done.Item, 50))
		return change, Usage(err)
	})
	if err != nil {
		return done, err
	}
	if command.Verb == decide.Resume {
		if err := s.readOutside(ctx); err != nil {
			s.say("warning: the switches on GitHub could not be read: %v", err)
		}
	}
	done.Location = s.locate(b.snapshot)
	rules, _ := s.rulesOf(b.snapshot)
	for _, held := range rules.policy.Pauses(rules.loop.Name, time.Now()) {
		done.Paused, done.Switches = true, append(done.Switches, held.String())
	}
	return done, nil
}

func (s *Session) person(ctx context.Context) string {
	name := ""
	if s.checkout != nil {
		name = s.checkout.Person(ctx)
	}
	return cmp.Or(s.env["GITHUB_ACTOR"], name, s.env["USER"], "a maintainer")
}
