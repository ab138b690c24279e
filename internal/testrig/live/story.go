package main

import (
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// story is one attempt of the test. Each check leaves here what the later ones need.
type story struct {
	*scratch
	report *report

	run      string // names its branches, its label and its issues
	login    string // of the person
	first    string // the commit that the base starts at
	queued   ghclient.Pull
	issue    int // that the person opened
	labelled ghclient.Pull
}

// assumptions is the whole test, in order, but for the attempts to leave the network.
func (t *story) assumptions() []assumption {
	return []assumption{
		{"job-token", "GraphQL names a job's token, which may not read variables", "", t.checkJobToken},
		{"app-token", "GraphQL tells an App's token from a job's", "", t.checkAppToken},
		{"rules", "a branch's rules and protection can be read without being an administrator", "", t.checkRules},

		{"lease", "a push with a stale lease is refused, and one with the right lease may rewrite", "", t.checkLease},
		{"race", "of several pushes with one lease one lands, and the others read as lost races", "", t.checkRace},
		{"atomic", "if the server refuses one ref of a push, no other moves", "", t.checkAtomic},
		{"refs", "a ref under refs/loopbeat can be pushed, listed, fetched and deleted", "", t.checkCustomRefs},
		{"probe", "the probe for a work branch passes, and creates nothing", "", t.checkProbe},
		{"signing", "GitHub signs a pushed tree by its id for an App, and serves that commit", "", t.checkSigning},
		{"unsigned", "GitHub does not sign for a personal token", "", t.checkPersonIsNotSigned},

		{"beat", "a beat takes an item from the queue to a pull request", "", t.checkBeat},
		{"draft", "the pull request is a draft", "beat", t.checkDraft},
		{"status", "its commit has the status loopbeat/verify, and its CI can be read", "beat", t.checkStatus},
		{"signed", "the beat's work and its record are signed", "beat", t.checkBeatIsSigned},
		{"record", "the state branch moves with its backup ref, and the base gets the log", "beat", t.checkRecord},

		{"nobody", "the agent runs as nobody", "beat", t.checkAgentIsNobody},
		{"sudo", "the agent cannot use sudo", "beat", t.agentCannotReach("sudo")},
		{"environment", "the agent's environment has no credential", "beat", t.agentCannotReach("environment")},
		{"processes", "the agent reads no credential from another process", "beat", t.agentCannotReach("processes")},
		{"files", "the agent reads no credential from the job's folder", "beat", t.agentCannotReach("files")},
		{"engine", "the agent cannot use the runner's container engine", "beat", t.agentCannotReach("engine")},

		{"marker", "a bot's issue keeps its hidden marker, and gets a label that did not exist", "", t.checkBotsIssue},
		{"labeller", "an issue's timeline names who applied a label", "", t.checkLabeller},
		{"permission", "an App can read a person's permission", "", t.checkPermission},
		{"label", "a person's label ends in a pull request, and a bot's starts nothing", "labeller", t.checkLabel},
		{"review", "a review and /loop retry end in a follow-up that has heard them", "label", t.checkReview},
		{"pause", "/loop pause stops beats and is answered, and /loop resume starts them", "label", t.checkPause},
		{"ready", "GraphQL marks a draft ready", "label", t.checkReady},
		{"mergeable", "GitHub works out that a pull request has no conflict", "label", t.checkMergeable},
		{"merge", "a squash merge is seen, and the loop then closes the issue", "label", t.checkMerge},
		{"closing", "GitHub closes the issue of a merge to the default branch", "", t.checkClosingKeyword},
	}
}

// start takes the repository for this run. Of two runs, only one can create the base.
func (t *story) start(ctx context.Context) error {
	user, _, err := t.person.Users.Get(ctx, "")
	if err != nil {
		return fmt.Errorf("ask whose the personal token is: %w; store a person's token, not an App's", err)
	}
	t.login = user.GetLogin()
	t.run = runPrefix + t.runID + "-" + t.runAttempt
	t.first, err = t.commit(ctx, t.defaultTip, "start")
	if err != nil {
		return err
	}
	err = t.git.Push(ctx, []gitrepo.Move{{Branch: base, To: t.first}, {Branch: t.run + startSuffix, To: t.first}})
	if err != nil {
		return fmt.Errorf("create the branch %s: %w", base, err)
	}
	return nil
}

// commit makes one whose tree the remote has never seen.
func (t *story) commit(ctx context.Context, parent, word string) (string, error) {
	files := map[string][]byte{"live-test.txt": []byte(t.run + " " + word + "\n")}
	return t.git.Tree(ctx, parent).With(files, t.title(word))
}

// title marks an issue as this run's.
func (t *story) title(words string) string { return t.run + ": " + words }

// differs gives an error unless the two are equal.
func differs[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %#v, not %#v", what, got, want)
	}
	return nil
}
