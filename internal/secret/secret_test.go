package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

const (
	held      = "dummy/Value+0123 456?"
	multiline = "first dummy line\nsecond dummy line"
)

// filler keeps anything shaped like a key out of this file.
func filler(n int) string { return strings.Repeat("aB3dE6gH9", n/9+1)[:n] }

func pem(kind, newline string) string {
	return keyBegin + kind + "-----" + newline + strings.Repeat(filler(64)+newline, 3) + "Zz==" + newline + "-----END " + kind + "-----"
}

func keys() map[string]string {
	return map[string]string{
		"ghp_" + filler(36): "GitHub",
		"ghs_15368_" + filler(36) + "." + filler(130) + "-_." + filler(342):      "GitHub",
		"github_pat_" + filler(22) + "_" + filler(59):                            "GitHub",
		"sk-ant-api03-" + filler(90) + "-_AA":                                    "Anthropic",
		"sk-ant-oat01-" + filler(95):                                             "Anthropic",
		"sk-proj-" + filler(156):                                                 "OpenAI",
		"sk-" + filler(48):                                                       "OpenAI",
		"AIza" + filler(35):                                                      "Google",
		"ya29." + filler(120):                                                    "Google",
		"AKIA" + strings.ToUpper(filler(16)):                                     "AWS",
		"aws_secret_access_key = " + filler(40):                                  "AWS",
		"xoxb-1234-5678-" + filler(24):                                           "Slack",
		"hooks.slack.com/services/T01/B02/" + filler(24):                         "Slack",
		"discord.com/api/webhooks/123/" + filler(68):                             "Discord",
		"MTIz" + filler(22) + ".Gabcde." + filler(38):                            "Discord",
		"npm_" + filler(36):                                                      "npm",
		pem("RSA PRIVATE KEY", "\n"):                                             "private key",
		pem("PRIVATE KEY", `\n`):                                                 "private key",
		pem("PGP PRIVATE KEY BLOCK", "\r\n> "):                                   "private key",
		keyBegin + "OPENSSH PRIVATE KEY-----\n" + filler(70) + "\n" + filler(30): "private key",
	}
}

func TestShapes(t *testing.T) {
	var set *Set
	for key, want := range keys() {
		for _, before := range []string{"", "key=", `\n`, "%3D", "\x1b[1m"} {
			if got := set.Scrub(before + key + `", next`); got != before+`***", next` {
				t.Errorf("scrubbed to %q", got)
			}
		}
		if kind, found := set.Find([]byte(key)); !found || !strings.Contains(kind, want) {
			t.Errorf("%q is %q, want %s", key, kind, want)
		}
	}
}

func TestLookAlikesAreLeft(t *testing.T) {
	set := NewSet("", "true", "1234567")
	for _, text := range []string{
		"true 1234567", "AKIAIOSFODNN7EXAMPLE", "aws_secret_access_key=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
		"ghp_" + strings.Repeat("x", 36), "sk-ant-api03-...", "task-" + filler(48), "npm_config_registry", "xoxb-your-token",
		filler(9) + "AIza" + filler(50), "MyVeryLongFactoryBuilderKit.create.withAnotherVeryLongMethodNameHere()",
		`strings.HasPrefix(s, "` + keyBegin + `RSA PRIVATE KEY-----")`, pem("CERTIFICATE", "\n"), pem("PUBLIC KEY", "\n"),
		keyBegin + "PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n" + filler(40),
	} {
		if kind, found := set.Find([]byte(text)); found || set.Scrub(text) != text {
			t.Errorf("%q was taken for %s", text, kind)
		}
	}
}

func TestHeldValues(t *testing.T) {
	set := NewSet(held+"\n", multiline, "456? and more")
	for _, form := range []string{
		held, held + " and more", url.QueryEscape(held), url.PathEscape(held), hex.EncodeToString([]byte(held)),
		base64.StdEncoding.EncodeToString([]byte(held)), multiline, strings.ReplaceAll(multiline, "\n", `\n`),
	} {
		if got := set.Scrub("<" + form + ">"); got != "<***>" {
			t.Errorf("%q became %q", form, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if kind, _ := set.Find([]byte(base64.StdEncoding.EncodeToString([]byte(user + held + "\n")))); kind != heldKind {
			t.Errorf("missed in base64 after %q", user)
		}
	}
}

func TestWriterEqualsScrubHoweverTheStreamIsCut(t *testing.T) {
	set := NewSet(held, multiline)
	random := rand.New(rand.NewPCG(1, 2))
	for key := range keys() {
		for round := range 8 {
			gap := []string{"\n", " ", ";\nfirst dummy line\n", ", "}[round%4]
			largest := 1 << round
			text := "start " + key + gap + held + gap + multiline + gap + key
			if round == 7 { // one long line, with a secret where it must be cut
				text = strings.Repeat("~", chunk+longestKey-20) + text + strings.Repeat("~", chunk)
			}
			var out bytes.Buffer
			w := set.Writer(&out)
			for rest := text; rest != ""; {
				n, _ := io.WriteString(w, rest[:1+random.IntN(min(len(rest), largest))])
				rest = rest[n:]
			}
			if err := w.Close(); err != nil || out.String() != set.Scrub(text) {
				t.Fatalf("%v: got %q", err, strings.Trim(out.String(), "~"))
			}
		}
	}
}

func TestWriterPassesLinesOnAndHoldsLittle(t *testing.T) {
	var out bytes.Buffer
	_, _ = io.WriteString(NewSet(held).Writer(&out), "one\ntw")
	if out.String() != "one\n" {
		t.Errorf("got %q", &out)
	}
	for _, start := range []string{"", "ghp_", keyBegin + "PRIVATE KEY-----\n"} {
		w := NewSet(held).Writer(io.Discard).(*writer)
		_, _ = io.WriteString(w, start+filler(1<<20))
		if cap(w.pending) > 4*chunk {
			t.Errorf("after %q it holds %d bytes", start, cap(w.pending))
		}
	}
}

func BenchmarkWriter(b *testing.B) {
	data := bytes.Repeat([]byte("ok  \texample.com/shop/cart\t0.012s\tcoverage: 81.0% of statements\n"), 1<<14)
	w := NewSet("ghs_"+filler(36), held).Writer(io.Discard)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, _ = w.Write(data)
	}
}
