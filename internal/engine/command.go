package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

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
	err := inv.run(ctx, inv.output, io.MultiWriter(&stderr, inv.output))
	reply := Reply{Usage: inv.session.Close()}
	text, readErr := inv.Sandbox.ReadFile(inv.answerFile(), maxAnswer)
	switch {
	case errors.Is(readErr, fs.ErrNotExist):
	case readErr != nil:
		reply.AnswerErr = fmt.Errorf("read the answer: %w", readErr)
	case strings.TrimSpace(string(text)) != "":
		reply.Answer, reply.AnswerErr = parseAnswer(string(text))
		if !strings.HasPrefix(strings.TrimSpace(string(text)), "{") {
			reply.Answer.Summary = clip(string(text), maxSummary)
		}
		reply.Usage = inv.chargeStatedUsage(reply.Usage, text)
	}
	if err != nil {
		err = failure("the agent's command", err, stderr.String()+commandHint(err))
	}
	return reply, err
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

// usageIn reads the usage of an answer whose other keys may be invalid. It fails
// only where a usage is stated and cannot be read.
func usageIn(answer []byte) (stated statedUsage, readable bool) {
	var fields struct{ Usage json.RawMessage }
	if json.Unmarshal(answer, &fields) != nil || fields.Usage == nil {
		return stated, true
	}
	decoder := json.NewDecoder(strings.NewReader(string(fields.Usage)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&stated)
	return stated, err == nil && stated.Tokens >= 0 && stated.Tokens <= 1e15
}

// chargeStatedUsage charges what the answer states beyond what the meter counted.
func (inv *invocation) chargeStatedUsage(counted meter.Usage, answer []byte) meter.Usage {
	session := inv.Meter.Open()
	stated, readable := usageIn(answer)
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
		Stop:     cmp.Or(counted.Stop, more.Stop),
		Warnings: append(counted.Warnings, more.Warnings...),
	}
}
