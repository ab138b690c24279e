package fakegithub

import (
	"fmt"
	"strings"
	"time"
)

// These are the commands with which people read and handle issues and pull requests.

func (s *Server) doIssues([]string) (string, error) {
	var out strings.Builder
	for _, i := range s.issues {
		if i.pull == nil && !i.seeded && !i.deleted {
			fmt.Fprintf(&out, "#%d %s [%s] %s\n", i.number, i.state(), strings.Join(i.labels, ","), i.title)
		}
	}
	return out.String(), nil
}

func (s *Server) doPulls([]string) (string, error) {
	err := s.follow()
	var out strings.Builder
	for _, i := range s.issues {
		if i.pull != nil && !i.seeded {
			fmt.Fprintf(&out, "#%d %s %s %s\n", i.number, i.pullState(), i.pull.branch, i.title)
		}
	}
	return out.String(), err
}

func (i *issue) pullState() string {
	switch {
	case !i.pull.merged.IsZero():
		return "merged"
	case i.open() && i.pull.draft:
		return "draft"
	}
	return i.state()
}

func (s *Server) doIssue(args []string) (string, error) { return show(s.issueArg(args[0])) }
func (s *Server) doPull(args []string) (string, error)  { return show(s.pullArg(args[0])) }

func show(i *issue, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return i.title + "\n\n" + strings.TrimSuffix(i.body, "\n") + "\n", nil
}

func (s *Server) doOpenIssue(args []string) (string, error) {
	if !s.settings[allowIssues] {
		return "", validationError("Issues are disabled for this repo")
	}
	i := &issue{author: args[0]}
	err := s.add(i, edit{Title: &args[1], Body: &args[2], Labels: new(args[3:])})
	return fmt.Sprintf("#%d\n", i.number), err
}

func (s *Server) doOpenPull(args []string) (string, error) {
	i, err := s.openPull(args[0], args[2], args[3], &pull{branch: args[1], base: defaultBranch})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("#%d\n", i.number), nil
}

func (s *Server) doClose(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	if !i.open() {
		return "", fmt.Errorf("#%d is not open", i.number)
	}
	i.close("completed")
	return "", nil
}

func (s *Server) doReopen(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	if !s.canReopen(i) {
		return "", fmt.Errorf("#%d is open, merged or without its branch", i.number)
	}
	return "", edit{State: new("open")}.apply(i)
}

func (s *Server) canReopen(i *issue) bool {
	if i.open() {
		return false
	}
	if i.pull == nil {
		return true
	}
	return i.pull.merged.IsZero() && s.git.commit("refs/heads/"+i.pull.branch) != ""
}

func (s *Server) doEdit(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	e, ok := map[string]edit{"title": {Title: &args[2]}, "body": {Body: &args[2]}}[args[1]]
	if !ok {
		return "", fmt.Errorf("there is no field %q; use title or body", args[1])
	}
	return "", e.apply(i)
}

func (s *Server) doDeleteIssue(args []string) (string, error) {
	i, err := s.issueArg(args[0])
	if err == nil {
		i.deleted = true
	}
	return "", err
}

func (s *Server) doLabel(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	return "", i.label(append(args, maintainer)[2], args[1])
}

func (s *Server) doUnlabel(args []string) (string, error) {
	i, err := s.numberArg(args[0])
	if err != nil {
		return "", err
	}
	return "", i.unlabel(args[1])
}

// doSeed makes every second entry a pull request, and closes every third.
func (s *Server) doSeed(args []string) (string, error) {
	count, err := positive(args[0])
	then := time.Now().AddDate(-1, 0, 0)
	for n := range count {
		i := &issue{number: len(s.issues) + 1, author: "passer-by", seeded: true, created: then, updated: then}
		i.title = fmt.Sprint("Unrelated ", i.number)
		if n%2 == 1 {
			i.pull = &pull{
				branch:     fmt.Sprint("patch-", i.number),
				base:       defaultBranch,
				head:       noCommit,
				baseCommit: noCommit,
				fork:       i.author,
			}
		}
		if n%3 == 2 {
			i.closed = then
		}
		s.issues = append(s.issues, i)
	}
	return "", err
}

// numberArg finds an issue or a pull request.
func (s *Server) numberArg(arg string) (*issue, error) {
	i := s.numbered(arg)
	if i == nil || i.deleted {
		return nil, fmt.Errorf("there is no #%s", arg)
	}
	err := s.follow()
	return i, err
}

func (s *Server) issueArg(arg string) (*issue, error) {
	i, err := s.numberArg(arg)
	if err == nil && i.pull != nil {
		return nil, fmt.Errorf("#%s is a pull request", arg)
	}
	return i, err
}

func (s *Server) pullArg(arg string) (*issue, error) {
	i, err := s.numberArg(arg)
	if err == nil && i.pull == nil {
		return nil, fmt.Errorf("#%s is an issue", arg)
	}
	return i, err
}
