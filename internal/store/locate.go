package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// A witness is a ref that moves with the state branch. It outlives the branch, and names it whatever the config says.
const witnesses = "refs/loopbeat/state/"

// stateBranch is what is known of a branch for state, apart from the base.
type stateBranch struct {
	name      string            // empty while state is on the base
	globs     []string          // the refs to look at; nil in a person's own repository, where state never moves
	refs      map[string]string // their tips; nil until looked at
	noWitness bool              // the host takes no such ref
}

func (b *stateBranch) tip() string     { return b.refs[b.name] }
func (b *stateBranch) witness() string { return b.refs[witnesses+b.name] }

// named gives the branch that the config wants state on, or "" if it leaves that open.
func (s *Store) named() string {
	if s.settings.Branch == "auto" || s.state.globs == nil {
		return ""
	}
	return s.settings.Branch
}

func (s *Store) noteRefs(ctx context.Context) error {
	if s.state.globs == nil {
		return nil
	}
	refs, err := s.repo.Fetched(ctx)
	if err == nil {
		delete(refs, s.base)
		s.state.refs = refs
	}
	return err
}

// locate finds the branch that state is on. To carry on anywhere else would reset the spend.
func (s *Store) locate(ctx context.Context) error {
	state := &s.state
	if state.globs == nil {
		return nil
	}
	used := cmp.Or(state.witnessed(), state.name)
	if used == "" && state.refs[config.AutoStateBranch] != "" {
		used = config.AutoStateBranch
	}
	name := cmp.Or(used, s.named())
	if name == "" || name == s.base {
		return nil
	}
	if err := s.watch(ctx, name); err != nil {
		return retryable{err}
	}
	switch named := s.named(); {
	case named != "" && named != name:
		return fmt.Errorf("state is on the branch %s, but spine.branch names %s; set that back, or merge or rename the one into the other and run: git push origin :%s :%s",
			name, named, fullName(name), witnesses+name)
	case state.refs[name] != "":
		state.name = name
	case used != "":
		return s.lost(name, "is gone")
	}
	return nil
}

func fullName(branch string) string { return "refs/heads/" + branch }

func (b *stateBranch) witnessed() string {
	for _, ref := range slices.Sorted(maps.Keys(b.refs)) {
		if name, isWitness := strings.CutPrefix(ref, witnesses); isWitness {
			return name
		}
	}
	return ""
}

// watch adds a branch to those that each fetch brings. As a glob, it need not exist.
func (s *Store) watch(ctx context.Context, name string) error {
	if slices.Contains(s.state.globs, name+"*") {
		return nil
	}
	if _, err := s.repo.Fetch(ctx, s.base, "", name+"*"); err != nil {
		return err
	}
	s.state.globs = append(s.state.globs, name+"*")
	return s.noteRefs(ctx)
}

// checkNeverMoved refuses a ledger that was merged to the base from a state branch of which nothing is left.
func (s *Store) checkNeverMoved(ledger spine.Ledger) error {
	if ledger.Base == nil || s.state.globs == nil || s.named() == s.base {
		return nil
	}
	return s.lost(ledger.Base.Branch, "is gone")
}

func (s *Store) lost(name, how string) error {
	restore := "push it again from a clone that has it"
	forget := ""
	if witness := witnesses + name; s.state.refs[witness] != "" {
		restore = fmt.Sprintf("run: git fetch origin %s && git push origin +FETCH_HEAD:%s", witness, fullName(name))
		forget = " :" + witness
	}
	return fmt.Errorf("the branch %s, which holds the loop's record of spend, %s. To restore it, %s. To go on from the older record on %s instead, run: git push origin +origin/%[4]s:%[5]s%[6]s",
		name, how, restore, s.base, fullName(name), forget)
}
