package testresult

import (
	"encoding/json"
	"io"
)

// event is a line of the reports that the hooks for Python, Node and Ruby write.
type event struct {
	Name, File string
	Status     Status // or "unloadable", for a file that could not be imported, or "fixture failed"
}

func parseEvents(r io.Reader) (parsed report) {
	eachLine(r, func(line string) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil || len(parsed.tests) >= testLimit {
			parsed.incomplete = true
			return
		}
		switch e.Status {
		case Passed, Failed, Skipped:
			parsed.tests = append(parsed.tests, Test{Name: e.Name, File: e.File, Status: e.Status})
		case "unloadable":
			parsed.didNotCompile = true
		case "fixture failed":
			parsed.fixtureFailed = true
		default:
			parsed.incomplete = true
		}
	})
	return parsed
}
