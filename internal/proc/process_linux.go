package proc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// pidSpace names the boot and the namespaces in which a PID and a start time have their meaning.
func pidSpace() (string, error) {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	pids, pidsErr := os.Readlink("/proc/self/ns/pid")
	clock, _ := os.Readlink("/proc/self/ns/time")
	return string(boot) + pids + clock, cmp.Or(bootErr, pidsErr, checkTable())
}

// checkTable refuses a /proc of another PID namespace, whose numbers mean other processes.
func checkTable() error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc does not show this process; mount it for this PID namespace")
	}
	return nil
}

func processTable() ([]status, error) {
	entries, err := os.ReadDir("/proc")
	if err := cmp.Or(checkTable(), err); err != nil {
		return nil, err
	}
	var table []status
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if row, err := statusOf(pid); err == nil {
				table = append(table, row)
			}
		}
	}
	return table, nil
}

func statusOf(pid int) (status, error) {
	const state, parent, session, threads, start = 0, 1, 3, 17, 19 // of proc_pid_stat(5), after the name
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return status{}, err
	}
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= start {
		return status{}, fmt.Errorf("/proc/%d/stat is cut short", pid)
	}
	number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
	return status{
		pid: pid, parent: number(parent), session: number(session), start: fields[start],
		// A process shows as a zombie once its first thread ends, though others may run on.
		dead: (fields[state] == "Z" || fields[state] == "X") && number(threads) <= 1,
	}, nil
}
