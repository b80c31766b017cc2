//! Experiments on disk and in archives, their pages, and their files on their own.

use perf_advisor::profile::Metric::*;
use perf_advisor::profile::{Architecture, Category, Lines, Note, RunMetric};

use super::files::*;
use super::*;

#[test]
fn the_files_and_the_pages_of_an_experiment_say_the_same() {
    for path in ["tide".into(), format!("tide/{PAGES}")] {
        let profile = read_at(&path).unwrap();
        let run = &profile.runs[0];
        assert_eq!(profile.warnings, [""; 0]);
        assert_eq!(
            (&*run.label, run.context.program.as_deref()),
            ("2T", Some("tide"))
        );
        assert_eq!(run.context.cpu.as_deref(), Some("Example CPU 9000"));
        assert_eq!(run.context.environment.get("OMP_NUM_THREADS"), Some("2"));
        assert_eq!(run.metrics.get(RunMetric::CpuSeconds), Some(20.0));

        let (outer, inner) = (loop_numbered(run, 7), loop_numbered(run, 8));
        assert_eq!(&*inner.name, "relax(Grid<double, 2>&) [clone ._omp_fn.0]");
        assert_eq!(outer_loop(run, 8), Some(7));
        assert_eq!(outer.per_thread, [(0, 50.0), (1, 25.0)]);
        assert_eq!(outer.lines, [Lines::new("/src/tide/relax.cpp", 12, 20)]);
        assert_eq!(inner.lines[1], Lines::new("/src/tide/relax.cpp", 14, 18));
        assert_eq!(
            [Share, SelfShare, Imbalance].map(|m| figure(outer, m).unwrap()),
            [75.0, 0.0, 1.33]
        );
        let metrics = [
            VectorizationRatio,
            VectorLengthUse,
            SpeedupIfFullyVectorized,
            StrideN,
        ];
        assert_eq!(
            metrics.map(|m| figure(inner, m).unwrap()),
            [10.0, 27.5, 4.0, 3.0]
        );
        assert_eq!(inner.notes[0], (Note::MaqaoIssue, "L2_DA_1".into()));
        assert_eq!(inner.build.as_ref().unwrap().optimization_level(), Some(2));

        let wait = function(run, "gomp_team_barrier");
        assert_eq!(
            (wait.category, &*wait.per_thread),
            (Some(Category::OpenMp), &[(1, 25.0)][..])
        );
        assert_eq!(
            run.threads.iter().map(|t| t.is_main).collect::<Vec<_>>(),
            [true, false]
        );
        let everything = format!("{profile:?}");
        assert!(!everything.contains("mercury") && !everything.contains("not-for-output"));
    }
}

#[test]
fn the_files_also_give_callers_and_instructions() {
    let run = &read_at("tide").unwrap().runs[0];
    let [path] = &function(run, "gomp_team_barrier").callers[..] else {
        panic!()
    };
    let lines: Vec<_> = path
        .frames
        .iter()
        .map(|&id| run.frames[id as usize].line.clone())
        .collect();
    assert_eq!(lines, [None, Some(Lines::line("/src/tide/relax.cpp", 24))]);
    assert_eq!(path.share, 20.0);
    assert_eq!(
        function(run, "relax").lines[1],
        Lines::new("/src/tide/relax.cpp", 10, 24)
    );

    let inner = loop_numbered(run, 8);
    let metrics = [
        Paths,
        Calls,
        Atomics,
        CompareAndSwaps,
        IntegerDivisions,
        VectorBits,
    ];
    assert_eq!(
        metrics.map(|m| figure(inner, m).unwrap()),
        [2.0, 1.0, 1.0, 1.0, 1.0, 128.0]
    );
    assert_eq!(
        inner.notes[1..],
        [
            (Note::Callee, "exp".into()),
            (Note::Bottleneck, "P0, P1".into())
        ]
    );
    let metrics = [
        RunMetric::WallSeconds,
        RunMetric::Cpus,
        RunMetric::VectorBits,
    ];
    assert_eq!(
        metrics.map(|m| run.metrics.get(m).unwrap()),
        [10.254, 8.0, 256.0]
    );
}

#[test]
fn the_oldest_layout_has_exclusive_loops_and_lua() {
    let run = &read_at("flat").unwrap().runs[0];
    let outer = loop_numbered(run, 4);
    assert_eq!(outer_loop(run, 5), Some(4));
    assert_eq!(
        [Share, Seconds].map(|m| figure(outer, m).unwrap()),
        [85.0, 3.4]
    );
    assert_eq!(figure(outer, MaxThreadSeconds), None);
    assert_eq!(outer.lines, [Lines::new("/src/flat/sweep.f90", 10, 16)]);
    assert_eq!(run.context.architecture, Some(Architecture::AArch64));
    assert_eq!(run.metrics.get(RunMetric::WallSeconds), Some(4.5));
}

#[test]
fn a_page_or_a_csv_file_is_read_on_its_own() {
    for (file, is_loops_only, is_one_thread, share) in [
        (
            "RESULTS/tide_one_html/fcts_and_loops.html",
            false,
            false,
            75.0,
        ),
        ("RESULTS/tide_one_html/loops_index.html", true, false, 75.0),
        (
            "RESULTS/tide_one_html/topo/run_0_mercury_500_501.html",
            false,
            true,
            50.0,
        ),
        ("shared/lprof_run_0/lprof_functions.csv", false, false, 75.0),
        ("shared/lprof_run_0/lprof_loops.csv", true, false, 75.0),
        (
            "shared/lprof_run_0/lprof_functions_mercury_500_501.csv",
            false,
            true,
            50.0,
        ),
        ("shared/lprof_run_0", false, false, 75.0),
    ] {
        let run = &read_at(&format!("tide/{file}")).unwrap().runs[0];
        let found = (
            run.context.is_loops_only,
            run.context.is_one_thread,
            figure(function(run, "relax(Grid<"), Share),
        );
        assert_eq!(found, (is_loops_only, is_one_thread, Some(share)), "{file}");
    }
    let error = read_at(&format!("tide/{PAGES}/index.html")).unwrap_err();
    assert!(error.to_string().contains("no table of functions"));
}

#[test]
fn an_archive_reads_like_what_it_holds() {
    let page = format!("{PAGES}/loops_index.html");
    let only_page = tide()
        .into_iter()
        .filter(|(name, _)| *name == page)
        .collect();
    for (path, files) in [
        (String::new(), tide()),
        (String::new(), under("scratch/tools/loops", tide())),
        (
            PAGES.into(),
            under(
                "renamed",
                files_under(&fixture(&format!("maqao/tide/{PAGES}"))),
            ),
        ),
        (page, only_page),
    ] {
        let expected = format!("{:?}", read_at(&format!("tide/{path}")).unwrap());
        assert_eq!(format!("{:?}", read(tar_gz(&files)).unwrap()), expected);
        assert_eq!(format!("{:?}", read(zip(&files)).unwrap()), expected);
    }
}

#[test]
fn what_is_not_one_whole_report_is_refused_with_the_cause() {
    let whole = tar_gz(&tide());
    let two = [under("o2", tide()), under("o3", tide())].concat();
    let only = |names: [&str; 2]| {
        names
            .map(|name| (name.to_owned(), b"text".to_vec()))
            .to_vec()
    };
    for (outcome, cause) in [
        (read(&whole[..whole.len() / 2]), "cut off"),
        (
            read(zip(&only(["xl/workbook.xml", "xl/styles.xml"]))),
            "spreadsheet",
        ),
        (read_files(&two), "2 MAQAO reports: o2, o3"),
        (
            read_files(&only(["a.txt", "shared/b.txt"])),
            "holds no MAQAO experiment",
        ),
        (
            read_files(&only(["config.json", "shared/run_0/status.csv"])),
            "has no profile",
        ),
        (
            read_files(&only(["index.html", "fcts_and_loops.html"])),
            "unfinished",
        ),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_file_costs_only_its_own_data_and_is_named() {
    let is_read = |name: &str| {
        !name.contains("env_") && (!name.contains(PAGES) || name.ends_with("/index.html"))
    };
    for (index, (name, bytes)) in tide()
        .iter()
        .enumerate()
        .filter(|(_, file)| is_read(&file.0))
    {
        for damaged in [&bytes[..bytes.len() * 3 / 5], b"\x00\x9c\xff\n"] {
            let mut files = tide();
            files[index].1 = damaged.to_vec();
            let profile = read_files(&files).unwrap();
            let shown = name.rsplit('/').next().unwrap().replace("mercury", "HOST");
            let warnings = profile.warnings.concat();
            assert!(
                warnings.contains(&shown) && !warnings.contains("mercury"),
                "{name}: {warnings}"
            );
            assert_eq!(
                figure(function(&profile.runs[0], "gomp_team"), Share),
                Some(25.0),
                "{name}"
            );
        }
    }
}

#[test]
fn a_table_of_threads_that_is_cut_between_rows_is_named_and_changes_no_total() {
    for (table, rows) in [
        ("categorization.csv", 3),
        ("functions_mercury_500_501.csv", 2),
    ] {
        let mut files = tide();
        let (_, bytes) = (files.iter_mut().find(|(name, _)| name.ends_with(table))).unwrap();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        *bytes = lines.take(rows).flatten().copied().collect();
        let profile = read_files(&files).unwrap();
        let warnings = profile.warnings.concat();
        assert!(
            warnings.contains(&table.replace("mercury", "HOST")),
            "{table}"
        );
        let seconds = profile.runs[0].metrics.get(RunMetric::CpuSeconds);
        assert_eq!(seconds, Some(20.0), "{table}");
    }
}

#[test]
fn a_missing_page_of_functions_or_loops_is_named() {
    for page in ["fcts_and_loops.html", "loops_index.html"] {
        let mut files = tide();
        files.retain(|(name, _)| name.starts_with(PAGES) && !name.ends_with(page));
        let warnings = read_files(&files).unwrap().warnings.concat();
        assert!(warnings.contains(&format!("lacks {page}")), "{warnings}");
    }
}

#[test]
fn functions_that_add_up_to_more_than_the_run_are_left_out() {
    let mut files = tide();
    files.retain(|(name, _)| !name.starts_with(PAGES));
    let table = (files.iter_mut()).find(|(name, _)| name.ends_with("lprof_functions.csv"));
    table.unwrap().1.extend(b"9;tide;f;;60;6;6;6;60;1;;\n");
    assert_refused(read_files(&files), "is damaged");
}

#[test]
fn a_thread_whose_table_of_loops_is_missing_is_not_taken_for_idle() {
    let mut files = tide();
    files.retain(|(name, _)| !name.ends_with("lprof_loops_mercury_500_501.csv"));
    let profile = read_files(&files).unwrap();
    assert_eq!(loop_numbered(&profile.runs[0], 7).per_thread, []);
    assert!(profile.warnings[0].contains("lprof_loops_HOST_500_501.csv"));
}

#[test]
fn a_run_that_is_left_does_not_get_the_settings_of_one_that_was_removed() {
    let row = "<tr><td>number_processes</td><td>16</td><td>1</td></tr>";
    let page = format!("<html><table>{row}</table></html>");
    let requested = |folder: &str| {
        let moved = |(name, bytes): (String, _)| (name.replace("run_0/", folder), bytes);
        let mut files = Vec::from_iter(tide().into_iter().map(moved));
        files.push((format!("{PAGES}/config.html"), page.clone().into()));
        let profile = read_files(&files).unwrap();
        profile.runs[0].metrics.get(RunMetric::RequestedProcesses)
    };
    assert_eq!(
        [requested("run_0/"), requested("run_1/")],
        [Some(16.0), None]
    );
}

#[test]
fn a_name_can_hold_the_separator() {
    let mut files = tide();
    for (_, bytes) in files.iter_mut().filter(|(name, _)| name.ends_with(".csv")) {
        let text = String::from_utf8_lossy(bytes);
        *bytes = text
            .replace("gomp_team_barrier_wait_end", "wait::<[u8; 4]>")
            .into();
    }
    let run = &read_files(&files).unwrap().runs[0];
    assert_eq!(function(run, "wait::<[u8; 4]>").per_thread, [(1, 25.0)]);
}

#[test]
fn a_file_too_large_for_memory_is_refused_by_its_stated_size() {
    let mut header = tar::Header::new_gnu();
    header.set_path("xp/report.html").unwrap();
    header.set_size(1 << 32);
    header.set_cksum();
    let message = read(header.as_bytes()).unwrap_err().to_string();
    assert!(message.contains("256 MB in one file"), "{message}");
}

#[test]
fn a_link_out_of_the_experiment_is_not_followed() {
    let mut files = tide();
    files.retain(|(name, _)| !name.starts_with("static_data"));
    let root = written(&files);
    std::os::unix::fs::symlink(
        fixture("maqao/tide/static_data"),
        root.path().join("static_data"),
    )
    .unwrap();
    let run = &perf_advisor::read_report(root.path()).unwrap().runs[0];
    assert_eq!(figure(loop_numbered(run, 8), Paths), None);
}

proptest! {
    #![proptest_config(quick_cases())]

    #[test]
    fn a_damaged_experiment_is_refused_or_read_into_a_sound_model(
        only_pages: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), edits("[\n;\"<>/_{}\\[\\],.0-9é\\x00-]{0,4}")), 1..5),
    ) {
        let mut files = tide();
        files.retain(|(name, _)| !only_pages || name.starts_with(PAGES));
        for (file, edits) in edits {
            apply(edits, &mut file.get_mut(&mut files).1);
        }
        assert_sound(read_files(&files));
    }
}
