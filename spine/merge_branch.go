package spine

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

// FromBase is what the ledger on a state branch remembers of the base. Versions are the ids of git's blobs.
type FromBase struct {
	Branch string            `yaml:"state_branch"`
	Moving bool              `yaml:"moving,omitempty"` // the branch exists, but the records are still the base's
	Path   string            `yaml:"path,omitempty"`   // of the state file
	Taken  string            `yaml:"taken,omitempty"`  // the last version of the base's state file that was taken in
	Own    string            `yaml:"own,omitempty"`    // the version that was written with this ledger
	Seen   string            `yaml:"seen,omitempty"`   // Taken and Own of the base's ledger then, if it had one
	Loops  map[string]string `yaml:"loops,omitempty"`  // Taken, for the state files of named loops
	Marks  map[string]string `yaml:"marks,omitempty"`  // Taken, for the files that a contract's beats write
	Moved  string            `yaml:"moved,omitempty"`  // the base's ledger when the record was moved from there
	Ahead  bool              `yaml:"ahead,omitempty"`  // the shared files have news that the base has not been offered
	Review BaseReview        `yaml:"review,omitempty"`
}

// BaseReview is the pull request that shows the state branch's changes to the base.
type BaseReview struct {
	Series      int    `yaml:"series"` // counts the pull requests
	Branch      string `yaml:"branch,omitempty"`
	Commit      string `yaml:"commit,omitempty"`
	PullRequest int    `yaml:"pull_request,omitempty"` // 0 until it is opened
	// Digests of the spine on the state branch and on the base, when it was last looked at.
	Shown string `yaml:"shown"`
	On    string `yaml:"on"`
}

// Side is as much of one branch's spine as a merge needs.
type Side struct {
	Paths    Paths
	State    []byte // nil if there is no state file
	Ledger   Ledger
	Problems Problems // of the state file and the ledger
	Outputs  []string // where a contract has its log, its machine state and its ending; nil without a contract

	found      *located
	ledgerFile ledgerFile
}

// ReadSide reads the spine of one branch.
func ReadSide(policy, files fs.FS, named Paths) Side {
	found := locate(policy, files, named)
	ledger, file := readLedger(files)
	side := Side{
		Paths:      found.paths(),
		State:      found.state.raw,
		Ledger:     ledger,
		Problems:   slices.Concat(found.state.problems, file.problems),
		found:      found,
		ledgerFile: file,
	}
	if c := knownContractFiles(); c.areIn(found.policy) {
		side.Outputs = []string{c.log.usual, c.log.other, c.state.usual, c.terminal.usual, c.terminal.other}
	}
	return side
}

// CountLogOf takes in the log entries and the receipts that other tools, or beats in a checkout, have written
// to the base. Each counts once, whichever branches have it.
func (s *Spine) CountLogOf(base Side, now time.Time) {
	s.countReceiptsOf(base.found.tree.files, now)
	theirs := &runLog{}
	for _, file := range []*source{base.found.log, base.found.otherLog} {
		s.Problems = append(s.Problems, file.problems...)
		theirs.problems = append(theirs.problems, file.warnings...)
		if !bytes.Equal(file.raw, s.log.source.raw) {
			theirs.read(file, now)
		}
	}
	for _, problem := range theirs.problems {
		if !slices.Contains(s.Problems, problem) {
			s.Problems = append(s.Problems, problem)
		}
	}
	if len(theirs.entries) == 0 {
		return
	}
	have := indexOf(s.log.entries)
	var onlyTheirs []Entry
	for _, e := range theirs.entries {
		if i, found := have.take(e); found {
			spend := &s.log.entries[i].Spend // a tool may fill in its figures later
			spend.Tokens = max(spend.Tokens, e.Spend.Tokens)
			spend.Cost = max(spend.Cost, e.Spend.Cost)
		} else if e.Beat == "" {
			s.log.entries = append(s.log.entries, e)
		} else {
			onlyTheirs = append(onlyTheirs, e)
		}
	}
	s.log.unreceipted = append(s.log.unreceipted, s.unreceipted(onlyTheirs, now)...)
}

// CatchUp gives the state file, the ledger and the log as they would be on the base.
func (s *Spine) CatchUp(base Side, now time.Time) Files {
	files := Files{LedgerPath: append([]byte(ledgerHeader), toYAML(s.Ledger)...)}
	splitLedger(files, base.found.tree.files)
	if state := s.State.file.Bytes(); !bytes.Equal(state, base.State) {
		files[s.Paths.State] = state
	}
	s.catchUpLog(files, base, now)
	return files
}

// catchUpLog adds our entries to the base's log, which loses only what was archived.
func (s *Spine) catchUpLog(files Files, base Side, now time.Time) {
	theirs := base.found.log
	if ours := s.log.content(); s.log.source.path == theirs.path && bytes.HasPrefix(ours, theirs.raw) {
		theirs.change(files, ours)
		return
	}
	log := newLog(theirs, now)
	log.kept = s.withoutArchived(log)
	have := indexOf(log.entries)
	for _, e := range s.log.entries {
		if _, found := have.take(e); !found && e.Beat != "" {
			log.append(e)
		}
	}
	log.changes(files)
}

// entryIndex finds log entries by what tells them apart.
type entryIndex map[string][]int

func (e Entry) key() string { return fmt.Sprintln(e.At.Unix(), e.Beat, e.Loop) }

func indexOf(entries []Entry) entryIndex {
	index := entryIndex{}
	for i, e := range entries {
		index[e.key()] = append(index[e.key()], i)
	}
	return index
}

// take finds each entry once.
func (index entryIndex) take(e Entry) (int, bool) {
	at := index[e.key()]
	if len(at) == 0 {
		return 0, false
	}
	index[e.key()] = at[1:]
	return at[0], true
}
