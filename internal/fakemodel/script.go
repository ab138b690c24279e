package fakemodel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const commands = "say TEXT, write PATH CONTENT, run COMMAND, mcp SERVER TOOL [JSON], error STATUS [TIMES], hang, " +
	"usage IN OUT CACHE_READ CACHE_WRITE, served, requests or bodies"

// Do runs one command of a script test. say, write, run, mcp, error and hang add
// steps; write ends its content with a newline. usage applies to the steps
// added after it. served prints one line, and requests and bodies one line a call.
func (s *Server) Do(args []string) (stdout string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := func(verb string, least int) bool { return len(args) > least && args[0] == verb }
	rest := func(from int) string { return strings.Join(args[from:], " ") }
	n := numbers(args)
	switch {
	case is("say", 1):
		s.add(Step{Text: rest(1)}, 1)
	case is("write", 2):
		s.add(Step{Write: &File{args[1], strings.TrimSuffix(rest(2), "\n") + "\n"}}, 1)
	case is("run", 1):
		s.add(Step{Run: rest(1)}, 1)
	case is("mcp", 2):
		s.add(Step{Server: args[1], Tool: args[2], Args: []byte(rest(3))}, 1)
	case is("hang", 0):
		s.add(Step{Hang: true}, 1)
	case is("error", 1) && isStatusAndTimes(n):
		s.add(Step{Status: int(n[0])}, int(append(n, 1)[1]))
	case is("usage", 4) && len(n) == 4:
		s.usage = Counts{n[0], n[1], n[2], n[3]}
	case is("served", 0):
		return s.describeServed(), nil
	case is("requests", 0):
		return s.describeRequests(), nil
	case is("bodies", 0):
		return s.describeBodies(), nil
	default:
		return "", fmt.Errorf("cannot read the model command %q; use %s", rest(0), commands)
	}
	return "", nil
}

func (s *Server) add(step Step, times int) {
	step.Usage = s.usage
	s.steps = append(s.steps, slices.Repeat([]Step{step}, times)...)
}

// numbers reads a command's arguments as counts, or gives nil if one is not.
func numbers(args []string) []int64 {
	var counts []int64
	for _, arg := range args[min(1, len(args)):] {
		n, err := strconv.ParseUint(arg, 10, 31)
		if err != nil {
			return nil
		}
		counts = append(counts, int64(n))
	}
	return counts
}

func (s *Server) describeServed() string {
	c := s.served
	return fmt.Sprintf("input=%d output=%d cache_read=%d cache_write=%d tokens=%d\n",
		c.Input, c.Output, c.CacheRead, c.CacheWrite, c.Input+c.CacheWrite+c.Output)
}

func (s *Server) describeBodies() string {
	var out strings.Builder
	for _, r := range s.requests {
		fmt.Fprintf(&out, "%s\n", r.Body)
	}
	return out.String()
}

func (s *Server) describeRequests() string {
	var out strings.Builder
	for _, r := range s.requests {
		fmt.Fprintf(&out, "%s model=%s limit=%d tools=%s\n", r.Path, r.Model, r.Limit, strings.Join(r.Tools, ","))
	}
	return out.String()
}

// isStatusAndTimes is true of an HTTP error status, alone or followed by a count.
func isStatusAndTimes(numbers []int64) bool {
	if len(numbers) != 1 && len(numbers) != 2 {
		return false
	}
	return numbers[0] >= 400 && numbers[0] <= 599
}
