package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/signing"
)

// autoBranch is the value of spine.branch that puts state on config.AutoStateBranch.
const autoBranch = "auto"

// remoteBackend is a spine on a remote. Its state is on the base or on a state branch, and can move from
// the first to the second at any time (remote_move.go), so each read first finds out where it is.
type remoteBackend struct {
	*clone
	onBase      baseBackend
	stateBranch *stateBranchBackend
}

func newRemoteBackend(c *clone) *remoteBackend {
	c.watched = []string{config.AutoStateBranch + "*", backupRefs + "*"}
	c.signer = signing.New(c.repo)
	return &remoteBackend{clone: c, onBase: baseBackend{c}, stateBranch: &stateBranchBackend{clone: c}}
}

func (b *remoteBackend) read(ctx context.Context) (*Snapshot, error) {
	snapshot, err := b.readBasePolicy(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.findStateBranch(ctx); err != nil {
		return nil, err
	}
	if b.stateBranch.inUse() {
		if err := b.stateBranch.readState(ctx, snapshot); err != nil {
			return nil, err
		}
		return snapshot, nil
	}
	b.readSpine(snapshot, snapshot.Tree)
	// Such a ledger was merged to the base from a state branch, of which nothing is left.
	if from := snapshot.Spine.Ledger.Base; from != nil && b.configuredBranch() != b.base {
		return nil, b.stateBranch.lostError(from.Branch, "is gone")
	}
	return snapshot, nil
}

func (b *remoteBackend) write(ctx context.Context, snapshot *Snapshot, change Change) error {
	if b.stateBranch.inUse() {
		return b.stateBranch.write(ctx, snapshot, change)
	}
	name := cmp.Or(b.configuredBranch(), config.AutoStateBranch)
	switch {
	case name == b.base:
		snapshot.Spine.Ledger.Base = nil // state has come back, if it was ever away
		return b.onBase.write(ctx, snapshot, change)
	case b.settings.Branch == "":
		return b.writeWithoutConfig(ctx, snapshot, change)
	}
	return b.startMove(ctx, name)
}

func (b *remoteBackend) spineBranch() string { return cmp.Or(b.stateBranch.name, b.base) }

// configuredBranch gives the branch that the config wants state on, or "" if it leaves that open.
func (b *remoteBackend) configuredBranch() string {
	if b.settings.Branch == autoBranch {
		return ""
	}
	return b.settings.Branch
}

// findStateBranch puts the state branch in use, if there is one. To carry on anywhere else would reset the spend.
func (b *remoteBackend) findStateBranch(ctx context.Context) error {
	used := b.branchUsedSoFar()
	configured := b.configuredBranch()
	name := cmp.Or(used, configured)
	if name == "" || name == b.base {
		return nil
	}
	if err := b.watch(ctx, name); err != nil {
		return retryable{err}
	}
	switch {
	case configured != "" && configured != name:
		return fmt.Errorf("state is on the branch %s, but spine.branch names %s; set that back, "+
			"or merge or rename the one into the other and run: git push origin :%s :%s",
			name, configured, fullName(name), backupRefs+name)
	case b.refs[name] != "":
		b.stateBranch.name = name
	case used != "":
		return b.stateBranch.lostError(name, "is gone")
	}
	return nil
}

// branchUsedSoFar names the state branch that some beat has written to, or "". The branch may be gone.
func (b *remoteBackend) branchUsedSoFar() string {
	for _, ref := range slices.Sorted(maps.Keys(b.refs)) {
		if name, isBackup := strings.CutPrefix(ref, backupRefs); isBackup {
			return name
		}
	}
	if !b.stateBranch.inUse() && b.refs[config.AutoStateBranch] != "" {
		return config.AutoStateBranch
	}
	return b.stateBranch.name
}
