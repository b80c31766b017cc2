//! Every kind of text that perf prints about one recording.

use perf_advisor::read_report as read;

use crate::shares::{assert_agree, functions, ranked};
use crate::{folders, shared};

#[test]
fn every_text_of_a_recording_gives_the_same_shares() {
    for folder in folders(shared("reports/perf")).iter().flat_map(folders) {
        let run = |name: &str| read(&folder.join(name)).unwrap().runs.remove(0);
        let reference = run("report_threads.txt");
        let mut texts = vec![
            "report.txt",
            "report_nochildren.txt",
            "script.txt",
            "script_srcline.txt",
        ];
        // It has no Command column by which to leave out mpirun.
        if !folder.parent().unwrap().ends_with("dust_drift") {
            texts.push("report_srcline.txt");
        }
        for name in texts.into_iter().filter(|name| folder.join(name).exists()) {
            let (run, case) = (run(name), folder.join(name).display().to_string());
            assert_agree(
                &ranked(&functions(&run)),
                &ranked(&functions(&reference)),
                0.5,
                &case,
            );
            assert_eq!(run.context.program, reference.context.program, "{case}");
        }
        assert_eq!(
            run("script.txt").threads,
            reference.threads,
            "{}",
            folder.display()
        );
    }
}
