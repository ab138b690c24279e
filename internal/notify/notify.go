// Package notify posts messages to Slack and Discord webhooks.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Service is a chat that has webhooks.
type Service string

// The services.
const (
	Slack   Service = "Slack"
	Discord Service = "Discord"
)

const timeout = 10 * time.Second

// Post sends one message. Its error never holds the webhook's address, which is a secret.
func Post(ctx context.Context, service Service, webhook, text string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(payload(service, text)))
	if err != nil {
		return fmt.Errorf("post to %s: the webhook is not an address; copy it again from %[1]s", service)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	// Every error of Do is a url.Error, whose own text holds the address.
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("post to %s: %w", service, withAddress.Err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("post to %s: it answered %s; check that the webhook still exists", service, response.Status)
	}
	return nil
}

// payload also tells each service to treat the text as text.
func payload(service Service, text string) []byte {
	quoted, _ := json.Marshal(text)
	if service == Discord {
		return fmt.Appendf(nil, `{"content":%s,"allowed_mentions":{"parse":[]}}`, quoted)
	}
	return fmt.Appendf(nil, `{"text":%s,"mrkdwn":false,"unfurl_links":false}`, quoted)
}
