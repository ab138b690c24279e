#!/bin/sh
# go test and go run start each program through this script. It keeps a copy of a test binary's verbose output.
reports=${LOOPBEAT_TEST_REPORTS-}
case "$reports:$1" in
?*:*.test) ;;
*) exec "$@" ;;
esac
unset LOOPBEAT_TEST_REPORTS

binary=$1
shift
marks='\026'
for argument; do
	shift
	case $argument in
	-test.list=*) listing=true ;;
	-test.v=test2json) marks= && continue ;;
	-test.v | -test.v=*) continue ;;
	esac
	set -- "$@" "$argument"
done
[ -z "${listing-}" ] || exec "$binary" "$@"

# A pipe would stay open for as long as any process that a test left behind.
report=$(mktemp "$reports/go.XXXXXXXX") || exec "$binary" "$@"
pwd >"$report"
"$binary" -test.v=test2json "$@" >>"$report" 2>&1
status=$?
tail -n +2 "$report" | LC_ALL=C tr -d "$marks"
[ $status != 0 ] || printf '\n\026exit 0\n' >>"$report"
exit $status
