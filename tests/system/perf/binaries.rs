//! Finding the recorded build and its debug information.

use perf_advisor::internals::{Binary, Unwinder};
use perf_advisor::profile::Architecture;

use super::*;

const RECORD: &str = "perf record -q -e cpu-clock -F 999";

fn pair() -> Scratch {
    Scratch::with_copy_of("fixtures/perf")
}

#[test]
fn a_rebuilt_binary_never_gives_names() {
    let scratch = pair();
    scratch.sh(&format!("gcc -O1 -g pair.c -o app; {RECORD} -o file.data ./app; {RECORD} -z -o packed.data ./app; {RECORD} -o - ./app >pipe.data"));
    let inspect = |input: &str| scratch.sh(&format!("$ADVISOR inspect --format json {input}"));
    let inputs = ["file.data", "packed.data", "pipe.data", "- <pipe.data"];
    for input in inputs {
        assert!(
            inspect(input).contains("\"blend\"") && !inspect(input).contains("rebuilt"),
            "{input}"
        );
    }
    scratch.sh("gcc -O0 -g -Dblend=renamed pair.c -o app");
    let cached = inspect("file.data");
    assert!(
        cached.contains("\"blend\"") && cached.contains("A copy of the recorded build was used"),
        "{cached}"
    );
    scratch.sh("rm -r .debug");
    for input in inputs {
        let json = inspect(input);
        assert!(
            json.contains("`app` was rebuilt or replaced"),
            "{input}: {json}"
        );
        assert!(
            !json.contains("blend") && !json.contains("renamed") && !json.contains("scramble"),
            "{input}: {json}"
        );
    }
}

#[test]
fn a_program_without_a_build_id_is_found_beside_the_recording_if_the_samples_fit_it() {
    let scratch = pair();
    let build = "gcc -g -Wl,--build-id=none pair.c";
    scratch.sh(&format!(
        "mkdir built away; {build} -O1 -o built/app; {RECORD} -o away/perf.data built/app; cp built/app away; rm -r built"
    ));
    let inspect = || scratch.sh("$ADVISOR inspect --format json away/perf.data");
    assert!(inspect().contains("\"blend\""), "{}", inspect());
    for level in ["-O0", "-O2", "-Os"] {
        scratch.sh(&format!("{build} {level} -o away/app"));
        let json = inspect();
        assert!(
            json.contains("not shown to be the recorded build") && !json.contains("blend"),
            "{json}"
        );
    }
}

#[test]
fn the_headline_says_that_a_kept_copy_is_of_an_earlier_build() {
    let scratch = pair();
    scratch.sh("gcc -g -O1 pair.c -o app; $ADVISOR record -o perf.data -- ./app");
    let says_so = |options: &str| {
        let page = scratch.sh(&format!("$ADVISOR advise perf.data {options}"));
        page.lines()
            .take(3)
            .any(|line| line.contains("was rebuilt after the recording, so"))
    };
    let forms = ["", "--format text", "--baseline perf.data"];
    assert_eq!(forms.map(says_so), [false; 3]);
    scratch.sh("gcc -g -O2 pair.c -o app");
    assert_eq!(forms.map(says_so), [true; 3]);
}

#[test]
fn without_columns_a_source_that_is_newer_than_its_binary_has_no_links() {
    let scratch = pair();
    scratch.sh(&format!(
        "gcc -g -gno-column-info -O1 pair.c -o app; {RECORD} -o perf.data ./app"
    ));
    let is_linked = || scratch.sh("$ADVISOR advise perf.data").contains("pair.c#L");
    assert!(is_linked());
    scratch.sh("sed -i '1i #include <math.h>' pair.c");
    assert!(!is_linked());
}

#[test]
fn lines_are_found_however_the_debug_information_is_kept() {
    let detach =
        "objcopy --only-keep-debug app app.dbg; strip app; objcopy --add-gnu-debuglink=app.dbg app";
    for build in [
        "gcc -O1 -g -gz pair.c -o app".into(),
        "gcc -O1 -gdwarf-4 -no-pie -static pair.c -o app".into(),
        "gcc -O1 -g -gsplit-dwarf pair.c -o app".into(),
        "gcc -O1 -g -flto pair.c -o app".into(),
        "clang -O1 -g pair.c -o app".into(),
        format!("gcc -O1 -g pair.c -o app; {detach}"),
        format!(
            "gcc -O1 -g -Wl,--build-id=none pair.c -o app; {detach}; mkdir .debug; mv app.dbg .debug"
        ),
    ] {
        let scratch = pair();
        scratch.sh(&format!(
            "{build}; {RECORD} --call-graph dwarf,1024 -o perf.data ./app"
        ));
        let run = scratch.read("perf.data").runs.remove(0);
        let blend = run
            .nodes
            .iter()
            .find(|node| node.name.starts_with("blend"))
            .expect(&build);
        let regions: Vec<_> = blend
            .lines
            .iter()
            .map(|region| region.file_name())
            .collect();
        assert_eq!(regions, ["pair.c", "mix.h"], "{build}");
        let caller = &run.frames[blend.callers[0].frames[0] as usize];
        assert_eq!(
            caller.line.as_ref().expect(&build).to_string(),
            "pair.c:22",
            "{build}"
        );
    }
}

#[test]
fn stripped_code_is_not_given_a_neighbours_name() {
    let scratch = pair();
    scratch.sh(&format!(
        "gcc -O1 -rdynamic -s pair.c -o app; {RECORD} -o perf.data ./app"
    ));
    let own = functions(&scratch.read("perf.data").runs[0]);
    assert!(
        own[&("app".into(), "unknown_function".into())] > 50.0,
        "{own:?}"
    );
}

#[test]
fn stubs_have_the_names_that_objdump_gives_them() {
    for (compiler, tools) in [
        ("gcc", ""),
        ("gcc -fcf-protection -Wl,-z,ibtplt", ""),
        ("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-"),
    ] {
        let scratch = pair();
        let listing = scratch.sh(&format!(
            "{compiler} -O1 pair.c -o app; {tools}objdump -d app | grep '^0.* <pthread_.*@plt>:'"
        ));
        let binary = Binary::open(&scratch.path("app")).unwrap();
        assert_eq!(listing.lines().count(), 2);
        for row in listing.lines() {
            let (address, name) = (
                u64::from_str_radix(&row[..16], 16).unwrap(),
                &row[18..row.len() - 2],
            );
            assert_eq!(
                &*binary.function_at(address + 4).unwrap().name,
                name,
                "{compiler}"
            );
            assert_eq!(
                binary.callee_name(address).as_deref(),
                name.strip_suffix("@plt"),
                "{compiler}"
            );
        }
    }
}

#[test]
fn an_aarch64_stack_unwinds_through_the_link_register_and_then_memory() {
    let scratch = pair();
    let listing = scratch.sh("aarch64-linux-gnu-gcc -O1 pair.c -o app; aarch64-linux-gnu-objdump -d --disassemble=phase app | grep 'bl.*<blend>'");
    let hex = |word: &str| u64::from_str_radix(word.trim_end_matches(':'), 16).unwrap();
    let words: Vec<_> = listing.split_whitespace().collect();
    let (call, blend) = (hex(words[0]), hex(words[3]));
    let binary = Binary::open(&scratch.path("app")).unwrap();
    // `phase` keeps its caller's frame pointer and its signed return address at the top of the stack.
    let (sp, in_main) = (0x7000, 0xaaaa_0000_1234);
    let stack = |address| {
        [(sp, 0x8000), (sp + 8, 0x2b << 48 | in_main)]
            .iter()
            .find(|(at, _)| *at == address)
            .map(|(_, word)| *word)
    };
    let mut unwinder = Unwinder::new(Architecture::AArch64);
    unwinder.start(blend, sp, sp, call + 4);
    assert_eq!(unwinder.step(&binary, blend, stack), Some(call + 4));
    assert_eq!(unwinder.step(&binary, call + 3, stack), Some(in_main));
}
