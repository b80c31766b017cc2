//! The same tables as people save them, and damaged.

use perf_advisor::{Advisor, Config, Format};

use super::*;

const TABBED: [&str; 3] = ["kripke", "clover-fortran", "clover-thread"];
const ALL: [&str; 5] = [
    "kripke",
    "clover-fortran",
    "clover-thread",
    "clover-loops",
    "particles",
];

fn everything(content: impl AsRef<[u8]>) -> String {
    format!("{:#?}", read(content).unwrap())
}

/// As a spreadsheet writes it: quoted where needed, and every row as wide as the widest.
fn saved(rows: Vec<Vec<&str>>, separator: char, decimal_mark: &str) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap();
    let cell = |text: &str| {
        let text = match text.parse::<f64>() {
            Ok(_) => text.replace('.', decimal_mark),
            Err(_) => text.to_owned(),
        };
        if text.contains(separator) {
            format!("\"{text}\"")
        } else {
            text
        }
    };
    let line = |mut row: Vec<&str>| {
        row.resize(width, "");
        let cells: Vec<_> = row.into_iter().map(cell).collect();
        cells.join(&separator.to_string()) + "\r\n"
    };
    rows.into_iter().map(line).collect()
}

#[test]
fn line_ends_encodings_blank_rows_and_titles_change_nothing() {
    for name in ALL {
        let text = pasted(name);
        let utf16 = format!("\u{feff}{text}");
        let variants: [Vec<u8>; 7] = [
            text.replace(" - ", "\u{a0}– ").replace("...", "…").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\n\n").into(),
            format!("\u{feff}{text}").into(),
            format!("Coverage of Tuesday's run; 2nd try, \"fast\n\n{text}").into(),
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        let expected = everything(&text);
        for (index, variant) in variants.iter().enumerate() {
            assert!(everything(variant) == expected, "{name}, variant {index}");
        }
    }
}

#[test]
fn tabs_that_became_spaces_change_nothing() {
    for (name, stop) in TABBED.into_iter().flat_map(|it| [(it, 4), (it, 8)]) {
        let text = pasted(name);
        let expanded = |line: &str| {
            let mut cells = line.split('\t');
            let first = cells.next().unwrap().to_owned();
            let line = cells.fold(first, |line, cell| {
                let gap = stop - line.chars().count() % stop;
                line + &" ".repeat(gap) + cell
            });
            line + "\n"
        };
        let spaced: String = text.lines().map(expanded).collect();
        assert!(everything(spaced) == everything(&text), "{name}, {stop}");
    }
}

#[test]
fn a_quoted_or_numbered_paste_reads_the_same() {
    for name in ALL {
        let text = pasted(name);
        let margins: [fn(usize) -> String; 3] = [
            |_| "> ".into(),
            |_| ">> > ".into(),
            |line| format!("{line:6}\t"),
        ];
        for margin in margins {
            let lines = text
                .lines()
                .zip(1..)
                .map(|(text, line)| margin(line) + text + "\n");
            let is_same = everything(lines.collect::<String>()) == everything(&text);
            assert!(is_same, "{name} after {:?}", margin(1));
        }
    }
}

#[test]
fn a_markdown_table_reads_the_same() {
    for name in TABBED {
        let text = pasted(name);
        for margin in ["", "> "] {
            let lines = text.lines().map(|line| match line.replace('\t', " | ") {
                row if line.starts_with("Name\t") => {
                    format!("{margin}| {row} |\n{margin}|---|--:|\n")
                }
                row if line.contains('\t') => format!("{margin}| {row} |\n"),
                _ => format!("{margin}{line}\n"),
            });
            assert!(
                everything(lines.collect::<String>()) == everything(&text),
                "{name}"
            );
        }
    }
}

#[test]
fn a_spreadsheet_save_reads_the_same() {
    for name in TABBED {
        let text = pasted(name);
        for (separator, mark) in [(',', "."), (',', ","), (';', ","), ('\t', ",")] {
            let rows = text
                .lines()
                .map(|line| line.split('\t').collect())
                .collect();
            let is_same = everything(saved(rows, separator, mark)) == everything(&text);
            assert!(is_same, "{name} with {separator:?} and {mark:?}");
        }
        assert!(
            everything(text.replace('\t', "    ")) == everything(&text),
            "{name} with spaces"
        );
    }
}

#[test]
fn a_comparison_saved_with_merged_cells_reads_the_same() {
    let text = pasted("particles");
    let lines = text.lines().filter(|line| !line.starts_with("|--"));
    let mut rows: Vec<Vec<_>> = lines
        .map(|l| l.trim_matches('|').split('|').map(str::trim).collect())
        .collect();
    let metrics = rows[0].split_off(2);
    rows[0].extend(metrics.into_iter().flat_map(|metric| [metric, "", ""]));
    rows[1].splice(..0, ["", ""]);
    assert!(everything(saved(rows, ';', ",")) == everything(&text));
}

#[test]
fn columns_go_by_name() {
    let run = only_run("nb threads;COVERAGE (%);Notes;module;name\n4;97,5;hot;app;f(int, int)\n");
    let node = function(&run, "f(int, int)");
    assert_eq!(figure(node, Metric::Share), Some(97.5));
    assert_eq!(figure(node, Metric::Threads), Some(4.0));
}

#[test]
fn a_row_cut_off_is_reported_with_its_line() {
    for (name, end, line) in [
        ("kripke", "exec [...]\t\t8.13\t3.0", 10),
        ("kripke", "○Loop 37 - for", 10),
        ("particles", "libm.so.6 | 0.41 | 0.4", 9),
        ("clover-loops", "Single5.085.082.1", 14),
    ] {
        let text = pasted(name);
        let warnings = read(&text[..text.find(end).unwrap() + end.len()])
            .unwrap()
            .warnings;
        let wanted = format!("line {line} is cut short");
        assert!(
            warnings.iter().any(|w| w.contains(&wanted)),
            "{name}: {warnings:?}"
        );
    }
}

#[test]
fn the_loops_of_a_dropped_function_go_to_no_other() {
    let profile = read(pasted("kripke").replace("\t8.14\t", "\tabout 8\t")).unwrap();
    let run = &profile.runs[0];
    assert_eq!(
        profile.warnings[0],
        "A row was dropped: line 9 has no number in column 3."
    );
    assert_eq!(&*loop_numbered(run, 37).name, "unknown_function");
    assert_eq!(figure(loop_numbered(run, 27), Metric::Share), Some(77.38));
}

#[test]
fn a_row_cut_inside_its_name_is_reported_between_other_rows() {
    let profile = read("Name,Module,Coverage (%)\nf,app,58\ncompute(Par\ng,app,40\n").unwrap();
    assert_eq!(
        profile.warnings,
        ["A row was dropped: line 3 is cut short."]
    );
}

#[test]
fn a_retyped_deviation_column_is_no_run() {
    let run = only_run("Function Name;Module;Time P;Cov Deviation\nf;app;96;3.4\n");
    assert_eq!(figure(&run.nodes[0], Metric::Share), Some(96.0));
}

#[test]
fn every_spelling_of_unnamed_code_is_advised_on_alike() {
    let seen = |name: &str| {
        let table = format!("Name;Module;Coverage (%)\n{name};app;70\nf;Unknown module;30\n");
        let profile = read(table).unwrap();
        assert_eq!(&*function(&profile.runs[0], "f").module, "");
        let advisor = Advisor::new(Config::default()).unwrap();
        let advice = advisor.advise(&profile).unwrap();
        advisor.render(&advice, Format::Markdown).unwrap()
    };
    assert_eq!(seen("Unknown function"), seen(Node::UNNAMED));
}

#[test]
fn flags_cut_off_are_unknown() {
    let run = only_run("Name\tCoverage (%)\tCompilation Options\nf\t99\tGNU C17 12.2.0 -g");
    assert_eq!(run.nodes[0].build.as_ref().unwrap().flags, None);
}

#[test]
fn bad_input_gets_a_message_that_names_the_cause() {
    for (content, cause) in [
        ("", "empty"),
        (
            "The coverage of each module was good.",
            "not a MAQAO or perf report",
        ),
        ("\x7fELF\x02\x01\0\0", "not a MAQAO or perf report"),
        ("Name\tModule\tCoverage (%)\n", "no function"),
        (
            "Name Module Coverage (%)\nf app 99\n",
            "line 1: the table's columns",
        ),
        (
            "Name,Module,Coverage (%)\nf,app,97,5\n",
            "line 2 has more cells",
        ),
        (
            "Name\tModule\tCoverage (%)\nf\tapp\tmuch\n",
            "line 2 has no number in column 3",
        ),
        (
            "Name,Module,Coverage (%)\nf,app,99\ng,app,98\n",
            "add up to 197%",
        ),
    ] {
        let message = read(content).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(quick_cases())]

    #[test]
    fn a_damaged_paste_is_refused_or_read_into_a_sound_model(
        name in prop::sample::select(&ALL[..]),
        edits in edits("[\t\n|\".,0-9NA►○▼ é-]{0,4}"),
    ) {
        let mut bytes = pasted(name).into_bytes();
        apply(edits, &mut bytes);
        assert_sound(read(bytes));
    }
}

#[test]
fn markdown_escapes_are_undone_and_split_no_cell() {
    let table = r"| Name | Module | Coverage (%) |
|---|---|--:|
| operator\| | app | 40 |
| **\_\_step** | app | 30 |
| `odd\name` | app | 20 |
| ends\\| app | 10 |
";
    let profile = read(table).unwrap();
    let nodes = profile.runs[0].nodes.iter();
    assert_eq!(
        Vec::from_iter(nodes.map(|node| (&*node.name, &*node.module))),
        ["operator|", "__step", r"odd\name", r"ends\"].map(|name| (name, "app"))
    );
}
