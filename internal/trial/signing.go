package trial

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// Signing is what was seen of signatures.
type Signing struct {
	Wanted bool  // by a rule or by the config
	Err    error // of asking GitHub to sign a commit that no ref points to
}

func (d Delivery) signing() []Finding {
	const code = "signing"
	lacksWorkflow := func(note spine.Problem) bool { return note.Code == "no_workflow" }
	switch {
	case !d.Signing.Wanted:
		return nil
	case d.Signing.Err == nil:
		const message = "commits must be signed, and GitHub signs for this token"
		return []Finding{{Status: Passed, Code: code, Message: message}}
	case slices.ContainsFunc(d.Health.Notes, lacksWorkflow):
		return []Finding{FromText(Trouble, code, d.Signing.Err.Error())}
	}
	// The workflow has a token of its own.
	return []Finding{FromText(Warning, code, "a beat from this machine would not start: "+d.Signing.Err.Error())}
}
