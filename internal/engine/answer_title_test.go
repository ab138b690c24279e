package engine

import "testing"

func TestATitleDoesNotMakeAnyObjectAnAnswer(t *testing.T) {
	for message, want := range map[string]Answer{
		`{"title": "Add a zone"}`:                                {Title: "Add a zone"},
		`{"Title": "Add a zone", "status": "done"}`:              {Title: "Add a zone", Status: Done},
		`The page is {"title": "Home", "path": "/"}`:             {},
		`{"status": "blocked"} as it must be {"title": "Home"}.`: {Status: Blocked},
	} {
		got, err := answerIn(message)
		if err != nil || got.Title != want.Title || got.Status != want.Status {
			t.Errorf("%s: got %+v, %v", message, got, err)
		}
	}
}
