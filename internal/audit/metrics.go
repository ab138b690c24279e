package audit

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/contract"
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
	*evidence
	Figures
	notes    spine.Problems
	untrue   []string        // the beats whose claims were false
	expired  map[string]bool // the beats that are too old to be judged
	disputed bool            // a claim passed its holdout, and lacks other evidence
}

// Measure derives the figures from the commands that beats ran and from their receipts.
// It leaves the report's Warnings for the caller to fill from the problems.
func Measure(s Subject, target string) (Figures, spine.Problems) {
	m := &measurement{Subject: s, evidence: readEvidence(s)}
	// The contract's measure reads the held-out verdicts. Claims and repairs are judged here, as traces allow a closer look.
	m.Metrics, _ = contract.Measure(s.Files, target, contract.Claims{Source: s.Spine.Paths.Log})
	m.countTraces()
	history, err := s.Spine.History(s.Now)
	if err != nil {
		m.broken(archiveDir, 1, "unreadable_file", err)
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
		if problem.Severity == spine.Error && (problem.File == spine.LedgerPath || problem.File == s.Spine.Paths.Log) {
			m.note(problem.File, problem.Line, problem.Code, problem.Message)
		}
	}
	return m.Figures, slices.Concat(m.notes, m.problems)
}

// Doubts gives those of Measure's problems that put the figures in doubt, and do not merely bound them.
func Doubts(problems spine.Problems) spine.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		return slices.Contains([]string{"no_evidence", "expired_evidence", "unknown_fate"}, p.Code)
	})
}

func (m *measurement) note(file string, line int, code, message string) {
	m.notes = append(m.notes, spine.Problem{File: file, Line: line, Severity: spine.Warning, Code: code, Message: message})
}

func refuted(trace spine.Trace) bool {
	return slices.ContainsFunc(trace.Holdouts, func(check spine.Check) bool { return check.Result == spine.Red })
}

// countTraces takes as a claim each change that was proposed, or would have been but for a held-out command.
func (m *measurement) countTraces() {
	for _, filed := range m.traces {
		if trace := filed.record; trace.Outcome == spine.Proposed || refuted(trace) {
			proved := m.proves(trace)
			held := allPass(trace.Holdouts)
			m.claim(trace.Beat, proved && held)
			m.disputed = m.disputed || !proved && held && len(trace.Holdouts) > 0
			m.Provenance.ClaimSources = append(m.Provenance.ClaimSources, filed.path)
		}
	}
}

// compareVerdicts holds the verdicts against the traces of the same beats.
func (m *measurement) compareVerdicts() {
	faced := 0
	failed := 0
	for _, filed := range m.traces {
		if trace := filed.record; len(trace.Checks) > 0 && len(trace.Holdouts) > 0 {
			faced++
			if !allPass(trace.Holdouts) {
				failed++
			}
		}
	}
	if p := &m.Provenance; p.HoldoutRate != nil {
		p.MethodsAgree = new(!m.disputed && faced > 0 && *ratio(float64(failed), faced) == *p.HoldoutRate)
	}
}

// proves looks for a green bundle of the trace's own commit. A goal's commands leave none, so there the trace stands alone.
func (e *evidence) proves(trace spine.Trace) bool {
	onlyGoal := trace.Goal != nil && !slices.ContainsFunc(trace.Checks, func(check spine.Check) bool { return check.Name != "goal" })
	return allPass(trace.Checks) && (onlyGoal || e.green[[2]string{trace.Item, trace.Commit}])
}

func (m *measurement) claim(beat string, clean bool) {
	m.Claims++
	if !clean {
		m.FalseCompletions = m.FalseCompletions + 1
		m.untrue = append(m.untrue, beat)
	}
}

// countUntraced holds the log to its word, for as long as a trace has to be kept.
func (m *measurement) countUntraced(entries []spine.Entry) {
	traced := map[string]bool{}
	for _, filed := range m.traces {
		traced[filed.record.Beat] = true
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
		m.note(log, 1, "no_evidence", fmt.Sprintf("the figures leave out %s of other tools, for which there is no evidence; only loopbeat's own beats can be measured", count(foreign, "entry")))
	}
	if len(m.expired) > 0 {
		m.note(log, 1, "expired_evidence", fmt.Sprintf("the figures leave out %s whose evidence has expired; raise retention_days to measure further back", count(len(m.expired), "beat")))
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
	for _, filed := range m.repairs {
		before, after, found := m.anchors(filed.record)
		if !found {
			p.Rejected = append(p.Rejected, contract.Rejection{Record: filed.path, Reason: "no red bundle and later bundle of its item bear it out"})
			continue
		}
		m.Repairs = m.Repairs + 1
		p.RepairSources = append(p.RepairSources, filed.path)
		if scoreOf(after) > scoreOf(before) {
			m.ProductiveRepairs++
		}
		if filed.record.misstates(before, after) {
			m.note(filed.path, 1, "contradictory_repair", contradictoryRepair+restoreFromGit(filed.path))
		}
	}
}

const contradictoryRepair = "the record's scores or its productive flag disagree with the verify bundles; "

// countPulls counts a pull request once, however many items it holds.
func (m *measurement) countPulls() {
	fates := map[string]string{}
	for _, record := range m.records {
		target := record.Target
		switch {
		case target.Commit == "" || target.WithoutPull || fates[target.Series] == "merged":
		case !target.Ended:
			fates[target.Series] = "open"
		default:
			fates[target.Series] = record.StopCondition
		}
	}
	unknown := 0
	for _, fate := range fates {
		switch fate {
		case "merged":
			m.Merged++
		case "closed without being merged":
			m.Closed++
		case "open":
			m.Open++
		default:
			unknown++
		}
	}
	if unknown > 0 {
		m.note(spine.LedgerPath, 1, "unknown_fate", fmt.Sprintf("the figures leave out %s, as the ledger does not keep how one ended where its item went on; see GitHub for those", count(unknown, "pull request")))
	}
}

func (m *measurement) divide() {
	var spend, judged budget.Spend
	for _, receipt := range m.receipts {
		spend = spend.Plus(receipt.Spend)
		if !m.expired[receipt.Claim] {
			judged = judged.Plus(receipt.Spend)
		}
	}
	if rate := ratio(float64(m.FalseCompletions), m.Claims); rate != nil {
		m.FalseCompletionRate = *rate
	}
	m.RepairProductivity = ratio(float64(m.ProductiveRepairs), m.Repairs)
	m.MergeRate = ratio(float64(m.Merged), m.Merged+m.Closed)
	if len(m.receipts) > 0 {
		m.CostPerSuccess, m.CostPerMerged = dollarsEach(judged.Cost, m.Claims-m.FalseCompletions), dollarsEach(spend.Cost, m.Merged)
	}
}

func dollarsEach(cost budget.MicroUSD, things int) *float64 {
	return ratio(float64(cost), things*int(budget.Dollar))
}

func ratio(part float64, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / float64(whole))
}
