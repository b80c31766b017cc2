//! The engine on very large profiles, and very many project rules.

use std::sync::Arc;

use perf_advisor::profile::{Lines, Metric, Node, Profile, Run, RunMetric};
use perf_advisor::{Advisor, Config};

use crate::measure::{self, product};

pub fn run() {
    let sources = tempfile::tempdir().unwrap();
    let mut config = Config::default();
    config.settings.source_roots = vec![sources.path().to_owned()];
    let advisor = Advisor::new(config).unwrap();
    let time = |rows| {
        let profile = flat_profile(rows);
        measure::call(|| advisor.advise(&profile).unwrap())
    };
    let small = time(100_000).print("library: all rules on 100,000 rows", "");
    time(1_000_000).print_against(
        "library: all rules on 1,000,000 rows",
        small,
        "100,000 rows",
    );

    for number in 0..1000 {
        let id = format!("project-{number}");
        let rule = advisor
            .starter_rule(&id)
            .unwrap()
            .replace("halo_pack", &format!("pack_{number}"));
        std::fs::write(sources.path().join(id + ".yaml"), rule).unwrap();
    }
    measure::command(
        product()
            .args(["rules", "list", "--rules"])
            .arg(sources.path()),
    )
    .print("load 1,000 project rules", "");
}

/// Half functions and half loops, with shares that fall off as in a real program.
fn flat_profile(rows: usize) -> Profile {
    let mut run = Run::default();
    run.metrics.set(RunMetric::WallSeconds, 100.0);
    run.metrics.set(RunMetric::ProfiledSeconds, 100.0);
    let modules: [Arc<str>; 3] = ["app".into(), "libsolver.so.1".into(), "libc.so.6".into()];
    let total: f64 = (1..=rows / 2).map(|rank| 1.0 / rank as f64).sum();
    for rank in 1..=rows / 2 {
        let mut function = Node::function(
            format!("mesh::kernel_{rank}(double*, int)"),
            modules[rank % 3].clone(),
        );
        let mut body = Node::loop_in(run.nodes.len(), &function);
        for node in [&mut function, &mut body] {
            node.metrics.set(Metric::Share, 100.0 / total / rank as f64);
            node.metrics.set(Metric::Threads, 8.0);
            node.metrics
                .set(Metric::MaxThreadSeconds, 105.0 / total / rank as f64);
        }
        body.innermost = Some(true);
        body.metrics
            .set(Metric::VectorizationRatio, (rank % 101) as f64);
        body.lines
            .push(Lines::new(format!("src/part_{}.cpp", rank % 999), 10, 20));
        run.add(function);
        run.add(body);
    }
    run.complete();
    Profile::from(vec![run])
}
