# Starts a Slurm of one node in this folder, and runs jobs on it. It needs namespaces of its own.
set -eu
hostname localhost
ip link set lo up
# The C library resolves no name for Slurm while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

mkdir state spool
head -c 128 /dev/urandom > key && chmod 600 key
export SLURM_CONF=$PWD/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$PWD/munge
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/controller.pid
SlurmdPidFile=$PWD/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
munged --foreground --force --socket="$PWD/munge" --key-file="$PWD/key" --pid-file="$PWD/munge.pid" --seed-file="$PWD/seed" &
until [ -e munge ]; do sleep 0.1; done
slurmctld -D &
slurmd -D &
until [ "$(sinfo -h -o %t)" = idle ]; do sleep 0.2; done

srun -n 3 perf-advisor record -o job -- ./app compute 0.2
srun -n 2 perf-advisor run -- ./app compute 0 2> inside.txt && exit 1
perf-advisor run -- srun -n 2 ./app compute 0 2> outside.txt && exit 1

# An interactive shell hands its variables on to the ranks and the scripts that it starts.
cat > shell.sh <<END
perf-advisor record -o shell.data -- true
srun --overlap -n 1 perf-advisor record -o nested -- true
sbatch -n 1 --wrap 'perf-advisor record -o batch.data -- true'
END
script -qec 'srun -n 1 --pty bash shell.sh' /dev/null
until [ -e batch.data ]; do sleep 0.1; done

# A time limit ends a job in the same way.
srun --job-name=stopped -n 1 perf-advisor record -o stopped -- ./app checkpoint &
until [ -e ready ]; do sleep 0.1; done
scancel --name=stopped
wait $! || true

job=$(sbatch --wait --parsable --ntasks=2 --cpus-per-task=1 slurm.sh ./app compute 0.2)
mv "advice-$job.json" advice.json
