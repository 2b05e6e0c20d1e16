# shellcheck shell=bash
# shellcheck disable=SC2016  # Quoted scripts are for the shells that they are given to.
# A unit is a daemon in namespaces of its own. The unit `net` only holds the login node's, which the others begin from.

NEW_USER=() JOIN_USER=()
if [ "$EUID" != 0 ]; then
  NEW_USER=(--user --map-current-user --keep-caps) JOIN_USER=(--user --preserve-credentials)
fi

await() {
  local end=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do [ $SECONDS -lt $end ] || return 1; sleep 0.1; done
}

born() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }
record() { echo "$2 $(born "$2")" >"$DIR/run/$1.unit"; }

# Succeeds only while the recorded PID is still the process that was started.
pid_of() {
  local pid t
  [ -f "$DIR/run/$1.unit" ] && read -r pid t <"$DIR/run/$1.unit" &&
    [ -n "$t" ] && [ "$(born "$pid")" = "$t" ] && echo "$pid"
}
gone() { ! pid_of "$1"; }

# Replaces this process. A caller that is on one of the lab's hosts stays there.
enter() {
  grep -sqxF "$(readlink /proc/self/ns/net)" "$DIR/run/netns" && exec "$@"
  local pid
  pid=$(pid_of net) || die "no lab is up in $DIR"
  exec nsenter -t "$pid" "${JOIN_USER[@]}" --net --mount env -C "$PWD" "$@"
}
inside() { (enter "$@"); }

on() {
  local pid own=(--mount --pid --uts)
  pid=$(pid_of "$1") || die "$1 is not running"
  [ "$EUID" != 0 ] || own+=(--net) # Another user's units may not enter the network that they have inherited.
  shift
  exec nsenter -t "$pid" "${JOIN_USER[@]}" "${own[@]}" "$@"
}

# start_unit UNIT COMMAND...
start_unit() {
  local unit=$1 outer network=()
  shift
  gone "$unit" >/dev/null || die "$unit is already running"
  hosts_of "$unit" >"$DIR/run/$unit.hosts"
  [ ! -e "$DIR/run/$unit.net" ] || network=(nsenter "--net=$DIR/run/$unit.net")
  # PID 1 of the unit is a shell that reaps orphans and outlives the daemon.
  (enter "${network[@]}" setsid unshare "${NEW_USER[@]}" --uts --pid --kill-child --mount-proc bash -c \
    'hostname "$0"; mount --bind "$1" /etc/hosts; shift
     setpriv --ambient-caps=-all "$@" & while :; do sleep 86400 & wait $!; done' \
    "$unit" "$DIR/run/$unit.hosts" "$@") </dev/null >>"$DIR/log/$unit.out" 2>&1 &
  outer=$!
  disown
  await has_init "$outer" || die "$unit did not start: see $DIR/log/$unit.out"
  record "$unit" "$(pgrep -P "$outer")"
}
has_init() { [ "$(cat "/proc/$1/comm")" = unshare ] && pgrep -P "$1"; }

stop() {
  local pid
  if pid=$(pid_of "$1"); then
    kill -KILL "$pid"
    await gone "$1" || die "$1 (pid $pid) did not end"
  fi
  rm -f "$DIR/run/$1.unit"
}
