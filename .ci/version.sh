# shellcheck shell=sh
# check_version TEXT ends the script unless TEXT can be a Go module's version, a git tag and an image's tag.
check_version() {
	number='(0|[1-9][0-9]*)'
	word="($number|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
	[ "$(printf '%s\n' "$1" | grep -Ex -m1 "v$number\.$number\.$number(-$word(\.$word)*)?" || echo ".$1")" = "$1" ] && return
	printf 'cannot read "%s" as a version; write it like v1.2.3 or v1.2.3-rc.1\n' "$1" >&2
	exit 2
}
