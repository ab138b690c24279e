package contract

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// BaselinePath is where in the workspace a baseline is written.
const BaselinePath = "docs/metrics-baseline.json"

// WriteBaseline publishes figures that the evidence bears out, and otherwise writes nothing and says why.
func (w *Workspace) WriteBaseline(ctx context.Context, m Metrics, environ []string) error {
	if reasons := m.baselineRefusals(); len(reasons) > 0 {
		return errors.New("no baseline was written:\n  " + strings.Join(reasons, "\n  "))
	}
	type baseline struct {
		Source string   `json:"source_example"`
		Commit *string  `json:"commit"`
		Inputs []string `json:"inputs"`
	}
	m.Warnings = slices.Clone(m.Warnings)
	for i, warning := range m.Warnings {
		// The file is for committing, so its paths are relative.
		m.Warnings[i].Path = strings.TrimLeft(strings.TrimPrefix(warning.Path, w.Root), `/\`)
	}
	content, err := json.MarshalIndent(struct {
		Metrics
		Baseline baseline `json:"baseline"`
	}{m, baseline{m.Loop, w.head(ctx, environ), slices.Compact(sorted(m.inputs))}}, "", "  ")
	if err == nil {
		err = w.replace(BaselinePath, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; make docs a folder in the workspace that you can write to",
			BaselinePath, cause(err))
	}
	return nil
}

func (m Metrics) baselineRefusals() (reasons []string) {
	p := m.Provenance
	add := func(when bool, reason string) {
		if when {
			reasons = append(reasons, reason)
		}
	}
	add(len(p.Verdicts) == 0, "there is no held-out verdict; run held-out checks, and keep their verdict under .loop")
	add(m.Claims == 0, "no iteration claims success; run the loop first")
	add(p.MethodsAgree != nil && !*p.MethodsAgree,
		"the bundles and the held-out verdicts disagree on false completions; find the claim that one of them refutes")
	for _, rejected := range p.Rejected {
		add(true, rejected.Record+" is rejected: "+rejected.Reason+"; correct it from the bundles")
	}
	for _, name := range p.Unanchored {
		add(true, name+" has no bundle to bear it out; give the verify bundles a score")
	}
	for _, warning := range m.Warnings {
		unread := warning.Code == "unreadable_file" || warning.Code == "outside_workspace"
		add(unread, warning.Path+" "+warning.Message+"; "+warning.Fix)
	}
	return reasons
}

// replace writes a file whole or not at all, and never through a link of that name.
func (w *Workspace) replace(name string, content []byte) error {
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	draft := name + "." + rand.Text()
	err := w.root.WriteFile(draft, content, 0o644)
	if err == nil {
		err = w.root.Rename(draft, name)
	}
	if err != nil {
		_ = w.root.Remove(draft) // the first error is the one to report
	}
	return err
}

// head gives the workspace's commit, or nil. Asked for a bare HEAD, git reads no index and no object, so a
// repository's configuration has no monitor, filter or fetch to run. It can still name a pipe, hence the deadline.
func (w *Workspace) head(ctx context.Context, environ []string) *string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG")
	})
	var commit strings.Builder
	git := []string{"git", "--no-pager", "-C", w.Root, "-c", "core.fsmonitor=false"}
	err := proc.Run(ctx, proc.Command{
		Args:   append(git, "rev-parse", "--verify", "--quiet", "HEAD"),
		Env:    append(environ, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"),
		Stdout: &commit,
	})
	if err != nil {
		return nil
	}
	return new(strings.TrimSpace(commit.String()))
}
