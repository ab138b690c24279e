package fakegithub

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The hook obeys the first of PROTECTIONS, each RULE:BRANCH, that covers the ref.
const protectionHook = `#!/bin/sh
set -f
for protection in $PROTECTIONS; do
	case $1 in refs/heads/${protection#*:}) ;; *) continue ;; esac
	case ${protection%%:*} in
	classic)
		echo "error: GH006: Protected branch update failed for $1."
		echo "error: Changes must be made through a pull request." ;;
	ruleset)
		echo "error: GH013: Repository rule violations found for $1."
		echo "- Changes must be made through a pull request." ;;
	*signatures)
		case $3 in *[!0]*) ;; *) exit 0 ;; esac
		# A new branch answers only for the commits that no other branch has.
		case $2 in *[!0]*) known=$2 ;; *) known=--branches ;; esac
		unsigned=
		for commit in $(git rev-list $3 --not $known); do
			[ -e ` + verifiedDir + `/$commit ] || unsigned=$commit
		done
		[ -n "$unsigned" ] || exit 0
		if [ ${protection%%:*} = signatures ]; then
			echo "error: GH013: Repository rule violations found for $1."
			echo "- Commits must have verified signatures."
		else
			echo "error: GH006: Protected branch update failed for $1."
			echo "error: Commits must have valid signatures."
		fi ;;
	esac
	exit 1
done
`

const (
	classic           = "classic"
	classicSignatures = "classic-signatures"
	everyBranch       = "*"
)

// protections maps a branch, or everyBranch, to its rule.
type protections map[string]string

// String lists them for the hook, a branch's own rule before that of every branch.
func (p protections) String() string {
	var list []string
	for branch, rule := range p {
		if branch != everyBranch {
			list = append(list, rule+":"+branch)
		}
	}
	if rule := p[everyBranch]; rule != "" {
		list = append(list, rule+":"+everyBranch)
	}
	return strings.Join(list, " ")
}

func (p protections) isClassic(branch string) bool { return strings.HasPrefix(p.of(branch), classic) }

func (p protections) reason(ref string) string {
	if p.isClassic(strings.TrimPrefix(ref, "refs/heads/")) {
		return "protected branch hook declined"
	}
	return "push declined due to repository rule violations"
}

func (s *Server) doProtect(args []string) (string, error) {
	rule := append(args, classic)[1]
	isKnown := rule == "ruleset" || rule == "signatures" || rule == classicSignatures
	if len(args) > 1 && !isKnown {
		return "", fmt.Errorf("there is no rule %q; use ruleset or signatures, or classic-signatures", rule)
	}
	s.protected[args[0]] = rule
	return "", s.git.addProtectionHook()
}

// addProtectionHook waits for the first rule, since the hook costs a process for each ref of each push.
func (g *bareRepo) addProtectionHook() error {
	hook := filepath.Join(g.dir, "hooks", "update")
	if _, err := os.Stat(hook); err == nil {
		return nil
	}
	return os.WriteFile(hook, []byte(protectionHook), 0o755)
}

func (s *Server) doUnprotect(args []string) (string, error) {
	if s.protected[args[0]] == "" {
		return "", fmt.Errorf("%s is not protected", args[0])
	}
	delete(s.protected, args[0])
	return "", nil
}

// reword puts GitHub's reason in the report of a push, since a hook
// cannot choose its own. The report is packets, within packets of side band 1.
func (p protections) reword(packets []byte) []byte {
	var out []byte
	for len(packets) >= 4 {
		size, err := strconv.ParseUint(string(packets[:4]), 16, 16)
		if err != nil || size <= 4 || int(size) > len(packets) {
			break
		}
		data := packets[4:size]
		if data[0] == 1 {
			data = append([]byte{1}, p.reword(data[1:])...)
		} else if report, ok := bytes.CutPrefix(data, []byte("ng ")); ok {
			ref, _, _ := strings.Cut(string(report), " ")
			data = bytes.Replace(data, []byte("hook declined"), []byte(p.reason(ref)), 1)
		}
		out = fmt.Appendf(out, "%04x%s", len(data)+4, data)
		packets = packets[size:]
	}
	return append(out, packets...)
}
