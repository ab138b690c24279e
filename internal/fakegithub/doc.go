// Package fakegithub is a stateful GitHub for tests. It holds one public
// repository, o/r, which starts empty, and serves its REST API and real git on
// one loopback address.
//
// Anyone may fetch. A push needs a token as basic auth, x-access-token:TOKEN,
// and the API needs one too. The user o is the owner, maintainer has write access
// and triager has triage; anyone else is a stranger, and a name ending in [bot]
// is a bot.
//
// It serves Git LFS for that repository. A bare repository that a test puts beside
// [Server.GitDir] is a private one, o/NAME, which a job's token cannot read.
//
// A pull request has its refs/pull/N/head, and conflicts if git says so. #N in a
// body shows in the timeline of N, and a merge to main acts on the closing
// keywords in the body, outside code, and in the commits. GraphQL can only mark
// a draft ready, name the viewer, and say whether classic protection wants signatures.
//
// POST git/commits signs for a bot's token, and not for a person's. The rule for signatures
// takes only the commits that the server signed, in a push and in a merge.
//
// Times are real, in whole seconds, and since takes in its own second. A review
// waits for the next second, so that it is later than whatever came before it.
//
// A test should end by checking that [Server.Faults] is empty.
//
// # Commands
//
// [Server.Do] lets a script look at the repository:
//
//	pulls       a line each: #7 draft|open|merged|closed BRANCH TITLE
//	pull N      its title, a blank line, and its body as stored
//	triage N    labels [A B] reviewers [USER ORG/TEAM] assignees [USER]
//	issues      a line each: #3 open|closed [LABEL,LABEL] TITLE
//	issue N     as pull N
//	comments N  a line each, oldest first: USER BODY, as stored but with \n for a newline
//	statuses    every one posted, oldest first: SHA7 CONTEXT STATE DESCRIPTION
//	unverified RANGE  the commits of a range such as main..topic that the server did not sign
//	calls       the API calls since the last look: METHOD PATH?QUERY STATUS|lost
//
// act as people do:
//
//	merge N [merge|squash|rebase]          also a draft or to a protected branch
//	close N
//	reopen N
//	block N BY                             issue N is blocked by issue BY
//	edit N title|body TEXT
//	comment N USER BODY
//	review N USER approve|changes|comment BODY
//	review-comment N USER PATH BODY        on line 1
//	review-reply N USER BODY               in the thread of the latest review-comment
//	open-issue USER TITLE BODY [LABEL...]  prints #N; USER applies the labels
//	open-pull USER BRANCH TITLE BODY       prints #N
//	delete-issue N
//	label N NAME [USER]                    USER is maintainer unless given
//	unlabel N NAME
//	variable NAME VALUE
//	run ID ATTEMPT STATUS                  sets a workflow run's latest attempt
//	check REF NAME success|failure|pending|cancelled [ANNOTATION]
//	                                       sets a check run on REF's present commit; each line
//	                                       of ANNOTATION is PATH:LINE: MESSAGE or only a message
//	job REF WORKFLOW NAME success|failure|pending|cancelled|skipped [LOG]
//	                                       adds a workflow run with one job, in a check suite of its
//	                                       own, so that earlier runs stay listed; \n in LOG ends a line
//	await-approval BRANCH                  a workflow run on its present commit needs approval,
//	                                       until that commit gets a check
//	seed N                                 adds N year-old issues and PRs from forks,
//	                                       which pulls and issues do not show
//	rename NAME|OWNER/NAME                 old names redirect
//	setting NAME on|off                    actions-pull-requests, organisation-pull-requests, issues,
//	                                       drafts, lfs and mergeability (off: still being worked out)
//	                                       start on; organisation (the owner is one), private (only
//	                                       said, not enforced) and enterprise (also serve /api/v3 and
//	                                       /api/graphql) start off
//	copy OWNER/NAME public|ACCESS          another repository, which holds an action at v1 and main;
//	                                       a private one has the Access setting none, user or organization
//	workflow FILE STATE                    active, disabled_inactivity, disabled_manually or disabled_fork
//	protect BRANCH [RULE]                  pushes over HTTP are refused with GH006, or with GH013 for
//	                                       ruleset; signatures and classic-signatures refuse only
//	                                       unsigned commits; * is every branch
//	unprotect BRANCH
//
// and make things go wrong:
//
//	fail STATUS METHOD PATHPART [TIMES]  refuses the next such requests (default 1):
//	                                     403 is a missing permission, 429 a rate limit
//	drop-reply METHOD PATHPART           acts on the next such request and loses the reply
//	flaky SEED ONE_IN                    one API call in so many meets a 500, a rate limit
//	                                     as 403 or 429, or a lost reply
//	heal                                 ends all three
//
// fail and drop-reply reach git too, as in POST git-receive-pack. Limits and
// outages carry Retry-After: 0, so that no test waits for them.
package fakegithub
