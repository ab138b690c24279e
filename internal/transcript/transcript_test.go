package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/secret"
)

const key = "dummy-key-0123456789"

func written(t *testing.T, write func(*Writer)) string {
	folder := t.TempDir()
	w, err := Create(folder, Beat{ID: "b1", Loop: "my_loop", Item: "T1"}, secret.NewSet(key))
	if err != nil {
		t.Fatal(err)
	}
	write(w)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	all, err := List(folder)
	if err != nil || len(all) != 1 || all[0].Loop != "my_loop" || all[0].BeatID != "b1" {
		t.Fatalf("got %v, %v", all, err)
	}
	text, _ := os.ReadFile(all[0].Path)
	return string(text)
}

func TestNoPartOfASecretIsKept(t *testing.T) {
	text := written(t, func(w *Writer) {
		w.Begin(key)
		w.Step(key, key[:9]+"\x1b"+key[9:])
		w.Step("at the cut", strings.Repeat("a", longestStep/2-12)+key+strings.Repeat("b", longestStep))
		stream := w.Stream("output")
		fmt.Fprint(stream, "it is "+key[:5])
		fmt.Fprint(stream, key[5:]+" today")
		stream.Close()
	})
	if strings.Contains(text, key[:9]) || !strings.Contains(text, " today\n") {
		t.Error(text)
	}
}

func TestAnAgentsWordsStayText(t *testing.T) {
	text := written(t, func(w *Writer) { w.Step("tool a\n::error::b", "\x1b[2J\n== review\n::error::c\n##[error]d") })
	for _, forged := range []string{"\x1b", "\n== review", "\n::", "##["} {
		if strings.Contains(text, forged) {
			t.Errorf("%q is in:\n%s", forged, text)
		}
	}
}

func TestALongCallKeepsItsEndAndLeavesRoomForTheNext(t *testing.T) {
	text := written(t, func(w *Writer) {
		w.Begin("make")
		for range 300 {
			w.Step("result", "first "+strings.Repeat("é", longestStep)+" last")
		}
		w.Final("All done")
		w.Begin("review")
		w.Step("says", "Looks right")
	})
	for _, part := range []string{"first é", "é last", "bytes are left out", "further steps are left out", "All done", "Looks right"} {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing", part)
		}
	}
	if len(text) > mostSteps+1000 {
		t.Errorf("it has %d bytes", len(text))
	}
}

func TestOnlyTheOldestTranscriptsAreRemoved(t *testing.T) {
	folder := t.TempDir()
	names := []string{"0-notes.txt"}
	for i := range mostKept {
		names = append(names, fmt.Sprintf("20200101T0000%02d.000Z_default_b%d.txt", i, i))
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w, err := Create(folder, Beat{ID: "new", Loop: "default"}, secret.NewSet())
	if err != nil {
		t.Fatal(err)
	}
	w.Close()
	all, _ := List(folder)
	if len(all) != mostKept || all[0].BeatID != "b1" || all[mostKept-1].BeatID != "new" {
		t.Errorf("got %v", all)
	}
	if _, err := os.Stat(filepath.Join(folder, names[0])); err != nil {
		t.Error(err)
	}
}
