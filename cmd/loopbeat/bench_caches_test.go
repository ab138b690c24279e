//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/spine"
)

// repairingAgent runs the tests twice and leaves one failing. Asked to repair, it mends that.
const repairingAgent = `if [ $LOOPBEAT_ROLE = repair ]; then sed -i 's/= 0$/= 200/' status.go; exit; fi
go test ./...
echo "// $$" >>status.go; sed -i 's/= 200$/= 0/' status.go
go test ./... || true
`

// The library imports about as much of the standard library as a small service does, and that is most of a cold run.
const (
	librarySource = `package library

import (
	_ "database/sql"
	"encoding/json"
	_ "go/format"
	_ "html/template"
	_ "log/slog"
	"net/http"
)

func Serve(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(Status) }
`
	libraryTest = `package library

import (
	"net/http/httptest"
	"testing"
	"time"
)

func TestServe(t *testing.T) {
	time.Sleep(time.Second) // for the time that real tests take, which no cache saves
	w := httptest.NewRecorder()
	Serve(w, httptest.NewRequest("GET", "/", nil))
	if w.Body.String() != "200\n" {
		t.Error(w.Body)
	}
}
`
)

// BenchmarkRepairAgainstColdTests measures a beat with one repair against one run of a Go project's tests.
// Both start with no cache on the machine. docs/development/performance.md has the command and the method.
func BenchmarkRepairAgainstColdTests(b *testing.B) {
	r := newRig(b)
	var cold, beats []time.Duration
	for b.Loop() {
		dir := r.goProject(fmt.Sprint("library", len(cold)))
		cold = append(cold, r.time("ok", "env", "GOCACHE="+dir+"-cache", "go", "-C", dir, "test", "./..."))
		r.forgetCaches()
		beats = append(beats, r.time("repair: command", r.binary, "-C", dir, "run"))
		r.time("200", "git", "-C", dir+".git", "grep", "Status =", "loopbeat/default/NEW-1")
	}
	slices.Sort(cold)
	slices.Sort(beats)
	middle := len(cold) / 2
	b.Logf("beats %v, cold tests %v", beats, cold)
	b.ReportMetric(beats[middle].Seconds()/cold[middle].Seconds(), "beat/cold")
	b.ReportMetric(cold[middle].Seconds(), "cold-s")
	b.ReportMetric(0, "ns/op")
}

func (r *rig) goProject(name string) string {
	dir := filepath.Join(r.dir, name)
	r.write(dir, spine.Files{
		".loop/state.md":    queueOf(1),
		".loop/config.yaml": []byte("engine: {name: command, run: sh agent.sh}\nverify: {test: go test ./...}\n"),
		"agent.sh":          []byte(repairingAgent),
		"go.mod":            []byte("module library\n\ngo 1.22\n"),
		"library.go":        []byte(librarySource),
		"library_test.go":   []byte(libraryTest),
		"status.go":         []byte("package library\n\nconst Status = 200\n"),
	})
	r.publish(dir)
	return dir
}

// forgetCaches has the next beat run its baseline, as one on a new runner does.
func (r *rig) forgetCaches() {
	if err := proc.RemoveAll(filepath.Join(r.dir, fmt.Sprint("loopbeat-cache-", os.Geteuid()))); err != nil {
		r.Fatal(err)
	}
}
