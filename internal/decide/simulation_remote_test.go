package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// remote is git and GitHub, as far as the rules can tell.
type remote struct {
	files    fstest.MapFS // replaced by each commit, never edited
	version  int          // the spine's tip
	parsed   *spine.Spine // of files, until a turn takes it
	branches map[string]string
	commits  map[string]*commit // the base's own are not among them
	pulls    []*pullRequest
}

type commit struct {
	id, parent string
	work       *paidWork // nil in a person's commit
	verified   bool
	merged     bool
}

// paidWork is a change that an agent made. It stays the same when its commit is rebased.
type paidWork struct {
	task     *task
	merged   bool
	rejected bool // by a person, so it may be replaced
}

type pullRequest struct {
	turn.Pull
	branch, series string
}

func newRemote(files fstest.MapFS) remote {
	return remote{files: files, branches: map[string]string{}, commits: map[string]*commit{}}
}

func (r *remote) base() string { return fmt.Sprint("base", r.version) }

func (r *remote) commit(c commit) string {
	c.id = fmt.Sprint("c", len(r.commits)+1)
	r.commits[c.id] = &c
	return c.id
}

// history gives a tip's commits back to the base.
func (r *remote) history(tip string) (commits []*commit) {
	for c := r.commits[tip]; c != nil; c = r.commits[c.parent] {
		commits = append(commits, c)
	}
	return commits
}

// branchNames leaves out the refs on which late work is kept, which are no branches.
func (r *remote) branchNames() []string {
	isRef := func(name string) bool { return strings.HasPrefix(name, config.KeptWorkPrefix) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.branches)), isRef)
}

// kept gives the commits that are on some branch.
func (r *remote) kept() (commits []*commit) {
	for _, name := range r.branchNames() {
		commits = append(commits, r.history(r.branches[name])...)
	}
	return commits
}

// setBranch moves a branch and its open pull request. Deleting it closes that.
func (r *remote) setBranch(name, tip string) {
	r.branches[name] = tip
	if tip == "" {
		delete(r.branches, name)
	}
	if pull := r.openPull(name); pull != nil && tip == "" {
		pull.Open = false
	} else if pull != nil {
		pull.Head = tip
	}
}

func (r *remote) openPull(branch string) *pullRequest {
	if i := slices.IndexFunc(r.pulls, func(p *pullRequest) bool { return p.Open && p.branch == branch }); i >= 0 {
		return r.pulls[i]
	}
	return nil
}

// closedPull gives one that GitHub would let a person reopen: its branch is still where it was.
func (r *remote) closedPull(branch string) *pullRequest {
	for _, pull := range slices.Backward(r.pulls) {
		if pull.branch == branch && !pull.Open && !pull.Merged && pull.Head == r.branches[branch] {
			return pull
		}
	}
	return nil
}

func (r *remote) findPull(target spine.Target) turn.Pull {
	for _, pull := range r.pulls {
		if pull.Number == target.PullRequest || pull.series == target.Series {
			return pull.Pull
		}
	}
	return turn.Pull{}
}

// ensurePull takes over a pull request that is open from the branch, since GitHub allows only one.
func (r *remote) ensurePull(target spine.Target) turn.Pull {
	if pull := r.findPull(target); pull.Number != 0 || r.branches[target.Branch] == "" {
		return pull
	}
	if r.openPull(target.Branch) == nil {
		r.pulls = append(r.pulls, &pullRequest{Pull: turn.Pull{Number: len(r.pulls) + 1, Head: r.branches[target.Branch], Open: true}, branch: target.Branch})
	}
	r.openPull(target.Branch).series = target.Series
	return r.findPull(target)
}

// leasesHold is the comparison of an atomic push.
func (r *remote) leasesHold(version int, moves []gitrepo.Move) bool {
	return version == r.version && !slices.ContainsFunc(moves, func(m gitrepo.Move) bool { return r.branches[m.Branch] != m.From })
}

// read gives the spine at the tip, to look at.
func (s *simulation) read() *spine.Spine {
	if s.parsed == nil {
		s.parsed = spine.Read(s.files, s.files, spine.Paths{}, s.now)
		s.require(s.parsed.Problems.Err() == nil, "the spine always reads, but: %v", s.parsed.Problems.Err())
	}
	return s.parsed
}

func (s *simulation) currentTurn() turn.Turn {
	return turn.Turn{Spine: s.read(), Loops: s.loops, Loop: s.loops[0], Now: s.now}
}

func (s *simulation) underReview(branch string) bool {
	return decide.HoldsProposedWork(s.currentTurn(), branch)
}

// apply gives the files that rules change in the spine at the tip.
func (s *simulation) apply(seed string, now time.Time, facts turn.Facts, rules func(turn.Turn)) spine.Files {
	tn := s.currentTurn()
	tn.BeatID = seed
	tn.Now = now
	tn.Facts = facts
	rules(tn)
	changes := tn.Spine.Changes()
	if len(changes) > 0 {
		s.parsed = nil
	}
	return changes
}

func (s *simulation) write(changes spine.Files) {
	s.files = maps.Clone(s.files)
	s.parsed = nil
	s.version++
	for name, content := range changes {
		s.files[name] = (&fstest.MapFile{Data: content})
		if content == nil {
			delete(s.files, name)
		}
	}
}

// land is a push of the loop's that the remote has accepted.
func (s *simulation) land(changes spine.Files, moves []gitrepo.Move) {
	s.checkAppends(changes)
	before := append(s.kept(), s.keptLate()...)
	s.write(changes)
	for _, move := range moves {
		s.setBranch(move.Branch, move.To)
	}
	s.checkNothingLost(before)
}
