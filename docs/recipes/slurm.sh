#!/usr/bin/env bash
#SBATCH --job-name=profile
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --exclusive
#SBATCH --time=00:30:00

# Profiles a program and writes advice-JOB.md and advice-JOB.json. Submit it from the source tree:
#
#   sbatch slurm.sh ./app input.dat
#   PROFILER=maqao BASELINE=advice-1234.json sbatch slurm.sh ./app input.dat
set -euo pipefail

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} OMP_PLACES=cores OMP_PROC_BIND=close
options=(-o "advice-$SLURM_JOB_ID.md" --also "json=advice-$SLURM_JOB_ID.json")
[ -z "${BASELINE:-}" ] || options+=(--baseline "$BASELINE")

# Advice is written in the job, while the program and the node's libraries are still the profiled ones.
if [ "${PROFILER:-perf}" = maqao ]; then
  maqao oneview -R1 -xp="maqao-$SLURM_JOB_ID" -- "$@"
  perf-advisor advise "maqao-$SLURM_JOB_ID" "${options[@]}"
else
  perf-advisor run --recording "perf-$SLURM_JOB_ID.data" "${options[@]}" -- "$@"
fi
