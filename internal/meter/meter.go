// Package meter is a loopback proxy between an agent and its model provider.
// It holds the real key, holds each call's worst case before forwarding it,
// and counts what the provider itself reports.
package meter

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/maphash"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/catalog"
)

// Provider is a maker of models.
type Provider string

// The providers.
const (
	Anthropic Provider = catalog.Anthropic
	OpenAI    Provider = catalog.OpenAI
	Google    Provider = catalog.Google
)

// entry is what the catalogue says of the provider.
func (p Provider) entry() catalog.Provider {
	entry, _ := catalog.FindProvider(string(p)) // Each of the constants above is there.
	return entry
}

func (p Provider) keyVariable() string { return p.entry().KeyVariables[0] }

func (p Provider) urlVariable() string { return p.entry().URLVariable }

// Options configures a Meter.
type Options struct {
	Upstreams   map[Provider]Upstream
	Grant       budget.Grant
	Prices      map[string]Rates // by model; these replace the embedded rates
	ServerTools bool             // allow web search and its kin, which no hold can bound
	Now         time.Time        // picks the rates in force
}

// Meter guards the allowance of one beat.
type Meter struct {
	endpoints   map[Provider]*endpoint
	prices      priceList
	serverTools bool
	patience    time.Duration // how long a rate limit or outage may last
	seed        maphash.Seed
	url         string
	server      *http.Server
	transport   *http.Transport

	mu          sync.Mutex // guards what follows, and the state of every session
	allowance   allowance
	history     history
	longAnswers bool                // an answer has outgrown turnOutput, which then no longer applies
	sessions    map[string]*Session // by stand-in key
	settled     chan struct{}       // closed and replaced whenever a hold ends
}

// Start opens the meter on a loopback port.
func Start(o Options) (*Meter, error) {
	prices, err := loadPrices(o.Prices, o.Now)
	if err != nil {
		return nil, err
	}
	endpoints, err := resolve(o.Upstreams)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the meter: %w", err)
	}
	m := &Meter{
		endpoints:   endpoints,
		prices:      prices,
		serverTools: o.ServerTools,
		patience:    time.Minute,
		seed:        maphash.MakeSeed(),
		url:         "http://" + listener.Addr().String(),
		transport:   http.DefaultTransport.(*http.Transport).Clone(),
		allowance:   allowance{grant: o.Grant},
		sessions:    map[string]*Session{},
		settled:     make(chan struct{}),
	}
	m.server = &http.Server{
		Handler:           http.HandlerFunc(m.serve),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = m.server.Serve(listener) }() // It ends with Close.
	return m, nil
}

// Close closes every session that is still open, and the listener.
func (m *Meter) Close() error {
	m.mu.Lock()
	open := slices.Collect(maps.Values(m.sessions))
	m.mu.Unlock()
	for _, s := range open {
		s.Close()
	}
	m.transport.CloseIdleConnections()
	return m.server.Close()
}

// Spent is what all sessions have been charged so far.
func (m *Meter) Spent() budget.Spend {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.allowance.spent.Spend
}

// Exhausted is not nil if nothing is left, so that no further engine call may start.
func (m *Meter) Exhausted() *Stop {
	m.mu.Lock()
	defer m.mu.Unlock()
	least := use{Spend: budget.Spend{Tokens: 1, Cost: 1}, calls: 1}
	if limit, passed := m.allowance.passedBy(least); passed {
		return stopAtLimit(Cap, limit, limit.Cap+" is used up")
	}
	return nil
}

// Open starts a session for one engine call.
func (m *Meter) Open() *Session {
	s := &Session{
		meter:   m,
		key:     "loopbeat-" + rand.Text(),
		stopped: make(chan struct{}),
		holds:   map[*hold]bool{},
		byModel: map[string]budget.Spend{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions[s.key] = s
	return s
}
