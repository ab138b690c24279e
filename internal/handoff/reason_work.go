package handoff

// These say why work ended, in its trace. Work that succeeds has Verified or Reported, and a stop at a cap has CapCode.

// The work was told to stop.
const (
	Interrupted Code = "interrupted" // the process was told to end
	LoopPaused  Code = "loop_paused" // a switch was set, or the policy that may hold one cannot be read
)

// There is nothing to propose, and nothing is wrong.
const (
	Planned        Code = "planned" // at level L0
	GoalMet        Code = "goal_met"
	AlreadyPasses  Code = "already_passes" // a task's own check, with no change
	NothingChanged Code = "nothing_changed"
	ScoreNotRaised Code = "score_not_raised"
	GoalUnmoved    Code = "goal_unmoved" // its command fails just as it did before
)

// The machine or the project's commands are at fault.
const (
	WorkError        Code = "work_error" // of git, the meter or the file system
	WorkNotKept      Code = "work_not_kept"
	NoWorkspace      Code = "no_workspace"
	SetupFailed      Code = "setup_failed"
	ServiceNotReady  Code = "service_not_ready"
	CheckRewrites    Code = "check_rewrites" // tracked files, in a way that cannot be taken into a commit
	CheckCannotRun   Code = "check_cannot_run"
	HoldoutCannotRun Code = "holdout_cannot_run"
	GoalUnmeasurable Code = "goal_unmeasurable"
	RedOnBase        Code = "red_on_base"
)

// An agent or its provider did not finish.
const (
	AgentFailed         Code = "agent_failed"
	AgentBlocked        Code = "agent_blocked"
	AgentUnfinished     Code = "agent_unfinished" // it wrapped up before a cap stopped it
	ReviewerFailed      Code = "reviewer_failed"
	StatusUnreadable    Code = "status_unreadable"
	VerdictUnreadable   Code = "verdict_unreadable"
	AnswerCutShort      Code = "answer_cut_short" // by an output limit that no cap set
	ProviderRejected    Code = "provider_rejected"
	ProviderUnavailable Code = "provider_unavailable"
	ProviderSpendLimit  Code = "provider_spend_limit"
	ModelGone           Code = "model_gone"
	UsageLimit          Code = "usage_limit" // of a subscription; Result.LimitResets says until when
)

// The work is not accepted.
const (
	GateAsks        Code = "gate_asks" // Result.Gate names it
	GateAborts      Code = "gate_aborts"
	SameFailure     Code = "same_failure" // after a repair
	RepairsUsedUp   Code = "repairs_used_up"
	FalseCompletion Code = "false_completion" // a holdout is red
)

// The work is unsafe.
const (
	PlanBreaksRule   Code = "plan_breaks_rule"
	ChangeBreaksRule Code = "change_breaks_rule"
	ChecksWeakened   Code = "checks_weakened"
)
