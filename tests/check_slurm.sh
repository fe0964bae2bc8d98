#!/usr/bin/env bash
# Runs the workflow through a real one-node SLURM on 127.0.0.1, with a mock GPU.
# For a throwaway Debian machine, as root, with the packages slurmctld, slurmd, slurm-client and
# munge, and `pip install '.[slurm]'`. It will not touch an existing SLURM configuration.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
if [ -e /etc/slurm/slurm.conf ] || [ -e /etc/slurm/gres.conf ]; then
  echo "/etc/slurm is configured already. Run this on a machine without SLURM." >&2
  exit 1
fi
scratch="$(mktemp -d)"
chmod 755 "$scratch"
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$scratch" /etc/slurm/slurm.conf /etc/slurm/gres.conf' EXIT
cd "$scratch"

# The executor plugin drops SLURM_CONF, so the configuration must lie in /etc/slurm.
node="$(hostname -s)"
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES
CONF
echo "Name=gpu File=/dev/null" > /etc/slurm/gres.conf
mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$scratch/munge.socket" \
  --pid-file munge.pid --seed-file munge.seed 2> munged.log &
daemons+=($!)
sleep 1
for daemon in slurmctld slurmd; do
  "$daemon" -D > "$daemon.log" 2>&1 &
  daemons+=($!)
done
timeout 60 sh -c 'until sinfo -h -o %T | grep -qx idle; do sleep 1; done'

submit() {
  CWCF_OFFLINE=1 "$checkout/.venv/bin/snakemake" -s "$checkout/Snakefile" \
    --profile "$checkout/profiles/slurm" --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 5 --retries 0 \
    --config preset=smoke 'studies=[costly]' 'datasets=[wine]' "$@"
}
submit 'methods=[dqn,svm]'
grep -q '^costly,wine,dqn' results/smoke/runs.csv
scontrol show jobs | grep -E 'TimeLimit|MinMemory|TresPer'
[ "$(scontrol show jobs | grep -c 'TresPerJob=gres.gpu')" = 1 ] # dqn asks for the GPU, svm does not

# A DQN that dawdles for 140 s, under a limit of one minute, must end with the unbroken result.
mkdir -p site/slow-1.dist-info
printf 'Name: slow\nVersion: 1\n' > site/slow-1.dist-info/METADATA
printf '[cwcf.methods]\nslow = slow:METHOD\n' > site/slow-1.dist-info/entry_points.txt
cat > site/slow.py <<'PYTHON'
import time
from dataclasses import replace

from cwcf.research.methods.thesis import DQN

METHOD = replace(DQN, name="dqn_slow", module="slow")


def fit(task, settings, run):
    from cwcf.research.agents import dqn

    run.on_progress = lambda share: time.sleep(140 / settings.rounds)
    return dqn.fit(task, settings, run)
PYTHON
PYTHONPATH="$scratch/site" CWCF_CHECKPOINT_SECONDS=0 submit 'methods=[dqn,dqn_slow]' max_job_hours=0.016
scontrol show jobs | grep JobState=TIMEOUT
grep 'Resumed after' results/smoke/logs/runs/costly/wine/dqn_slow/*.log
diff <(grep ,dqn, results/smoke/runs.csv) <(grep ,dqn_slow, results/smoke/runs.csv | sed s/_slow//)
echo "The workflow ran on SLURM."
