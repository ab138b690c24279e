// Package audit judges a spine and changes nothing: files in, problems and sentences out.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Pull is a proposed change: a pull request, or an entry of a merge queue.
type Pull struct {
	Base          fs.FS            // the base's tip, which sets the policy
	Before, After fs.FS            // the merge base and the head
	Changes       []gitrepo.Change // from Before to After
	Branch        string           // of the head, where that is known
	HasLoopCommit bool
	Now           time.Time

	// Record gives the files of the state branch, or nil if there is none. It is asked only if the spine is touched.
	Record func() fs.FS
	// Rules gives what a loop may not change, or the reason why a beat could not read its policy.
	Rules func(*store.Snapshot, config.Loop) (diffrule.Rules, error)
}

// Verdict is what Check found. Errors among the problems are faults; differences never are.
type Verdict struct {
	Passed      bool           `json:"passed"`
	Touched     bool           `json:"spine_touched"`
	Problems    spine.Problems `json:"problems"`
	Differences []Difference   `json:"changes"`
}

// Difference is one change to the spine, in words.
type Difference struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Loosens bool   `json:"loosens"` // the loop may do more, or has to prove less
}

// Quiet reports whether there is nothing to tell.
func (v Verdict) Quiet() bool { return v.Passed && !v.Touched }

// check is one run of Check.
type check struct {
	Pull
	base, before, after version
	recorded            spine.Ledger // of the state branch, if there is one
	recordLaidOver      bool         // before and after have that ledger, and not one of their own
	verdict             Verdict
	err                 error // from files that exist but could not be read
}

// Check validates the head's spine, guards its history and tells what changed. It runs nothing.
func Check(pull Pull) (Verdict, error) {
	c := &check{Pull: pull, verdict: Verdict{Problems: spine.Problems{}, Differences: []Difference{}}}
	c.readVersions()
	touched := c.touched()
	c.verdict.Touched = len(touched) > 0
	if c.verdict.Touched {
		c.findRecord()
		c.validate()
		c.guardHistory()
		c.describe(touched)
	}
	c.guardPaths()
	c.verdict.Passed = c.verdict.Problems.Err() == nil
	return c.verdict, c.err
}

func (c *check) readVersions() {
	c.base = readVersion(c.Base, spine.Paths{}, c.Now)
	c.before = readVersion(c.Before, spine.Paths{}, c.Now)
	c.after = readVersion(c.After, c.before.Config.Spine.Paths, c.Now)
}

// findRecord reads the state branch. Where the head has no ledger, the record there stands on both sides of the
// change, so that to remove an old copy of it from the base loses nothing.
func (c *check) findRecord() {
	if c.Record == nil {
		return
	}
	record := c.Record()
	if record == nil {
		return
	}
	c.recorded = spine.ReadSide(c.Base, record, c.base.Config.Spine.Paths).Ledger
	if _, err := fs.Stat(c.After, spine.LedgerPath); err == nil || c.recorded.Base == nil {
		return
	}
	inRecord := func(name string) bool {
		_, err := fs.Stat(record, name)
		return err == nil && spine.IsRecord(name)
	}
	c.Before = evidence.Overlay{Project: c.Before, Record: record, InRecord: inRecord}
	c.After = evidence.Overlay{Project: c.After, Record: record, InRecord: inRecord}
	c.recordLaidOver = true
	c.readVersions()
}

// version is the spine at one commit.
type version struct {
	*store.Snapshot
	configured bool // the config can be read
	loops      map[string]config.Loop
	retention  int // in days
}

// readVersion looks for the spine's files at fallback if the config cannot say where they are.
func readVersion(files fs.FS, fallback spine.Paths, now time.Time) version {
	settings, problems := config.Load(files)
	v := version{configured: problems.Err() == nil, loops: map[string]config.Loop{}}
	if !v.configured {
		settings.Spine.Paths = fallback
	}
	read := spine.Read(files, files, settings.Spine.Paths, now)
	v.Snapshot = &store.Snapshot{
		Base:        "this branch",
		Files:       files,
		PolicyFiles: files,
		Config:      settings,
		Spine:       read,
		Problems:    slices.Concat(problems, read.Problems),
		Now:         now,
	}

	v.retention = settings.RetentionDays
	for _, loop := range settings.Loops() {
		v.loops[loop.Name] = loop
		v.Problems = append(v.Problems, read.AddLoop(loop.Name, loop.State)...)
	}
	return v
}

// canRead reports whether none of the files has a problem that stops a beat.
func canRead(problems spine.Problems, names ...string) bool {
	return !slices.ContainsFunc(problems, func(p spine.Problem) bool {
		return p.Severity == spine.Error && slices.Contains(names, p.File)
	})
}

func (v version) canRead(names ...string) bool { return canRead(v.Problems, names...) }

// text gives a file with plain line endings, or "" if it is absent or a folder.
func (c *check) text(files fs.FS, name string) string {
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		return ""
	}
	raw, err := store.ReadFile(files, name)
	isNamedAlready := errors.Is(err, textfile.ErrTooLarge) && (!c.before.canRead(name) || !c.after.canRead(name))
	if err != nil && !isNamedAlready {
		c.err = errors.Join(c.err, fmt.Errorf("read %s: %w", name, err))
	}
	// Either side may name the encoding: a change that converts the files to UTF-8 also drops the setting.
	encoding, _ := textfile.Named(string(cmp.Or(c.before.Config.Spine.Encoding, c.after.Config.Spine.Encoding)))
	return strings.ReplaceAll(encoding.KeepingInvalid().Decode(raw), "\r\n", "\n")
}

func (c *check) fault(file string, line int, code, message string) {
	problem := spine.Problem{File: file, Line: line, Severity: spine.Error, Code: code, Message: message}
	c.verdict.Problems = append(c.verdict.Problems, problem)
}

// addDifference notes a difference at a source, which is "file" or "file:line".
func (c *check) addDifference(source string, loosens bool, format string, args ...any) {
	file, line := splitSource(source)
	c.verdict.Differences = append(c.verdict.Differences, Difference{file, line, fmt.Sprintf(format, args...), loosens})
}

func splitSource(source string) (file string, line int) {
	if at := strings.LastIndexByte(source, ':'); at > 0 {
		if line, err := strconv.Atoi(source[at+1:]); err == nil {
			return source[:at], line
		}
	}
	return source, 0
}

func pathOf(change gitrepo.Change) string { return cmp.Or(change.Path, change.OldPath) }

var position = lazy.Regexp(`(:|line )\d+`)

// validate keeps the problems that the change brings. An old one that has only moved is not among them.
func (c *check) validate() {
	identity := func(p spine.Problem) string {
		return p.File + "\n" + p.Code + "\n" + position().ReplaceAllString(p.Message, "")
	}
	old := tally{}
	for _, problem := range c.problemsOf(c.before) {
		old[identity(problem)]++
	}
	for _, problem := range c.problemsOf(c.after) {
		if !old.take(identity(problem)) {
			c.verdict.Problems = append(c.verdict.Problems, problem)
		}
	}
}

var located = lazy.Regexp(`^([^\s:]+(?::\d+)?): (.*)`)

// policyProblems gives a problem for each line of an error from gathering a loop's policy.
// A line that starts with one of the spine's files is placed there, and any other in the config.
func policyProblems(snapshot *store.Snapshot, fault error) (problems spine.Problems) {
	if fault == nil {
		return nil
	}
	for message := range strings.SplitSeq(fault.Error(), "\n") {
		problem := spine.Problem{File: snapshot.Config.Path, Severity: spine.Error, Code: "invalid_policy"}
		problem.Message = message
		if found := located().FindStringSubmatch(message); found != nil {
			file, line := splitSource(found[1])
			if snapshot.Spine.Owns(file) {
				problem.File = file
				problem.Line = line
				problem.Message = found[2]
			}
		}
		problems = append(problems, problem)
	}
	return problems
}

// problemsOf adds to a version's own problems those that a beat would meet in gathering its policy.
func (c *check) problemsOf(v version) spine.Problems {
	problems := slices.Clone(v.Problems)
	for _, name := range keysOf(v.loops) {
		_, err := c.Rules(v.Snapshot, v.loops[name])
		for _, problem := range policyProblems(v.Snapshot, err) {
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// tally counts texts, so that each can answer for one other.
type tally map[string]int

func (t tally) take(text string) bool {
	if t[text] == 0 {
		return false
	}
	t[text]--
	return true
}

// keysOf gives the keys of all the maps, in order and once each.
func keysOf[V any](all ...map[string]V) (keys []string) {
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
