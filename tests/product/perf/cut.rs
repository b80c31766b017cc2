//! perf's text with its end or a part of it lost.

use super::*;

/// Whatever the cut, the result is whole, or an error or a new warning says that it is not.
#[test]
fn text_that_is_cut_inside_a_line_says_so() {
    let paste =
        "    65.70%  app  app  [.] solve\n    34.30%  app  libc.so.6  [.] malloc\n".to_owned();
    let names = [
        "script.txt",
        "frame_pointers.report.txt",
        "tree_self.report.txt",
        "stacks.folded",
    ];
    for text in names.map(text_of).into_iter().chain([paste]) {
        let whole = read_bytes(&text).unwrap();
        let cuts = (text.len() / 2..text.len()).step_by(text.len() / 1000 + 1);
        // A cut beside a line's end leaves what a whole paste looks like.
        let is_inside = |at: &usize| {
            let (start, rest) = (text[..*at].rsplit('\n').next(), text[*at..].lines().next());
            [start, rest]
                .iter()
                .all(|part| !part.unwrap_or_default().trim().is_empty())
        };
        for at in cuts.filter(is_inside) {
            if let Ok(cut) = read_bytes(&text[..at]) {
                let is_same = rows(&cut.runs[0]) == rows(&whole.runs[0]);
                assert!(
                    is_same
                        || ["cut", "not a whole row"]
                            .iter()
                            .any(|word| cut.warnings.join(" ").contains(word)),
                    "{}",
                    &text[at.saturating_sub(300)..at]
                );
            }
        }
    }
}

#[test]
fn a_hole_in_the_samples_says_so() {
    let mut script = text_of("script.txt").into_bytes();
    script[8192..12288].fill(0);
    assert!(warnings(script).contains("zero bytes"));
}

#[test]
fn a_cut_between_lines_is_told_from_a_lost_line_break() {
    let (script, report) = (text_of("script.txt"), text_of("frame_pointers.report.txt"));
    for text in [&script, &report] {
        assert_eq!(warnings(text.trim_end()), warnings(text));
    }
    let last_frame = script.trim_end().rfind("\n\t").unwrap();
    assert!(warnings(&script[..=last_frame]).contains("cut off inside a sample"));
    let second_row = report.match_indices("%  ").nth(1).unwrap().0;
    assert!(
        warnings(&report[..=report[..second_row].rfind('\n').unwrap()]).contains("closing lines")
    );
}
