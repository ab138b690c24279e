package fakegithub

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A command's usage says how many arguments it takes.
type command struct {
	usage string
	run   func(args []string) (stdout string, err error)
}

func (s *Server) commands() map[string]command {
	return map[string]command{
		"pulls":          {"", s.doPulls},
		"pull":           {"N", s.doPull},
		"triage":         {"N", s.doTriage},
		"issues":         {"", s.doIssues},
		"issue":          {"N", s.doIssue},
		"statuses":       {"", s.doStatuses},
		"unverified":     {"RANGE", s.doUnverified},
		"calls":          {"", s.doCalls},
		"merge":          {"N [merge|squash|rebase]", s.doMerge},
		"close":          {"N", s.doClose},
		"block":          {"N BY", s.doBlock},
		"reopen":         {"N", s.doReopen},
		"edit":           {"N title|body TEXT", s.doEdit},
		"comment":        {"N USER BODY", s.doComment},
		"comments":       {"N", s.doComments},
		"review":         {"N USER approve|changes|comment BODY", s.doReview},
		"review-comment": {"N USER PATH BODY", s.doReviewComment},
		"check":          {"REF NAME success|failure|pending|cancelled [ANNOTATION]", s.doCheck},
		"review-reply":   {"N USER BODY", s.doReviewReply},
		"job":            {"REF WORKFLOW NAME success|failure|pending|cancelled|skipped [LOG]", s.doJob},
		"await-approval": {"BRANCH", s.doAwaitApproval},
		"open-issue":     {"USER TITLE BODY [LABEL...]", s.doOpenIssue},
		"open-pull":      {"USER BRANCH TITLE BODY", s.doOpenPull},
		"delete-issue":   {"N", s.doDeleteIssue},
		"label":          {"N NAME [USER]", s.doLabel},
		"unlabel":        {"N NAME", s.doUnlabel},
		"variable":       {"NAME VALUE", s.doVariable},
		"run":            {"ID ATTEMPT STATUS", s.doRun},
		"seed":           {"N", s.doSeed},
		"rename":         {"NEW", s.doRename},
		"setting":        {"NAME on|off", s.doSetting},
		"protect":        {"BRANCH [ruleset|signatures|classic-signatures]", s.doProtect},
		"copy":           {"OWNER/NAME public|none|user|organization", s.doCopy},
		"workflow":       {"FILE STATE", s.doWorkflow},
		"unprotect":      {"BRANCH", s.doUnprotect},
		"fail":           {"STATUS METHOD PATHPART [TIMES]", s.doFail},
		"drop-reply":     {"METHOD PATHPART", s.doDropReply},
		"flaky":          {"SEED ONE_IN", s.doFlaky},
		"heal":           {"", s.doHeal},
	}
}

// Do runs one of the commands in the package comment.
func (s *Server) Do(args []string) (stdout string, err error) {
	commands := s.commands()
	if len(args) == 0 || commands[args[0]].run == nil {
		known := slices.Sorted(maps.Keys(commands))
		return "", fmt.Errorf("unknown command %q; use one of %v", strings.Join(args, " "), known)
	}
	name := args[0]
	c := commands[args[0]]
	if !c.takes(len(args) - 1) {
		return "", fmt.Errorf("usage: %s", strings.TrimSpace(name+" "+c.usage))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stdout, err = c.run(slices.Clone(args[1:]))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return stdout, nil
}

func (c command) takes(n int) bool {
	most := len(strings.Fields(c.usage))
	return n >= most-strings.Count(c.usage, "[") && (n <= most || strings.Contains(c.usage, "..."))
}

func (s *Server) doCalls([]string) (string, error) {
	calls := strings.Join(append(s.calls, ""), "\n")
	s.calls = nil
	return calls, nil
}

func positive(arg string) (int, error) {
	n, err := strconv.Atoi(arg)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", arg)
	}
	return n, nil
}
