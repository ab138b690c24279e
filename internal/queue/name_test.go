package queue

import (
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestAnItemWithoutAnIDIsNamedByWordsThatOnlyItHas(t *testing.T) {
	var entries []Entry
	var want []string
	for _, c := range [][3]string{
		{"T1", "Document the retry flag", "T1"},
		{"", "Document the `--retry` flag, with examples", "document-the-retry-flag"},
		{"", "Add a test for dates", "add-a-test-for-dates"},
		{"", "Then add a test for times", "then-add-a-test"},
		{"", "Tidy", "tidy"},
		{"", "Twice", ""},
		{"", "twice!", ""},
		{"", "???", ""},
	} {
		entries = append(entries, Entry{Item: spine.Item{ID: c[0], Title: c[1]}})
		want = append(want, c[2])
	}
	if got := Names(entries); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
