package handoff

// Why work was told to stop.
const (
	Interrupted Code = "interrupted" // the process was told to end
	LoopPaused  Code = "loop_paused" // a switch was set, or the policy that may hold one cannot be read
)
