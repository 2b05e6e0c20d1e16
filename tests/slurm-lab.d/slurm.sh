# shellcheck shell=bash
# Slurm's settings, its key, and the commands that reach it from outside the lab.

common_settings() {
  cat <<CONF
ClusterName=lab
SlurmctldHost=ctld($(address_of ctld))
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$DIR/run/munge.sock
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool/%n
SlurmctldPidFile=$DIR/run/slurmctld.pid
SlurmdPidFile=$DIR/run/slurmd-%n.pid
SlurmctldLogFile=$DIR/log/slurmctld.log
SlurmdLogFile=$DIR/log/slurmd-%n.log
PlugStackConfig=$DIR/plugstack.conf
JobCompType=jobcomp/filetxt
JobCompLoc=$DIR/log/jobcomp.txt
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=512
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=2
ReturnToService=2
SlurmdTimeout=20
KillWait=5
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
CONF
  [ "$NETWORK" = 1 ] || echo CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
}

# The first half of the nodes are h100, and the others gb200.
node_settings() {
  local index node feature
  for index in "${!NODES[@]}"; do
    node=${NODES[index]} feature=h100
    ((2 * index < ${#NODES[@]})) || feature=gb200
    echo "NodeName=$node NodeHostname=$node NodeAddr=$(address_of "$node") Port=$((17001 + index))" \
      "CPUs=$CPUS RealMemory=16384 Gres=gpu:8 Features=$feature"
  done
  echo "PartitionName=ci Nodes=ALL Default=YES MaxTime=04:00:00 PriorityTier=1 State=UP"
  echo "PartitionName=urgent Nodes=ALL MaxTime=04:00:00 PriorityTier=2 State=UP"
}

limit_memory() {
  local child
  child=/sys/fs/cgroup/memory$(awk -F: '$2 == "memory" { print $3 }' /proc/self/cgroup)/slurm-lab.$$
  mkdir "$child"
  echo "$child" >"$DIR/run/cgroup"
  echo TaskPlugin=task/cgroup >>"$SLURM_CONF"
  printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$DIR/cg" ConstrainRAMSpace=yes >"$DIR/cgroup.conf"
}

configure_slurm() {
  local gpu tool
  for gpu in {0..7}; do ln -sf /dev/null "$DIR/dev/gpu$gpu"; done # GRES files must be devices.
  echo "Name=gpu File=$DIR/dev/gpu[0-7]" >"$DIR/gres.conf"
  : >"$DIR/plugstack.conf"
  (umask 077 && head -c 128 /dev/urandom >"$DIR/munge.key")
  {
    common_settings
    node_settings
    [ "$ACCOUNTING" != 1 ] || accounting_settings
    echo "${SLURM_LAB_CONF:-}"
  } >"$SLURM_CONF"
  [ "$CGROUP" != 1 ] || limit_memory
  for tool in sbatch srun salloc squeue scontrol scancel sinfo sacct sacctmgr sdiag; do
    printf '#!/bin/sh\nexec %s exec %s %s "$@"\n' "$SELF" "$DIR" \
      "$(PATH=${PATH//$DIR\/bin/} command -v $tool)" >"$DIR/bin/$tool"
    chmod +x "$DIR/bin/$tool"
  done
}

start_munge() {
  rm -f "$DIR/run/munge.sock"
  start_unit munge munged -F -f --key-file="$DIR/munge.key" --socket="$DIR/run/munge.sock" \
    --pid-file="$DIR/run/munged.pid" --seed-file="$DIR/run/munge.seed"
  await test -S "$DIR/run/munge.sock" || die "munged failed: see $DIR/log/munge.out"
}

all_nodes_are_up() { [ "$("$DIR/bin/sinfo" -h -N -p ci -o %T | grep -cxE 'idle|mixed|allocated')" = "${#NODES[@]}" ]; }
