package engine

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

// beginTranscript starts a call's part of the transcript.
func (e *Engine) beginTranscript(call Call) {
	agent := e.spec.Name
	if model := e.model(call.Role); model != "" {
		agent += " (" + model + ")"
	}
	call.Transcript.Begin(fmt.Sprintf("%s: %s", call.Role, agent))
	call.Transcript.Note("prompt", call.Prompt)
}

// endTranscript ends it with the account, and with whatever went wrong.
func endTranscript(call Call, reply Reply, err error) {
	call.Transcript.Note("usage", describeUsage(reply.Usage))
	for _, warning := range reply.Usage.Warnings {
		call.Transcript.Note("warning", warning)
	}
	if reply.AnswerErr != nil {
		call.Transcript.Note("the answer cannot be read in full", reply.AnswerErr.Error())
	}
	if err != nil {
		call.Transcript.Note("the call ended badly", err.Error())
	}
}

// describeUsage gives a line for each model call, and then the total.
func describeUsage(usage meter.Usage) string {
	var text strings.Builder
	for i, charge := range usage.Charges {
		n := charge.Counts
		fmt.Fprintf(&text, "%d. %s: %d in, %d cache read, %d cache write, %d out, %s\n",
			i+1, clip(charge.Model, 100), n.Input, n.CacheRead, n.CacheWrite, n.Output, charge.Spend.Cost)
	}
	fmt.Fprintf(&text, "in all: %s tokens, %s", usage.Spend.Tokens, usage.Spend.Cost)
	return text.String()
}
