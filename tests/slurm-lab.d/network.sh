# shellcheck shell=bash
# shellcheck disable=SC2016  # Quoted scripts are for the shells that they are given to.
# Names and addresses. The controller and the database are on the login node, which also holds the switch.

address_of() {
  [ "$NETWORK" = 1 ] || { echo 127.0.0.1 && return; }
  case $1 in
    node*) echo "10.77.0.$((10#${1#node}))" ;;
    files) echo 10.77.0.200 ;;
    *) echo 10.77.0.254 ;;
  esac
}

write_hosts() {
  local host
  {
    echo "127.0.0.1 localhost"
    for host in ctld dbd database munge "$(hostname)" files "${NODES[@]}"; do echo "$(address_of "$host") $host"; done
  } >"$DIR/hosts"
}

# Where hosts share an address, to list its own name first makes reverse lookups give that name.
hosts_of() {
  if [[ " $LOOPBACK " == *" $1 "* ]]; then echo "127.0.1.1 $1"; else grep -m1 " $1\$" "$DIR/hosts"; fi
  grep -v " $1\$" "$DIR/hosts"
}

start_login_network() {
  setsid unshare "${NEW_USER[@]}" --net --mount bash -ec '
    ip link set lo up
    ip addr add 127.0.0.2/8 dev lo # Slurm resolves with AI_ADDRCONFIG, which ignores 127.0.0.1.
    mount --bind "$0/hosts" /etc/hosts
    if [ -e "$0/run/cgroup" ]; then mount --bind "$(cat "$0/run/cgroup")" "$0/cg/memory"; fi
    readlink /proc/self/ns/net >"$0/run/netns"
    exec setpriv --ambient-caps=-all sleep infinity' "$DIR" </dev/null >>"$DIR/log/net.out" 2>&1 &
  record net $!
  disown
  await grep -qx sleep /proc/$!/comm || die "cannot create namespaces: $(cat "$DIR/log/net.out")"
}

# A host's namespace is held by a mount of the login node, so it outlasts `stop` and ends with `down`.
add_hosts() {
  local host
  # Without an address of its own, the bridge would change it whenever a host is cut off.
  inside sh -ec 'ip link add name switch address 02:00:00:00:00:fe up type bridge; ip addr add "$0/24" dev switch' \
    "$(address_of ctld)"
  for host in "$@"; do
    touch "$DIR/run/$host.net"
    inside sh -ec '
      unshare --net="$1" readlink /proc/self/ns/net
      ip link add name "$0" master switch up type veth peer name eth0 netns "$1"
      nsenter --net="$1" sh -ec "ip link set lo up; ip link set eth0 up; ip addr add $2/24 dev eth0"' \
      "$host" "$DIR/run/$host.net" "$(address_of "$host")" >>"$DIR/run/netns"
  done
}

# The host's own link stays up, so that it learns nothing but that no one answers.
set_link() {
  [ -e "$DIR/run/$1.net" ] || die "$1 has no network of its own"
  inside ip link set dev "$@"
}
