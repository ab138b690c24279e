package fakegithub

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	mention = regexp.MustCompile(`(?i)(\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+)?(?:\b([\w-]+/[\w.-]+)#|\B#|https?://[^/\s]+/([\w-]+/[\w.-]+)/issues/)(\d+)\b`)
	code    = regexp.MustCompile("(?s)````.*?````|```.*?```|``.*?``|`[^`]*`|<!--.*?-->")
)

// A reference is a mention of an issue or a pull request of this repository.
type reference struct {
	to     *issue
	closes bool
}

// prose drops the parts of Markdown in which GitHub sees no reference.
func prose(markdown string) string { return code.ReplaceAllString(markdown, "…") }

func (s *Server) references(text string) []reference {
	var refs []reference
	for _, m := range mention.FindAllStringSubmatch(text, -1) {
		repository := m[2] + m[3]
		if to := s.numbered(m[4]); to != nil && (repository == "" || strings.EqualFold(repository, s.name())) {
			refs = append(refs, reference{to, m[1] != ""})
		}
	}
	return refs
}

func (s *Server) refersTo(source, target *issue) bool {
	return slices.ContainsFunc(s.references(prose(source.body)), func(ref reference) bool { return ref.to == target })
}

type event struct {
	at   time.Time
	json object
}

// listTimeline shows labels, comments, and the bodies that now refer to the issue.
func (s *Server) listTimeline(r *http.Request, i *issue) reply {
	s.modelled(r, "")
	if err := s.follow(); err != nil {
		return s.broken(r, err)
	}
	var events []event
	for n, l := range i.labellings {
		events = append(events, event{l.at, s.labellingJSON(n+1, l)})
	}
	for _, c := range s.commentsOn(i) {
		commented := s.commentJSON(c).fill("commented", "event").fill(s.userJSON(c.author), "actor")
		events = append(events, event{c.created, commented})
	}
	for _, source := range s.issues {
		if source != i && !source.deleted && s.refersTo(source, i) {
			events = append(events, event{source.created, s.crossReferenceJSON(source)})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return listed(s, r, events, func(e event) object { return e.json })
}

func (s *Server) labellingJSON(id int, l labelling) object {
	return object{
		"id":         id,
		"node_id":    fmt.Sprint("LE_", id),
		"url":        fmt.Sprint(s.apiURL(), "/issues/events/", id),
		"event":      l.event,
		"actor":      s.userJSON(l.by),
		"label":      object{"name": l.name, "color": "ededed"},
		"created_at": timestamp(l.at),
	}.fill(nil, "commit_id commit_url performed_via_github_app")
}

func (s *Server) crossReferenceJSON(source *issue) object {
	return object{
		"event":  "cross-referenced",
		"actor":  s.userJSON(source.author),
		"source": object{"type": "issue", "issue": s.issueJSON(source)},
	}.fill(timestamp(source.created), "created_at updated_at")
}
