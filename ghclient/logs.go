package ghclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxLog     = 1 << 20 // bytes
	maxLogTime = 30 * time.Second
)

// downloadKey marks a request whose redirect leads out of the API, to a signed address.
type downloadKey struct{}

// JobLog gives a job's log as the runner wrote it. Of a long one it gives the whole lines of the last MiB.
func (c *Client) JobLog(ctx context.Context, job Job) (string, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, maxLogTime)
	defer cancel()
	var log strings.Builder
	_, err = c.readPage(context.WithValue(ctx, downloadKey{}, true), repo.path("actions/jobs/%d/logs", job.ID), &log)
	return log.String(), explain(fmt.Sprintf("read the log of the job %q", job.Name), "actions: read", err)
}

// download reads the end of a file without the token. It follows no further redirect.
func (t *transport) download(ctx context.Context, from *url.URL) (*reply, error) {
	if from.Scheme != "https" && from.Scheme != t.base.Scheme {
		return nil, errors.New("the server points to an address without https; check any proxy before GitHub's API")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return nil, errNotGitHub
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, lost(ctx, err)
	}
	defer resp.Body.Close()
	body, err := lastLines(resp.Body, maxLog)
	if err != nil {
		return nil, lost(ctx, err)
	}
	r := &reply{resp.StatusCode, resp.Header, body}
	if transient := transientErrorIn(r); transient != nil {
		return nil, transient
	}
	if r.status != http.StatusOK {
		return nil, fmt.Errorf("%s, which stores it, answered %d; it may have expired", from.Host, r.status)
	}
	return r, nil
}

// lastLines reads to the end and keeps the whole lines of the last so many bytes.
// Half a line could hold half a secret, which nobody could recognise.
func lastLines(r io.Reader, limit int) ([]byte, error) {
	var kept bytes.Buffer
	wasCut := false
	for {
		_, err := io.CopyN(&kept, r, int64(limit))
		if kept.Len() > limit {
			kept.Next(kept.Len() - limit)
			wasCut = true
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	if !wasCut {
		return kept.Bytes(), nil
	}
	_, lines, _ := bytes.Cut(kept.Bytes(), []byte("\n"))
	return lines, nil
}
