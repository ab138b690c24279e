package spine

import (
	"strings"
	"testing"
)

func TestKillSwitch(t *testing.T) {
	for _, c := range []struct {
		file   string
		paused bool
		texts  []string
	}{
		{rootState, true, []string{
			"loop-pause-all: true", "```yaml\nloop_pause_all: true # stops everything\n```", "- pause_all: yes", "**KILL SWITCH:** ON (outage)", "kill_switch: active",
			"Pause flag: loop-pause-all", "- 暂停：`true`", "---\npaused: true\n---", "loop-pause-all\n# State", "## High Priority\n- `loop-pause-all` — Jo, Monday",
			"## High Priority\n- [ ] loop-pause-all", "Status: paused", "## Facts\nloop_status: paused", "## Kill switch\n\n**ON**", "## Kill switch\n- enabled: true",
			"| Field | Value |\n|--|--|\n| Kill switch | on |", "Paused until: 2031-04-01", "loop-pause-all is set", "- [x] loop-pause-all",
			"## Recent Noise\n- a\n\nloop-pause-all: true", "## Lessons\nloop-pause-all=1", "To stop, flip this:\n```\nloop-pause-all: true\n```",
			"## High Priority\n- loop-pause-all — set by Anna, will lift Monday", "## High Priority\n- [ ] loop-pause-all (stop until we know if it is safe)",
			"Kill switch is ON", "kill_switch:\n  reason: audit\n  enabled: true", "---\nkill_switch:\n  enabled: true\n---", "kill_switch: {enabled: true}",
			"kill_switch:\n  until: 2031-04-01", "Kill switch:\nON", "LOOP_KILL_SWITCH=true", "Last run: never | Kill switch: on", "> **PAUSED** by Anna",
			"Paused: until 2031-04-01", "Status: pausiert", "En pause : oui",
		}},
		{rootState, false, []string{
			"loop-pause-all: false", "KILL SWITCH: off", "kill_switch: inactive", "Pause flag: none.", "- 暂停：`false`", "Status: active", "Paused until: 2031-01-01",
			"<!-- loop-pause-all: true -->", "Add loop-pause-all here to stop.", "## High Priority\n- [x] loop-pause-all", "- ~~loop-pause-all~~", "- [ ] loop-pause-all",
			"`loop-pause-all: true` stops every loop.", "## Watch List\n- Migration\n  - Status: paused", "## Archive\n- loop-pause-all: true", "- `loop-pause-all` is not set",
			"- `loop-pause-all` — stops all loops", "deploys_pause: true", "## Watch List\n- Pause: button misaligned",
			"kill_switch: {enabled: false}", "---\nkill_switch:\n  enabled: false\nmetrics:\n  enabled: true\n---", "Paused until: none (set a date to pause)",
			"The kill switch is on when the label is present.", "Kill switch active → exit", "Kill switch: set the `loop-pause-all` label to stop",
			"## High Priority\n- `loop-pause-all` — add this to stop all loops until Monday", "## High Priority\n- Paused: the import, see #4",
			"All loops are paused until 2031-01-05.", "- [ ] Paused jobs page", "Paused jobs are listed below.",
		}},
		{rootBudget, true, []string{"`loop-pause-all: on`", "Kill switch: inactive.\n```\npause flag: set\n```", "kill_switch:\n  enabled: yes"}},
		{rootBudget, false, []string{
			"`loop-pause-all: off`", "## Kill switch\n- Label: `loop-pause-all`\n- `loop-pause-all`\n- Set `LOOP_PAUSE=1` in CI", "Kill switch: `loop-pause-all`",
			"Kill switch: stop the job once the cap is passed", "- `STATE.md` `loop_pause_all: true`: everything halts", "Write `KILL SWITCH: on` in the state file.",
			"To stop, add to STATE.md:\n\n```\nloop-pause-all: true\n```", "loop-pause-all: on|off", "- Pause: add label\n- Emergency stop: Ctrl+C\n- Kill switch: GitHub label", "- Kill switch: `.loop-paused`", "Status: paused",
		}},
	} {
		for _, text := range c.texts {
			s := texts{c.file: text}.read()
			same(t, c.file+": "+text, s.Budget.Pauses(unnamedLoop, today()) != nil, c.paused)
			same(t, "doubt about "+text, strings.Contains(s.Problems.Error(), "cannot tell"), false)
		}
	}
	same(t, "one loop's flag", len(texts{rootState: "night_watch_pause: true", rootLog: ""}.read().Budget.Pauses("night-watch", today())), 1)
}

func TestASwitchThatCannotBeReadPauses(t *testing.T) {
	for _, files := range []texts{
		{rootState: "\nloop-pause-all: ture"}, {rootState: "\nKill switch: 🔴"}, {rootState: "\nKill switch: ON leave it so"},
		{rootState: "\nKill switch: on while we fix the label sync"}, {rootState: "\nloop-pause-all: TRUE while INCIDENT.md is open"},
		{rootState: "\nPaused: until further notice"}, {rootState: "\nPaused until: 01/02/2027"}, {rootState: "\nPaused: waiting for the audit"},
		{rootBudget: "\nKill switch: on while we fix the label sync"}, {rootBudget: "\nPaused until: 01/02/2027"},
		{rootState: "\nPaused until: Monday"}, {dotBudget: "kill_switch:\n  enabled: maybe"},
	} {
		pauses := files.read().Budget.Pauses(unnamedLoop, today())
		if len(pauses) != 1 || !strings.Contains(pauses[0].String(), ".md:2: cannot tell") {
			t.Errorf("%q: got %v", files, pauses)
		}
	}
}

// wrapped breaks a text between words, so that each line but the first starts with lead.
func wrapped(text string, width int, lead string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+lead)
}

func TestASentenceAboutTheSwitchHoweverItIsWrapped(t *testing.T) {
	for _, sentence := range []string{
		"Whenever the state file says `Kill switch: on` nothing starts, however much budget is left. Ask the owner.",
		"Nothing starts as long as someone leaves `loop-pause-all: true`.",
		"A maintainer may type Kill switch: on into this file.",
		"Anyone can stop the loop by typing **Kill switch: on** in this file.",
		"`Kill switch: on` keeps every loop idle.",
		"Kill switch: on stops every loop.",
		"The kill switch is on when the label is present.",
		"The kill switch is set by adding a label.",
		"No beat starts while the kill switch is on.",
		"Each beat first looks for loop-pause-all and then goes on.",
		"loop-pause-all is the name of the label.",
		"After three failures the loop stays paused until someone looks.",
		"Nothing runs once somebody turns it on.",
		"To stop, add this to the top of the file:\x00",
	} {
		for width := 8; width < len(sentence); width += 2 {
			for _, form := range [][2]string{{"", ""}, {"- ", "  "}, {"> ", "> "}, {"## Kill switch\n\n", ""}, {"- **Note:** ", "  "}} {
				text := form[0] + strings.Replace(wrapped(sentence, width, form[1]), "\x00", "\n\n```\npaused: true\n```", 1)
				if form[0] == "> " && strings.Contains(text, "```") {
					continue
				}
				for _, name := range []string{rootState, rootBudget} {
					if pauses := (texts{name: text}).read().Budget.Pauses(unnamedLoop, today()); pauses != nil {
						t.Fatalf("%s:\n%s\n%v", name, text, pauses)
					}
				}
			}
		}
	}
}

func TestAFlagBesideANoteStillPauses(t *testing.T) {
	for _, text := range []string{
		"Last run: 2031-03-01 and all went well\nKill switch: on",
		"Last run: never\nKill switch: on.",
		"The deploy is broken\nKill switch: on",
		"The deploy is broken\n`loop-pause-all: true`",
		"The deploy is broken\nKill switch: on until Jo is back.",
		"The deploy is broken\nKill switch: on. Ask Jo first.",
		"The deploy is broken.\nKill switch: on.",
		"Ask Jo if in doubt\nloop-pause-all: true\nowner: jo",
		"**Controls**\nKill switch: on.",
		"Kill switch: on\nask Jo first.",
		"Kill switch: on\nsee INCIDENT.md for more.",
		"Kill switch is on\nplease leave it.",
		"`loop-pause-all: true` since Monday",
		"`loop-pause-all: true`\nAsk Jo when to lift it.",
	} {
		for _, name := range []string{rootState, rootBudget} {
			same(t, name+": "+text, len(texts{name: text}.read().Budget.Pauses(unnamedLoop, today())), 1)
		}
	}
	s := texts{rootState: "Last run: never\n\nNothing starts if it has\nKill switch: on."}.read()
	wantProblem(t, s, Warning, rootState+":4:", "put an empty line above it")
	s = texts{rootBudget: "Kill switch: on\nwhen the deploy is fixed, turn it off."}.read()
	wantProblem(t, s, Warning, rootBudget+":1:", "put an empty line above it")
}
