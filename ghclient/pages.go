package ghclient

import (
	"context"
	"errors"
	"iter"
	"net/http"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var nextLink = lazy.Regexp(`<([^>]+)>\s*;\s*rel="next"`)

// pages reads a list lazily, by its Link headers: go-github's page numbers end
// early where GitHub pages by cursor. An error is the last thing it yields.
func pages[Page any](ctx context.Context, c *Client, address string) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		seen := map[string]bool{}
		for next := address; next != ""; {
			var page Page
			var err error
			seen[next] = true
			next, err = c.readPage(ctx, next, &page)
			if seen[next] {
				err = errors.New("the server's pages run in a circle; check any proxy before GitHub's API")
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// each yields the entries of a list whose pages are arrays.
func each[T any](ctx context.Context, c *Client, address string) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page, err := range pages[[]*T](ctx, c, address) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// all reads a whole list whose pages are arrays.
func all[T any](ctx context.Context, c *Client, address string) ([]*T, error) {
	var list []*T
	for page, err := range pages[[]*T](ctx, c, address) {
		if err != nil {
			return nil, err
		}
		list = append(list, page...)
	}
	return list, nil
}

func (c *Client) readPage(ctx context.Context, address string, page any) (next string, err error) {
	req, err := c.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	resp, err := c.api.Do(ctx, req, page)
	if err != nil {
		return "", err
	}
	if link := nextLink().FindStringSubmatch(resp.Header.Get("Link")); link != nil {
		next = link[1]
	}
	return next, nil
}
