package fakegithub

import (
	"net/http"
	"slices"
)

func (s *Server) doBlock(args []string) (string, error) {
	blocked, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	blocker, err := s.numberArg(args[1])
	if err != nil {
		return "", err
	}
	blocked.blockedBy = append(blocked.blockedBy, blocker)
	return "", nil
}

// listBlockers gives closed ones too, as GitHub does.
func (s *Server) listBlockers(r *http.Request, i *issue) reply {
	blockers, more := page(i.blockedBy, r, 30, 100)
	return s.paged(r, render(blockers, s.issueJSON), more)
}

// dependenciesSummary counts the open blockers as blocked_by, and all of them as the total.
func (i *issue) dependenciesSummary() object {
	open := slices.DeleteFunc(slices.Clone(i.blockedBy), func(blocker *issue) bool { return !blocker.open() })
	return object{"blocked_by": len(open), "total_blocked_by": len(i.blockedBy), "blocking": 0, "total_blocking": 0}
}
