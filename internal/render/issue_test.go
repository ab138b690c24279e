package render

import "testing"

func TestAReportOnAnIssueKeepsItsCode(t *testing.T) {
	const report = "Run `npm i @types/node`:\n\n```sh\ngit log --format=%H#1\n```"
	if got := Reply(report); got != report+"\n\n" {
		t.Errorf("got %q", got)
	}
}
