package handoff

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
)

// ProofGate is what a person approves to have work proposed that require_proof holds back.
const ProofGate = "proof"

// WithoutCommitApprovals gives the approvals that outlast a commit, such as those of a plan or of spend.
func WithoutCommitApprovals(granted []string) []string {
	return slices.DeleteFunc(slices.Clone(granted), func(gate string) bool {
		return gate == string(config.PullGate) || gate == string(config.FindingsGate) || gate == ProofGate
	})
}

// HasApproval reports whether a person has opened a gate for exactly this commit.
func (t Ticket) HasApproval(gate, commit string) bool {
	kept := t.checkpoint()
	return kept.Commit == commit && slices.Contains(kept.Granted, gate)
}
