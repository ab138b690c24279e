package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/signing"
)

// This file has the assumptions about git and signing.

func (t *story) move(ctx context.Context, ref, from, to string) error {
	return t.git.Push(ctx, []gitrepo.Move{{Branch: ref, From: from, To: to}})
}

// isAt checks a ref on the remote. An empty commit means that it must not exist.
func (t *story) isAt(ctx context.Context, ref, commit string) error {
	tips, err := t.git.Branches(ctx, ref)
	if err != nil {
		return err
	}
	return differs(ref, tips[ref], commit)
}

func (t *story) checkLease(ctx context.Context) error {
	branch := t.run + "-lease"
	next, err := t.commit(ctx, t.first, "lease")
	if err != nil {
		return err
	}
	if err := t.move(ctx, branch, "", next); err != nil {
		return err
	}
	if err := t.move(ctx, branch, t.defaultTip, t.first); !errors.Is(err, gitrepo.ErrLostRace) {
		return errors.Join(errors.New("a stale lease did not read as a lost race"), err)
	}
	if err := t.move(ctx, branch, next, t.first); err != nil {
		return err
	}
	return t.isAt(ctx, branch, t.first)
}

// checkRace has the server judge leases. Git itself refuses one that was stale before the push began.
func (t *story) checkRace(ctx context.Context) error {
	branch := t.run + "-race"
	err := t.move(ctx, branch, "", t.first)
	commits := make([]string, 4)
	for i := 0; i < len(commits) && err == nil; i++ {
		commits[i], err = t.commit(ctx, t.first, fmt.Sprint("race ", i))
	}
	if err != nil {
		return err
	}
	results := make([]error, len(commits))
	var pushes sync.WaitGroup
	for i, commit := range commits {
		pushes.Go(func() { results[i] = t.move(ctx, branch, t.first, commit) })
	}
	pushes.Wait()
	var landed []string
	for i, err := range results {
		if err == nil {
			landed = append(landed, commits[i])
		} else if !errors.Is(err, gitrepo.ErrLostRace) {
			return err
		}
	}
	if len(landed) != 1 {
		return fmt.Errorf("%d pushes landed", len(landed))
	}
	return t.isAt(ctx, branch, landed[0])
}

// checkAtomic pushes a branch below the name of another, which only the server can refuse.
func (t *story) checkAtomic(ctx context.Context) error {
	good := t.run + "-atomic"
	bad := t.run + startSuffix + "/below"
	err := t.git.Push(ctx, []gitrepo.Move{{Branch: good, To: t.first}, {Branch: bad, To: t.first}})
	if !errors.Is(err, gitrepo.ErrRefused) {
		return errors.Join(errors.New("the push did not read as refused"), err, t.isAt(ctx, good, ""))
	}
	return t.isAt(ctx, good, "")
}

func (t *story) checkCustomRefs(ctx context.Context) error {
	ref := customRefs + t.run
	commit, err := t.commit(ctx, t.first, "refs")
	if err != nil {
		return err
	}
	if err := t.move(ctx, ref, "", commit); err != nil {
		return err
	}
	if err := t.isAt(ctx, ref, commit); err != nil {
		return err
	}
	if _, err := t.git.Fetch(ctx, base, t.first, customRefs+"*"); err != nil {
		return err
	}
	fetched, err := t.git.Fetched(ctx)
	if err != nil {
		return err
	}
	if err := t.move(ctx, ref, commit, ""); err != nil {
		return err
	}
	return errors.Join(differs("the fetched ref", fetched[ref], commit), t.isAt(ctx, ref, ""))
}

func (t *story) checkProbe(ctx context.Context) error {
	branch := t.run + "/probed"
	if refusal := t.git.Probe(ctx, branch, t.first); refusal != nil {
		return refusal
	}
	made, err := t.git.Branches(ctx, branch+"*")
	return errors.Join(err, differs("the number of branches that it made", len(made), 0))
}

func (t *story) checkSigning(ctx context.Context) error {
	unsigned, err := t.commit(ctx, t.first, "signing")
	if err != nil {
		return err
	}
	signer := signing.New(t.git)
	signer.GitHub = t.app
	signed, err := signer.Sign(ctx, unsigned, t.first)
	if err != nil {
		return err
	}
	return errors.Join(t.hasSignature(ctx, signed), t.move(ctx, t.run+"-signed", "", signed))
}

func (t *story) hasSignature(ctx context.Context, id string) error {
	commit, err := t.git.ReadCommit(ctx, id)
	if err == nil && !commit.HasSignature {
		return fmt.Errorf("%.7s has no signature", id)
	}
	return err
}

func (t *story) checkPersonIsNotSigned(ctx context.Context) error {
	person, err := t.client(t.repository, t.personToken)
	if err != nil {
		return err
	}
	first, err := t.git.ReadCommit(ctx, t.first)
	if err != nil {
		return err
	}
	made, err := person.CreateCommit(ctx, t.title("unsigned"), first.Tree, []string{t.first})
	return errors.Join(err, differs("verified", made.Verified, false))
}
