package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// route is how a host is reached: through the machine's proxy, or else at one of its addresses.
type route struct {
	host        Host
	upstream    *url.URL
	addresses   []netip.Addr // that have been checked
	onlyWatched bool         // the rules refuse it
}

// findRoute gives a refusal before it resolves, since a query would carry the name out.
// The machine's proxy resolves for itself, so there the addresses are its to judge.
func (p *Proxy) findRoute(ctx context.Context, scheme string, host Host) (route, error) {
	rules := p.rules()
	refused := refusal{host: host.asEntry(), listed: rules.Listed}
	way := route{host: host, onlyWatched: rules.reach(host) == nowhere}
	if way.onlyWatched && !p.options.Watch {
		return way, refused
	}
	var err error
	way.upstream, err = p.upstream(&url.URL{Scheme: scheme, Host: host.String()})
	if err != nil || way.upstream != nil {
		return way, err
	}
	way.addresses, err = p.network.resolve(ctx, "ip", host.Name)
	if err != nil {
		return way, err
	}
	permitted := rules.permitted(host, way.addresses)
	if p.options.Watch {
		way.onlyWatched = way.onlyWatched || len(permitted) == 0
		return way, nil
	}
	if len(permitted) == 0 {
		refused.isPrivate = true
		return way, refused
	}
	way.addresses = permitted
	return way, nil
}

// dialAddresses tries IPv4 first, since many machines have IPv6 addresses with no route.
func (p *Proxy) dialAddresses(ctx context.Context, way route) (net.Conn, error) {
	addresses := slices.Clone(way.addresses)
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	var firstErr error
	for _, address := range addresses {
		conn, err := p.network.dial(ctx, "tcp", netip.AddrPortFrom(address.Unmap(), way.host.Port).String())
		if err == nil {
			return conn, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, errors.New(way.host.Name+" has no address"))
}

// routeKey finds a plain request's route in its context.
type routeKey struct{}

// newTransport sends each plain request on its route.
func (p *Proxy) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return r.Context().Value(routeKey{}).(route).upstream, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			way := ctx.Value(routeKey{}).(route)
			if way.upstream != nil {
				return p.network.dial(ctx, network, address) // which is the machine's proxy
			}
			return p.dialAddresses(ctx, way)
		},
		DisableCompression:  true,
		MaxIdleConns:        64,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}
}
