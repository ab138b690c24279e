package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/config"
)

// This file has the assumptions that only whole beats show.

//go:embed project
var project embed.FS

// pushProject puts the loop on the base. Where signing is broken, the rest of the story goes on without it.
func (t *story) pushProject(ctx context.Context) error {
	sign := "never"
	if t.report.hasHeld("signing") {
		sign = "always"
	}
	fill := strings.NewReplacer(
		"@BASE@", base, "@RUN@", t.run, "@SIGN@", sign, "@PLANTED@", t.plantedFile(), "@ENGINE@", t.engine)
	files := map[string][]byte{}
	for from, to := range map[string]string{
		"config.yaml": configPath, "state.md": ".loop/state.md", "budget.md": ".loop/budget.md",
		"agent.sh": "agent.sh", "look.sh": "look.sh",
	} {
		text, err := project.ReadFile("project/" + from)
		if err != nil {
			return err
		}
		files[to] = []byte(fill.Replace(string(text)))
	}
	commit, err := t.git.Tree(ctx, t.first).With(files, t.title("add the loop"))
	if err != nil {
		return err
	}
	if err := t.move(ctx, base, t.first, commit); err != nil {
		return err
	}
	return t.plant(files["look.sh"])
}

// propose runs a beat that must end in a pull request for the item.
func (t *story) propose(ctx context.Context, e event, item string) (ghclient.Pull, error) {
	outputs, err := t.beat(ctx, e, "proposed")
	if err != nil {
		return ghclient.Pull{}, err
	}
	if err := differs("the beat's item", outputs["item"], item); err != nil {
		return ghclient.Pull{}, err
	}
	number, _ := strconv.Atoi(outputs["pull-request"])
	if number == 0 {
		return ghclient.Pull{}, fmt.Errorf("the beat opened no pull request: %s", outputs["reason"])
	}
	return t.readPull(ctx, item, number)
}

func (t *story) workBranch(item string) string { return t.run + "/" + item }

func (t *story) issueItem() string { return fmt.Sprint("issue-", t.issue) }

func (t *story) readPull(ctx context.Context, item string, number int) (ghclient.Pull, error) {
	pull, err := t.app.FindPull(ctx, t.workBranch(item), t.run, number)
	if err != nil {
		return ghclient.Pull{}, err
	}
	if pull == nil {
		return ghclient.Pull{}, fmt.Errorf("#%d is not a pull request from %s", number, t.workBranch(item))
	}
	return *pull, nil
}

func (t *story) readFile(ctx context.Context, branch, name string) (string, error) {
	tip, err := t.git.Fetch(ctx, branch, "")
	if err != nil {
		return "", err
	}
	text, err := fs.ReadFile(t.git.Tree(ctx, tip), name)
	return string(text), err
}

func (t *story) fileHas(ctx context.Context, branch, name, words string) error {
	text, err := t.readFile(ctx, branch, name)
	if err == nil && !strings.Contains(text, words) {
		return fmt.Errorf("%s on %s lacks %q", name, branch, words)
	}
	return err
}

func (t *story) checkBeat(ctx context.Context) (err error) {
	if err := t.pushProject(ctx); err != nil {
		return err
	}
	t.queued, err = t.propose(ctx, dispatched(), "T1")
	return err
}

func (t *story) checkDraft(context.Context) error { return differs("draft", t.queued.Draft, true) }

func (t *story) checkStatus(ctx context.Context) error {
	return t.eventually(ctx, func() error {
		ci, err := t.app.CI(ctx, t.queued.Head)
		if err != nil {
			return err
		}
		if ci.Proposed.IsZero() {
			return errors.New("the status is missing")
		}
		return errors.Join(errors.Join(ci.Hidden...), differs("the number of failed checks", len(ci.Failed), 0))
	})
}

func (t *story) checkBeatIsSigned(ctx context.Context) error {
	if !t.report.hasHeld("signing") {
		return notTried("it needs signing")
	}
	for _, branch := range []string{t.workBranch("T1"), config.AutoStateBranch} {
		tip, err := t.git.Fetch(ctx, branch, "")
		if err != nil {
			return err
		}
		if err := t.hasSignature(ctx, tip); err != nil {
			return err
		}
	}
	return nil
}

func (t *story) checkRecord(ctx context.Context) error {
	tip, err := t.git.Fetch(ctx, config.AutoStateBranch, "")
	if err != nil {
		return err
	}
	backup := customRefs + "state/" + config.AutoStateBranch
	return errors.Join(t.isAt(ctx, backup, tip), t.fileHas(ctx, base, ".loop/run-log.md", "T1"))
}

// checkLabel rests on the order of work: the bot's issue is the older, so it would be taken first.
func (t *story) checkLabel(ctx context.Context) (err error) {
	if !t.report.hasHeld("beat") {
		return notTried("it needs beat")
	}
	t.labelled, err = t.propose(ctx, t.byPerson("issues", "label", "name", t.run), t.issueItem())
	if err != nil {
		return err
	}
	_, err = t.beat(ctx, dispatched(), "idle")
	return err
}

// say comments on the person's issue, waits until that is listed, and gives its event.
func (t *story) say(ctx context.Context, body string) (event, error) {
	made, _, err := t.person.Issues.CreateComment(ctx, t.owner, t.name, t.issue, &github.IssueComment{Body: &body})
	if err != nil {
		return event{}, err
	}
	err = t.eventually(ctx, func() error {
		commands, err := t.commands(ctx)
		if err == nil && !slices.ContainsFunc(commands, func(c ghclient.Comment) bool { return c.ID == made.GetID() }) {
			return fmt.Errorf("the comment %q is not listed", body)
		}
		return err
	})
	return t.byPerson("issue_comment", "comment", "body", body), err
}

// checkReview asks for the word that project/agent.sh listens for.
func (t *story) checkReview(ctx context.Context) error {
	const word = "marmalade"
	file := t.issueItem() + ".txt"
	time.Sleep(t.patience / 15) // GitHub's times are in seconds, and the review must be later than the beat
	_, _, err := t.person.PullRequests.CreateReview(ctx, t.owner, t.name, t.labelled.Number,
		&github.PullRequestReviewRequest{
			Event:    new("COMMENT"),
			Body:     new("One thing."),
			Comments: []*github.DraftReviewComment{{Path: &file, Line: new(1), Body: new("Say " + word + ".")}},
		})
	if err != nil {
		return err
	}
	retry, err := t.say(ctx, "/loop retry")
	if err != nil {
		return err
	}
	pull, err := t.propose(ctx, retry, t.issueItem())
	if err != nil {
		return err
	}
	return errors.Join(
		differs("the follow-up's pull request", pull.Number, t.labelled.Number),
		t.fileHas(ctx, t.workBranch(t.issueItem()), file, word))
}

func (t *story) checkPause(ctx context.Context) error {
	before, err := t.countReplies(ctx)
	if err != nil {
		return err
	}
	paused := t.obey(ctx, "/loop pause", "paused")
	_, staysPaused := t.beat(ctx, dispatched(), "paused")
	resumed := t.obey(ctx, "/loop resume", "idle")
	answered := t.eventually(ctx, func() error {
		after, err := t.countReplies(ctx)
		return errors.Join(err, differs("the number of replies", after-before, 2))
	})
	return errors.Join(paused, staysPaused, resumed, answered)
}

func (t *story) obey(ctx context.Context, comment, wantOutcome string) error {
	e, err := t.say(ctx, comment)
	if err == nil {
		_, err = t.beat(ctx, e, wantOutcome)
	}
	return err
}

func (t *story) countReplies(ctx context.Context) (int, error) {
	comments, _, err := t.person.Issues.ListComments(ctx, t.owner, t.name, t.issue, nil)
	isPersons := func(c *github.IssueComment) bool { return c.GetUser().GetType() != "Bot" }
	return len(slices.DeleteFunc(comments, isPersons)), err
}

// awaitPull reads the issue's pull request until it is as the word says.
func (t *story) awaitPull(ctx context.Context, word string, is func(ghclient.Pull) bool) error {
	return t.eventually(ctx, func() error {
		pull, err := t.readPull(ctx, t.issueItem(), t.labelled.Number)
		if err == nil && !is(pull) {
			return fmt.Errorf("#%d is not %s", pull.Number, word)
		}
		return err
	})
}

func (t *story) checkReady(ctx context.Context) error {
	if !t.labelled.Draft {
		return notTried("the pull request is no draft")
	}
	if err := t.app.MarkReady(ctx, t.labelled); err != nil {
		return err
	}
	return t.awaitPull(ctx, "ready", func(pull ghclient.Pull) bool { return !pull.Draft })
}

func (t *story) checkMergeable(ctx context.Context) error {
	return t.awaitPull(ctx, "known to be mergeable", ghclient.Pull.Mergeable)
}

func (t *story) checkMerge(ctx context.Context) error {
	if t.labelled.Draft && !t.report.hasHeld("ready") {
		return notTried("it needs ready")
	}
	if err := t.merge(ctx, t.labelled.Number); err != nil {
		return err
	}
	if err := t.awaitPull(ctx, "merged", func(pull ghclient.Pull) bool { return pull.Merged }); err != nil {
		return err
	}
	if _, err := t.beat(ctx, dispatched(), "idle"); err != nil {
		return err
	}
	return t.awaitClosed(ctx, t.issue)
}
