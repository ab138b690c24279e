package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A review may hold one comment on a line, which shares its id.
type review struct {
	id, pull, replyTo           int
	author, state, body, commit string
	path, remark                string
	submitted                   time.Time
}

func (s *Server) doReview(args []string) (string, error) {
	states := map[string]string{"approve": "APPROVED", "changes": "CHANGES_REQUESTED", "comment": "COMMENTED"}
	state, ok := states[args[2]]
	if !ok {
		return "", fmt.Errorf("there is no verdict %q; use approve, changes or comment", args[2])
	}
	return "", s.submit(args[0], review{author: args[1], state: state, body: args[3]})
}

// doReviewComment also makes a review with no text, as GitHub does.
func (s *Server) doReviewComment(args []string) (string, error) {
	if args[2] == "" || args[3] == "" {
		return "", validationError("Path and body cannot be blank")
	}
	return "", s.submit(args[0], review{author: args[1], state: "COMMENTED", path: args[2], remark: args[3]})
}

func (s *Server) doReviewReply(args []string) (string, error) {
	i, err := s.pullArg(args[0])
	if err != nil {
		return "", err
	}
	for _, first := range slices.Backward(i.pull.reviews) {
		if first.path != "" && first.replyTo == 0 {
			v := review{author: args[1], state: "COMMENTED", path: first.path, remark: args[2], replyTo: first.id}
			return "", s.submit(args[0], v)
		}
	}
	return "", fmt.Errorf("#%s has no thread; start one with review-comment", args[0])
}

// submit waits for a new second, since no person reviews in the second of a beat.
func (s *Server) submit(number string, v review) error {
	i, err := s.pullArg(number)
	if err != nil {
		return err
	}
	if !s.justReviewed {
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	s.lastID++
	s.justReviewed = true
	i.updated = time.Now()
	v.id = s.lastID
	v.pull = i.number
	v.commit = i.pull.head
	v.submitted = i.updated
	i.pull.reviews = append(i.pull.reviews, v)
	return nil
}

func (s *Server) listReviews(r *http.Request, i *issue) reply {
	s.modelled(r, "")
	return listed(s, r, i.pull.reviews, func(v review) object {
		return s.reviewJSON(v, v.body).fill(v.state, "state").fill(timestamp(v.submitted), "submitted_at")
	})
}

func (s *Server) listReviewComments(r *http.Request, i *issue) reply {
	s.modelled(r, "")
	onLines := slices.DeleteFunc(slices.Clone(i.pull.reviews), func(v review) bool { return v.path == "" })
	return listed(s, r, onLines, func(v review) object {
		o := s.reviewJSON(v, v.remark)
		o["url"] = fmt.Sprint(s.apiURL(), "/pulls/comments/", v.id)
		o["path"] = v.path
		o["diff_hunk"] = "@@ -0,0 +1 @@\n+the first line of " + v.path
		if v.replyTo != 0 {
			o["in_reply_to_id"] = v.replyTo
		}
		o["pull_request_review_id"] = v.id
		o["original_commit_id"] = v.commit
		return o.fill(1, "line original_line").fill(timestamp(v.submitted), "created_at updated_at")
	})
}

// reviewJSON gives the fields that a review and its comment share.
func (s *Server) reviewJSON(v review, body string) object {
	html := fmt.Sprint(s.htmlURL(), "/pull/", v.pull)
	return object{
		"id": v.id, "node_id": fmt.Sprint("PRR_", v.id), "body": body, "commit_id": v.commit,
		"user": s.userJSON(v.author), "author_association": s.association(v.author),
		"html_url": html, "pull_request_url": fmt.Sprint(s.apiURL(), "/pulls/", v.pull),
		"_links": object{}.fill(object{"href": html}, "self html pull_request"),
	}
}
