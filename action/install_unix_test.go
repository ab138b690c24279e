//go:build unix

package action

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// hostRelease is the action's folder at a release, and a GitHub that has its archives.
type hostRelease struct {
	*testing.T
	dir     string
	token   string // that alone may read it; empty if it is public
	archive func(name string) []byte
}

func programFor(name string) string { return "the program in " + name }

func archiveOf(name, program string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	_ = files.WriteHeader(&tar.Header{Name: name + "/loopbeat", Mode: 0o755, Size: int64(len(program))})
	_, _ = files.Write([]byte(program))
	files.Close()
	zipped.Close()
	return packed.Bytes()
}

func newHostRelease(t *testing.T) *hostRelease {
	r := &hostRelease{T: t, dir: t.TempDir()}
	r.archive = func(name string) []byte { return archiveOf(name, programFor(name)) }
	for _, name := range []string{"install.sh", "build.sh", "digest.sh"} {
		r.write("source/action/host/"+name, readFile(t, "host/"+name))
	}
	for _, name := range []string{"go.mod", "go.sum", "cmd/loopbeat/main.go"} {
		r.write("source/"+name, "")
	}
	r.write("bin/uname", "#!/bin/sh\nif [ $1 = -s ]; then echo ${SYSTEM% *}; else echo ${SYSTEM#* }; fi\n")
	r.write("bin/go", "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\nprintf built >\"$2\"\n")
	source := exec.Command("sh", "-c", ". action/host/digest.sh; source_digest")
	source.Dir = r.dir + "/source"
	digest, err := source.Output()
	if err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("version v1.2.3\nrepository acme/loopbeat\nsource %s", digest)
	for _, target := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		text += fmt.Sprintf("%s %x\n", target, sha256.Sum256([]byte(programFor("loopbeat_1.2.3_"+target))))
	}
	r.write("source/action/host/release.txt", text)
	return r
}

func (r *hostRelease) write(name, text string) {
	name = filepath.Join(r.dir, name)
	_ = os.MkdirAll(filepath.Dir(name), 0o755)
	if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
		r.Fatal(err)
	}
}

// serve redirects to another server for the files, as GitHub does.
func (r *hostRelease) serve() string {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "" {
			r.Error("the token went to the storage server")
		}
		_, _ = w.Write(r.archive(strings.TrimSuffix(request.URL.Path[1:], ".tar.gz")))
	}))
	r.Cleanup(storage.Close)
	elsewhere := strings.Replace(storage.URL, "127.0.0.1", "localhost", 1)
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		const api = "/api/repos/acme/loopbeat/releases/"
		path := request.URL.Path
		file, isDownload := strings.CutPrefix(path, "/acme/loopbeat/releases/download/v1.2.3/")
		mayRead := request.Header.Get("Authorization") == "Bearer "+r.token
		switch {
		case isDownload && r.token == "":
			http.Redirect(w, request, elsewhere+"/"+file, http.StatusFound)
		case mayRead && path == api+"tags/v1.2.3":
			fmt.Fprint(w, `{"id": 1, "assets": [{"id": 2, "name": "checksums.txt"},
				{"id": 3, "name": "loopbeat_1.2.3_linux_amd64.tar.gz"}]}`)
		case mayRead && path == api+"assets/3" && request.Header.Get("Accept") == "application/octet-stream":
			http.Redirect(w, request, elsewhere+"/loopbeat_1.2.3_linux_amd64.tar.gz", http.StatusFound)
		default:
			http.NotFound(w, request)
		}
	}))
	r.Cleanup(github.Close)
	return github.URL
}

// installs checks the program that the script leaves, and what it says. It must fail where it leaves none.
func (r *hostRelease) installs(system, want, says string) {
	r.Helper()
	github := r.serve()
	r.write("temp/loopbeat", "of an earlier step")
	install := exec.Command("bash", r.dir+"/source/action/host/install.sh", r.dir+"/temp/loopbeat")
	install.Env = []string{
		"PATH=" + r.dir + "/bin:" + os.Getenv("PATH"), "HOME=" + r.dir, "SYSTEM=" + system,
		"GITHUB_SERVER_URL=" + github, "GITHUB_API_URL=" + github + "/api", "RELEASE_TOKEN=dummy-token",
	}
	log, err := install.CombinedOutput()
	got, _ := os.ReadFile(r.dir + "/temp/loopbeat")
	if string(got) != want || (err != nil) != (want == "") || !regexp.MustCompile(says).Match(log) {
		r.Errorf("got %q and %v, want %q and a log that matches %s:\n%s", got, err, want, says, log)
	}
	if _, err := os.Stat(r.dir + "/temp/loopbeat.tar.gz"); err == nil || bytes.Contains(log, []byte("dummy-token")) {
		r.Errorf("the archive is left, or the token is in the log:\n%s", log)
	}
}

func TestHostActionInstallsTheRelease(t *testing.T) {
	for _, tool := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("the host action needs " + tool)
		}
	}
	const linux = "Linux x86_64"
	for name, test := range map[string]func(*hostRelease){
		"each system gets its own": func(r *hostRelease) {
			for system, target := range map[string]string{
				linux: "linux_amd64", "Linux aarch64": "linux_arm64", "Darwin arm64": "darwin_arm64", "Darwin x86_64": "darwin_amd64",
			} {
				r.installs(system, programFor("loopbeat_1.2.3_"+target), `^loopbeat v1.2.3, as released\n$`)
			}
		},
		"another system": func(r *hostRelease) { r.installs("Linux riscv64", "built", `has no program for linux_riscv64`) },
		"no release": func(r *hostRelease) {
			os.Remove(r.dir + "/source/action/host/release.txt")
			r.installs(linux, "built", `this commit is not a release`)
		},
		"a later commit that changes a file": func(r *hostRelease) {
			r.write("source/cmd/loopbeat/main.go", "package main")
			r.installs(linux, "built", `differs from the release v1.2.3`)
		},
		"a later commit that adds one": func(r *hostRelease) {
			r.write("source/internal/new.go", "")
			r.installs(linux, "built", `differs from the release v1.2.3`)
		},
		"private": func(r *hostRelease) {
			r.token = "dummy-token"
			r.installs(linux, programFor("loopbeat_1.2.3_linux_amd64"), `as released`)
		},
		"private to the token too": func(r *hostRelease) {
			r.token = "another"
			r.installs(linux, "built", `(?m)^::warning .*could not be downloaded.*give github-token`)
		},
		"another program": func(r *hostRelease) {
			r.archive = func(name string) []byte { return archiveOf(name, "another") }
			r.installs(linux, "", `(?m)^::error .*its SHA-256 is \w{64}, and the action's commit names \w{64}. Nothing was run`)
		},
		"no archive": func(r *hostRelease) {
			r.archive = func(string) []byte { return []byte("<html>") }
			r.installs(linux, "", `(?m)^::error .*does not hold the program that was released`)
		},
	} {
		t.Run(name, func(t *testing.T) { test(newHostRelease(t)) })
	}
}
