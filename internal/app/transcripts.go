package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/transcript"
)

// transcriptFolder is outside the spine, and hidden from sandboxes. Without git there is none.
func (s *Session) transcriptFolder() string {
	const name = "loopbeat-transcripts"
	switch {
	case s.checkout != nil:
		return filepath.Join(s.checkout.GitDir, name)
	case s.Dir == "": // Of a container's folders, the workspace is the one that later steps share.
		return filepath.Join(s.env["GITHUB_WORKSPACE"], name)
	}
	return ""
}

// TranscriptsToUpload gives the folder of transcripts as a later step of the workflow finds it, or "" if it has none.
func (s *Session) TranscriptsToUpload() string {
	folder := s.transcriptFolder()
	if kept, _ := transcript.List(folder); len(kept) == 0 {
		return ""
	}
	return strings.TrimPrefix(folder, "/github/workspace/")
}

// Transcript is what the agents of one beat said and did.
type Transcript struct {
	BeatID string `json:"beat"`
	Loop   string `json:"loop"`
	Path   string `json:"path"`
	Text   string `json:"text"`
}

// Transcript gives that of a beat, or of the latest if beatID is empty.
func (s *Session) Transcript(beatID string) (Transcript, error) {
	all, err := transcript.List(s.transcriptFolder())
	if err != nil {
		return Transcript{}, fmt.Errorf("list the transcripts: %w", err)
	}
	all = slices.DeleteFunc(all, func(kept transcript.Kept) bool { return s.Loop != "" && kept.Loop != s.Loop })
	slices.Reverse(all)
	if len(all) == 0 {
		return Transcript{}, fault.Usage(errors.New("there is no transcript here; a beat that runs in this checkout " +
			"leaves one unless transcripts is false, and one that runs in a workflow can upload its own"))
	}
	at := slices.IndexFunc(all, func(kept transcript.Kept) bool { return beatID == "" || kept.BeatID == beatID })
	if at < 0 {
		return Transcript{}, fault.Usage(unknownTranscript(beatID, all))
	}
	kept := all[at]
	text, err := os.ReadFile(kept.Path)
	if err != nil {
		return Transcript{}, fmt.Errorf("read the transcript: %w", err)
	}
	return Transcript{BeatID: kept.BeatID, Loop: kept.Loop, Path: kept.Path, Text: safetext.Terminal(string(text))}, nil
}

func unknownTranscript(beatID string, newestFirst []transcript.Kept) error {
	var ids []string
	for _, kept := range newestFirst[:min(len(newestFirst), 10)] {
		ids = append(ids, kept.BeatID)
	}
	return fmt.Errorf("the beat %q has no transcript here; use one of %s (newest first)", beatID, strings.Join(ids, ", "))
}
