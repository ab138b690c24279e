package spine

import "time"

// Issue is the issue that an item came from, as it stood when the loop took it in.
type Issue struct {
	Number    int    `yaml:"number"`
	Label     string `yaml:"label,omitempty"` // empty if a person named the issue on the command line
	By        string `yaml:"by,omitempty"`    // who applied the label
	Text      string `yaml:"text,omitempty"`  // dropped once the item is finished
	Withdrawn bool   `yaml:"withdrawn,omitempty"`
}

// Mirror ties an inbox entry to its issue. The digests tell which side has changed since they agreed.
type Mirror struct {
	Key    `yaml:",inline"`
	Since  time.Time `yaml:"since"` // no issue for the entry is older than this
	Issue  int       `yaml:"issue,omitempty"`
	Text   string    `yaml:"text,omitempty"`  // a digest of the entry
	Title  string    `yaml:"title,omitempty"` // a digest of the issue's title
	Closed bool      `yaml:"closed,omitempty"`
}

// Comments is how far the commands in comments have been read, and the answers that are still to be posted.
type Comments struct {
	Since   time.Time           `yaml:"since,omitempty"`   // all before this are dealt with
	Handled map[int64]time.Time `yaml:"handled,omitempty"` // later ones that are, with when they were written
	Replies []Reply             `yaml:"replies,omitempty"`
}

// Reply is a comment to post.
type Reply struct {
	ID     string `yaml:"id"`
	Issue  int    `yaml:"issue"`
	Text   string `yaml:"text,omitempty"`
	Status bool   `yaml:"status,omitempty"`    // it shows where the loop stands
	Asks   *Key   `yaml:"asks,omitempty,flow"` // it shows this item's question
}

// Dashboard is the one issue that shows the loop.
type Dashboard struct {
	Since time.Time `yaml:"since,omitempty"` // the issue is no older than this
	Issue int       `yaml:"issue,omitempty"`
}

// Errand is what one beat is about to create on GitHub.
type Errand struct {
	Beat   string    `yaml:"beat"`
	Holder Holder    `yaml:"holder,flow"`
	Since  time.Time `yaml:"since"`
	Owes   []string  `yaml:"owes,flow"`
}

// Question is what an item that is blocked, or awaits approval, asks of a person.
type Question struct {
	At     time.Time `yaml:"at"`
	On     int       `yaml:"on,omitempty"` // the item's own issue or pull request; 0 if its inbox entry is mirrored instead
	Text   string    `yaml:"text"`
	Output string    `yaml:"output,omitempty"` // of the checks that failed
	Run    int64     `yaml:"run,omitempty"`    // the workflow run that asked
}
