package app

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/trial"
)

// trySigning asks for one signature, if a beat would need any. github is nil where no rules were looked up.
func (s *Session) trySigning(ctx context.Context, subject audit.Subject, github *audit.GitHub) trial.Signing {
	needsSignatures := func(loop audit.Loop) bool {
		isRuled := github != nil && github.WantsSignatures()
		return loop.Commits.Sign == config.SignAlways || loop.Commits.Sign != config.SignNever && isRuled
	}
	signer := s.store.Signer()
	if signer == nil || !slices.ContainsFunc(subject.Loops, needsSignatures) {
		return trial.Signing{}
	}
	_, err := signer.Sample(ctx, subject.Tree.Commit, "loopbeat: find out whether commits can be signed")
	return trial.Signing{Wanted: true, Err: err}
}
