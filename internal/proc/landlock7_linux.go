//go:build landlock7

package proc

// With this tag a newer kernel acts as that of GitHub's runners, whose Landlock cannot close sockets. See .ci/host.
func init() { newestLandlock = 7 }
