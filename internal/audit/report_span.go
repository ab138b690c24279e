package audit

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/spine"
)

// spanMeasurement is a measurement of the evidence in a span.
type spanMeasurement struct {
	*measurement
	traceOf  map[string]spine.Trace // by beat
	recordOf map[spine.Key]spine.Record
}

// measureSpan puts a beat in the span by its log entry. The ledger does not keep when a
// pull request ended, so that goes by the last beat of its item.
func measureSpan(past Past, span Span, log []spine.Entry) *spanMeasurement {
	snapshot := *past.Snapshot
	snapshot.Files = past.State
	m := &spanMeasurement{
		measurement: newMeasurement(Subject{Snapshot: &snapshot}),
		traceOf:     map[string]spine.Trace{},
		recordOf:    map[spine.Key]spine.Record{},
	}
	logged := map[string]bool{}
	for _, e := range log {
		logged[e.Beat] = e.Beat != ""
	}
	for _, file := range m.records.Traces {
		if logged[file.Record.Beat] {
			m.traceOf[file.Record.Beat] = file.Record
		}
	}
	for _, record := range m.items {
		m.recordOf[record.Key] = record
	}
	m.records.Traces = slices.DeleteFunc(m.records.Traces, func(t evidence.File[spine.Trace]) bool {
		return !logged[t.Record.Beat] && !span.holds(t.Record.Started, t.Record.Loop)
	})
	m.items = slices.DeleteFunc(m.items, func(r spine.Record) bool { return !span.holds(r.LastRun, r.Loop) })
	m.records.Receipts = slices.DeleteFunc(m.records.Receipts, func(r spine.Receipt) bool {
		return !span.holds(r.At, r.Loop)
	})

	m.countTraces()
	m.countUntraced(slices.DeleteFunc(m.Spine.Log(), func(e spine.Entry) bool { return !logged[e.Beat] }))
	m.notes = nil // caveats says the same of the archives too
	m.countPulls()
	m.divide()
	if m.Spine.Contract != nil {
		m.Metrics, _ = contract.Measure(m.Files, "", contract.ReadClaims(m.Files))
	}
	return m
}

// caveats says what bounds the figures, and which records could not be read.
func (m *spanMeasurement) caveats(span Span, log []spine.Entry) spine.Problems {
	foreign := 0
	expired := 0
	missing := 0
	kept := m.Now.AddDate(0, 0, -m.Config.RetentionDays)
	for _, e := range log {
		switch _, traced := m.traceOf[e.Beat]; {
		case e.Beat == "":
			foreign++
		case traced || e.Trace == "":
		case e.At.Add(-e.Duration).Before(kept):
			expired++
		default:
			missing++
		}
	}
	open := 0
	for _, claim := range m.Spine.Ledger.Claims {
		if span.holds(m.Now, claim.Item.Loop) {
			open++
		}
	}
	say := func(n int, noun, code, format string) {
		if n > 0 {
			m.note("", 0, code, fmt.Sprintf(format, count(n, noun)))
		}
	}
	say(open, "beat", "open_claims", "today's spend includes the whole reservation of %s not yet settled")
	say(foreign, "entry", "no_evidence", `the outcome "other" is %s that other tools logged, `+
		"counted in spend but not in cost per merge or false completions")
	say(expired, "beat", "expired_evidence",
		"phases and false completions leave out %s whose trace has expired, but spend does not; "+
			"raise retention_days to see further back")
	say(missing, "beat", "missing_trace",
		"the trace of %s is missing or broken; restore it from git (git log -- .loop/traces)")
	if m.Spine.Contract != nil && m.Claims > 0 {
		m.note("", 0, "contract_claims",
			"a contract's claims need have no date, so false completions are those of its whole run log")
	}
	return append(append(spine.Problems{}, m.notes...), m.records.Problems...)
}
