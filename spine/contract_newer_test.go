package spine

import (
	"fmt"
	"testing"
)

func TestAContractThatSaysPaused(t *testing.T) {
	for value, want := range map[string]int{`true`: 1, `"true"`: 1, `1`: 1, `"soon"`: 1, `false`: 0, `null`: 0, `"no"`: 0} {
		state := "{\n\"paused\": " + value + "}"
		with := texts{contractState: state, "TASKS.json": tasksOf(`"status": "pending"`)}.tree()
		without := texts{contractState: `{"x": {"paused": true}}`, "TASKS.json": tasksOf(`"status": "pending"`)}.tree()
		for where, s := range map[string]*Spine{
			"both": Read(with, with, Paths{}, today()), "base": Read(with, without, Paths{}, today()),
			"state branch": Read(without, with, Paths{}, today()),
		} {
			pauses := s.Budget.Pauses(unnamedLoop, today())
			same(t, value+" on "+where, len(pauses), want)
			for _, pause := range pauses {
				same(t, "source", pause.Source, ".loop/state.json:2")
			}
		}
	}
	same(t, "without a contract", texts{contractState: `{"paused": true}`}.read().Budget.Switches, nil)
}

func TestAContractWithAnotherRunner(t *testing.T) {
	wantProblem(t, contractWith(contractEvents, ""), Error, contractEvents, "another runner")
	same(t, "without a contract", texts{contractEvents: "", dotState: ""}.read().Problems.Err(), nil)
}

func TestTasksFollowALedgerThatChanges(t *testing.T) {
	s := contractWith("TASKS.json", ` {"tasks": [ {"id": "A", "status": "pending"}, {"id": "B"} ,{"id": "C", "status": "pending"} ]}`)
	statuses := func() string {
		return fmt.Sprint(s.TaskStatus(s.Contract.Task("A")), " ", s.TaskStatus(s.Contract.Task("C")))
	}
	s.Ledger.Items = []Record{{Key: Key{ID: "A"}, Status: Blocked}}
	same(t, "one record", statuses(), "blocked pending")
	s.Ledger.Items[0].ID = "C"
	same(t, "replaced", statuses(), "pending blocked")
	s.Ledger.Items = append(s.Ledger.Items, Record{Key: Key{ID: "A"}, Status: Covered, Attempts: 1})
	same(t, "added", statuses(), "active blocked")
	same(t, "TASKS.json", string(s.Changes()["TASKS.json"]),
		` {"tasks": [ {"id": "A", "status": "active", "attempts": 1}, {"id": "B"} ,{"id": "C", "status": "blocked", "attempts": 0} ]}`)
}
