//go:build image && linux

package testrig

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
)

// registry serves npm the packages that .ci/image packed.
type registry struct {
	*httptest.Server
	requests atomic.Int64
}

func (p *project) serveRegistry() *registry {
	r := &registry{}
	routes := http.NewServeMux()
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		request.URL.RawPath = "" // npm escapes the slash in a scoped name
		routes.ServeHTTP(w, request)
	}))
	p.Cleanup(r.Close)
	archives, err := filepath.Glob(filepath.Join(p.rig, "npm/*.tgz"))
	p.must(err)
	for _, archive := range archives {
		var manifest map[string]any
		p.must(json.Unmarshal([]byte(p.run("tar", "-xzOf", archive, "package/package.json")), &manifest))
		name := manifest["name"].(string)
		version := manifest["version"].(string)
		file := "/" + filepath.Base(archive)
		manifest["dist"] = map[string]string{"tarball": r.URL + file}
		routes.HandleFunc(file, func(w http.ResponseWriter, request *http.Request) { http.ServeFile(w, request, archive) })
		routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "versions": map[string]any{version: manifest}})
		})
	}
	return r
}
