//go:build registries

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRegistries runs the real Go, npm and git under a closed network. .ci/services starts it, in namespaces
// where these names lead to a public and a private address that are both on loopback.
// https://NAME/ serves the script's folder sites/NAME.
func TestRegistries(t *testing.T) {
	interfaces, _ := net.Interfaces()
	for _, other := range interfaces {
		if other.Flags&net.FlagLoopback == 0 && other.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up; run .ci/services, which leaves only loopback", other.Name)
		}
	}
	certificate := selfSigned(t, "modules.test", "packages.test", "git.test", "other.test", "inner.test")
	p := params(t, "testdata/registries")
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		if err := setUp(env); err != nil {
			return err
		}
		for _, tool := range []string{"go", "npm", "node"} {
			program, err := exec.LookPath(tool)
			if err != nil {
				return err
			}
			env.Setenv("PATH", env.Getenv("PATH")+":"+filepath.Dir(program))
		}
		authority := filepath.Join(env.Getenv("TMPDIR"), "authority.pem")
		for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"} {
			env.Setenv(name, authority)
		}
		block := &pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}
		writeErr := os.WriteFile(authority, pem.EncodeToMemory(block), 0o644)
		return errors.Join(writeErr, serveSites(env, certificate))
	}
	testscript.Run(t, p)
}

func serveSites(env *testscript.Env, certificate tls.Certificate) error {
	listener, err := tls.Listen("tcp", ":443", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.FileServer(http.Dir(filepath.Join(env.WorkDir, "sites", r.Host))).ServeHTTP(w, r)
	})}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	env.Defer(func() { server.Close() })
	return nil
}

func selfSigned(t *testing.T, names ...string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test"}, DNSNames: names,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}
