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
	"strings"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// InitOptions say where to start a loop, and with what.
type InitOptions struct {
	Dir       string
	Environ   []string
	Engine    string
	ActionRef string
}

// Initialised is what Init did. Its JSON is the public form.
type Initialised struct {
	Root     string   `json:"root"`
	Written  []string `json:"written"`
	Warnings []string `json:"warnings"`
	Next     []string `json:"next"` // shell commands
}

// Init writes the files that are missing, and leaves every other as it is.
func Init(ctx context.Context, o InitOptions) (Initialised, error) {
	done := Initialised{Written: []string{}, Warnings: []string{}}
	if err := o.check(); err != nil {
		return done, beat.Usage(err)
	}
	checkout, err := gitrepo.Discover(ctx, o.Dir, o.Environ)
	if errors.Is(err, gitrepo.ErrNoRepository) {
		done.Root, err = filepath.Abs(o.Dir)
		done.Warnings = append(done.Warnings, "this folder is not in a git repository, and a beat needs one; run git init")
	} else if err == nil {
		done.Root = checkout.Root
	}
	if err != nil {
		return done, beat.Usage(err)
	}
	folder := store.InFolder(done.Root)
	if err := done.write(ctx, folder, func(snapshot *store.Snapshot) (spine.Files, error) {
		return beat.Create(snapshot, filepath.Base(done.Root), cmp.Or(o.Engine, "claude")), beat.Usage(snapshot.Problems.Err())
	}); err != nil {
		return done, err
	}
	// The workflow follows the config as it now is, whoever wrote that.
	return done, done.write(ctx, folder, func(snapshot *store.Snapshot) (spine.Files, error) { return done.addWorkflow(snapshot, o) })
}

func (o InitOptions) check() error {
	if _, err := (config.Engine{Name: "command"}).With(o.Engine, ""); err != nil {
		return err
	}
	if o.ActionRef != "" && !actionRef.MatchString(o.ActionRef) {
		return fmt.Errorf("cannot read %q as an action; write it like my-org/loopbeat@v1", o.ActionRef)
	}
	return nil
}

// write adds files, and drops any that would replace one.
func (done *Initialised) write(ctx context.Context, folder *store.Store, add func(*store.Snapshot) (spine.Files, error)) error {
	_, err := folder.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		files, err := add(snapshot)
		maps.DeleteFunc(files, func(name string, _ []byte) bool {
			_, err := fs.Stat(snapshot.Files, name)
			return err == nil
		})
		done.Written = slices.AppendSeq(slices.AppendSeq(done.Written, maps.Keys(snapshot.Spine.Changes())), maps.Keys(files))
		slices.Sort(done.Written)
		return store.Change{Files: files}, err
	})
	return err
}

func (done *Initialised) addWorkflow(snapshot *store.Snapshot, o InitOptions) (spine.Files, error) {
	loop := snapshot.Config.Loop(config.DefaultLoop)
	setup, checks := work.Commands(snapshot, loop)
	w := newWorkflow(cmp.Or(o.ActionRef, placeholderRef), snapshot.Files, loop, slices.Concat(setup, checks))
	warn := func(when bool, text string) {
		if when {
			done.Warnings = append(done.Warnings, text)
		}
	}
	_, missing := fs.Stat(snapshot.Files, workflowPath)
	warn(o.ActionRef == "" && missing != nil, "the workflow names "+placeholderRef+", which is not published and is not ours; "+
		"push your own copy of loopbeat and name it in "+workflowPath+" (--action-ref does that)")
	warn(len(checks) == 0 && !loop.Verify.None, "no way to verify work was detected; name a command under verify: in "+snapshot.Config.Path)
	warn(o.Engine != "" && o.Engine != loop.Engine.Name, snapshot.Config.Path+" was kept, and its engine is "+loop.Engine.Name)
	done.Next = []string{`loopbeat add "What the agent should do first"`, `git add .loop .github && git commit -m "Add loopbeat" && git push`}
	for _, key := range w.Keys {
		done.Next = append(done.Next, "gh secret set "+key)
	}
	done.Next = append(done.Next,
		"gh api -X PUT 'repos/{owner}/{repo}/actions/permissions/workflow' -F can_approve_pull_request_reviews=true  # lets Actions open pull requests",
		"gh workflow run loopbeat  # or wait for the schedule")
	text, err := w.text()
	return spine.Files{workflowPath: text}, err
}

// String lists what was written, and what is left to do.
func (done Initialised) String() string {
	text := "Every file is there already; nothing was written.\n"
	if len(done.Written) > 0 {
		text = "Wrote, in " + done.Root + ":\n  " + strings.Join(done.Written, "\n  ") + "\n"
	}
	return text + "\nNext:\n  " + strings.Join(done.Next, "\n  ") + "\n"
}
