package signing

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// rules is what is known of the rules that want signatures.
type rules struct {
	wantedOn  map[string]bool // by branch
	lookedUp  map[string]bool // GitHub has been asked about the branch
	proposals bool            // the branch of some pull request has refused an unsigned commit
}

func newRules() rules { return rules{wantedOn: map[string]bool{}, lookedUp: map[string]bool{}} }

// SignsOn reports whether to sign a commit that goes straight to a branch. It asks nobody: if the answer
// is wrong, the push is refused, and Learn corrects it.
func (s *Signer) SignsOn(mode config.Signing, branch string) bool {
	if s == nil || mode == config.SignNever {
		return false
	}
	return mode == config.SignAlways || s.rules.wantedOn[branch]
}

// SignsProposals reports whether to sign a commit that is to be merged into the base. A rule on the base refuses
// no such push, and blocks the merge instead. So GitHub is asked about the base, once.
func (s *Signer) SignsProposals(ctx context.Context, mode config.Signing, base string) (bool, error) {
	switch {
	case s == nil || mode == config.SignNever:
		return false, nil
	case s.rules.proposals || s.SignsOn(mode, base):
		return true, nil
	case s.GitHub == nil || s.rules.lookedUp[base]:
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	wanted, err := s.GitHub.RequiresSignatures(ctx, base)
	s.rules.lookedUp[base] = err == nil
	s.rules.wantedOn[base] = wanted
	return wanted, err
}

// Learn takes in a refusal, and reports whether it was news that signatures are wanted, so that the push is worth
// making again. direct are the branches that take commits with no pull request.
func (s *Signer) Learn(refusal *gitrepo.Refusal, direct ...string) (isNews bool) {
	if s == nil || !refusal.WantsSignatures() {
		return false
	}
	for _, branch := range refusal.Branches {
		if slices.Contains(direct, branch) {
			isNews = isNews || !s.rules.wantedOn[branch]
			s.rules.wantedOn[branch] = true
		} else {
			isNews = isNews || !s.rules.proposals
			s.rules.proposals = true
		}
	}
	return isNews
}
