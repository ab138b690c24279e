package fakegithub

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A pull is what a pull request has beyond an issue.
type pull struct {
	branch, base     string
	head, baseCommit string // these follow the branches while it is open
	fork             string // the owner of the fork it comes from, if any
	draft            bool
	merged           time.Time
	mergeCommit      string
	reviews          []review
	reviewers        []string // who has been asked: logins, and teams as ORG/TEAM
}

// follow brings open pull requests up to date with the real branches, and
// closes those whose branch has gone.
func (s *Server) follow() error {
	if !slices.ContainsFunc(s.issues, (*issue).followsBranch) {
		return nil
	}
	branches, err := s.git.branches()
	if err != nil {
		return err
	}
	for _, i := range s.issues {
		if !i.followsBranch() {
			continue
		}
		p := i.pull
		if branches[p.branch] == "" || branches[p.base] == "" {
			i.close("")
			continue
		}
		p.baseCommit = branches[p.base]
		if p.head != branches[p.branch] {
			p.head = branches[p.branch]
			i.updated = time.Now()
			err = errors.Join(err, s.publishHead(i))
		}
	}
	return err
}

func (i *issue) followsBranch() bool { return i.pull != nil && i.pull.fork == "" && i.open() }

// publishHead sets the ref that outlives the branch.
func (s *Server) publishHead(i *issue) error {
	_, err := s.git.run("update-ref", fmt.Sprintf("refs/pull/%d/head", i.number), i.pull.head)
	return err
}

func (s *Server) withPull(handle func(*http.Request, *issue) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		if err := s.follow(); err != nil {
			return s.broken(r, err)
		}
		if i := s.numbered(r.PathValue("number")); i != nil && i.pull != nil {
			return handle(r, i)
		}
		return notFound()
	}
}

// getPull alone says whether it can be merged: replies to writes never know yet.
func (s *Server) getPull(r *http.Request, i *issue) reply {
	o := s.fullPullJSON(i)
	if p := i.pull; i.open() && p.fork == "" && s.settings[knowMergeability] {
		clean, err := s.git.mergesCleanly(p.baseCommit, p.head)
		if err != nil {
			return s.broken(r, err)
		}
		o["mergeable"] = clean
		o["mergeable_state"] = "dirty"
		if clean {
			o["mergeable_state"] = "clean"
		}
	}
	return found(o)
}

func (s *Server) listPulls(r *http.Request) reply {
	s.modelled(r, "state head base sort=created sort=updated direction=desc")
	if err := s.follow(); err != nil {
		return s.broken(r, err)
	}
	owner, branch, byHead := strings.Cut(r.URL.Query().Get("head"), ":") // Without an owner, GitHub ignores it.
	base := r.URL.Query().Get("base")
	matching := s.newestFirst(r, func(i *issue) bool {
		p := i.pull
		if p == nil {
			return false
		}
		intoBase := base == "" || base == p.base
		fromHead := strings.EqualFold(owner, s.headOwner(p)) && branch == p.branch
		return intoBase && (!byHead || fromHead)
	})
	pulls, more := page(matching, r, 30, 100)
	return s.paged(r, render(pulls, s.pullJSON), more)
}

func (s *Server) createPull(r *http.Request) reply {
	var request struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	switch {
	case !decode(r, &request):
		return unreadable()
	case caller(r) == actionsBot && !s.actionsMayOpenPulls():
		return refusal(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case request.Draft && !s.settings[allowDrafts]:
		return refusal(http.StatusUnprocessableEntity, "Draft pull requests are not supported in this repository.")
	}
	p := &pull{branch: strings.TrimPrefix(request.Head, s.owner()+":"), base: request.Base, draft: request.Draft}
	i, err := s.openPull(caller(r), request.Title, request.Body, p)
	if err != nil {
		return s.invalidPull(r, err)
	}
	return created(s.fullPullJSON(i))
}

// A missingBranch is the field, head or base, that names no branch.
type missingBranch string

func (m missingBranch) Error() string { return "the " + string(m) + " branch does not exist" }

func (s *Server) invalidPull(r *http.Request, err error) reply {
	refused := invalid("PullRequest", err)
	if field, ok := errors.AsType[missingBranch](err); ok {
		refused.body.(object)["errors"] = []object{{"resource": "PullRequest", "field": field, "code": "invalid"}}
	} else if !errors.As(err, new(validationError)) {
		return s.broken(r, err)
	}
	return refused
}

func (s *Server) openPull(author, title, body string, p *pull) (*issue, error) {
	if err := s.follow(); err != nil {
		return nil, err
	}
	branches, err := s.git.branches()
	if err != nil {
		return nil, err
	}
	p.head = branches[p.branch]
	p.baseCommit = branches[p.base]
	if err := s.checkPull(p); err != nil {
		return nil, err
	}
	i := &issue{author: author, pull: p}
	if err := s.add(i, edit{Title: &title, Body: &body}); err != nil {
		return nil, err
	}
	return i, s.publishHead(i)
}

func (s *Server) checkPull(p *pull) error {
	twin := func(i *issue) bool {
		return i.pull != nil && i.open() && i.pull.fork == "" && i.pull.branch == p.branch && i.pull.base == p.base
	}
	switch {
	case p.head == "":
		return missingBranch("head")
	case p.baseCommit == "":
		return missingBranch("base")
	case slices.ContainsFunc(s.issues, twin):
		return validationError(fmt.Sprintf("A pull request already exists for %s:%s.", s.owner(), p.branch))
	}
	ahead, err := s.git.run("rev-list", "--count", p.baseCommit+".."+p.head)
	if ahead == "0" {
		return validationError(fmt.Sprintf("No commits between %s and %s", p.base, p.branch))
	}
	return err
}

func (s *Server) updatePull(r *http.Request, i *issue) reply {
	var e edit
	if !decode(r, &e) {
		return unreadable()
	}
	if e.State != nil && !i.pull.merged.IsZero() {
		return invalid("PullRequest", validationError("state cannot be changed. The pull request has been merged."))
	}
	if err := e.apply(i); err != nil {
		return invalid("PullRequest", err)
	}
	return found(s.fullPullJSON(i))
}

func (s *Server) headOwner(p *pull) string {
	if p.fork != "" {
		return p.fork
	}
	return s.owner()
}

// pullJSON is a pull request as lists show it: without "merged", for one.
func (s *Server) pullJSON(i *issue) object {
	p := i.pull
	base := s.repositoryJSON(repositoryID, s.name())
	head := base
	if p.fork != "" {
		head = s.repositoryJSON(forkID, p.fork+"/r")
	}
	o := s.commonJSON(i, "pulls")
	url := o["url"].(string)
	o["head"] = object{
		"label": s.headOwner(p) + ":" + p.branch,
		"ref":   p.branch,
		"sha":   p.head,
		"repo":  head,
		"user":  head["owner"],
	}
	o["base"] = object{
		"label": s.owner() + ":" + p.base,
		"ref":   p.base,
		"sha":   p.baseCommit,
		"repo":  base,
		"user":  base["owner"],
	}
	o["node_id"] = pullNode(i)
	o["draft"] = p.draft
	o["merged_at"] = timestamp(p.merged)
	o["merge_commit_sha"] = orNull(p.mergeCommit)
	o["auto_merge"] = nil
	const linked = "comments commits html issue review_comment review_comments self statuses"
	o["_links"] = object{}.fill(object{"href": url}, linked)
	return o.links(url, "commits diff issue patch review_comment review_comments statuses")
}

func (s *Server) fullPullJSON(i *issue) object {
	return s.pullJSON(i).
		fill(!i.pull.merged.IsZero(), "merged").
		fill("unknown", "mergeable_state").
		fill(false, "maintainer_can_modify").
		fill(nil, "mergeable merged_by").
		fill(0, "additions changed_files commits deletions review_comments")
}
