package queue

import "strings"

// wordsInName is how much of a title is enough to name an item, if no other title has those words.
const wordsInName = 4

// Names gives each entry the one word by which Find knows it: its id, or else words of its title joined by hyphens.
// An entry that cannot be told from another gets "".
func Names(entries []Entry) []string {
	titles := make([][]string, len(entries))
	wholeTitles := map[string]int{}
	phrases := map[string]int{}
	for i, entry := range entries {
		if entry.ID != "" {
			continue
		}
		words := strings.Fields(onlyWords(entry.Title))
		titles[i] = words
		wholeTitles[hyphenated(words)]++
		for start := 0; start+wordsInName <= len(words); start++ {
			phrases[hyphenated(words[start:start+wordsInName])]++
		}
	}
	names := make([]string, len(entries))
	for i, words := range titles {
		opening := hyphenated(words[:min(len(words), wordsInName)])
		switch {
		case entries[i].ID != "":
			names[i] = entries[i].ID
		case phrases[opening] == 1:
			names[i] = opening
		case wholeTitles[hyphenated(words)] == 1:
			names[i] = hyphenated(words)
		}
	}
	return names
}

func hyphenated(words []string) string { return strings.Join(words, "-") }
