//go:build postgres

package main

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPostgreSQL runs a whole beat with Debian's PostgreSQL as a service. .ci/services starts it.
func TestPostgreSQL(t *testing.T) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(programs) == 0 {
		t.Fatal("PostgreSQL is missing; run .ci/services")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, freePort, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()

	p := params(t, "testdata/postgres")
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", filepath.Dir(programs[0])+":"+env.Getenv("PATH"))
		env.Setenv("PGHOST", "127.0.0.1")
		env.Setenv("PGPORT", freePort)
		env.Setenv("PGUSER", "test")
		env.Setenv("PGDATABASE", "postgres")
		return err
	}
	testscript.Run(t, p)
}
