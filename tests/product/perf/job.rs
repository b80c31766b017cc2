//! A folder with a recording for each rank.

use serde_json::{Value, json};

use super::recording::*;
use super::*;
use crate::project::{Project, assert_says, findings};

/// Each rank has the process and thread id 7, and its node's clock has an origin of its own.
#[derive(Clone, Copy)]
struct Rank {
    job: &'static str,
    started: f64,
    number: u64,
    size: u64,
    /// Milliseconds of computing, after which it waits in MPI until `end`.
    work: u64,
    end: u64,
    is_cut: bool,
}

const RANK: Rank = Rank {
    job: "41.0",
    started: 2000.0,
    number: 0,
    size: 4,
    work: 400,
    end: 1000,
    is_cut: false,
};

impl Rank {
    fn numbered(self, number: u64) -> Self {
        Self { number, ..self }
    }

    fn name(self) -> String {
        format!("job/{}.rank-{:05}.data", self.job, self.number)
    }

    fn bytes(self) -> Vec<u8> {
        let host = self.number / 2;
        let origin = host * 86_400_000;
        let mut recording = Recording::of(&[CYCLES]);
        recording
            .exec(origin, 7, "/none/app")
            .samples(0, origin..origin + self.work, (7, 7), 1);
        recording
            .map(origin + self.work, 7, "/none/libmpi.so.40")
            .samples(0, origin + self.work..origin + self.end, (7, 7), 1);
        recording.described(&json!({
            "started": self.started + host as f64,
            "wall_seconds": self.end as f64 / 1e3,
            "ending": { "exit": (!self.is_cut).then(|| json!({ "status": 0 })) },
            "rank": { "job": self.job, "number": self.number, "size": self.size, "host": 0xabcd00 + host },
        }))
    }
}

fn job(ranks: impl IntoIterator<Item = Rank>) -> Project {
    ranks.into_iter().fold(Project::new(), |project, rank| {
        project.with(&rank.name(), rank.bytes())
    })
}

fn all() -> impl Iterator<Item = Rank> {
    (0..4).map(|number| RANK.numbered(number))
}

fn imbalance(advice: &Value) -> Option<&Value> {
    findings(advice)
        .iter()
        .find(|finding| finding["rule"] == "mpi-load-imbalance")
}

#[test]
fn ranks_with_equal_ids_and_unrelated_clocks_are_one_run() {
    let project = job(all().map(|rank| Rank {
        work: 200 + 100 * rank.number,
        ..rank
    }));
    let profile = read(&project.path("job")).unwrap();
    let [run] = &profile.runs[..] else {
        panic!("one run")
    };
    assert_eq!(threads(run), [(0, true), (1, true), (2, true), (3, true)]);
    assert_eq!(
        rows(run),
        [
            "65.00 unknown_function [libmpi.so.40]",
            "35.00 unknown_function [app]"
        ]
    );
    assert_eq!(
        run.nodes[1].per_thread,
        [(0, 5.0), (1, 7.5), (2, 10.0), (3, 12.5)]
    );
    assert!((metric(run, RunMetric::WallSeconds).unwrap() - 1.0).abs() < 0.01);
    assert_eq!(metric(run, RunMetric::CpuSeconds), Some(4.0));
    assert_eq!(metric(run, RunMetric::Hosts), Some(2.0));
    assert_eq!(metric(run, RunMetric::MissingRanks), Some(0.0));
    assert!(!profile.warnings.concat().contains("rank"));
}

#[test]
fn a_slow_node_is_told_from_a_slow_rank() {
    let seen = |work: [u64; 4]| {
        let advice = job(all().map(|rank| Rank {
            work: work[rank.number as usize],
            ..rank
        }))
        .advice(&["job"]);
        assert!(!advice.to_string().contains(&0xabcd01.to_string()));
        imbalance(&advice).unwrap()["seen"].to_string()
    };
    assert_says(
        &seen([400, 400, 950, 990]),
        "ranks on its node are slow together",
    );
    let one_rank = seen([400, 400, 990, 400]);
    assert_says(&one_rank, "number 2,");
    assert!(!one_rank.contains("node"));
}

#[test]
fn missing_damaged_and_cut_ranks_are_counted_and_pass_for_no_imbalance() {
    let rank = |number| Rank {
        size: 12,
        work: 950,
        ..RANK.numbered(number)
    };
    let cut = Rank {
        work: 100,
        end: 100,
        is_cut: true,
        ..rank(2)
    };
    let project = job([rank(0), rank(1), cut])
        .with(&rank(3).name(), &rank(3).bytes()[..5000])
        .with(&rank(4).name(), "");
    let profile = read(&project.path("job")).unwrap();
    assert_eq!(
        profile.warnings[0],
        "The figures are of 2 of the job's 12 ranks: ranks 5, 6, 7, 8, 9 and 2 more have no file; \
         ranks 3 and 4 have a damaged file or no samples; rank 2 has a recording that was cut short."
    );
    assert_eq!(
        metric(&profile.runs[0], RunMetric::MissingRanks),
        Some(10.0)
    );
    assert_eq!(metric(&profile.runs[0], RunMetric::Processes), Some(2.0));
    assert!(imbalance(&project.advice(&["job"])).is_none());
}

#[test]
fn ranks_that_were_all_cut_at_a_time_limit_stay() {
    let profile = read(
        &job(all().map(|rank| Rank {
            is_cut: true,
            ..rank
        }))
        .path("job"),
    )
    .unwrap();
    assert_eq!(metric(&profile.runs[0], RunMetric::Processes), Some(4.0));
}

#[test]
fn an_earlier_job_is_never_mixed_in() {
    let earlier = |job, size, number| Rank {
        job,
        size,
        started: 1000.0,
        work: 900,
        ..RANK.numbered(number)
    };
    // Its name sorts last, and it has the ranks that the latest lacks.
    let others = (0..4)
        .map(|number| earlier("99.0", 4, number))
        .chain([earlier("41.0", 8, 3)]);
    let profile = read(&job(others.chain(all().take(2))).path("job")).unwrap();
    assert_eq!(rows(&profile.runs[0])[1], "40.00 unknown_function [app]");
    assert_says(&profile.warnings[0], "ranks 2 and 3 have no file");
    assert_says(&profile.warnings[1], "other jobs, 5 in all");
}

#[test]
fn an_earlier_job_does_not_pass_for_a_later_one_that_is_damaged() {
    let project = job(all()).with("job/42.0.rank-00000.data", "PERFILE2");
    let file = fs::File::open(project.path("job/42.0.rank-00000.data")).unwrap();
    file.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60))
        .unwrap();
    assert_says(
        &project.refusal(&["advise", "job"]),
        "no rank's file of the latest job can be read",
    );
}

#[test]
fn one_ranks_file_says_that_it_is_one() {
    let rank = RANK.numbered(1);
    let profile = read(&job([rank]).path(rank.name())).unwrap();
    assert_says(&profile.warnings.concat(), "only rank 1 of a job of 4");
}

#[test]
fn the_processes_of_a_job_of_one_stay_apart() {
    let mut recording = Recording::of(&[CYCLES]);
    for pid in [7, 8] {
        recording
            .exec(0, pid, "/none/app")
            .samples(0, 1..100, (pid, pid), 1);
    }
    let rank = json!({ "rank": { "job": "5", "number": 0, "size": 1, "host": 0 } });
    let project = Project::new().with("job/5.rank-00000.data", recording.described(&rank));
    let profile = read(&project.path("job")).unwrap();
    assert_eq!(threads(&profile.runs[0]), [(0, true), (1, true)]);
    assert!(!profile.warnings.concat().contains("ranks"));
}
