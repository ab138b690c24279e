package contract

import (
	"math"

	"github.com/loopbeat/loopbeat/internal/evidence"
)

// span sums up the bundles of one task that have one score and one colour.
type span struct {
	count       int
	first, last int // places in the log; a bundle with none is both before and after every other
}

type scoring struct {
	score float64
	green bool
}

// anchors says whether bundles bear out a repair's scores, without a search through all of them for each.
type anchors struct {
	anyScore bool
	spans    map[scoring]map[string]span // by task
	known    map[[2]float64]bool
}

func newAnchors(bundles []bundle, place map[string]int) anchors {
	a := anchors{spans: map[scoring]map[string]span{}, known: map[[2]float64]bool{}}
	for _, b := range bundles {
		a.anyScore = a.anyScore || b.scored
		if !b.scored || b.task == "" {
			continue
		}
		key := scoring{b.score, b.green}
		if a.spans[key] == nil {
			a.spans[key] = map[string]span{}
		}
		own := span{1, math.MinInt, math.MaxInt}
		if at, logged := place[b.iteration]; logged {
			own = span{1, at, at}
		}
		if s, seen := a.spans[key][b.task]; seen {
			own = span{s.count + 1, min(s.first, own.first), max(s.last, own.last)}
		}
		a.spans[key][b.task] = own
	}
	return a
}

// hold is true if some task has a red bundle with the first score and, later, another bundle with the second.
func (a anchors) hold(before, after float64) bool {
	held, known := a.known[[2]float64{before, after}]
	if !known {
		red := scoring{before, false}
		held = a.link(red, scoring{after, true}) || a.link(red, scoring{after, false})
		a.known[[2]float64{before, after}] = held
	}
	return held
}

func (a anchors) link(from, to scoring) bool {
	fewer := a.spans[from]
	if len(a.spans[to]) < len(fewer) {
		fewer = a.spans[to]
	}
	for task := range fewer {
		earlier := a.spans[from][task]
		later := a.spans[to][task]
		hasBoth := earlier.count > 0 && later.count > 0
		areTwo := from != to || later.count > 1
		if hasBoth && areTwo && earlier.first < later.last {
			return true
		}
	}
	return false
}

// rejection gives the reason why a repair record does not count, or "".
func (a anchors) rejection(repair object) string {
	before, hasBefore := number(as[object](repair["verification_before"])["score"])
	after, hasAfter := number(as[object](repair["verification_after"])["score"])
	switch {
	case repair == nil:
		return "it cannot be read as a JSON object"
	case repair["schema"] == rolloutKind.id:
		return "it is a rollout record"
	case !hasBefore || !hasAfter:
		return "it lacks a score from before or after"
	case repair["productive"] != (after > before):
		return "productive does not follow from its scores"
	case a.anyScore && !a.hold(before, after):
		return "no task has a red bundle with its first score and a later bundle with its second"
	}
	return ""
}

func (m *Metrics) countRepairs(r *reader, a anchors) {
	p := &m.Provenance
	for _, name := range r.Repairs() {
		m.inputs = append(m.inputs, name)
		repair := r.record(name).fields
		if reason := a.rejection(repair); reason != "" {
			p.Rejected = append(p.Rejected, Rejection{name, reason})
			continue
		}
		m.Repairs++
		p.RepairSources = append(p.RepairSources, name)
		if repair["productive"] == true {
			m.ProductiveRepairs++
		}
		if !a.anyScore {
			p.Unanchored = append(p.Unanchored, name)
		}
	}
	m.RepairProductivity = evidence.Ratio(m.ProductiveRepairs, m.Repairs)
}
