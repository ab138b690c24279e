package forge

import (
	"context"
	"strings"
)

// HasJobsToken reports whether the token is a workflow job's own, whose pushes start no workflow.
// An App's token looks the same, so GitHub is asked. Without an answer, the likely author stands.
func (f *Forge) HasJobsToken(ctx context.Context) bool {
	if f.LikelyAuthor != ActionsBot {
		return false
	}
	login, err := f.Client.Viewer(ctx)
	return err != nil || strings.TrimSuffix(login, "[bot]")+"[bot]" == ActionsBot
}
