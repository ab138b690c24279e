package handoff

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// The bounds on a result from another process. Work's own bounds on an agent's answer are well within them.
const (
	LargestResult = 256 << 20 // as a file, with its git bundle
	largestRecord = 4 << 20   // all of it that goes into the spine
	longestText   = 64 << 10
)

// ParseResult reads a result that need not be trusted. Each of its texts is cut to a bound, and passed through scrub.
func ParseResult(raw []byte, scrub func(string) string) (Result, error) {
	var result Result
	if err := json.Unmarshal(raw, &result); err != nil {
		return Result{}, fmt.Errorf("it cannot be read: %w", err)
	}
	bundle := result.GitBundle
	result.GitBundle = nil
	record, err := json.Marshal(result)
	if err != nil {
		return Result{}, fmt.Errorf("it cannot be stored: %w", err)
	}
	if len(record) > largestRecord {
		return Result{}, fmt.Errorf("it holds over %d MiB beside its commit", largestRecord>>20)
	}
	cleanTexts(reflect.ValueOf(&result), func(text string) string { return textfile.Head(scrub(text), longestText) })
	result.GitBundle = bundle
	return result, nil
}

// cleanTexts goes by reflection, so that no field that is added later can be forgotten.
func cleanTexts(value reflect.Value, clean func(string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(clean(value.String()))
	case reflect.Pointer:
		cleanTexts(value.Elem(), clean)
	case reflect.Slice:
		for i := range value.Len() {
			cleanTexts(value.Index(i), clean)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				cleanTexts(value.Field(i), clean)
			}
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			entry := value.MapIndex(key)
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(cleanedCopy(key, clean), cleanedCopy(entry, clean))
		}
	}
}

func cleanedCopy(value reflect.Value, clean func(string) string) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	cleanTexts(copied, clean)
	return copied
}

// Correct mends in a vetted result what honest work can also get wrong, and so is no ground to refuse it.
func (t Ticket) Correct(result Result, now time.Time) Result {
	// Clocks differ. A receipt with an earlier date would not count toward the day's caps.
	result.Receipts = slices.Clone(result.Receipts)
	for i := range result.Receipts {
		receipt := &result.Receipts[i]
		if receipt.At.After(now) {
			receipt.At = now
		}
		if receipt.At.Before(t.Claim.Started) {
			receipt.At = t.Claim.Started
		}
	}
	// An approval of a commit is for that verified commit alone.
	if result.Checkpoint != nil {
		kept := *result.Checkpoint
		if kept.Commit != t.checkpoint().Commit || kept.Phase != spine.Reviewing {
			kept.Granted = WithoutCommitApprovals(kept.Granted)
		}
		result.Checkpoint = &kept
	}
	return result
}
