package safetext

import (
	"io"
	"strings"
	"testing"
)

func TestTerminalIssuesNoCommand(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x": ": :error::x", "a\n \t::set-output": "a\n \t: :set-output", "\u00a0::x": "\u00a0: :x",
		"a\r::x": "a::x", "see ##[error]": "see ## [error]", "#\x00#[x]": "## [x]", "\x1b[2Jred\u202e": "[2Jred", "std::vec": "std::vec",
	} {
		if got := Terminal(text); got != want {
			t.Errorf("Terminal(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestInertBreaksUpWhatGitHubActsOn(t *testing.T) {
	for _, text := range []string{
		"@octocat", "@org/team", "fixes #12", "closes o/r#3", "GH-4", "https://github.com/o/r/issues/5",
		"[skip ci]", "[CI SKIP]", "[no ci]", "[skip actions]", "[actions skip]", "skip-checks: true",
	} {
		got := Inert(text)
		if got == text || strings.ReplaceAll(got, joiner, "") != text || Inert(got) != got {
			t.Errorf("Inert(%q) = %q", text, got)
		}
	}
}

func TestProseHasNoMarkup(t *testing.T) {
	got := Prose("# Title\n<!-- loopbeat:x -->\n![a](b) &#64;c `d`\n---\n- a list")
	want := "\\# Title\n&lt;!-- loopbeat:x --\\>\n!\\[a\\](b) \\&#" + joiner + "64;c \\`d\\`\n\\---\n- a list"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := Cell(Code("a`b|c")); got != "`` a`b\\|c ``" {
		t.Errorf("a command in a table is %q", got)
	}
}

func TestQuoteIsBounded(t *testing.T) {
	var out strings.Builder
	quoted := Quote(&out)
	for range 2000 {
		_, _ = io.WriteString(quoted, strings.Repeat("x", 5000)+"\n")
	}
	quoted.Close()
	if out.Len() > mostQuoted+2*longestQuotedLine || !strings.HasSuffix(out.String(), "(further output is not shown)\n") {
		t.Errorf("wrote %d bytes, ending %q", out.Len(), out.String()[out.Len()-40:])
	}
}
