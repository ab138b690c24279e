// Package starter gets people going: init writes a spine and a workflow, and demo shows real beats.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// InitOptions say where to start a loop, and with what.
type InitOptions struct {
	Dir       string
	Environ   []string
	Engine    string
	Pattern   string
	ActionRef string
	Tasks     string // another tool's task file or folder
	Split     bool   // the workflow has a job for each step of a beat
}

// Initialised is what Init did. Its JSON is the public form.
type Initialised struct {
	Root     string     `json:"root"`
	Written  []string   `json:"written"`
	Warnings []string   `json:"warnings"`
	Add      []Addition `json:"add"`
	Next     []string   `json:"next"` // shell commands

	detected []project.Command // what a new config runs after the agent
	stages   []stage
}

// Addition is lines that a person has to put in a file which Init left as it was.
type Addition struct {
	File  string `json:"file"`
	Where string `json:"where"`
	Lines string `json:"lines"`
}

// initRun is one run of Init.
type initRun struct {
	InitOptions
	pattern   pattern
	hasOrigin bool
	plan      string // Tasks, as a path from the repository's root
	done      Initialised
}

// Init writes the files that are missing, and leaves every other as it is.
func Init(ctx context.Context, o InitOptions) (Initialised, error) {
	chosen, err := findPattern(cmp.Or(o.Pattern, defaultPattern))
	s := initRun{
		InitOptions: o,
		pattern:     chosen,
		done:        Initialised{Written: []string{}, Warnings: []string{}, Add: []Addition{}},
	}
	err = errors.Join(err, o.check())
	if err == nil {
		err = s.findRoot(ctx)
	}
	if err != nil {
		return s.done, fault.Usage(err)
	}
	// The workflows follow the config as it then is, whoever wrote that.
	err = s.write(ctx, s.addSpineWithTasks)
	if err == nil {
		err = s.write(ctx, s.spareFromFormatters)
	}
	if err == nil {
		err = s.write(ctx, s.addWorkflows)
	}
	return s.done, err
}

func (o InitOptions) check() error {
	if _, err := (config.Engine{Name: catalog.Command}).With(o.Engine, ""); err != nil {
		return err
	}
	if o.ActionRef != "" && !actionRef().MatchString(o.ActionRef) {
		return fmt.Errorf("cannot read %q as an action; write it like my-org/loopbeat@v1", o.ActionRef)
	}
	return nil
}

func (s *initRun) findRoot(ctx context.Context) error {
	checkout, err := gitrepo.Discover(ctx, s.Dir, s.Environ)
	if errors.Is(err, gitrepo.ErrNoRepository) {
		s.warn("this folder is not in a git repository, and a beat needs one; run git init")
		s.done.Root, err = filepath.Abs(s.Dir)
	} else if err == nil {
		s.done.Root = checkout.Root
		s.hasOrigin = checkout.Origin.URL != ""
	}
	return err
}

func (s *initRun) warn(format string, args ...any) {
	s.done.Warnings = append(s.done.Warnings, fmt.Sprintf(format, args...))
}

// write adds files, and drops any that would replace one.
func (s *initRun) write(ctx context.Context, add func(*store.Snapshot) (spine.Files, error)) error {
	_, err := store.InFolder(s.done.Root).Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		files, err := add(snapshot)
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return exists(snapshot, name) })
		s.done.Written = slices.AppendSeq(s.done.Written, maps.Keys(snapshot.Spine.Changes()))
		s.done.Written = slices.AppendSeq(s.done.Written, maps.Keys(files))
		slices.Sort(s.done.Written)
		return store.Change{Files: files}, err
	})
	return err
}

func exists(snapshot *store.Snapshot, name string) bool {
	_, err := fs.Stat(snapshot.Files, name)
	return err == nil
}

func (s *initRun) addWorkflows(snapshot *store.Snapshot) (spine.Files, error) {
	ref := cmp.Or(s.ActionRef, placeholderRef)
	loops := snapshot.Config.Loops()
	implied, isImplied := snapshot.Config.Implied(snapshot.Spine, snapshot.Files)
	if isImplied {
		implied.Engine.Name = cmp.Or(s.Engine, implied.Engine.Name)
		loops = []config.Loop{implied}
	}
	found := project.Detect(snapshot.Files)
	w := newWorkflow(ref, snapshot, loops, found)
	if isImplied {
		w.Engine = s.Engine
	}
	var err error
	w.triggers, err = triggersOf(s.patternsOf(loops), snapshot)
	if err != nil {
		return nil, err
	}
	if s.wrote(snapshot.Config.Path) {
		s.tellDetected(found)
	}
	s.advise(snapshot, loops[0], w)
	lintFiles := s.prepareSplit(snapshot)
	s.done.stages = s.nextSteps(snapshot, loops, w.Keys)
	s.done.Next = nil
	for _, stage := range s.done.stages {
		s.done.Next = append(s.done.Next, stage.commands...)
	}
	beats, err := fill(s.beatsTemplate(), w)
	check, checkErr := fill(checkTemplate, ref)
	files := spine.Files{workflowPath: []byte(beats), checkPath: []byte(check)}
	maps.Copy(files, lintFiles)
	return files, errors.Join(err, checkErr)
}

// patternsOf gives the pattern that was asked for, and those that the config has taken up before.
func (s *initRun) patternsOf(loops []config.Loop) []pattern {
	patterns := []pattern{s.pattern}
	for _, loop := range loops {
		if p, err := findPattern(loop.Name); err == nil && p != s.pattern && loop.Mission == p.missionPath() {
			patterns = append(patterns, p)
		}
	}
	return patterns
}
