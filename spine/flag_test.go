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
