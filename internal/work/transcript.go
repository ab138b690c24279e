package work

import (
	"fmt"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/transcript"
)

// Transcripts says where a host keeps transcripts, and whether it does for a loop that does not say.
type Transcripts struct {
	Folder    string
	ByDefault bool
}

// openTranscript gives nil where none is kept. The work goes on without one that cannot be written.
func openTranscript(host Host, ticket *handoff.Ticket, journal *journal) *transcript.Writer {
	wanted := host.Transcripts.ByDefault
	if ticket.Loop.Transcripts != nil {
		wanted = *ticket.Loop.Transcripts
	}
	if !wanted {
		return nil
	}
	beat := transcript.Beat{ID: ticket.Claim.ID, Loop: ticket.Loop.Name, Item: ticket.Item.ID}
	writer, err := transcript.Create(host.Transcripts.Folder, beat, host.Secrets)
	if err != nil {
		journal.notice(fmt.Sprintf("No transcript is kept (%v); make its folder writable, or set transcripts: false.", err))
	}
	return writer
}

func closeTranscript(writer *transcript.Writer, journal *journal) {
	if err := writer.Close(); err != nil {
		journal.notice(fmt.Sprintf("The transcript is not whole (%v); check the free space.", err))
	}
}
