package render

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/safetext"
)

func TestTheDescriptionFollowsTheTemplate(t *testing.T) {
	const template = "<!-- Thanks! -->\r\n## Description\r\n\r\nSay what changed.\r\n\r\n### Risk?\r\n<!-- hint -->\r\n" +
		"## Issue\r\n\r\nFixes #123\r\n\r\n## Checklist\r\n\r\n- [ ] I ran it\r\n- [ ] I signed the CLA\r\n\r\n<!-- open"
	const said = "Adds `a<b>`.\n\n## Checklist\n\n- [x] I ran it\n- [x] I signed the CLA\n\n" +
		"## risk\n\nLow.\n\n#### Why\n\nIt is small."
	const want = "<!-- Thanks! -->\n\n## Description\n\nAdds `a<b>`.\n\n### Risk?\n\nLow.\n\n#### Why\n\nIt is small.\n\n" +
		"## Issue\n\nFixes # 123\n\n## Checklist\n\n- [ ] I ran it\n- [ ] I signed the CLA"
	if got := fillTemplate(template, safetext.Markdown(said)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := fillTemplate("## Risk", "Adds it."); got != "Adds it.\n\n## Risk" {
		t.Errorf("a template that asks for no summary gives %q", got)
	}
}

func withoutNote(body string) string {
	blocks, _, _ := readBody(body)
	return safetext.Join(blocks)
}

func TestPeoplesEditsSurvive(t *testing.T) {
	first := KeepEdits(PullText{}, PullText{"One", "Did it.\n\n- [ ] tested\n\nChecks: 1\n\nBye"})
	fresh := PullText{"Two", "Did it.\n\n- [ ] tested\n\nChecks: 2\n\nBye"}
	edited := func(from, to string) string { return strings.ReplaceAll(first.Body, from, to) }
	for name, c := range map[string]struct{ body, want string }{
		"none":         {edited("\n", "\r\n"), fresh.Body},
		"appended":     {first.Body + "QA: ok", fresh.Body + "\n\nQA: ok"},
		"on the note":  {strings.TrimSpace(first.Body) + " QA: ok", fresh.Body + "\n\nQA: ok"},
		"prepended":    {"Look!\n<!-- loopbeat:pull/x -->\n\n" + first.Body, "Look!\n\n" + fresh.Body},
		"ticked":       {edited("[ ]", "[x]"), "Did it.\n\n- [x] tested\n\nChecks: 2\n\nBye"},
		"reworded":     {edited("Did it.", "Mine."), "Mine.\n\n- [ ] tested\n\nChecks: 2\n\nBye"},
		"removed":      {edited("Bye", ""), "Did it.\n\n- [ ] tested\n\nChecks: 2"},
		"both changed": {edited("Checks: 1", "Checks: 1!"), "Did it.\n\n- [ ] tested\n\nChecks: 1!\n\nChecks: 2\n\nBye"},
		"open fence":   {first.Body + "```\nlog", fresh.Body + "\n\n```\nlog"},
		"replaced":     {"All mine.", "All mine.\n\n" + fresh.Body},
	} {
		got := KeepEdits(PullText{"One", c.body}, fresh)
		if withoutNote(got.Body) != c.want {
			t.Errorf("%s: got %q, want %q", name, got.Body, c.want)
		}
		if again := KeepEdits(got, fresh); again != got {
			t.Errorf("%s: a second update gives %q", name, again)
		}
	}
	if got := KeepEdits(first, fresh).Title; got != "Two" {
		t.Errorf("the loop's own title became %q", got)
	}
	retitled := KeepEdits(PullText{"Mine", first.Body}, fresh)
	if got := KeepEdits(retitled, PullText{"Three", fresh.Body}).Title; got != "Mine" {
		t.Errorf("a person's title became %q", got)
	}
}

func TestAReleasedVersionsTextIsFoldedAway(t *testing.T) {
	got := KeepEdits(PullText{"T1: One", "Old.\n\n" + releasedFooter + "\n\nQA: ok"}, PullText{"One", "New."})
	if !strings.HasPrefix(got.Body, "New.") || !strings.HasSuffix(got.Body, "QA: ok\n\n</details>\n") {
		t.Errorf("got %q", got.Body)
	}
}

func TestALongBodyGivesWayToPeoplesText(t *testing.T) {
	fresh := PullText{"One", strings.Repeat(strings.Repeat("x", 1000)+"\n\n", 100)}
	present := KeepEdits(PullText{}, fresh)
	theirs := strings.Repeat("y", 5000)
	present.Body += theirs
	got := KeepEdits(present, fresh).Body
	if len(got) > 65_000 || !strings.Contains(got, theirs) || strings.Count(got, tooLong) != 1 {
		t.Errorf("the body has %d bytes, and ends %q", len(got), got[len(got)-200:])
	}
}
