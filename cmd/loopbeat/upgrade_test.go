package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestReleasedLoopCarriesOn plays the stories in testdata/upgrade, in which a released program hands a loop to this
// one. Each is played with an open base, and with a protected one, under which the record is on a state branch already. They have:
//
//	$RELEASED        the released program
//	[protected]      holds when the story is to protect the base
//	keeps-json FILE  fails unless stdout has all that the JSON in FILE has; see lostFromJSON
func TestReleasedLoopCarriesOn(t *testing.T) {
	program := releasedPath(t, "loopbeat")
	for _, base := range []string{"open", "protected"} {
		t.Run(base, func(t *testing.T) {
			t.Parallel()
			p := params(t, "testdata/upgrade")
			setUp := p.Setup
			p.Setup = func(env *testscript.Env) error {
				err := setUp(env)
				env.Setenv("RELEASED", program)
				return err
			}
			p.Condition = func(name string) (bool, error) {
				if name == "protected" {
					return base == name, nil
				}
				return condition(name)
			}
			p.Cmds["keeps-json"] = keepsJSON
			testscript.Run(t, p)
		})
	}
}

func keepsJSON(ts *testscript.TestScript, _ bool, args []string) {
	var before, now any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &before))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &now))
	if lost := lostFromJSON("", before, now); len(lost) > 0 {
		ts.Fatalf("the output differs from the released program's:\n%s", strings.Join(lost, "\n"))
	}
}

// exactKey matches the keys whose text programs act on.
var exactKey = regexp.MustCompile(`\.(id|item|loop|status|outcome|branch|time|schema)$`)

// lostFromJSON lists what now lacks of before. Objects and lists may grow. Text for people may be reworded, but not
// emptied.
func lostFromJSON(path string, before, now any) []string {
	changed := []string{fmt.Sprintf("%s was %v and is %v", path, before, now)}
	if reflect.TypeOf(before) != reflect.TypeOf(now) {
		return changed
	}
	var lost []string
	switch before := before.(type) {
	case map[string]any:
		for key, value := range before {
			kept, ok := now.(map[string]any)[key]
			if !ok {
				lost = append(lost, path+"."+key+" has gone")
				continue
			}
			lost = append(lost, lostFromJSON(path+"."+key, value, kept)...)
		}
	case []any:
		list := now.([]any)
		if len(list) < len(before) {
			return changed
		}
		for i, value := range before {
			lost = append(lost, lostFromJSON(fmt.Sprintf("%s[%d]", path, i), value, list[i])...)
		}
	case string:
		emptied := before != "" && now == ""
		if emptied || exactKey.MatchString(path) && before != now {
			return changed
		}
	default:
		if before != now {
			return changed
		}
	}
	return lost
}
