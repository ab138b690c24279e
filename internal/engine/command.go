package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
)

const unknownUsage = "usage is unknown, so the rest of the reservation was charged"

// runCommand runs a shell command as the agent.
func (e *Engine) runCommand(ctx context.Context, inv *invocation) (Reply, error) {
	var stderr tail
	inv.args = []string{"/bin/sh", "-c", e.spec.Run}
	inv.env = append(inv.env, allMeterVariables(inv.session)...)
	if len(inv.connectors) > 0 {
		inv.env = append(inv.env, "LOOPBEAT_MCP_CONFIG="+filepath.Join(inv.folder, "mcp.json"))
		if err := inv.write("mcp.json", object{"mcpServers": inv.mcpServers()}.String()); err != nil {
			return Reply{Usage: inv.session.Close()}, err
		}
	}
	if inv.effort != "" {
		inv.env = append(inv.env, "LOOPBEAT_EFFORT="+inv.effort)
	}
	kept := inv.Transcript.Stream("output")
	output := &sharedWriter{to: io.MultiWriter(kept, inv.output)}
	err := inv.run(ctx, output, io.MultiWriter(&stderr, output))
	kept.Close()
	reply := Reply{Usage: inv.session.Close()}
	reply.Answer, reply.AnswerErr = inv.readAnswerFile()
	if reply.Answer.usage != nil {
		reply.Usage = inv.chargeStatedUsage(reply.Usage, reply.Answer.usage)
	}
	if err != nil {
		err = failure("the agent's command", err, stderr.String()+commandHint(err))
	}
	return reply, err
}

// readAnswerFile gives an empty answer if the command wrote none.
func (inv *invocation) readAnswerFile() (Answer, error) {
	text, err := inv.Sandbox.ReadFile(inv.answerFile(), maxAnswer)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Answer{}, nil
	case err != nil:
		return Answer{Status: Unreadable}, fmt.Errorf("its file cannot be read: %w", err)
	}
	inv.Transcript.Note("answer", string(text))
	return answerIn(string(text))
}

func commandHint(err error) string {
	var exit *proc.ExitError
	if errors.As(err, &exit) && (exit.Code == 126 || exit.Code == 127) {
		return "; check that the program in engine.run is installed or committed, and executable"
	}
	return ""
}

// statedUsage is the usage in a command's answer: its own total for the call.
type statedUsage struct {
	Tokens float64          `json:"tokens"`
	Cost   *budget.MicroUSD `json:"cost_usd"`
}

// readStatedUsage is strict, unlike the rest of the answer: a misspelt key must not make a call free.
func readStatedUsage(usage json.RawMessage) (stated statedUsage, readable bool) {
	decoder := json.NewDecoder(bytes.NewReader(usage))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&stated)
	return stated, err == nil && stated.Tokens >= 0 && stated.Tokens <= 1e15
}

// chargeStatedUsage charges what the answer states beyond what the meter counted.
func (inv *invocation) chargeStatedUsage(counted meter.Usage, usage json.RawMessage) meter.Usage {
	session := inv.Meter.Open()
	stated, readable := readStatedUsage(usage)
	extra := budget.Spend{Tokens: budget.Tokens(math.Ceil(stated.Tokens))}
	if stated.Cost != nil {
		extra.Cost = *stated.Cost
	}
	extra = extra.Beyond(counted.Spend)
	var nominal budget.MicroUSD
	if !readable {
		session.ChargeRest()
		counted.Warnings = append(counted.Warnings, unknownUsage)
	} else {
		// The meter prices tokens that come at no cost, so those that are meant to be free get a nominal one.
		meantToBeFree := extra.Cost == 0 && (stated.Cost != nil || inv.model == "")
		if extra.Tokens > 0 && meantToBeFree {
			nominal = 1
		}
		session.Record(inv.model, meter.Counts{Input: int64(extra.Tokens)}, extra.Cost+nominal)
	}
	more := session.Close()
	more.Spend.Cost -= nominal
	return meter.Usage{
		Spend:    counted.Spend.Plus(more.Spend),
		Model:    cmp.Or(counted.Model, more.Model),
		Calls:    counted.Calls + more.Calls,
		Charges:  counted.Charges,
		Stop:     cmp.Or(counted.Stop, more.Stop),
		Warnings: append(counted.Warnings, more.Warnings...),
	}
}
