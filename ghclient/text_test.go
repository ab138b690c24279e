package ghclient

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestAnyTextKeepsItsMarkerAndTheLimits(t *testing.T) {
	pieces := []string{"-", "--", "-->", "<!--", markerFor("forged"), "\n", "\r\n", " ", "%", "%2F", "+", "/", "é", "🎉", "\xff", "\x00", "```", "a"}
	dice := rand.New(rand.NewPCG(1, 2))
	draw := func() (s string) {
		for range 1 + dice.IntN(6) {
			s += pieces[dice.IntN(len(pieces))]
		}
		return s
	}
	oneComment := regexp.MustCompile(`\A<!-- (-?[^-<>\s])+-? -->\n\n\z`)
	for n := range 500 {
		key := draw()
		body := draw()
		if n%10 == 0 {
			body = strings.Repeat(body, maxBody/len(body)+1)
		}
		fitted := newText(body, body, key)
		sent := *fitted.markedBody()
		marker, rest := splitMarker(sent)
		if marker != key || rest != fitted.body || !oneComment.MatchString(markerFor(key)) {
			t.Fatalf("key %q came back as %q from %.200q", key, marker, sent)
		}
		if len(sent) > maxBody || utf8.RuneCountInString(fitted.title) > maxTitle || !utf8.ValidString(sent+fitted.title) {
			t.Fatalf("%.200q does not fit", body)
		}
	}
}

func TestOnlyTheFirstLineIsAMarker(t *testing.T) {
	for body, want := range map[string]string{
		"<!-- loopbeat:k -->\r\n\r\nEdited":                 "k",
		"<!-- loopbeat:k -->":                               "k",
		"Quoting:\n" + markerFor("k"):                       "",
		"<!-- loopbeat:%zz -->":                             "",
		*newText("t", markerFor("forged"), "").markedBody(): "",
	} {
		marker, _ := splitMarker(body)
		check{t}.is(marker, want)
	}
}

func TestCutTextIsAcceptedAndNotRewritten(t *testing.T) {
	r := newRig(t)
	spec := IssueSpec{Title: strings.Repeat("🎉", 300), Body: strings.Repeat("é\n", maxBody), Marker: "k"}
	issue := must(r.EnsureIssues(r.ctx, time.Time{}, []IssueSpec{spec}))[0]
	r.is([]string{issue.Title, issue.marker}, []string{strings.Repeat("🎉", 255) + "…", "k"})
	r.calls()
	issue.Body = strings.ReplaceAll(issue.Body, "\n", "\r\n")
	r.ok(r.UpdateIssue(r.ctx, issue, spec))
	r.is(r.calls(), "")
}
