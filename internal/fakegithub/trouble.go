package fakegithub

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const rateLimitPage = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"

// A failure is what goes wrong with one request. The zero value is nothing.
type failure struct {
	status  int  // the request is refused with this
	limited bool // as a rate limit
	lost    bool // the request is acted on, and its reply lost
}

func (m failure) reply() reply {
	switch {
	case m.limited:
		limit := refusal(m.status, "You have exceeded a secondary rate limit. "+
			"Please wait a few minutes before you try again.")
		limit.body.(object)["documentation_url"] = rateLimitPage
		return limit.with("Retry-After", "0")
	case m.status >= http.StatusInternalServerError:
		return refusal(m.status, "Server Error").with("Retry-After", "0")
	case m.status == http.StatusUnauthorized:
		return refusal(m.status, "Bad credentials")
	case m.status == http.StatusForbidden:
		return forbidden()
	}
	return refusal(m.status, http.StatusText(m.status))
}

// trouble is the failures that a test has asked for.
type trouble struct {
	planned []*plan
	dice    *rand.Rand
	oneIn   int
}

type plan struct {
	failure
	method, pathPart string
	times            int
}

// next uses up the earliest plan that the request matches.
func (t *trouble) next(r *http.Request) failure {
	for _, p := range t.planned {
		if p.times > 0 && p.method == r.Method && strings.Contains(r.URL.Path, p.pathPart) {
			p.times--
			return p.failure
		}
	}
	return failure{}
}

func (t *trouble) roll() failure {
	if t.dice == nil || t.dice.IntN(t.oneIn) != 0 {
		return failure{}
	}
	kinds := []failure{
		{status: http.StatusInternalServerError},
		{status: http.StatusForbidden, limited: true},
		{status: http.StatusTooManyRequests, limited: true},
		{lost: true},
	}
	return kinds[t.dice.IntN(len(kinds))]
}

func (t *trouble) plan(m failure, method, pathPart string, times int) error {
	if known := []string{"GET", "POST", "PATCH", "PUT", "DELETE"}; !slices.Contains(known, method) {
		return fmt.Errorf("there is no method %q; use one of %v", method, known)
	}
	t.planned = append(t.planned, &plan{m, method, pathPart, times})
	return nil
}

func (s *Server) doFail(args []string) (string, error) {
	status, err := strconv.Atoi(args[0])
	if err != nil || status < 400 || status > 599 {
		return "", fmt.Errorf("%q is not a failure; use a status from 400 to 599", args[0])
	}
	times, err := positive(append(args, "1")[3])
	if err != nil {
		return "", err
	}
	m := failure{status: status, limited: status == http.StatusTooManyRequests}
	return "", s.trouble.plan(m, args[1], args[2], times)
}

func (s *Server) doDropReply(args []string) (string, error) {
	return "", s.trouble.plan(failure{lost: true}, args[0], args[1], 1)
}

func (s *Server) doFlaky(args []string) (string, error) {
	seed, err := strconv.ParseUint(args[0], 10, 64)
	if err != nil {
		return "", fmt.Errorf("the seed %q is not a whole number", args[0])
	}
	oneIn, err := positive(args[1])
	if err != nil {
		return "", err
	}
	s.trouble.dice = rand.New(rand.NewPCG(seed, 0))
	s.trouble.oneIn = oneIn
	return "", nil
}

func (s *Server) doHeal([]string) (string, error) {
	s.trouble = trouble{}
	return "", nil
}
