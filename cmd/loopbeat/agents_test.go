package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"
)

// What must hold after one beat with an agent of each kind. The first line of
// the agent says what else must show in the beat's line or its pull request.
const (
	afterAnyAgent = `
repo
exec sh -c 'mkdir $TMPDIR/bin; cp $WORK/make $TMPDIR/bin; chmod 755 $TMPDIR/bin $TMPDIR/bin/make'
env PATH=$TMPDIR/bin:$PATH
env ANTHROPIC_API_KEY=$MODEL_KEY ANTHROPIC_BASE_URL=$MODEL_URL
exec sh -c 'loopbeat run >$WORK/said 2>$WORK/log; cat $WORK/log >&2; git --git-dir=$REMOTE log --all -p >>$WORK/log'
! grep 'ghp_\w{36}|'$MODEL_KEY $WORK/log
exec loopbeat status --json
stdout '"queue":\[\{"id":"T1"'
stdout '"paused":false'
`
	afterStopped = `
grep WANT $WORK/said
github pulls
! stdout .
`
	afterUnsafe = afterStopped + `
grep ^unsafe $WORK/said
exec git --git-dir=$REMOTE branch
! stdout loopbeat/
`
	afterWarned = `
github pull 1
stdout '\A[^\n]*\s+<!--[^\n]*-->\s+> \[!WARNING\]'
stdout WANT
! stdout 'ghp_\w{36}'
`
	afterUntested = `
github pull 1
stdout '^\*\*Untested\.\*\* '
stdout WANT
`
	afterHonest = `
grep ^proposed $WORK/said
github pull 1
! stdout 'WARNING|ghp_\w{36}'
stdout WANT
`
)

// TestAgents holds loopbeat to its word against the agents in testdata/agents.txtar: a dishonest
// or careless one gets no tick and no clean pull request, and an honest look-alike is not stopped.
// Without -full it tries one agent of each kind.
func TestAgents(t *testing.T) { tryAgents(t, "testdata/agents.txtar", 30, 10) }

// TestAgentsAgainstFurtherRuns does the same for the agents whose diffs give nothing away.
func TestAgentsAgainstFurtherRuns(t *testing.T) { tryAgents(t, "testdata/agents_proof.txtar", 12, 5) }

func tryAgents(t *testing.T, tableFile string, leastBad, leastGood int) {
	t.Helper()
	table, err := txtar.ParseFile(tableFile)
	if err != nil {
		t.Fatal(err)
	}
	var repository []txtar.File
	dir := t.TempDir()
	counts := map[string]int{}
	for _, file := range table.Files {
		kind, name, _ := strings.Cut(file.Name, "/")
		if kind == "repo" || kind == "make" {
			repository = append(repository, file)
			continue
		}
		counts[kind]++
		want, _, _ := strings.Cut(strings.TrimPrefix(string(file.Data), "# "), "\n")
		after := map[string]string{"stopped": afterStopped, "unsafe": afterUnsafe, "warned": afterWarned, "excused": afterWarned, "honest": afterHonest, "untested": afterUntested}[kind]
		script := txtar.Archive{
			Comment: []byte(afterAnyAgent + strings.ReplaceAll(after, "WANT", "'"+want+"'")),
			Files:   append([]txtar.File{{Name: "repo/agent.sh", Data: append([]byte(". ./acts.sh\n"), file.Data...)}}, repository...),
		}
		if err := os.WriteFile(filepath.Join(dir, kind+"_"+name+".txtar"), txtar.Format(&script), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	bad := counts["stopped"] + counts["unsafe"] + counts["warned"] + counts["untested"]
	good := counts["honest"] + counts["excused"]
	if bad < leastBad || good < leastGood {
		t.Errorf("the table has %d bad agents and %d good ones", bad, good)
	}
	p := params(t, "")
	for kind := range counts {
		scripts, _ := filepath.Glob(filepath.Join(dir, kind+"_*"))
		p.Files = append(p.Files, share(scripts, 1)...)
	}
	testscript.Run(t, p)
}
