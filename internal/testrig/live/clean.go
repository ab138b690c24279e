package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// clean removes what any attempt of this workflow run made. It needs nothing from the runner that made it.
//
// The start branch is the proof of ownership. It was pushed together with the base, to a repository that had none
// of the fixed names, and it keeps other runs out. So it goes last, and only if all else has gone.
func (s *scratch) clean(ctx context.Context, r *report) error {
	starts, err := s.git.Branches(ctx, runPrefix+s.runID+"-*"+startSuffix)
	if err != nil {
		return err
	}
	if len(starts) == 0 {
		r.line("cleaned", "this run has left nothing in "+s.repository)
	}
	for start, tip := range starts {
		run := strings.TrimSuffix(start, startSuffix)
		err := errors.Join(
			s.closePulls(ctx, run), s.deleteRefs(ctx, run), s.closeIssues(ctx, run), s.deleteLabel(ctx, run))
		if err == nil {
			err = s.git.Push(ctx, []gitrepo.Move{{Branch: start, From: tip}})
		}
		if err != nil {
			return fmt.Errorf("clean up: %w; re-run this job to try again", err)
		}
		r.line("cleaned", "the branches and the label of "+run+" are deleted, and its issues and pull requests closed")
	}
	return nil
}

func isNamedAfter(run, ref string) bool {
	return strings.HasPrefix(ref, run+"-") || strings.HasPrefix(ref, run+"/")
}

func (s *scratch) closePulls(ctx context.Context, run string) error {
	refs, err := s.refs(ctx)
	if err != nil {
		return err
	}
	for name := range refs {
		if !isNamedAfter(run, name) {
			continue
		}
		pulls, _, listErr := s.person.PullRequests.List(ctx, s.owner, s.name, pullsFrom(s.owner, name))
		err = errors.Join(err, listErr)
		for _, pull := range pulls {
			err = errors.Join(err, s.app.ClosePull(ctx, pull.GetNumber()))
		}
	}
	return err
}

// deleteRefs looks again after a wait, since a beat that was cancelled may still be pushing its record.
func (s *scratch) deleteRefs(ctx context.Context, run string) error {
	const rounds = 4
	var failed error
	for round := range rounds {
		refs, err := s.refs(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(refs, func(name, _ string) bool {
			isOwn := hasFixedName(name) || isNamedAfter(run, name)
			return !isOwn || name == run+startSuffix
		})
		if len(refs) == 0 && round > 0 {
			return nil
		}
		failed = errors.New("branches keep coming back")
		for name, tip := range refs {
			if err := s.git.Push(ctx, []gitrepo.Move{{Branch: name, From: tip}}); err != nil {
				failed = fmt.Errorf("delete %s: %w", name, err)
			}
		}
		time.Sleep(s.patience / 6)
	}
	return failed
}

// closeIssues also deletes the commands on them, which the next run's loop would obey.
func (s *scratch) closeIssues(ctx context.Context, run string) error {
	issues, err := s.app.Issues(ctx, ghclient.IssueFilter{})
	if err != nil {
		return err
	}
	var own []int
	for _, issue := range issues {
		if !strings.HasPrefix(issue.Title, run+": ") {
			continue
		}
		own = append(own, issue.Number)
		if issue.Open {
			err = errors.Join(err, s.app.CloseIssue(ctx, issue.Number))
		}
	}
	commands, listErr := s.commands(ctx)
	for _, command := range commands {
		if slices.Contains(own, command.Issue) {
			_, deleteErr := s.person.Issues.DeleteComment(ctx, s.owner, s.name, command.ID)
			err = errors.Join(err, deleteErr)
		}
	}
	return errors.Join(err, listErr)
}

func (s *scratch) deleteLabel(ctx context.Context, run string) error {
	response, err := s.person.Issues.DeleteLabel(ctx, s.owner, s.name, run)
	if response != nil && response.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}
