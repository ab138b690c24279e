package audit

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// Figures is the contract's metrics, and what became of the pull requests.
type Figures struct {
	contract.Metrics
	Pulls
	Stale bool `json:"stale"`
}

// Pulls counts pull requests by how they ended.
type Pulls struct {
	Merged        int      `json:"pull_requests_merged"`
	Closed        int      `json:"pull_requests_closed"`
	Open          int      `json:"pull_requests_open"`
	MergeRate     *float64 `json:"merge_rate"`
	CostPerMerged *float64 `json:"cost_per_merged_pr_usd"`
}

// measurement is one run of Measure.
type measurement struct {
	Subject
	Figures
	records    *evidence.Records
	items      []spine.Record // the ledger's, and the archived ones
	notes      spine.Problems
	falseBeats []string        // the beats whose claims were false
	expired    map[string]bool // the beats that are too old to be judged
	disputed   bool            // a claim passed its holdout, and lacks other evidence
}

func newMeasurement(s Subject) *measurement {
	records := evidence.ReadRecords(s.Files)
	return &measurement{Subject: s, records: records, items: slices.Concat(records.Archived, s.Spine.Ledger.Items)}
}

// Measure derives the figures from the commands that beats ran and from their receipts.
// It leaves the report's Warnings for the caller to fill from the problems.
func Measure(s Subject, target string) (Figures, spine.Problems) {
	m := newMeasurement(s)
	// The contract's measure reads the held-out verdicts. Claims and repairs are judged here, more closely, by traces.
	m.Metrics, _ = contract.Measure(s.Files, target, contract.Claims{Source: s.Spine.Paths.Log})
	m.countTraces()
	history, err := s.Spine.History(s.Now)
	if err != nil {
		m.records.Problems = append(m.records.Problems, evidence.Broken(archiveDir, 1, "unreadable_file", err))
	}
	m.countUntraced(history)
	m.countRepairs()
	m.countPulls()
	m.compareVerdicts()
	m.divide()
	slices.Sort(m.Provenance.ClaimSources)
	m.Figures.Stale = s.Stale != nil
	if s.Stale != nil {
		m.notes = slices.Insert(m.notes, 0, *s.Stale)
	}
	for _, problem := range s.Problems {
		inRecord := problem.File == spine.LedgerPath || problem.File == s.Spine.Paths.Log
		if problem.Severity == spine.Error && inRecord {
			m.note(problem.File, problem.Line, problem.Code, problem.Message)
		}
	}
	return m.Figures, slices.Concat(m.notes, m.records.Problems)
}

// Doubts gives those of Measure's problems that put the figures in doubt, and do not merely bound them.
func Doubts(problems spine.Problems) spine.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		return slices.Contains([]string{"no_evidence", "expired_evidence", "unknown_fate"}, p.Code)
	})
}

func (m *measurement) note(file string, line int, code, message string) {
	problem := spine.Problem{File: file, Line: line, Severity: spine.Warning, Code: code, Message: message}
	m.notes = append(m.notes, problem)
}

func refuted(trace spine.Trace) bool {
	return slices.ContainsFunc(trace.Holdouts, func(check spine.Check) bool { return check.Result == spine.Red })
}

// countTraces takes as a claim each change that was proposed, or would have been but for a held-out command.
func (m *measurement) countTraces() {
	for _, file := range m.records.Traces {
		if trace := file.Record; trace.Outcome == spine.Proposed || refuted(trace) {
			proved := m.records.Proves(trace)
			held := evidence.AllPass(trace.Holdouts)
			m.claim(trace.Beat, proved && held)
			if !proved && held && len(trace.Holdouts) > 0 {
				m.disputed = true
			}
			m.Provenance.ClaimSources = append(m.Provenance.ClaimSources, file.Path)
		}
	}
}

// compareVerdicts holds the verdicts against the traces of the same beats.
func (m *measurement) compareVerdicts() {
	heldOut := 0
	failed := 0
	for _, file := range m.records.Traces {
		if trace := file.Record; len(trace.Checks) > 0 && len(trace.Holdouts) > 0 {
			heldOut++
			if !evidence.AllPass(trace.Holdouts) {
				failed++
			}
		}
	}
	if p := &m.Provenance; p.HoldoutRate != nil {
		p.MethodsAgree = new(!m.disputed && heldOut > 0 && *evidence.Ratio(failed, heldOut) == *p.HoldoutRate)
	}
}

func (m *measurement) claim(beat string, clean bool) {
	m.Claims++
	if !clean {
		m.FalseCompletions++
		m.falseBeats = append(m.falseBeats, beat)
	}
}

// countUntraced holds the log to its word, for as long as a trace has to be kept.
func (m *measurement) countUntraced(entries []spine.Entry) {
	traced := map[string]bool{}
	for _, file := range m.records.Traces {
		traced[file.Record.Beat] = true
	}
	log := m.Spine.Paths.Log
	kept := m.Now.AddDate(0, 0, -m.Config.RetentionDays)
	foreign := 0
	m.expired = map[string]bool{}
	for _, entry := range entries {
		switch {
		case entry.Beat == "":
			foreign++
		case traced[entry.Beat]:
		case entry.At.Before(kept):
			m.expired[entry.Beat] = true
		case entry.Outcome == spine.Proposed:
			m.claim(entry.Beat, false)
		}
	}
	if foreign > 0 {
		m.note(log, 1, "no_evidence", fmt.Sprintf(
			"the figures leave out %s of other tools, for which there is no evidence; "+
				"only loopbeat's own beats can be measured", count(foreign, "entry")))
	}
	if len(m.expired) > 0 {
		m.note(log, 1, "expired_evidence", fmt.Sprintf(
			"the figures leave out %s whose evidence has expired; raise retention_days to measure further back",
			count(len(m.expired), "beat")))
	}
}

// countRepairs goes by the bundles. A record that misstates them still counts, or editing one would hide a failure.
func (m *measurement) countRepairs() {
	p := &m.Provenance
	m.Repairs = 0
	m.ProductiveRepairs = 0
	p.RepairSources = []string{}
	p.Rejected = []contract.Rejection{}
	p.Unanchored = []string{}
	for _, file := range m.records.Repairs {
		finding := m.records.CheckRepair(file.Record)
		if !finding.Anchored {
			const reason = "no red bundle and later bundle of its item bear it out"
			p.Rejected = append(p.Rejected, contract.Rejection{Record: file.Path, Reason: reason})
			continue
		}
		m.Repairs++
		p.RepairSources = append(p.RepairSources, file.Path)
		if finding.Productive {
			m.ProductiveRepairs++
		}
		if finding.Misstated {
			m.note(file.Path, 1, "contradictory_repair", contradictoryRepair(file.Path))
		}
	}
}

func contradictoryRepair(name string) string {
	const fault = "the record's scores or its productive flag disagree with the verify bundles"
	return fault + "; " + evidence.RestoreFromGit(name)
}

// stillOpen is the fate of a pull request that has not ended. No record has it as its stop code.
const stillOpen handoff.Code = "open"

// countPulls counts a pull request once, however many items it holds.
func (m *measurement) countPulls() {
	fates := map[string]handoff.Code{} // by series
	for _, record := range m.items {
		target := record.Target
		hasPull := target.Commit != "" && !target.WithoutPull
		switch {
		case !hasPull || fates[target.Series] == handoff.Merged:
		case !target.Ended:
			fates[target.Series] = stillOpen
		default:
			fates[target.Series] = handoff.StopReason(record).Code
		}
	}
	unknown := 0
	for _, fate := range fates {
		switch fate {
		case handoff.Merged:
			m.Merged++
		case handoff.Closed:
			m.Closed++
		case stillOpen:
			m.Open++
		default:
			unknown++
		}
	}
	if unknown > 0 {
		m.note(spine.LedgerPath, 1, "unknown_fate", fmt.Sprintf(
			"the figures leave out %s, as the ledger does not keep how one ended where its item went on; "+
				"see GitHub for those", count(unknown, "pull request")))
	}
}

func (m *measurement) divide() {
	var spend, judged budget.Spend
	for _, receipt := range m.records.Receipts {
		spend = spend.Plus(receipt.Spend)
		if !m.expired[receipt.Claim] {
			judged = judged.Plus(receipt.Spend)
		}
	}
	if rate := evidence.Ratio(m.FalseCompletions, m.Claims); rate != nil {
		m.FalseCompletionRate = *rate
	}
	m.RepairProductivity = evidence.Ratio(m.ProductiveRepairs, m.Repairs)
	m.MergeRate = evidence.Ratio(m.Merged, m.Merged+m.Closed)
	if len(m.records.Receipts) > 0 {
		m.CostPerSuccess = dollarsEach(judged.Cost, m.Claims-m.FalseCompletions)
		m.CostPerMerged = dollarsEach(spend.Cost, m.Merged)
	}
}

func dollarsEach(cost budget.MicroUSD, things int) *float64 {
	return evidence.Ratio(cost, things*int(budget.Dollar))
}
