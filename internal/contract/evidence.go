package contract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/internal/evidence"
)

// bundle is the result of one verification.
type bundle struct {
	file, task, iteration string
	green, scored         bool
	score                 float64
}

// verdict is the result of the visible and the held-out checks together.
type verdict struct {
	Digest
	iteration       string
	falseCompletion bool
}

// bundlesAndVerdicts finds them anywhere under .loop but in an archive.
func (r *reader) bundlesAndVerdicts() (bundles []bundle, verdicts []verdict) {
	for _, name := range r.filesInLoop("archive") {
		if path.Ext(name) != ".json" {
			continue
		}
		raw, ok := r.readFile(name, evidence.LargestFile)
		isBundle := evidence.IsBundle(name)
		mayBeEvidence := isBundle || bytes.Contains(raw, []byte("passed_holdout"))
		if !ok || !mayBeEvidence || !r.isUTF8(name, raw) {
			continue
		}
		fields := r.parse(name, 1, raw, "invalid_json")
		iteration := cmp.Or(label(fields["iteration_id"]), label(fields["iteration"]))
		if isBundle && len(fields) > 0 {
			score, scored := number(fields["score"])
			green := strings.EqualFold(as[string](fields["outcome"]), "PASS") || fields["passed"] == true
			bundles = append(bundles, bundle{name, label(fields["task"]), iteration, green, scored, score})
		}
		if isVerdict(fields) {
			sum := sha256.Sum256(raw)
			digest := Digest{name, hex.EncodeToString(sum[:])}
			verdicts = append(verdicts, verdict{digest, iteration, fields["false_completion"] == true})
		}
	}
	return bundles, verdicts
}

// isVerdict believes no flag that the lists of checks do not bear out.
func isVerdict(fields object) bool {
	_, named := fields["verdict"].(string)
	visible, hasVisible := allPassed(fields["visible"])
	holdout, hasHoldout := allPassed(fields["holdout"])
	if !named || !hasVisible || !hasHoldout {
		return false
	}
	resultsAgree := fields["passed_visible"] == visible && fields["passed_holdout"] == holdout
	return resultsAgree && fields["false_completion"] == (visible && !holdout)
}

func allPassed(checks any) (all, valid bool) {
	all = true
	for _, check := range as[[]any](checks) {
		_, hasID := as[object](check)["id"]
		passed, isBool := as[object](check)["passed"].(bool)
		valid = hasID && isBool
		if !valid {
			break
		}
		all = all && passed
	}
	return all, valid
}

// cost adds up the receipts. It is nil if none has a cost.
func (r *reader) cost(ledgers []string) (total *float64) {
	for _, name := range ledgers {
		raw, _ := r.readFile(name, evidence.LargestFile)
		for receipt := range r.ledger(name, raw) {
			if cost, known := number(receipt.fields["cost_usd"]); known {
				total = cmp.Or(total, new(float64))
				*total = finite(*total + cost)
			}
		}
	}
	return total
}
