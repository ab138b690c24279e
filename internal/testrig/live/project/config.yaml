base: @BASE@
label: @RUN@
engine: {name: command, run: sh agent.sh}
verify: {test: test -s live-test.txt}
network: closed
commits: {sign: @SIGN@}
pull_requests: {branch: "@RUN@/{item}"}
mirror: "off"
dashboard: false
