package gitrepo

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// upstreamURL is what the relative addresses of submodules start from.
func (r *Repo) upstreamURL(ctx context.Context) string {
	if !r.remote.InPlace {
		return r.remote.URL
	}
	origin, _ := newGit(r.remote.URL, r.environ, nil).run(ctx, "config", "remote.origin.url")
	return cmp.Or(origin, r.remote.URL)
}

// checkedOutAt gives the copy of a submodule that the user's own checkout has, if there is one.
func (r Remote) checkedOutAt(folder string) []Remote {
	dir := filepath.Join(r.URL, folder)
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil || !r.InPlace || folder == "" {
		return nil
	}
	return []Remote{{URL: dir, InPlace: true}}
}

var sshAddress = lazy.Regexp(`^(?:ssh://(?:[^/@]+@)?([^/:]+)(?::\d+)?/|[^/@:]+@([^/:]+):/?)(.+)$`)

// forSubmodule gives the remote of a submodule. This remote's credentials go with it only to the same server.
func (r Remote) forSubmodule(address, upstream string) Remote {
	address = resolveURL(upstream, address)
	server := serverOf(r.URL)
	hasToken := slices.ContainsFunc(r.Settings, isHeader)
	if found := sshAddress().FindStringSubmatch(address); found != nil && server != nil && hasToken {
		// A job has a token and no SSH key.
		if strings.EqualFold(found[1]+found[2], server.Hostname()) {
			address = server.String() + "/" + found[3]
		}
	}
	settings := slices.Clone(r.Settings)
	theirs := serverOf(address)
	if server == nil || theirs == nil || !strings.EqualFold(server.String(), theirs.String()) {
		settings = slices.DeleteFunc(settings, isCredentialForAnyServer)
	}
	// As in git itself, a repository on a server cannot name one on this machine.
	allowFile := Setting{"protocol.file.allow", "always"}
	settings = slices.DeleteFunc(settings, func(s Setting) bool { return s == allowFile })
	if r.localServer() != nil {
		settings = append(settings, allowFile)
	}
	return Remote{URL: address, Settings: settings, isNamedByRepository: true}
}

// serverOf gives the scheme, host and port of an HTTP address, and nil for any other.
func serverOf(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil
	}
	return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}
}

func isHeader(s Setting) bool { return strings.HasSuffix(strings.ToLower(s.Key), ".extraheader") }

// isCredentialForAnyServer is false of a setting that names its server, since git uses that for no other.
func isCredentialForAnyServer(s Setting) bool {
	keys := []string{"http.extraheader", "http.sslcert", "http.sslkey", "credential.helper", "credential.username"}
	return slices.Contains(keys, strings.ToLower(s.Key))
}

// resolveURL takes an address that starts with ./ or ../ as relative to base, which git counts as a folder.
func resolveURL(base, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	root := addressRoot().FindString(base)
	steps := strings.FieldsFunc(base[len(root):], func(r rune) bool { return r == '/' })
	for step := range strings.SplitSeq(address, "/") {
		switch step {
		case ".", "":
		case "..":
			steps = steps[:max(0, len(steps)-1)]
		default:
			steps = append(steps, step)
		}
	}
	return root + strings.Join(steps, "/")
}

// addressRoot matches the part of an address that ../ never leaves.
var addressRoot = lazy.Regexp(`^(?:[a-z+]+://[^/]*/|[^/]+:/?|/)`)
