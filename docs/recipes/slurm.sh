#!/usr/bin/env bash
#SBATCH --job-name=profile
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --exclusive
#SBATCH --time=00:30:00
# The program is asked to stop two minutes before the time limit, which leaves time for the advice.
#SBATCH --signal=TERM@120

# Profiles a program and writes advice-JOB.md and advice-JOB.json. Submit it from the source tree:
#
#   sbatch slurm.sh ./app input.dat
#   sbatch --nodes=4 --ntasks=32 --cpus-per-task=8 slurm.sh ./mpi-app input.dat
#   PROFILER=maqao BASELINE=advice-1234.json sbatch slurm.sh ./app input.dat
set -euo pipefail

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} OMP_PLACES=cores OMP_PROC_BIND=close
options=(-o "advice-$SLURM_JOB_ID.md" --also "json=advice-$SLURM_JOB_ID.json")
[ -z "${BASELINE:-}" ] || options+=(--baseline "$BASELINE")

# A run that fails or is stopped still gets its advice.
status=0
if [ "${PROFILER:-}" = maqao ]; then
  maqao oneview -R1 -xp="profile-$SLURM_JOB_ID" -- "$@"
else
  srun --cpus-per-task="$OMP_NUM_THREADS" perf-advisor record -o "profile-$SLURM_JOB_ID" -- "$@" || status=$?
fi
perf-advisor advise "profile-$SLURM_JOB_ID" "${options[@]}"
exit "$status"
