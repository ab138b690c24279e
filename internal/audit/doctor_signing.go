package audit

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
)

const signatureRule = "required_signatures"

// WantsSignatures reports whether a rule requires signed commits on a branch that a loop writes or proposes to.
func (g *GitHub) WantsSignatures() bool {
	return g.baseWantsSignatures() || slices.Contains(slices.Concat(g.State.Rules, g.Work.Rules), signatureRule)
}

func (g *GitHub) baseWantsSignatures() bool {
	return g.ClassicSignatures || slices.Contains(g.Base.Rules, signatureRule)
}

func (e *examination) signsCommits() bool {
	return e.Config.Loop(config.DefaultLoop).Commits.Sign != config.SignNever
}

// unmet gives a branch without its rule for signatures, if the loop signs.
func (e *examination) unmet(branch Branch) Branch {
	at := slices.Index(branch.Rules, signatureRule)
	if at < 0 || !e.signsCommits() {
		return branch
	}
	branch.Rules = slices.Delete(slices.Clone(branch.Rules), at, at+1)
	branch.Protected = len(branch.Rules) > 0 // or it would pass for classic protection
	return branch
}

func (e *examination) examineSigning() {
	if !e.signsCommits() {
		if e.GitHub.baseWantsSignatures() {
			e.report(advice, "", "unsigned_commits",
				"%s requires signed commits, so the loop's pull requests cannot be merged; set commits.sign to auto",
				e.GitHub.Base.Name)
		}
		return
	}
	at := slices.IndexFunc(e.beats, actionUse.hasOwnToken)
	if at >= 0 && e.GitHub.WantsSignatures() {
		e.report(advice, e.beats[at].source(), "signing_token",
			"a rule requires signed commits, which GitHub does not make for a personal token; "+
				"see that github-token is an App's, or leave it out")
	}
}
