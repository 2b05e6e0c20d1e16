# shellcheck shell=bash
# slurmdbd, and the MariaDB in which it keeps accounts, limits and the records of jobs.

DATABASE=(--no-defaults "--datadir=$DIR/database" "--user=$(id -un)" --innodb-log-file-size=8M
  --innodb-flush-log-at-trx-commit=0 --innodb-use-native-aio=0)

start_database() {
  start_unit database mariadbd "${DATABASE[@]}" --skip-networking "--socket=$DIR/run/database.sock"
  await mariadb --no-defaults "--socket=$DIR/run/database.sock" -e 'SELECT 1' ||
    die "MariaDB failed: see $DIR/log/database.out"
}

start_dbd() {
  start_unit dbd env "MYSQL_UNIX_PORT=$DIR/run/database.sock" slurmdbd -D
  await inside sacctmgr list cluster || die "slurmdbd failed: see $DIR/log/slurmdbd.log"
}

start_accounting() {
  local user
  user=$(id -un)
  (umask 077 && cat >"$DIR/slurmdbd.conf") <<CONF
AuthType=auth/munge
AuthInfo=socket=$DIR/run/munge.sock
DbdHost=dbd
SlurmUser=$user
LogFile=$DIR/log/slurmdbd.log
PidFile=$DIR/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=$user
CONF
  if [ -d "$DIR/database" ]; then start database && start dbd && return; fi
  inside mariadb-install-db "${DATABASE[@]}" --skip-test-db --skip-name-resolve >>"$DIR/log/database.out" 2>&1 ||
    die "MariaDB failed: see $DIR/log/database.out"
  start database
  start dbd
  {
    inside sacctmgr --immediate add cluster lab
    inside sacctmgr --immediate add account team
    inside sacctmgr --immediate add user "$user" account=team
    inside sacctmgr --immediate modify user "$user" set defaultaccount=team
  } >>"$DIR/log/dbd.out"
}

accounting_settings() {
  cat <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=dbd
AccountingStoragePass=$DIR/run/munge.sock
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
JobCompType=jobcomp/none
CONF
}
