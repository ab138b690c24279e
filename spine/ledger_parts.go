package spine

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Unfinished items and a contract's tasks are never archived, so the ledger has no bound of its own.
// One that would pass the limit is stored in parts, and the file at LedgerPath only lists them.

const (
	ledgerPartsDir = ".loop/ledger-parts"
	// largestPart leaves room for a checkout that turns each LF into CRLF.
	largestPart = ledgerLimit << 20 / 2
	// partsKey is no field of Ledger, so a loopbeat that does not know parts refuses the list.
	partsKey = "continued_in:"
)

// A part is named by its content, so the list changes whenever the ledger does.
var partInList = lazy.Regexp(`(?m)^  - (\d+-of-\d+-[0-9a-f]{16}\.txt)\r?$`)

// readStoredLedger gives the ledger's text, joined from its parts if it has any.
func readStoredLedger(state fs.FS) ([]byte, error) {
	raw, err := readLedgerFile(state, LedgerPath)
	if err != nil || !bytes.Contains(raw, []byte("\n"+partsKey)) {
		return raw, err
	}
	var joined []byte
	listed := partInList().FindAllStringSubmatch(string(raw), -1)
	for i, found := range listed {
		name := found[1]
		if !strings.HasPrefix(name, fmt.Sprintf("%d-of-%d-", i+1, len(listed))) {
			return nil, errors.New("it does not list each of its parts once")
		}
		part, err := readLedgerFile(state, path.Join(ledgerPartsDir, name))
		if errors.Is(err, fs.ErrNotExist) { // This must not pass for a spine that has no ledger yet.
			return nil, fmt.Errorf("its part %s is missing", path.Join(ledgerPartsDir, name))
		} else if err != nil {
			return nil, err
		}
		joined = append(joined, part...)
	}
	return joined, nil
}

func readLedgerFile(state fs.FS, name string) ([]byte, error) {
	raw, err := textfile.ReadUpTo(state, name, ledgerLimit<<20)
	if errors.Is(err, textfile.ErrTooLarge) {
		message := fmt.Sprintf("the file is over the limit of %d MB; %s", ledgerLimit, restore(name))
		return nil, Problems{errorAt(name, 1, "too_large", message)}
	}
	return raw, err
}

// splitLedger puts the ledger among files in parts if it is too large for one, and removes the stored parts.
func splitLedger(files Files, stored fs.FS) {
	ledger := files[LedgerPath]
	old, _ := fs.ReadDir(stored, ledgerPartsDir)
	for _, part := range old {
		files[path.Join(ledgerPartsDir, part.Name())] = nil
	}
	if len(ledger) <= largestPart {
		return
	}
	list := fmt.Appendf(nil, "%sversion: %d\n%s\n", ledgerHeader, formatVersion, partsKey)
	parts := slices.Collect(slices.Chunk(ledger, largestPart))
	for i, part := range parts {
		sum := sha256.Sum256(part)
		name := fmt.Sprintf("%d-of-%d-%x.txt", i+1, len(parts), sum[:8])
		files[path.Join(ledgerPartsDir, name)] = part
		list = fmt.Appendf(list, "  - %s\n", name)
	}
	files[LedgerPath] = list
}
