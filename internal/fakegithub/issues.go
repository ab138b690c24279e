package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxTitle = 256
	maxBody  = 65536
	maxLabel = 50
	deepPage = 100
)

// An issue may be a pull request, as on GitHub.
type issue struct {
	number                   int
	author, title, body      string
	labels, assignees        []string
	labellings               []labelling
	created, updated, closed time.Time
	reason                   string // why it was closed
	seeded, deleted          bool
	blockedBy                []*issue
	pull                     *pull
}

func (i *issue) open() bool { return i.closed.IsZero() }

func (i *issue) state() string {
	if i.open() {
		return "open"
	}
	return "closed"
}

func (i *issue) close(reason string) {
	if i.open() {
		i.closed = time.Now()
		i.updated = time.Now()
		i.reason = reason
	}
}

// An edit is the fields of a request that creates or changes an issue.
type edit struct {
	Title, Body, State *string
	StateReason        string `json:"state_reason"`
	Labels             *[]string

	by string // who makes it
}

// apply changes nothing if the result would break a limit.
func (e edit) apply(i *issue) error {
	next := *i
	next.title = strings.TrimSpace(*cmp.Or(e.Title, &i.title))
	next.body = *cmp.Or(e.Body, &i.body)
	next.updated = time.Now()
	if e.Labels != nil {
		next.relabel(e.by, withLabels(nil, *e.Labels...))
	}
	if e.State != nil && *e.State == "closed" {
		next.close(cmp.Or(e.StateReason, "completed"))
	} else if e.State != nil {
		next.closed = time.Time{}
		next.reason = ""
	}
	if err := next.checkLimits(); err != nil {
		return err
	}
	*i = next
	return nil
}

func (i *issue) checkLimits() error {
	switch {
	case i.title == "":
		return validationError("title can't be blank")
	case utf8.RuneCountInString(i.title) > maxTitle:
		return validationError("title is too long (maximum is 256 characters)")
	case utf8.RuneCountInString(i.body) > maxBody:
		return validationError("Body is too long (maximum is 65536 characters)")
	case slices.ContainsFunc(i.labels, func(name string) bool { return utf8.RuneCountInString(name) > maxLabel }):
		return validationError("name is too long (maximum is 50 characters)")
	}
	return nil
}

// add numbers a new issue and keeps it.
func (s *Server) add(i *issue, e edit) error {
	e.by = i.author
	if err := e.apply(i); err != nil {
		return err
	}
	i.number = len(s.issues) + 1
	i.created = i.updated
	s.issues = append(s.issues, i)
	return nil
}

// numbered gives the issue or pull request with that number, or nil.
func (s *Server) numbered(number string) *issue {
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(s.issues) {
		return nil
	}
	return s.issues[n-1]
}

// switchedOff reports whether i is an issue in a repository whose issues are off. Pull requests are never off.
func (s *Server) switchedOff(i *issue) bool { return i.pull == nil && !s.settings[allowIssues] }

func issuesDisabled() reply { return refusal(http.StatusGone, "Issues are disabled for this repo") }

func (s *Server) withIssue(handle func(*http.Request, *issue) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		i := s.numbered(r.PathValue("number"))
		switch {
		case i == nil:
			return notFound()
		case i.deleted:
			return refusal(http.StatusGone, "This issue was deleted")
		case s.switchedOff(i):
			return issuesDisabled()
		}
		return handle(r, i)
	}
}

func (s *Server) getIssue(_ *http.Request, i *issue) reply { return found(s.issueJSON(i)) }

func (s *Server) createIssue(r *http.Request) reply {
	var e edit
	if !decode(r, &e) {
		return unreadable()
	}
	if !s.settings[allowIssues] {
		return issuesDisabled()
	}
	if !canPush(caller(r)) {
		e.Labels = nil // GitHub drops them without a word.
	}
	i := &issue{author: caller(r)}
	if err := s.add(i, e); err != nil {
		return invalid("Issue", err)
	}
	return created(s.issueJSON(i))
}

func (s *Server) updateIssue(r *http.Request, i *issue) reply {
	e := edit{by: caller(r)}
	if !decode(r, &e) {
		return unreadable()
	}
	if err := e.apply(i); err != nil {
		return invalid("Issue", err)
	}
	return found(s.issueJSON(i))
}

// listIssues includes pull requests, and in order of creation links to its next page by cursor alone.
func (s *Server) listIssues(r *http.Request) reply {
	s.modelled(r, "state labels since after sort=created sort=updated direction=desc")
	if queryInt(r, "page", 1) >= deepPage {
		return refusal(http.StatusUnprocessableEntity,
			"Pagination with the page parameter is not supported for large datasets, "+
				"please use cursor based pagination (after/before)")
	}
	since, err := sinceOf(r)
	if err != nil {
		return invalid("Issue", err)
	}
	labels := strings.FieldsFunc(r.URL.Query().Get("labels"), func(c rune) bool { return c == ',' })
	after := queryInt(r, "after", len(s.issues)+1)
	issues := s.newestFirst(r, func(i *issue) bool {
		return i.number < after && !i.updated.Before(since) && i.hasLabels(labels) && !s.switchedOff(i)
	})
	if byUpdate(r) {
		return listed(s, r, issues, s.issueJSON)
	}
	issues, more := page(issues, r, 30, 100)
	list := found(render(issues, s.issueJSON))
	if more {
		return list.with("Link", s.nextLink(r, "after", issues[len(issues)-1].number))
	}
	return list
}

// newestFirst gives what is in the state asked for, by default open, and passes keep.
func (s *Server) newestFirst(r *http.Request, keep func(*issue) bool) []*issue {
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	var list []*issue
	for _, i := range slices.Backward(s.issues) {
		inState := state == "all" || state == i.state()
		if !i.deleted && inState && keep(i) {
			list = append(list, i)
		}
	}
	if byUpdate(r) {
		slices.SortStableFunc(list, func(a, b *issue) int { return b.updated.Compare(a.updated) })
	}
	return list
}

func byUpdate(r *http.Request) bool { return r.URL.Query().Get("sort") == "updated" }

// sinceOf reads the since parameter. It takes in its own second, as GitHub's does.
func sinceOf(r *http.Request) (time.Time, error) {
	since, err := time.Parse(time.RFC3339, cmp.Or(r.URL.Query().Get("since"), longAgo))
	if err != nil {
		return since, validationError("The since parameter needs to be in ISO 8601 format")
	}
	return since, nil
}

func (s *Server) issueJSON(i *issue) object {
	o := s.commonJSON(i, "issues").fill(s.apiURL(), "repository_url").fill(orNull(i.reason), "state_reason")
	if i.pull != nil {
		html := fmt.Sprint(s.htmlURL(), "/pull/", i.number)
		url := fmt.Sprint(s.apiURL(), "/pulls/", i.number)
		o["pull_request"] = object{"url": url, "html_url": html}.links(html, "diff patch")
	}
	o["issue_dependencies_summary"] = i.dependenciesSummary()
	return o.links(o["url"].(string), "events labels")
}

// commonJSON gives the fields that issues and pull requests share.
func (s *Server) commonJSON(i *issue, collection string) object {
	url := fmt.Sprint(s.apiURL(), "/", collection, "/", i.number)
	kind := "/issues/"
	if i.pull != nil {
		kind = "/pull/"
	}
	return object{
		"id": i.number, "node_id": fmt.Sprint("I_", i.number), "number": i.number,
		"url": url, "html_url": fmt.Sprint(s.htmlURL(), kind, i.number),
		"title": i.title, "body": orNull(i.body), "state": i.state(), "labels": render(i.labels, s.labelJSON),
		"assignees": render(i.assignees, s.userJSON),
		"user":      s.userJSON(i.author), "author_association": s.association(i.author), "locked": false, "comments": 0,
		"created_at": timestamp(i.created), "updated_at": timestamp(i.updated), "closed_at": timestamp(i.closed),
	}.fill(nil, "assignee milestone").links(url, "comments")
}
