package spine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Outcome is how a beat ended.
type Outcome string

// The outcomes.
const (
	Proposed   Outcome = "proposed"
	Reported   Outcome = "reported"
	Idle       Outcome = "idle"
	Halted     Outcome = "paused"
	OverBudget Outcome = "over-budget"
	Waiting    Outcome = "waiting"
	Failed     Outcome = "failed"
	Unsafe     Outcome = "unsafe"
)

// Trace is the evidence of one beat. A pull request's text is made from it alone.
type Trace struct {
	Beat       string    `json:"run_id"`
	Loop       string    `json:"loop"`
	Item       string    `json:"item"`
	Title      string    `json:"title"`
	Started    time.Time `json:"started"`
	Millis     int64     `json:"duration_ms"`
	Level      string    `json:"readiness_level"`
	Engine     string    `json:"engine"`
	Outcome    Outcome   `json:"outcome"`
	Reason     string    `json:"reason,omitempty"`
	ReasonCode string    `json:"reason_code,omitempty"` // the kind of Reason, for programs
	Summary    string    `json:"summary,omitempty"`     // the agent's own words
	budget.Spend
	Start           string   `json:"start,omitempty"`
	Commit          string   `json:"commit,omitempty"`
	Plan            string   `json:"plan,omitempty"`
	Steps           []Step   `json:"phases"`
	Checks          []Check  `json:"checks,omitempty"` // of the last verification
	Holdouts        []Check  `json:"holdouts,omitempty"`
	FalseCompletion bool     `json:"false_completion,omitempty"`
	Goal            *Goal    `json:"goal,omitempty"`
	Proof           *Proof   `json:"proof,omitempty"`
	Review          *Review  `json:"review,omitempty"`
	Repairs         int      `json:"self_healing_retries"`
	Artifacts       []string `json:"artifacts,omitempty"`
	Unplanned       []string `json:"unplanned,omitempty"` // artifacts that the plan did not name
	Warnings        []string `json:"warnings,omitempty"`  // about the change
	Notices         []string `json:"notices,omitempty"`   // about the beat, such as a softer cap

	// The daily caps at the claim: those that all loops share, and this loop's own. A figure of 0 is no cap.
	DailyCaps     budget.Total `json:"daily_caps,omitzero"`
	LoopDailyCaps budget.Total `json:"loop_daily_caps,omitzero"`
}

// Step is one phase of a beat on its timeline.
type Step struct {
	Phase  Phase  `json:"phase"`
	Status string `json:"status"`
	Offset int64  `json:"offset_ms"`
	Millis int64  `json:"duration_ms"`
	Model  string `json:"model,omitempty"`
	budget.Spend
}

// CheckResult is how a verification command ended.
type CheckResult string

// Only Passed is a pass.
const (
	Passed    CheckResult = "passed"
	Red       CheckResult = "failed"
	CannotRun CheckResult = "cannot run"
)

// Check is one command that the program ran itself.
type Check struct {
	Name     string      `json:"name"`
	Command  string      `json:"command,omitempty"`
	Result   CheckResult `json:"result"`
	ExitCode int         `json:"exit_code"`
	Millis   int64       `json:"duration_ms"`
}

// Proof is what further runs of the checks showed of a trace's commit.
type Proof struct {
	// Verdict is "tested" if a check fails without the change's code and passes with it, and otherwise "untested".
	Verdict     string   `json:"verdict"`
	Reason      string   `json:"reason"`
	OldFailures []string `json:"old_failures,omitempty"` // tests that fail on the new code as they were before the change
	NotShown    []string `json:"not_shown,omitempty"`
}

// Goal is where a goal loop stands on a trace's commit.
type Goal struct {
	Met    bool     `json:"met"`
	Before *float64 `json:"score_before,omitempty"`
	Score  *float64 `json:"score,omitempty"`
}

// Review is the checker's verdict on one commit.
type Review struct {
	Engine   string             `json:"engine"             yaml:"engine"`
	Approved bool               `json:"approved"           yaml:"approved"`
	Findings []string           `json:"findings,omitempty" yaml:"findings,omitempty"`
	Scores   map[string]float64 `json:"scores,omitempty"   yaml:"scores,omitempty"` // advisory
}

// Plan is what the agent said it would do before it could write anything.
type Plan struct {
	Item       string   `yaml:"item"`
	Summary    string   `yaml:"summary,omitempty"`
	Steps      []string `yaml:"steps"`
	WritePaths []string `yaml:"write_paths"`
	Parts      []string `yaml:"parts,omitempty"`     // smaller items that together do this one
	Questions  []string `yaml:"questions,omitempty"` // gaps in the item
}

var unsafeInName = lazy.Regexp(`[^A-Za-z0-9_-]+`)

// Slug makes an id safe in a file or branch name. A hash keeps apart ids that had to be altered.
func Slug(id string) string {
	slug := strings.Trim(unsafeInName().ReplaceAllString(id, "-"), "-")
	slug = slug[:min(len(slug), 48)]
	if slug == id && slug != "" {
		return slug
	}
	sum := sha256.Sum256([]byte(id))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", slug, sum[:3]), "-")
}

// AddTrace stores a trace and gives its path.
func (r *Records) AddTrace(trace Trace) (string, error) {
	return r.addJSON(tracesDir, stamped(trace.Started, trace.Item), trace)
}

// Trace reads a stored trace.
func (r *Records) Trace(name string) (trace Trace, err error) {
	raw, err := r.file(name)
	if err == nil {
		err = json.Unmarshal(raw, &trace)
	}
	if err != nil {
		return Trace{}, fmt.Errorf("read %s: %w", name, err)
	}
	return trace, nil
}

// AddPlan archives a plan and gives its path.
func (r *Records) AddPlan(started time.Time, plan Plan) string {
	return r.add(plansDir, stamped(started, plan.Item), ".yml", toYAML(plan))
}

// Plan reads an archived plan.
func (r *Records) Plan(name string) (plan Plan, err error) {
	raw, err := r.file(name)
	if err == nil {
		err = yaml.Unmarshal(raw, &plan)
	}
	if err != nil {
		return Plan{}, fmt.Errorf("read %s: %w", name, err)
	}
	return plan, nil
}

const stampForm = "20060102T150405"

func stamped(at time.Time, item string) string {
	return at.UTC().Format(stampForm) + "-" + Slug(item)
}
