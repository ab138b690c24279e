package contract

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/spine"
)

// Metrics measures the contract, under the given name. Its problems are warnings, of files that it had to do without.
func (w *Workspace) Metrics(loop string) (Metrics, spine.Problems) {
	m, problems := measureContract(newReader(w), loop)
	m.Warnings = Issues(w.Root, problems, spine.Warning)
	return m, problems
}

func measureContract(r *reader, loop string) (Metrics, spine.Problems) {
	m := measure(r, loop, r.claims())
	m.EvidenceBacked = m.EvidenceBacked || r.gateInstalled() && r.scripts().useGate()
	for _, name := range []string{r.terminalPath(), r.tasksPath()} {
		if r.usable(name) {
			m.inputs = append(m.inputs, name)
		}
	}
	return m, r.warnings()
}

// Measure holds claims from any layout against the bundles, verdicts, repair records and receipts under .loop.
// It leaves the report's Warnings for the caller to fill from the problems.
func Measure(files fs.FS, loop string, claims Claims) (Metrics, spine.Problems) {
	r := newReader(files)
	return measure(r, loop, claims), r.warnings()
}

func measure(r *reader, loop string, claims Claims) Metrics {
	m := Metrics{Schema: "loop-engineer/metrics@1", Loop: loop, Warnings: []Issue{}}
	m.Provenance = Provenance{
		RepairSources:  []string{},
		VerdictSources: []string{},
		Rejected:       []Rejection{},
		Unanchored:     []string{},
		Verdicts:       []Digest{},
		Unrecognized:   slices.Compact(sorted(claims.unrecognized)),
	}
	bundles, verdicts := r.bundlesAndVerdicts()
	m.Provenance.Unmatched = claims.match(bundles)
	var sources []string
	for _, b := range bundles {
		sources = append(sources, b.file)
	}
	if r.usable(claims.Source) {
		sources = append(sources, claims.Source)
	}
	m.Provenance.ClaimSources = sorted(sources)
	t := newTimeline(claims, bundles)
	clean := t.judge(claims)
	m.countClaims(clean)
	m.countVerdicts(verdicts, clean)
	m.countRepairs(r, newAnchors(bundles, t.place))
	receipts := r.Receipts()
	if cost := r.cost(receipts); cost != nil && m.Claims > m.FalseCompletions {
		m.CostPerSuccess = new(*cost / float64(m.Claims-m.FalseCompletions))
	}
	m.inputs = slices.Concat(m.inputs, sources, m.Provenance.VerdictSources, receipts)
	return m
}

// sorted is never nil, so that JSON shows a list.
func sorted(list []string) []string {
	list = append([]string{}, list...)
	slices.Sort(list)
	return list
}

// match gives each bundle that names no iteration the first that names it, and returns the names of those left over.
func (c *Claims) match(bundles []bundle) (unmatched []string) {
	loose := map[string]bool{}
	for _, b := range bundles {
		if b.iteration == "" {
			loose[path.Base(b.file)] = true
		}
	}
	first := c.firstMentions(loose)
	for i, b := range bundles {
		if b.iteration != "" {
			continue
		}
		bundles[i].iteration = first[path.Base(b.file)]
		if bundles[i].iteration == "" {
			unmatched = append(unmatched, path.Base(b.file))
		}
	}
	return sorted(unmatched)
}

// timeline ties bundles to iterations.
type timeline struct {
	place     map[string]int // of an iteration in the log, from 1
	attached  map[string][]bundle
	lastGreen map[string]int // by task, the latest place
}

func newTimeline(claims Claims, bundles []bundle) timeline {
	t := timeline{map[string]int{}, map[string][]bundle{}, map[string]int{}}
	for i, id := range claims.Order {
		t.place[id] = i + 1
	}
	delete(t.place, "")
	for _, b := range bundles {
		if b.iteration != "" {
			t.attach(b.iteration, b)
		}
		if claims.cited[path.Base(b.file)] {
			t.attach(claims.ending, b)
		}
	}
	return t
}

func (t timeline) attach(id string, b bundle) {
	t.attached[id] = append(t.attached[id], b)
	if b.green && b.task != "" {
		t.lastGreen[b.task] = max(t.lastGreen[b.task], t.place[id])
	}
}

// judge says of each claiming iteration whether its claim is clean.
func (t timeline) judge(claims Claims) map[string]bool {
	clean := map[string]bool{}
	for i, id := range slices.Concat(claims.Completed, claims.Advanced) {
		if _, judged := clean[id]; judged {
			continue
		}
		onlyProgress := i >= len(claims.Completed)
		isGreen := func(b bundle) bool { return b.green }
		// A claim of progress may have a red bundle, if its task turns green later.
		refutes := func(b bundle) bool {
			excused := onlyProgress && t.lastGreen[b.task] > t.place[id]
			return !b.green && !excused
		}
		clean[id] = slices.ContainsFunc(t.attached[id], isGreen) && !slices.ContainsFunc(t.attached[id], refutes)
	}
	return clean
}

func (m *Metrics) countClaims(clean map[string]bool) {
	m.Claims = len(clean)
	for _, isClean := range clean {
		if !isClean {
			m.FalseCompletions++
		}
	}
	m.FalseCompletionRate = float64(m.FalseCompletions) / float64(max(1, m.Claims))
}

func (m *Metrics) countVerdicts(verdicts []verdict, clean map[string]bool) {
	m.EvidenceBacked = len(verdicts) > 0
	if !m.EvidenceBacked {
		return
	}
	p := &m.Provenance
	falseOnes := 0
	slices.SortFunc(verdicts, func(a, b verdict) int { return strings.Compare(a.Source, b.Source) })
	for _, v := range verdicts {
		p.VerdictSources = append(p.VerdictSources, v.Source)
		p.Verdicts = append(p.Verdicts, v.Digest)
		if v.falseCompletion {
			falseOnes++
		}
	}
	p.HoldoutRate = evidence.Ratio(falseOnes, len(verdicts))
	p.MethodsAgree = new(*p.HoldoutRate == m.FalseCompletionRate)
	if agree, possible := agreeByClaim(verdicts, clean); possible {
		p.MethodsAgree = &agree
	}
}

// agreeByClaim compares the two methods on the same claims, which it can if every verdict names its iteration.
func agreeByClaim(verdicts []verdict, clean map[string]bool) (agree, possible bool) {
	refuted := map[string]bool{}
	for _, v := range verdicts {
		if v.iteration == "" {
			return false, false
		} else if _, claimed := clean[v.iteration]; claimed {
			refuted[v.iteration] = refuted[v.iteration] || v.falseCompletion
		}
	}
	for id, isFalse := range refuted {
		if isFalse == clean[id] {
			return false, true
		}
	}
	return true, len(refuted) > 0
}
