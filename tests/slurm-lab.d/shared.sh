# shellcheck shell=bash
# A network file system: sshfs, straight to an SFTP server on the host `files`. Each client remembers attributes, names
# and missing names for $CACHE_S seconds. Unlike NFS, it does not ask again when a file is opened.

SFTP_SERVER=/usr/lib/openssh/sftp-server
SFTP_PORT=7022

start_file_server() {
  start_unit files socat "TCP4-LISTEN:$SFTP_PORT,fork,reuseaddr,nodelay,backlog=128" "EXEC:$SFTP_SERVER -u 0,nofork"
  await inside bash -c ": </dev/tcp/files/$SFTP_PORT" || die "the file server failed: see $DIR/log/files.out"
}

# Prints nothing in a lab without the file system.
mount_command() {
  [ -n "$CACHE_S" ] || return 0
  echo "sshfs files:$DIR/export $DIR/shared -o directport=$SFTP_PORT,reconnect,allow_other,dir_cache=no" \
    "-o attr_timeout=$CACHE_S,entry_timeout=$CACHE_S,negative_timeout=$CACHE_S"
}

start_shared() {
  mkdir -p "$DIR"/{export,shared}
  start files
  # It is no unit of its own namespaces, since the mount must be the login node's.
  (enter setsid sh -c "exec $(mount_command) -f") </dev/null >>"$DIR/log/mount.out" 2>&1 &
  record mount $!
  disown
  await inside mountpoint "$DIR/shared" || die "sshfs failed: $(cat "$DIR/log/mount.out")"
}
