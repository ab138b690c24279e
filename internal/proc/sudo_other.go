//go:build !linux

package proc

import "context"

// RunWithSudo runs nothing: only Linux can lend root's rights to another user.
func RunWithSudo(context.Context, Command) error { return ErrSudoNotNeeded }

func borrowsRoot() bool { return false }

func canMount() bool { return false }

func closesSockets() bool { return false }
