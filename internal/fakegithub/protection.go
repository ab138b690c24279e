package fakegithub

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const protectionHook = `#!/bin/sh
case " $PROTECTED_REFS " in *" $1 "*)
	echo "error: GH006: Protected branch update failed for $1."
	echo "error: Changes must be made through a pull request."
	exit 1
esac
`

func (s *Server) protectedRefs() string {
	var refs []string
	for branch := range s.protected {
		refs = append(refs, "refs/heads/"+branch)
	}
	return strings.Join(refs, " ")
}

func (s *Server) doProtect(args []string) (string, error) {
	s.protected[args[0]] = true
	return "", nil
}

func (s *Server) doUnprotect(args []string) (string, error) {
	if !s.protected[args[0]] {
		return "", fmt.Errorf("%s is not protected", args[0])
	}
	delete(s.protected, args[0])
	return "", nil
}

// rewordRefusals puts GitHub's reason in the report of a push, since a hook
// cannot choose its own. The report is packets, within packets of side band 1.
func rewordRefusals(packets []byte) []byte {
	var out []byte
	for len(packets) >= 4 {
		size, err := strconv.ParseUint(string(packets[:4]), 16, 16)
		if err != nil || size <= 4 || int(size) > len(packets) {
			break
		}
		data := packets[4:size]
		if data[0] == 1 {
			data = append([]byte{1}, rewordRefusals(data[1:])...)
		} else if bytes.HasPrefix(data, []byte("ng ")) {
			data = bytes.Replace(data, []byte(" hook declined"), []byte(" protected branch hook declined"), 1)
		}
		out = fmt.Appendf(out, "%04x%s", len(data)+4, data)
		packets = packets[size:]
	}
	return append(out, packets...)
}
