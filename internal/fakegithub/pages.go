package fakegithub

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

func queryInt(r *http.Request, name string, fallback int) int {
	if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil && n > 0 {
		return n
	}
	return fallback
}

// page gives the page of the list that the request's page and per_page select.
func page[T any](list []T, r *http.Request, usual, most int) (entries []T, more bool) {
	size := min(queryInt(r, "per_page", usual), most)
	start := min((min(queryInt(r, "page", 1), len(list)+1)-1)*size, len(list))
	end := min(start+size, len(list))
	return list[start:end], end < len(list)
}

// paged adds a link to the next page, if there is one.
func (s *Server) paged(r *http.Request, body any, more bool) reply {
	if !more {
		return found(body)
	}
	return found(body).with("Link", s.nextLink(r, "page", queryInt(r, "page", 1)+1))
}

// listed answers with one page of an ordinary list.
func listed[T any](s *Server, r *http.Request, list []T, one func(T) object) reply {
	entries, more := page(list, r, 30, 100)
	return s.paged(r, render(entries, one), more)
}

// nextLink names the repository by id, as GitHub's links do.
func (s *Server) nextLink(r *http.Request, param string, value int) string {
	query := r.URL.Query()
	query.Del("page")
	query.Set(param, strconv.Itoa(value))
	_, rest, _ := s.cutRepository(strings.TrimPrefix(r.URL.EscapedPath(), "/repos/"))
	return fmt.Sprintf(`<%s%s%s?%s>; rel="next"`, s.URL(), byID, rest, query.Encode())
}

// render gives a JSON array, also of nothing.
func render[T any](list []T, one func(T) object) []object {
	objects := make([]object, len(list))
	for i, entry := range list {
		objects[i] = one(entry)
	}
	return objects
}

// modelled faults a query that GitHub would act on and the fake would ignore.
// It takes space-separated words: NAME for any value, or NAME=VALUE.
func (s *Server) modelled(r *http.Request, params string) {
	params = " page per_page " + params + " "
	for name, values := range r.URL.Query() {
		if !strings.Contains(params, " "+name+" ") && !strings.Contains(params, " "+name+"="+values[0]+" ") {
			s.fault(r, "the fake does not model "+name+"="+values[0])
		}
	}
}
