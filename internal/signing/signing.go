// Package signing has GitHub sign commits, so that they show as Verified.
//
// GitHub signs only what it commits itself. So a commit is pushed to a scratch ref, GitHub is asked to commit the
// same tree, and that commit is fetched. The caller then pushes it like any other, atomically and with leases.
// Files travel by git, so modes, symlinks and size are no obstacle, and a commit costs one API call.
//
// Signing moves no branch, so a kill at any step leaves nothing to undo.
package signing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// scratchRef is shared by all beats and overwritten by each, so no kill can leave another behind. What it pointed to
// before is needed for seconds, and GitHub keeps it far longer. Branch rules do not reach it.
const scratchRef = "refs/loopbeat/signing"

const (
	uploadAttempts = 5
	// callTime leaves a beat the time to keep its work some other way.
	callTime = 40 * time.Second
)

// GitHub is what signing needs of a ghclient.Client.
type GitHub interface {
	CreateCommit(ctx context.Context, message, tree string, parents []string) (ghclient.CreatedCommit, error)
	RequiresSignatures(ctx context.Context, branch string) (bool, error)
}

// Signer signs the commits of one repository, and remembers which branches want that. It is for one goroutine.
// A nil Signer says of every commit that it needs no signature.
type Signer struct {
	GitHub GitHub // nil without a token, or where the remote is not on GitHub

	repo   *gitrepo.Repo
	signed map[string]string // a commit's id, to that of its signed copy
	author string            // of GitHub's commits; empty until it has made one
	rules  rules
}

// New gives a signer that has no GitHub yet.
func New(repo *gitrepo.Repo) *Signer {
	return &Signer{repo: repo, signed: map[string]string{}, rules: newRules()}
}

// Sign gives a signed commit with the same tree as tip. It signs each commit that leads there from one of the starts,
// which the remote has. A commit is signed only once, so an update that is applied again gets the same id.
//
// An error that trying again would not mend is a gitrepo.Refusal.
func (s *Signer) Sign(ctx context.Context, tip string, starts ...string) (string, error) {
	if s.GitHub == nil {
		return "", errNoGitHub
	}
	ids, err := s.repo.CommitsSince(ctx, tip, starts...)
	if err != nil {
		return "", err
	}
	uploaded := false
	for _, id := range ids {
		commit, err := s.repo.ReadCommit(ctx, id)
		if err != nil {
			return "", err
		}
		if commit.HasSignature || s.signed[id] != "" {
			continue
		}
		if !uploaded {
			if err := s.upload(ctx, tip); err != nil {
				return "", err
			}
			uploaded = true
		}
		if err := s.signUploaded(ctx, commit); err != nil {
			return "", err
		}
	}
	return s.Signed(tip), nil
}

// Signed gives the signed copy of a commit, or the commit itself if Sign has made none.
func (s *Signer) Signed(commit string) string {
	if signed, found := s.signed[commit]; found {
		return signed
	}
	return commit
}

// Sample gives a signed commit on top of one that the remote has, which shows that the token gets signatures.
// It changes no file, so nothing is pushed.
func (s *Signer) Sample(ctx context.Context, parent, message string) (string, error) {
	if s.GitHub == nil {
		return "", errNoGitHub
	}
	commit, err := s.repo.ReadCommit(ctx, parent)
	if err != nil {
		return "", err
	}
	sample, err := s.create(ctx, gitrepo.Commit{Tree: commit.Tree, Parents: []string{parent}, Message: message})
	return sample.ID, err
}

var errNoGitHub = gitrepo.Withheld(errors.New("commits must be signed, which takes a remote on GitHub and a token; " +
	"set GITHUB_TOKEN to an App's token, or set commits.sign to never"))

// upload tries again at once, since another beat may be moving the scratch ref.
func (s *Signer) upload(ctx context.Context, commit string) (err error) {
	for range uploadAttempts {
		err = s.repo.Upload(ctx, scratchRef, commit)
		if err == nil || errors.Is(err, gitrepo.ErrRefused) {
			return err
		}
	}
	return fmt.Errorf("upload a commit to be signed: %w", err)
}

// signUploaded notes the signed copy of a commit whose parents have had their turn.
func (s *Signer) signUploaded(ctx context.Context, commit gitrepo.Commit) error {
	wanted := gitrepo.Commit{Tree: commit.Tree, Message: s.withTrueSignOff(commit)}
	for _, parent := range commit.Parents {
		wanted.Parents = append(wanted.Parents, s.Signed(parent))
	}
	made, err := s.create(ctx, wanted)
	if err != nil {
		return err
	}
	// The first commit that GitHub makes is what tells the author's name.
	if message := s.withTrueSignOff(commit); message != wanted.Message {
		wanted.Message = message
		made, err = s.create(ctx, wanted)
		if err != nil {
			return err
		}
	}
	s.signed[commit.ID] = made.ID
	return nil
}

// withTrueSignOff gives a commit's message with its sign-off, if it has one, in the name of the author that
// GitHub will set. A check of sign-offs compares the two.
func (s *Signer) withTrueSignOff(commit gitrepo.Commit) string {
	const trailer = "\nSigned-off-by: "
	message, isSignedOff := strings.CutSuffix(commit.Message, trailer+commit.Author)
	if !isSignedOff || s.author == "" {
		return commit.Message
	}
	return message + trailer + s.author
}

// create has GitHub make a commit, and fetches it. The tree and the parents are checked in the object itself,
// since that is what will be pushed, and what was verified was the tree.
func (s *Signer) create(ctx context.Context, wanted gitrepo.Commit) (gitrepo.Commit, error) {
	call, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	created, err := s.GitHub.CreateCommit(call, wanted.Message, wanted.Tree, wanted.Parents)
	if err != nil {
		return gitrepo.Commit{}, fmt.Errorf("have GitHub sign a commit: %w", err)
	}
	if !created.Verified {
		return gitrepo.Commit{}, notVerified(created.Reason)
	}
	if err := s.repo.FetchChild(ctx, created.ID); err != nil {
		return gitrepo.Commit{}, fmt.Errorf("fetch the commit that GitHub signed: %w", err)
	}
	made, err := s.repo.ReadCommit(ctx, created.ID)
	if err != nil {
		return gitrepo.Commit{}, err
	}
	if made.Tree != wanted.Tree || !slices.Equal(made.Parents, wanted.Parents) {
		const text = "the commit that GitHub signed, %.7s, has other files or parents than it was given; " +
			"check that GITHUB_API_URL and GITHUB_REPOSITORY name the remote's repository"
		return gitrepo.Commit{}, gitrepo.Withheld(fmt.Errorf(text, made.ID))
	}
	s.author = made.Author
	return made, nil
}

func notVerified(reason string) error {
	if strings.HasPrefix(reason, "gpgverify_") {
		return fmt.Errorf("GitHub cannot verify signatures just now (%s); try again later", reason)
	}
	const text = "commits must be signed, and GitHub does not sign for this token (it calls the commit %q); " +
		"use a workflow job's own token or an App's"
	return gitrepo.Withheld(fmt.Errorf(text, reason))
}
