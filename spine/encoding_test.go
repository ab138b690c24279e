package spine

import (
	"strings"
	"testing"
)

func (files texts) readIn(encoding Encoding) *Spine {
	return Read(files.tree(), files.tree(), Paths{Encoding: encoding}, today())
}

const nihon = "\x93\xfa\x96\x7b" // 日本 in Shift JIS

func TestANamedEncodingIsReadAndWritten(t *testing.T) {
	files := texts{
		dotState:        "## Queue\n\n- [ ] T1: " + nihon + "\n",
		dotLog:          "# " + nihon + "\n",
		rootConstraints: "- Never edit `" + nihon + "/`\n",
	}
	s := files.readIn("shift_jis")
	same(t, "problems", s.Problems, nil)
	same(t, "title", s.State.Items(Queue)[0].Title, "日本")
	same(t, "denied", s.Constraints.Deny[0].Text, "日本/")
	s.State.Tick("T1")
	s.State.Add(Queue, Item{ID: "T2", Text: "**T2** — 日本 é"})
	s.Append(Entry{At: today(), Item: "T1", Status: "completed", Reason: "日本 é"})
	files = files.after(s)
	same(t, "state", files[dotState], "## Queue\n\n- [x] T1: "+nihon+"\n- [ ] **T2** &#8212; "+nihon+" &#233;\n")

	s = files.readIn("shift_jis")
	added := s.State.Items(Queue)[1]
	same(t, "added item", []string{added.ID, added.Title}, []string{"T2", "日本 é"})
	same(t, "log entry", []string{s.Log()[0].Item, s.Log()[0].Reason}, []string{"T1", "日本 é"})
}

func TestBytesThatCannotBeDecodedAreNamedAndKept(t *testing.T) {
	for _, name := range []string{dotState, dotLog, dotBudget, rootConstraints, gatePath} {
		wantProblem(t, texts{name: "#\n# caf\xe9\n"}.read(), Warning, name+":2", "spine.encoding")
		wantProblem(t, texts{name: "#\x00\n\x00"}.read(), Error, name+":1", "spine.encoding")
	}
	s := texts{dotState: "- [ ] T1: caf\xe9\n"}.read()
	s.State.Tick("T1")
	same(t, "state", string(s.Changes()[dotState]), "- [x] T1: caf\xe9\n")
}

func TestAnUnknownEncodingIsAnError(t *testing.T) {
	if err := (texts{}).readIn("ansi").Problems.Err(); err == nil || !strings.Contains(err.Error(), "spine.encoding") {
		t.Errorf("got %v", err)
	}
}

func TestAMergeKeepsBothSidesBytes(t *testing.T) {
	for _, encoding := range []Encoding{"", "shift_jis", "windows-1252"} {
		ancestor := "- [ ] T1: a " + nihon + "\n"
		ours := "- [x] T1: a " + nihon + "\n"
		theirs := ancestor + "- [ ] T2: b " + nihon + "\n"
		merged := encoding.MergeState([]byte(ancestor), []byte(ours), []byte(theirs))
		same(t, "merged", string(merged), ours+"- [ ] T2: b "+nihon+"\n")
	}
}
