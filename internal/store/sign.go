package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/signing"
)

// errMustSign has an update applied again, now that its commits are known to need signatures.
var errMustSign = retryable{fmt.Errorf("%w: a rule wants signed commits", gitrepo.ErrLostRace)}

// Signer signs the commits that go to the store's remote. It is nil where nothing leaves the machine.
func (s *Store) Signer() *signing.Signer {
	if remote, isRemote := s.backend.(*remoteBackend); isRemote {
		return remote.signer
	}
	return nil
}

// signFor gives the commit to push to a branch in place of one that was made on top of start.
func (c *clone) signFor(ctx context.Context, branch, commit, start string) (string, error) {
	if !c.signer.SignsOn(c.signing, branch) {
		return commit, nil
	}
	signed, err := c.signer.Sign(ctx, commit, start)
	if errors.Is(err, gitrepo.ErrRefused) {
		return "", fmt.Errorf("write the spine to %s: %w", branch, err)
	}
	if err != nil {
		return "", retryable{err}
	}
	return signed, nil
}

// signSpinePull gives the commit to propose in place of one that was made on the base's tip.
func (s *Store) signSpinePull(ctx context.Context, snapshot *Snapshot, commit string) (string, error) {
	signs, err := s.Signer().SignsProposals(ctx, spineSigning(snapshot.Config), snapshot.Base)
	if err != nil || !signs {
		return commit, err
	}
	return s.Signer().Sign(ctx, commit, snapshot.Tree.Commit)
}

// spineSigning follows the top-level key, since all loops share the spine.
func spineSigning(settings config.Config) config.Signing {
	return settings.Loop(config.DefaultLoop).Commits.Sign
}

// RemedyFor says how to get past a branch rule that refuses one of the loop's own branches.
func RemedyFor(refusal *gitrepo.Refusal, mode config.Signing) string {
	if refusal.WantsSignatures() && mode == config.SignNever {
		return "set commits.sign to auto, or " + ExemptBranches
	}
	return ExemptBranches
}
