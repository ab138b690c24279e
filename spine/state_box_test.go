package spine

import "testing"

func TestAnEmptyBoxInTheQueue(t *testing.T) {
	for done, titles := range map[bool][]string{
		false: {
			"Done: button should be green", "DONE: button should be green", "**Done** button is grey", "Closed (beta) sign-up page",
			"Resolved — show the date", "Make the **DONE** column wider", "Rename the status: DONE becomes FINISHED", "Move old tickets → DONE",
			"Tickets - CLOSED ones should be grey", "FIXED-width font for logs", "~~Use files~~ Use a table", "**T1** — ~~Files~~ Tables ~~now~~",
			"Use a table ~~or files~~", "✅ should be green", "No items: show a hint", "Nothing found — say so", "Paused until: show the date",
		},
		true: {
			"~~Use files~~", "~~Use~~ ~~files~~.", "**~~Use files~~**", "**T1** — ~~Use files~~", "~~**T1** — Use files~~", "~~Use files~~ done",
			"**CLOSED** Use files", "[DONE] Use files", "Use files — DONE", "Use files - **RESOLVED** (by Jo)", "Use files (DONE 2031-03-01)",
			"DONE 2031-03-01: Use files",
		},
	} {
		for _, title := range titles {
			for _, text := range []string{"## Queue\n- [ ] " + title, "- [ ] " + title, "## Queue\n| Task | Box |\n|--|--|\n| " + title + " | ☐ |"} {
				s := texts{rootState: text}.read()
				if items := s.State.Items(Queue); len(items) != 1 || items[0].Done != done {
					t.Errorf("%q: got %+v, want one item with Done %t", text, items, done)
				}
			}
		}
	}
	for _, title := range []string{"None.", "None this run.", "Nothing yet (see the inbox)", "<describe the task>"} {
		same(t, title, len(texts{rootState: "## Queue\n- [ ] " + title}.read().State.Items(Queue)), 0)
	}
	same(t, "a task about pausing", texts{rootState: "## Queue\n- [ ] Paused until: show the date"}.read().Budget.Switches, nil)
}
