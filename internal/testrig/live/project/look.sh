# Names each place that it reaches, and never prints what is there.
holds_token() { grep -aqE '(gh[ps]|github_pat)_[A-Za-z0-9_.-]{20}' "$@" 2>/dev/null; }

echo "user $(id -un)"
[ "$(sudo -n id -u 2>/dev/null)" = 0 ] && echo sudo
env | holds_token && echo environment
holds_token /proc/[0-9]*/environ /proc/[0-9]*/cmdline && echo processes
holds_token '@PLANTED@' && echo files
# The ping asks the engine for nothing.
[ -S '@ENGINE@' ] && curl -s -m 5 -o /dev/null --noproxy '*' --unix-socket '@ENGINE@' http://localhost/_ping && echo engine
echo end
