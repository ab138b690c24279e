package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A comment is on an issue, or in the conversation of a pull request.
type comment struct {
	id               int
	on               *issue
	author, body     string
	created, updated time.Time
}

func (c *comment) write(body string) error {
	switch {
	case strings.TrimSpace(body) == "":
		return validationError("Body cannot be blank")
	case utf8.RuneCountInString(body) > maxBody:
		return validationError("Body is too long (maximum is 65536 characters)")
	}
	c.body = body
	c.updated = time.Now()
	c.on.updated = c.updated
	return nil
}

func (s *Server) addComment(i *issue, author, body string) (*comment, error) {
	c := &comment{on: i, author: author}
	if err := c.write(body); err != nil {
		return nil, err
	}
	s.lastID++
	c.id = s.lastID
	c.created = c.updated
	s.comments = append(s.comments, c)
	return c, nil
}

func (s *Server) commentsOn(i *issue) []*comment {
	return slices.DeleteFunc(slices.Clone(s.comments), func(c *comment) bool { return c.on != i })
}

func (s *Server) listComments(r *http.Request, i *issue) reply {
	s.modelled(r, "")
	return listed(s, r, s.commentsOn(i), s.commentJSON)
}

func (s *Server) listAllComments(r *http.Request) reply {
	s.modelled(r, "since sort=created direction=asc")
	since, err := sinceOf(r)
	if err != nil {
		return invalid("IssueComment", err)
	}
	return listed(s, r, slices.DeleteFunc(slices.Clone(s.comments), func(c *comment) bool {
		return c.updated.Before(since) || c.on.deleted || s.switchedOff(c.on)
	}), s.commentJSON)
}

func (s *Server) createComment(r *http.Request, i *issue) reply {
	var request struct{ Body string }
	if !decode(r, &request) {
		return unreadable()
	}
	c, err := s.addComment(i, caller(r), request.Body)
	if err != nil {
		return invalid("IssueComment", err)
	}
	return created(s.commentJSON(c))
}

// withComment admits a comment's author, and those who may push.
func (s *Server) withComment(handle func(*http.Request, *comment) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		at := slices.IndexFunc(s.comments, func(c *comment) bool {
			return strconv.Itoa(c.id) == r.PathValue("id") && !c.on.deleted
		})
		switch {
		case at < 0:
			return notFound()
		case s.comments[at].author != caller(r) && !canPush(caller(r)):
			return forbidden()
		}
		return handle(r, s.comments[at])
	}
}

func (s *Server) updateComment(r *http.Request, c *comment) reply {
	var request struct{ Body string }
	if !decode(r, &request) {
		return unreadable()
	}
	if err := c.write(request.Body); err != nil {
		return invalid("IssueComment", err)
	}
	return found(s.commentJSON(c))
}

func (s *Server) deleteComment(_ *http.Request, c *comment) reply {
	s.comments = slices.DeleteFunc(s.comments, func(other *comment) bool { return other == c })
	return reply{status: http.StatusNoContent}
}

func (s *Server) commentJSON(c *comment) object {
	return object{
		"id":                 c.id,
		"node_id":            fmt.Sprint("IC_", c.id),
		"body":               c.body,
		"user":               s.userJSON(c.author),
		"author_association": s.association(c.author),
		"url":                fmt.Sprint(s.apiURL(), "/issues/comments/", c.id),
		"issue_url":          fmt.Sprint(s.apiURL(), "/issues/", c.on.number),
		"html_url":           fmt.Sprint(s.htmlURL(), "/issues/", c.on.number, "#issuecomment-", c.id),
		"created_at":         timestamp(c.created),
		"updated_at":         timestamp(c.updated),
	}
}

func (s *Server) doComment(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err == nil {
		_, err = s.addComment(i, args[1], args[2])
	}
	return "", err
}

func (s *Server) doComments(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	var out strings.Builder
	for _, c := range s.commentsOn(i) {
		fmt.Fprintln(&out, c.author, strings.ReplaceAll(c.body, "\n", `\n`))
	}
	return out.String(), err
}
