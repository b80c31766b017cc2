//! perf's text as people post it: in mail, issues and commit messages.

use super::*;

const BEFORE: &str =
    "    34.10%  app  app        [.] scan_bits\n     5.10%  app  libc.so.6  [.] _int_malloc\n";
const AFTER: &str =
    "     8.20%  app  libc.so.6  [.] _int_malloc\n     5.90%  app  app        [.] scan_bits\n";
const BOTH: [&str; 2] = [
    "34.10 scan_bits [app], 5.10 _int_malloc [libc.so.6]",
    "8.20 _int_malloc [libc.so.6], 5.90 scan_bits [app]",
];
const HEADER: &str = "# Overhead  Command  Shared Object  Symbol\n";

/// The rows of each run.
#[track_caller]
fn runs(text: impl AsRef<[u8]>) -> Vec<String> {
    let profile = read_bytes(text).unwrap();
    profile
        .runs
        .iter()
        .map(|run| rows(run).join(", "))
        .collect()
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines()
        .zip(1..)
        .map(|(line, number)| change(number, line) + "\n")
        .collect()
}

fn prefixed(prefix: &str, text: &str) -> String {
    each_line(text, |_, line| format!("{prefix}{line}"))
}

fn titled(event: &str, rows: &str) -> String {
    format!("# Samples: 1K of event '{event}'\n# Event count (approx.): 1000\n#\n{HEADER}{rows}\n")
}

#[test]
fn posted_messages_give_their_figures() {
    for (name, hottest) in [
        (
            "before-after-summed",
            &[
                "34.10 scan_bits [router]",
                "11.00 unknown_function [kernel]",
            ][..],
        ),
        (
            "before-after-refused",
            &[
                "98.10 next_random [gateway]",
                "19.00 __printf_buffer [libc.so.6]",
            ],
        ),
        (
            "perf-diff",
            &[
                "3.40 offset_to_pos [indexer]",
                "45.00 _int_malloc [libc.so.6]",
            ],
        ),
        (
            "hierarchy",
            &[
                "57.00 dgemm_kernel_SANDYBRIDGE [libopenblasp-r0.3.18.so], 30.00 unknown_function [libgomp.so.1.0.0]",
            ],
        ),
        ("mail-quoted", &["46.00 isolate_freepages_block [kernel]"]),
        ("mail-wrapped", &["97.50 __aarch64_ldadd4_relax [tally]"]),
        (
            "markdown-table",
            &["41.30 _int_malloc [libc.so.6], 20.10 store::Table::get [kvbench]"],
        ),
        (
            "go-rust-names",
            &["30.00 app/store.(*Table).Get [tool], 25.00 app/store.(*Index).Put [tool]"],
        ),
    ] {
        let runs = runs(text_of(&format!("pastes/{name}.txt")));
        assert_eq!(runs.len(), hottest.len(), "{name}");
        for (run, start) in runs.iter().zip(hottest) {
            assert!(run.starts_with(start), "{name}: {run}");
        }
    }
}

#[test]
fn several_tables_are_several_runs() {
    let between = [
        "",
        "\n",
        "After:\n",
        "\nIt is better now\n\n",
        "-----\n",
        "```\n```\n",
        "...\n",
        "# patched\n",
        HEADER,
    ];
    let mut texts = between
        .map(|between| format!("{BEFORE}{between}{AFTER}"))
        .to_vec();
    texts.extend([
        titled("cycles", BEFORE) + &titled("cycles", AFTER),
        titled("cycles", BEFORE) + "And now:\n" + &titled("cycles:u", AFTER),
        titled("cycles", BEFORE) + AFTER,
        prefixed("> ", BEFORE) + AFTER,
        prefixed("a.txt:", BEFORE) + &prefixed("b.txt:", AFTER),
        prefixed("    ", &format!("Before\n{BEFORE}\nAfter\n{AFTER}")),
        format!("{HEADER}{BEFORE}{}", prefixed("  50.00%", AFTER)),
        "@@ -1,2 +1,2 @@\n-34.10%  app  app  [.] scan_bits\n+ 5.90%  app  app  [.] scan_bits\n\
         - 5.10%  app  libc.so.6  [.] _int_malloc\n+ 8.20%  app  libc.so.6  [.] _int_malloc\n"
            .into(),
    ]);
    for text in texts {
        assert_eq!(runs(&text), BOTH, "{text}");
        assert!(warnings(&text).contains("read as 2 runs"), "{text}");
    }
    // Neither order nor a sum gives these away.
    for caption in ["Now:", "\n30% faster now\n"] {
        let text = format!("60.00%  app  [.] slow\n{caption}\n20.00%  app  [.] fast\n");
        assert_eq!(runs(text).len(), 2, "{caption}");
    }
    assert_eq!(
        runs("60.00%  app  [.] scan\n\n20.00%  app  [.] scan\n").len(),
        2
    );
    assert_refused(
        format!("{BEFORE}Next:\n").repeat(201),
        "more than 200 tables",
    );
}

#[test]
fn runs_take_only_known_words_as_labels() {
    let labels = |first: &str, second: &str| {
        let profile = read_bytes(format!("{first}\n{BEFORE}\n{second}\n{AFTER}")).unwrap();
        profile
            .runs
            .into_iter()
            .map(|run| run.label)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        labels("**Before:**", "After the patch"),
        ["before", "after"]
    );
    assert_eq!(
        labels("ada@host:~$ perf report", "After"),
        ["run 1", "run 2"]
    );
}

#[test]
fn the_earlier_run_comes_first_wherever_it_stands() {
    let quoted = |rows: &str| prefixed("> ", rows);
    for text in [
        format!("After the patch:\n{AFTER}\nBefore the patch:\n{BEFORE}"),
        format!("New:\n{AFTER}\nOld:\n{BEFORE}"),
        format!("With this fix:\n{AFTER}\nWithout this fix:\n{BEFORE}"),
        format!("It is better:\n{AFTER}\nBefore:\n{BEFORE}"),
        format!("Now I get:\n{AFTER}\nYou wrote:\n{}", quoted(BEFORE)),
        format!("Before:\n{BEFORE}\nAfter:\n{}", quoted(AFTER)),
        format!("I got:\n{BEFORE}\nAfter the patch:\n{}", quoted(AFTER)),
        format!("With the lock:\n{BEFORE}\nWithout the lock:\n{AFTER}"),
        "After  Before\n5.90%  34.10%  app  app  [.] scan_bits\n8.20%  5.10%  app  libc.so.6  [.] _int_malloc\n".into(),
    ] {
        assert_eq!(runs(&text), BOTH, "{text}");
    }
    let third = format!("Before:\n{BEFORE}\nAfter:\n{AFTER}\nAnd tuned:\n9.00%  app  [.] solve\n");
    let both = quoted(&format!("Before:\n{BEFORE}\nAfter:\n{AFTER}"));
    for text in [
        third,
        format!("9.00%  app  [.] solve\n\nYou wrote:\n{both}"),
    ] {
        assert_eq!(runs(text), [BOTH[0], BOTH[1], "9.00 solve [app]"]);
    }
}

#[test]
fn the_scripts_of_two_recordings_are_not_added_up() {
    let script = "# ========\n# captured on    : Mon Mar  2 10:00:00 2026\n# ========\n\
        app 4012 5.000100: 900 cycles: 1100 solve+0x1 (/app)\n";
    assert_eq!(runs(script), ["100.00 solve [app]"]);
    assert_refused(script.repeat(2), "several recordings");
}

#[test]
fn idle_time_is_left_out_without_a_command() {
    for idle in ["default_idle", "intel_idle_irq", "pv_native_safe_halt"] {
        let text = format!(
            "80.00%  [kernel]  [k] {idle}\n10.00%  app  [.] poll_idle\n5.00%  [kernel]  [k] idle_cpu\n"
        );
        assert_eq!(
            runs(text),
            ["50.00 poll_idle [app], 25.00 idle_cpu [kernel]"]
        );
    }
}

#[test]
fn a_program_that_halts_for_a_lock_is_not_idle() {
    assert_eq!(
        runs("60.00%  app  [kernel]  [k] native_safe_halt\n"),
        ["60.00 native_safe_halt [kernel]"]
    );
}

#[test]
fn rows_of_callers_alone_are_refused_as_such() {
    assert_refused(
        "82.30%  0.00%  app  app  [.] _start\n82.30%  0.00%  app  app  [.] main\n",
        "only callers",
    );
}

#[test]
fn no_name_of_a_frame_keeps_a_home_folder() {
    for (frame, name) in [
        ("solve (/home/ada/model/s.py:3)", "solve (s.py:3)"),
        ("solve (../../ada/s.py:3)", "solve (s.py:3)"),
        ("solve (home/ada/s.py:3)", "solve (s.py:3)"),
        ("solve (C:\\Users\\ada\\s.py:3)", "solve (s.py:3)"),
        ("solve ~ada/s.py", "solve s.py"),
        ("/Users/Ada King/s.py:solve:3", "s.py:solve:3"),
        (
            "process 7:\"python --out=/home/ada\"",
            "process 7:\"python --out=\"",
        ),
        ("home/ada/s.py:solve:3", "s.py:solve:3"),
        ("solve,/home/ada/s.py", "solve,s.py"),
        ("py::get:/srv/app/users/views.py", "py::get:views.py"),
        ("home/ada/bin/solver", "solver"),
        ("Users/Ada King/s.py:solve:3", "s.py:solve:3"),
        ("mnt/home/ada/s.py:solve:3", "s.py:solve:3"),
        ("data/users/ada/solver", "solver"),
        ("home/ada/a.out", "a.out"),
        ("users/store.Get", "users/store.Get"),
        ("app/users/store.Get", "app/users/store.Get"),
        ("com/app/users/Store::find", "com/app/users/Store::find"),
        ("users/store.(*DB).Get", "users/store.(*DB).Get"),
        ("x.org/app/users/pool.Go", "x.org/app/users/pool.Go"),
        ("operator/(Vec, Vec)", "operator/(Vec, Vec)"),
        ("operator/ <double>", "operator/ <double>"),
        ("app/store.Sort[app/key.ID]", "app/store.Sort[app/key.ID]"),
    ] {
        assert_eq!(
            runs(format!("main;{frame} 5\n")),
            [format!("100.00 {name} []")]
        );
    }
    assert_eq!(run_of("/home/ada/s;solve 5\n").label, "perf");
}

#[test]
fn one_table_stays_one_run() {
    let (first, second) = BEFORE.split_at(BEFORE.find('\n').unwrap() + 1);
    let mut texts = [
        "\n",
        "...\n",
        "\n[snip]\n\n",
        "            |\n            ---scan_bits\n               main\n\n",
    ]
    .map(|between| format!("{first}{between}{second}"))
    .to_vec();
    texts.extend([
        format!("{second}{first}"),
        format!("> {first}\nThat is mine.\n\n> {second}"),
        format!("{BEFORE}\nYou wrote:\n> {first}"),
        titled("cycles", BEFORE) + &titled("cache-misses", AFTER),
        titled("instructions", AFTER) + &titled("cycles", BEFORE),
        titled("cycles", BEFORE) + "And the misses:\n" + &titled("cache-misses", AFTER),
        format!(
            "# Overhead  Shared Object\n    70.00%  app\n    30.00%  libc.so.6\n\n{HEADER}{BEFORE}"
        ),
        format!("About 34.1% of the time is in [.] scan_bits:\n{BEFORE}"),
    ]);
    for text in texts {
        assert_eq!(runs(&text), BOTH[..1], "{text}");
    }
    let overloads = "30.00%  app  [.] add\n20.00%  app  [.] add\n";
    assert_eq!(runs(overloads), ["50.00 add [app]"]);
    let slices = "# Overhead  Time  Symbol\n20.00%  1.100000  [.] add\n30.00%  1.200000  [.] add\n";
    assert_eq!(runs(slices), ["50.00 add []"]);
    let hybrid = titled("cpu_core/cycles/", BEFORE) + &titled("cpu_atom/cycles/", AFTER);
    assert_eq!(
        runs(hybrid),
        ["20.00 scan_bits [app], 6.65 _int_malloc [libc.so.6]"]
    );
}

#[test]
fn margins_change_no_row_and_no_caller() {
    let margins: [fn(usize, &str) -> String; 10] = [
        |_, line| format!("> > {line}"),
        |_, line| format!(">>{line}"),
        |number, line| format!("{number:6}\t{line}"),
        |number, line| format!("{number}:{line}"),
        |_, line| format!("\x1b[31m{line}\x1b[m"),
        |_, line| line.replace(' ', "\u{a0}"),
        |_, line| format!("        {line}"),
        |_, line| format!("+{line}"),
        |number, line| format!("{:4} {line}", number + 95),
        |_, line| format!("2026-03-01T10:00:00.1234567Z {line}"),
    ];
    for (name, count) in [
        ("tree.report.txt", 10),
        ("tree_self.report.txt", 10),
        ("script.txt", 7),
        ("stacks.folded", 7),
    ] {
        let clean = read(&fixture(name)).unwrap();
        for margin in &margins[..count] {
            let text = each_line(&text_of(name), margin);
            let (pasted, shown) = (
                read_bytes(&text).unwrap(),
                format!("{name}: {}", margin(1, "")),
            );
            assert_eq!(runs(&text), [rows(&clean.runs[0]).join(", ")], "{shown}");
            assert_eq!(
                callers(&pasted.runs[0], "blend"),
                callers(&clean.runs[0], "blend"),
                "{shown}"
            );
            assert_eq!(pasted.warnings, clean.warnings, "{shown}");
        }
    }
}

#[test]
fn a_row_is_read_however_it_was_set() {
    for paste in [
        "| 62.50% | app | libm.so.6 | [.] exp |\n",
        "| **62,50%** | app | `libm.so.6` | \\[.\\] **exp** |\n",
        "Overhead | Shared Object | Symbol\n--- | --- | ---\n62.50% | libm.so.6 | exp\n",
        "# Overhead,Command,Shared Object,Symbol\n 62.50% ,app    ,libm.so.6 ,[.] exp\n",
        "1. `62.50%  app  libm.so.6  [.] exp`\n",
        " * 62.50%  app  libm.so.6  [.] exp <-- note: here\n",
        "62.50%  app  /usr/lib/libm.so.6  0x702c0  D [.] exp\n",
        "> 62.50%  app  libm.so.6\n> [.] exp\n",
        "62.50%  app\nlibm.so.6\n[.]\nexp\n",
        "# Overhead  Command  Shared Object\nSymbol\n62.50%  app  libm.so.6  [.] \nexp\n",
    ] {
        assert_eq!(runs(paste), ["62.50 exp [libm.so.6]"], "{paste}");
        assert_eq!(warnings(paste), "", "{paste}");
    }
    assert_eq!(
        runs(
            "9.00%  app  [.]\nstd::map<int, long,\nstd::less<int> >::find\n5.00%  app  [.] operator\nnew\n"
        ),
        ["9.00 std::map<int, long, std::less<int> >::find [app], 5.00 operator new [app]"]
    );
    assert_eq!(
        runs("9.00%  app  [.] _$LT$app..Grid$u20$as$u20$app..Step$GT$::run::h0123456789abcdef\n"),
        ["9.00 <app::Grid as app::Step>::run [app]"]
    );
}

#[test]
fn markup_beside_the_first_and_last_row_loses_neither() {
    for (open, close) in [
        ("<details><pre><code>", "</code></pre></details>"),
        ("{code}", "{code}"),
        ("[code]", "[/code]"),
    ] {
        let text = format!("{open}{}{close}\n", BEFORE.trim());
        assert_eq!(runs(&text), BOTH[..1], "{text}");
    }
    for margin in ["JD> ", "&gt; ", "solver_1  | "] {
        assert_eq!(runs(prefixed(margin, BEFORE)), BOTH[..1], "{margin}");
    }
    assert!(warnings(format!("We get {BEFORE}")).contains("Line 1 is not a whole row"));
}

#[test]
fn a_terminal_can_break_a_row_anywhere() {
    for padding in 20..70 {
        let row = |share, name| {
            format!(
                "{share}%  app{:padding$}libc.so.6  [.] __memmove_{name}_unaligned_erms",
                ""
            )
        };
        let whole = format!("{}\n{}\n", row("40.00", "avx"), row("30.00", "evex"));
        let broken = each_line(&whole, |_, line| match line.split_at_checked(80) {
            Some((start, rest)) if !rest.is_empty() => format!("{start}\n{rest}"),
            _ => line.into(),
        });
        assert_eq!(runs(&broken), runs(&whole), "{broken}");
    }
}

#[test]
fn a_hierarchy_gives_each_symbol_its_groups() {
    let nested = "   100.00%  9  app\n       60.00%  5  app\n          34.10%  3  [.] scan_bits\n\
        \x20      40.00%  4  libc.so.6\n           5.10%  1  [.] _int_malloc\n";
    let header = "#  Overhead  Samples  Command / Shared Object / Symbol\n";
    let by_symbol = "# Overhead  Symbol / Shared Object\n    34.10%     [.] scan_bits\n       34.10%     app\n\
        \x20    5.10%     [.] _int_malloc\n        5.10%     libc.so.6\n";
    let by_line = format!("{header}{nested}").replace("Symbol", "Symbol / Source:Line").replace(
        "scan_bits\n",
        "scan_bits\n             30.00%  2  a.c:4\n            |\n            ---main\n\n              4.10%  1  a.c:5\n",
    );
    for text in [nested, &format!("{header}{nested}"), by_symbol, &by_line] {
        assert_eq!(runs(text), BOTH[..1], "{text}");
    }
    assert_eq!(runs(nested.repeat(2)), [BOTH[0], BOTH[0]]);
    let folded = "- 100.00%  app\n   +  70.00%  libgomp.so.1\n   -  30.00%  app\n        30.00%  [.] solve\n";
    assert_eq!(
        runs(folded),
        ["70.00 unknown_function [libgomp.so.1], 30.00 solve [app]"]
    );
}

#[test]
fn perf_diff_is_two_runs() {
    let header = "# Event 'cycles'\n#\n# Baseline  Delta Abs  Shared Object  Symbol\n";
    let table = "    77.00%    -76.00%  libm.so.6  [.] sin\n              +41.00%  libc.so.6  [.] malloc\n\
        \x20   18.00%     +2.00%  app        [.] spin\n     3.00%             app        [.] scan\n";
    for text in [table, &format!("{header}{table}"), &prefixed("> ", table)] {
        let expected = [
            "77.00 sin [libm.so.6], 18.00 spin [app], 3.00 scan [app]",
            "41.00 malloc [libc.so.6], 20.00 spin [app], 1.00 sin [libm.so.6]",
        ];
        assert_eq!(runs(text), expected, "{text}");
    }
    for other in [
        "# Baseline  Ratio  Shared Object  Symbol\n    18.00%  0.967033  app  [.] spin\n",
        "# Baseline/0  Delta/1  Delta/2  Shared Object  Symbol\n    18.00%  +1.00%  +2.00%  app  [.] spin\n",
        "    18.00%  +1.00%  +2.00%  app  [.] spin\n",
    ] {
        assert_refused(other, "`perf diff`");
    }
}

#[test]
fn columns_are_runs_only_under_the_names_of_runs() {
    let rows =
        "34.10%  5.90%  app  app  [.] scan_bits\n 5.10%  8.20%  app  libc.so.6  [.] _int_malloc\n";
    for (header, labels) in [
        ("gcc clang Symbol", ["gcc", "clang"]),
        (
            "# GCC 12  GCC 13  Command  Shared Object  Symbol",
            ["run 1", "run 2"],
        ),
        ("-O2  -O3", ["O2", "O3"]),
        ("Before:  After:", ["before", "after"]),
        ("gcc -O2    clang -O2", ["gcc", "clang"]),
        (
            "| Before | After | Function |\n|---|---|---|",
            ["before", "after"],
        ),
        ("Overhead old  Overhead new  Symbol", ["old", "new"]),
    ] {
        let text = format!("{header}\n{rows}");
        assert_eq!(runs(&text), BOTH, "{header}");
        let runs = read_bytes(text).unwrap().runs;
        assert_eq!([&*runs[0].label, &*runs[1].label], labels);
    }
    let with_tree = "60.00%  34.10%  app  app  [.] scan_bits\n    ---main\n       Map<int, long, Object>::find\n\
        \x205.10%  5.10%  app  libc.so.6  [.] _int_malloc\n";
    assert_eq!(runs(with_tree), [BOTH[0]]);
    let remarked = rows.replace("scan_bits", "scan_bits  <- new");
    assert_eq!(runs(format!("gcc  clang\n{remarked}")), BOTH);
    assert_eq!(runs(format!("gcc -O2:\n{BEFORE}\ngcc -O3:\n{AFTER}")), BOTH);
    let row = "34.10%  5.90%  app  app  [.] scan_bits\n";
    for header in [
        "cycles misses Symbol",
        "node1  node2  Function",
        "gcc  mine  Symbol",
        "skylake   zen4",
    ] {
        assert_refused(format!("{header}\n{row}"), "line 1 does not say whether");
    }
    assert_refused(
        format!("gcc clang Symbol\n{row}2.00%  [.] gone\n"),
        "line 3 does not have one percentage",
    );
    for header in [
        "Total  Self  Symbol",
        "Incl.  Excl.  Function",
        "This is what I got:",
        "gcc -O2",
        "New baseline:",
        "Before: 12 s    After: 3 s",
        "Here is the output of the command:",
        "I looked again, and as you see all the time is in one function",
    ] {
        assert_eq!(runs(format!("{header}\n{row}")), ["5.90 scan_bits [app]"]);
    }
    assert_eq!(
        runs(format!("Look at the first symbol\n{BEFORE}")),
        [BOTH[0]]
    );
}

#[test]
fn what_cannot_be_told_apart_is_refused_or_counted() {
    assert_refused(
        "34.10%  [.] scan     8.20%  [.] malloc\n",
        "line 1 holds several rows",
    );
    assert_refused(
        "40.00% -> 2.00%  app  libc.so.6  [.] malloc\n",
        "the figures of two runs",
    );
    assert_refused("5.10%  8.20%  app  [.] malloc\n", "not Children and Self");
    assert_refused(
        "98.00%  app  [.] slow\n15.00%  app  [.] fast\n",
        "add up to 113%",
    );
    assert!(
        warnings(format!("{BEFORE}     2.00%  app  app  [.]\n"))
            .contains("Line 3 is not a whole row")
    );
}

proptest! {
    #![proptest_config(crate::fixed_cases(500))]

    #[test]
    fn no_mix_of_a_message_s_parts_gives_a_run_more_than_all_of_its_time(
        text in r"( {0,6}(> |\+|-|\| ?|é: |7 )?([1-9]?[0-9][.,]5%  ?){0,2}(\+3\.0%  )?(app  |lib\.so\||é|--|`\\)?(\[\.\] ?)?(f|g<|é|:|Overhead  Symbol( / Shared Object)?|Samples: 1 of event 'cycles')?\n){1,12}",
    ) {
        for run in read_bytes(text).map_or(Vec::new(), |profile| profile.runs) {
            let total: f64 = run.nodes.iter().filter_map(|node| node.metrics.get(Metric::Share)).sum();
            prop_assert!(total <= 103.0, "{total}");
        }
    }
}

#[test]
fn posted_messages_give_their_cause_first() {
    for (name, cause) in [
        ("mail-quoted", Some("huge-page-compaction")),
        ("mail-wrapped", Some("atomic-contention")),
        ("markdown-table", Some("allocation-churn")),
        ("kernel-spinlock", Some("lock-contention")),
        ("clock-calls", Some("clock-calls")),
        ("vector-math-of-nvhpc", None),
    ] {
        let mut rules = rules_that_fire(&fixture(&format!("pastes/{name}.txt")));
        rules.retain(|rule| rule != "hotspot");
        assert_eq!(rules.first().map(String::as_str), cause, "{name}");
    }
}

#[test]
fn the_name_of_compiled_script_code_keeps_no_folder() {
    assert_eq!(
        runs(
            "9.00%  app  [.] py::solve:/home/ada/model.py\n5.00%  app  [.] JS:*draw /home/ada/page.js:10\n"
        ),
        ["9.00 py::solve:model.py [app], 5.00 JS:*draw page.js:10 [app]"]
    );
}

#[test]
fn folded_chains_and_prose_about_symbols_split_and_refuse_nothing() {
    let runs = |text: &str| {
        let advice = crate::project::Project::new()
            .with("paste.txt", text)
            .advice(&["paste.txt"]);
        advice["runs"].as_array().unwrap().len()
    };
    let folded = "    60.00%  app  libc.so.6  [.] malloc\n40.00% main;step;malloc\n20.00% main;setup;malloc\n    40.00%  app  app  [.] step\n40.00% main;step\n";
    assert_eq!(runs(folded), 1);
    let table = "60.00%  app  libc.so.6  [.] malloc\n40.00%  app  app  [.] step\n";
    let stacked = format!("Symbols before and after the fix:\n\nBefore:\n{table}\nAfter:\n{table}");
    assert_eq!(runs(&stacked), 2);
}

#[test]
fn a_caption_that_starts_with_a_percentage_parts_two_tables() {
    let other = "     4.20%  app  app        [.] pack\n";
    for caption in ["30% faster now\n", "\n2.5% faster; the new profile\n\n"] {
        assert_eq!(
            runs(format!("{BEFORE}{caption}{other}")),
            [BOTH[0], "4.20 pack [app]"]
        );
    }
}

#[test]
fn remarks_that_name_runs_part_their_rows() {
    let marked = |rows: &str, mark: &str| rows.replace('\n', &format!("{mark}\n"));
    let row = |share| format!("    {share}%  app  app  [.] scan_bits\n");
    for [before, after] in [[" (before)", " (after)"], ["   <-- old", "   <-- new"]] {
        assert_eq!(
            runs(marked(&row("34.10"), before) + &marked(&row("5.90"), after)),
            ["34.10 scan_bits [app]", "5.90 scan_bits [app]"]
        );
        assert_eq!(runs(marked(BEFORE, before) + &marked(AFTER, after)), BOTH);
    }
    for name in ["scan_bits", "_int_malloc"] {
        let text = BEFORE.replace(name, &format!("{name}  <-- new"));
        assert_eq!(runs(text), [BOTH[0]]);
    }
}

#[test]
fn a_symbol_in_bold_keeps_its_name() {
    let text = BEFORE.replace("_int_malloc", "**_int_malloc**");
    assert_eq!(runs(text), [BOTH[0]]);
}

#[test]
fn tables_that_are_not_of_one_run_s_time_are_refused() {
    for (text, cause) in [
        (
            "# Overhead  Command  Source Symbol  Target Symbol\n55.00%  app  [.] solve  [.] step\n",
            "count branches",
        ),
        (
            "# Overhead;Command;Symbol\n55.00;app;[.] solve\n",
            "no row of the table",
        ),
    ] {
        let error = read_bytes(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_mail_that_was_saved_with_its_encoding_reads_the_same() {
    let rows = BEFORE
        .replace("scan_bits", "scan_b=\nits=20")
        .replace("app  libc", "app=C2=A0 libc");
    let mail = format!("Subject: slow\nContent-Transfer-Encoding: quoted-printable\n\n{rows}");
    assert_eq!(runs(&mail), [BOTH[0]]);
    assert_eq!(runs(mail.replace('\n', "\r\n")), [BOTH[0]]);
}
