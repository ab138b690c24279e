package inbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

// Each paragraph is one finding in several wordings. Many look like their neighbours. All are model-written.
const findings = `
#41 crashes the importer on an empty CSV file; needs a fix before the release.
Importer crash on empty CSV files (#41) is still open after 3 days.
Issue 41: an empty CSV makes the importer panic.
The importer still crashes when the CSV is empty.

#47 crashes the exporter on an empty CSV file; needs a fix before the release.
The exporter panics on empty CSV files, see #47.
The exporter crashes on an empty CSV file.

#52 is probably a duplicate of #41.
Issue #52 looks like a dupe of #41 and could be closed.

PR #58 has waited 9 days for a review.
Nobody has reviewed pull request 58 yet (10 days).
#58 (dark mode) still needs a reviewer.

PR #58 has merge conflicts with main.
#58 conflicts with main and needs a rebase.

PR #59 has waited 9 days for a review.

tests/test_upload.py::test_retry is flaky: it failed 2 of the last 10 runs.
test_retry in test_upload.py fails intermittently.
Flakiness in test_retry continues (3 failures this week).

tests/test_upload.py::test_resume is flaky: it failed 2 of the last 10 runs.
test_resume fails now and then.

The Windows build fails on main.
Main is still red: the Windows build is broken.
Windows builds have been failing on main since Tuesday.

The Linux build fails on main.
The Linux build is broken on main.
On main, the build for Linux fails.

The lint job fails on Node 18.
Lint is still failing on Node 18.

The lint job fails on Node 20.

src/db/pool.go leaks a connection when a query times out.
Connection leak on query timeout in pool.go.

src/db/pool.go builds SQL from user input without escaping it.

src/cache/store.go leaks a connection when a query times out.

lodash 4.17.20 has a known vulnerability (CVE-2021-23337); upgrade it.
CVE-2021-23337 still affects lodash, which should be upgraded to 4.17.21.
The lodash dependency is still vulnerable and needs an upgrade.

minimist 1.2.5 has a known vulnerability (CVE-2021-44906); upgrade it.
The minimist dependency is still vulnerable and needs an upgrade.

The staging TLS certificate expires in 12 days.
TLS cert for staging is about to expire (11 days left).
Renew the staging certificate: it expires on 2027-01-06.

The production TLS certificate expires in 12 days.
Production certificate expiry is 9 days away.

The README's install instructions are out of date.
Install instructions in the README are outdated.
README.md has obsolete installation instructions.

The README's install instructions are missing for Windows users and for people on ARM.

Test coverage dropped to 71%.
Coverage has fallen again and is now 69%.

The nightly backup job has failed 3 times in a row.
Nightly backups keep failing (4th night running).

The nightly deploy job has failed 3 times in a row.

The search page is slow for large accounts.
Large accounts see sluggish search pages.

The search page crashes for large accounts.

The billing page is slow for large accounts.
`

func wordings(text string) (groups [][]string) {
	for group := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		groups = append(groups, strings.Split(group, "\n"))
	}
	return groups
}

func absorbs(entry, text string) bool {
	return dropRepeats([]string{text}, []spine.Item{{ID: "abc123", Text: entry}})[0] == ""
}

func TestAFindingAbsorbsItsRewordings(t *testing.T) {
	for _, group := range wordings(findings) {
		for _, text := range group[1:] {
			if !absorbs(group[0], text) || !absorbs(text, group[0]) {
				t.Errorf("taken for two findings:\n%s\n%s", group[0], text)
			}
		}
	}
}

// An agent that is told not to repeat itself raises a look-alike alone, so each must survive alone.
func TestDistinctFindingsStayApart(t *testing.T) {
	groups := wordings(findings)
	for i, group := range groups {
		for _, text := range slices.Concat(slices.Concat(groups[:i]...), slices.Concat(groups[i+1:]...)) {
			if absorbs(group[0], text) {
				t.Errorf("taken for one finding:\n%s\n%s", group[0], text)
			}
		}
	}
}

func TestAnEntryAbsorbsOnlyItsClosestText(t *testing.T) {
	known := []spine.Item{{ID: "abc123", Text: "The upload test is flaky."}, {ID: "def456", Text: "Choose a licence."}}
	texts := []string{"The upload test is flaky behind a proxy.", "The upload test is still flaky.", "def456 still holds."}
	if got, want := dropRepeats(texts, known), []string{texts[0], "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
