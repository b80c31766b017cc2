//! Jobs under Open MPI and under a real Slurm.

use perf_advisor::profile::RunMetric;

use super::{AS_NOBODY, Bench, USERS};

const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo";

impl Bench {
    fn figures(&self, job: &str) -> [f64; 3] {
        let metrics = &self.profile(job).runs[0].metrics;
        [RunMetric::Processes, RunMetric::Threads, RunMetric::Hosts]
            .map(|metric| metrics.get(metric).unwrap())
    }
}

#[test]
fn run_refuses_to_be_one_rank_of_several() {
    let bench = Bench::new();
    for user in USERS {
        bench.fails(
            &format!("HOME=$PWD {user} {MPIRUN} -n 3 perf-advisor run -- ./app compute 0"),
            "mpirun -n 3 perf-advisor record -o job -- ./app compute 0 perf-advisor advise job",
        );
        assert_eq!(bench.succeeds("ls"), "app\nbin\n");
    }
}

#[test]
fn a_second_job_leaves_the_first_whole_and_is_read_alone() {
    let bench = Bench::new();
    let job = |ranks| {
        format!(
            "HOME=$PWD {AS_NOBODY} {MPIRUN} -n {ranks} perf-advisor record -o job -- ./app compute 0.2"
        )
    };
    bench.succeeds(&format!("{} && md5sum job/* > sums", job(3)));
    assert_eq!(bench.figures("job"), [3.0, 3.0, 1.0]);
    bench.succeeds(&format!("{} && md5sum -c sums && rm app", job(2)));
    assert_eq!(bench.succeeds("ls job | wc -l"), "5\n");
    assert_eq!(bench.figures("job"), [2.0, 2.0, 1.0]);
    assert_eq!(&*bench.profile("job").runs[0].nodes[0].name, "compute");
}

#[test]
fn ranks_on_nodes_of_their_own_are_told_apart_despite_equal_thread_ids() {
    let bench = Bench::new();
    let ids = bench.succeeds(
        "export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
         for rank in 0 1; do
           SLURM_PROCID=$rank unshare --uts --pid --fork --mount-proc sh -c \"hostname secret-node$rank
             perf-advisor record -o job -- sh -c 'echo \\$\\$; exec ./app compute 0.2'\" || exit
         done
         ! grep -r secret-node job",
    );
    let ids = Vec::from_iter(ids.lines());
    assert_eq!(ids[0], ids[1]);
    assert_eq!(bench.figures("job"), [2.0, 2.0, 2.0]);
}

#[test]
fn a_real_slurm_records_every_rank() {
    let bench = Bench::new();
    let root = env!("CARGO_MANIFEST_DIR");
    // The cluster has a network of its own, and its daemons end with the script.
    bench.succeeds(&format!(
        "cp '{root}/docs/recipes/slurm.sh' .
         unshare --net --uts --pid --fork --kill-child --mount-proc timeout 60 bash '{root}/tests/system/record/slurm.sh'"
    ));
    assert_eq!(bench.figures("job"), [3.0, 3.0, 1.0]);
    assert!(bench.text("inside.txt").contains("one of 2 ranks"));
    assert!(
        bench
            .text("outside.txt")
            .contains("srun -n 2 perf-advisor record -o job -- ./app")
    );

    bench.succeeds("test -f shell.data -a -d nested -a -f batch.data");

    let stopped = bench.profile("stopped");
    assert!(
        stopped.warnings[0].starts_with("Rank 0 was interrupted by signal 15"),
        "{:?}",
        stopped.warnings
    );
    assert_eq!(bench.text("checkpoint"), "1");
    assert_eq!(bench.json("advice.json")["runs"][0]["processes"], 2);
}
