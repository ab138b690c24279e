package spine

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

const (
	receiptsDir   = ".loop/receipts"
	receiptSchema = "loop-engineer/receipt@1"
)

// Receipt is the record of spend for one engine call, or for a whole claim that was released.
type Receipt struct {
	Schema    string `json:"schema"`
	Iteration int    `json:"iteration_id"`
	Role      string `json:"role"` // read, reason, write or orchestrate
	Model     string `json:"model"`
	Outcome   string `json:"outcome"` // ok, fail or escalated
	budget.Spend
	Claim    string    `json:"dispatch_id"`
	At       time.Time `json:"ts"`
	Loop     string    `json:"loop,omitempty"`
	Item     string    `json:"item,omitempty"`
	Phase    Phase     `json:"phase,omitempty"`
	Released bool      `json:"released,omitempty"`
}

func receiptsPath(at time.Time) string {
	return path.Join(receiptsDir, at.UTC().Format(time.DateOnly)+".jsonl")
}

// mayCount reports whether a receipts file can hold spend from a day on. One that is not named by date can.
func mayCount(name string, start time.Time) bool {
	stem, isLines := strings.CutSuffix(name, ".jsonl")
	day, err := time.Parse(time.DateOnly, stem)
	return isLines && (err != nil || !day.Before(start))
}

func readReceipts(state fs.FS, start time.Time) (receipts []Receipt, problems Problems) {
	files, err := fs.ReadDir(state, receiptsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Problems{unreadableRecord(receiptsDir, err)}
	}
	for _, file := range files {
		if !mayCount(file.Name(), start) {
			continue
		}
		name := path.Join(receiptsDir, file.Name())
		raw, err := fs.ReadFile(state, name)
		if err != nil {
			problems = append(problems, unreadableRecord(name, err))
		}
		more, faults := parseReceipts(name, textfile.Decode(raw))
		receipts = append(receipts, more...)
		problems = append(problems, faults...)
	}
	return receipts, problems
}

func parseReceipts(name, text string) (receipts []Receipt, problems Problems) {
	day, _ := time.Parse(time.DateOnly, strings.TrimSuffix(path.Base(name), ".jsonl"))
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		receipt := Receipt{At: day}
		err := json.Unmarshal([]byte(line), &receipt)
		if err != nil { // other tools spell the other fields in their own ways
			var loose struct {
				budget.Spend
				Tokens float64 `json:"tokens"`
			}
			err = json.Unmarshal([]byte(line), &loose)
			tokens := budget.Tokens(max(-1, min(loose.Tokens, 1e15)))
			receipt = Receipt{At: day, Spend: budget.Spend{Tokens: tokens, Cost: loose.Cost}}
		}
		if err != nil || receipt.Tokens < 0 {
			problems = append(problems, Problem{
				File: name, Line: i + 1, Severity: Error, Code: "invalid_receipt",
				Message: "this is not a receipt, so spend cannot be counted; " + restore(name),
			})
			continue
		}
		receipts = append(receipts, receipt)
	}
	return receipts, problems
}

// AddReceipt appends to the file of the receipt's day.
func (r *Records) AddReceipt(receipt Receipt) error {
	receipt.Schema = receiptSchema
	receipt.At = receipt.At.UTC().Truncate(time.Second)
	r.Receipts = append(r.Receipts, receipt)
	return r.appendLine(receiptsPath(receipt.At), receipt)
}

// charges gives the receipts and the open claims. A claim is one run, however many receipts it has.
func (r *Records) charges(now time.Time) []budget.Charge {
	var charges []budget.Charge
	counted := map[string]bool{}
	for _, receipt := range r.Receipts {
		charge := budget.Charge{At: receipt.At, Loop: receipt.Loop, Item: receipt.Item, Spend: receipt.Spend}
		if !counted[receipt.Claim] {
			counted[receipt.Claim] = receipt.Claim != ""
			charge.Runs = 1
		}
		charges = append(charges, charge)
	}
	// An unsettled claim counts in full, and today: the agent may be spending it now.
	for _, claim := range r.Ledger.Claims {
		reserved := budget.Charge{At: now, Loop: claim.Item.Loop, Item: claim.Item.ID, Spend: claim.Reserved, Runs: 1}
		charges = append(charges, reserved)
	}
	return charges
}
