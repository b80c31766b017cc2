//! `compare`.

use super::Desk;
use crate::project::assert_says;

const COMPARE: &str = "perf-advisor compare --base main --build make";

/// On a branch. `main` has moved on to a commit that does not build.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.succeeds(
        "git init -qb main; git add *.c Makefile; git commit -qm one; git branch work
         echo '#error' >> mix.c; git commit -qam two; git checkout -q work",
    );
    desk
}

#[test]
fn an_uncommitted_slowdown_is_found_through_a_move_and_a_new_name() {
    let desk = desk();
    desk.succeeds("mv mix.c stir.c; sed -i 's/mix(/stir(/; s/8000000/120000000/' stir.c main.c; sed -i 's/= 42/= 43/; s/= 3,/= 0,/' main.c; echo 1 > ../in");
    desk.succeeds("echo 1 > input.dat");
    let command = "sh -c '[ -f input.dat ] && read line && QUICK=1 exec ./app' < ../in";
    let advice = desk.advice(&format!("{COMPARE} --format json -- {command}"));
    let comparison = &advice["comparison"];
    assert!(
        comparison["time_change_percent"].as_f64() > Some(50.0),
        "{comparison}"
    );
    let moved = &comparison["moved"][0];
    assert!(
        moved["name"] == "stir" && moved["baseline_seconds"].is_number(),
        "{moved}"
    );
    assert_eq!(advice["runs"][0]["time"][0]["location"]["path"], "stir.c");
    assert_says(
        &advice["warnings"].to_string(),
        "`answer 42`, it is now `answer 43`",
    );
    assert!(!desk.0.path("work/result.dat").exists());
}

#[test]
fn each_failure_names_its_side_and_leaves_the_repository_alone() {
    let desk = desk();
    desk.refuses(
        "perf-advisor compare --base mian -- ./app",
        &["the base `mian` does not exist"],
    );
    desk.refuses(
        "perf-advisor compare --base main -- ./app",
        &["./app has to be built", "--build"],
    );
    desk.refuses(
        "cd ..; perf-advisor compare --base main -- true",
        &["needs a git repository"],
    );
    let outside = desk.0.path("app").display().to_string();
    let compare = format!("perf-advisor compare --base main --build 'cc *.c -o {outside}' --");
    desk.refuses(
        &format!("{compare} {outside}"),
        &["which is outside the project"],
    );
    assert!(!desk.0.path("app").exists());
    desk.refuses(
        &format!("{compare} true"),
        &["compiled nothing inside the project"],
    );
    for (edit, messages) in [
        (
            "echo '#error oops' >> mix.c",
            ["the build of the working tree ended", "oops"],
        ),
        (
            "sed -i 's/getenv(\"CRASH\")/1/' main.c",
            ["the program of the working tree failed", "signal 6"],
        ),
        (
            "sed -i 's/getenv(\"HANG\")/1/' main.c",
            [
                "the program of the working tree did not finish",
                "--time-limit",
            ],
        ),
        (
            "git merge -q main; sed -i '$d' mix.c",
            ["the build of the base ended", "#error"],
        ),
    ] {
        desk.succeeds(&format!("git checkout -q .; {edit}"));
        desk.refuses(&format!("{COMPARE} --time-limit 3 -- ./app"), &messages);
    }
}

#[test]
fn a_signal_in_a_build_leaves_nothing_behind() {
    let desk = desk();
    let build = format!("touch {}; sleep 100", desk.0.path("mark").display());
    let command = format!("perf-advisor compare --base main --build '{build}' -- ./app");
    for signal in ["INT", "TERM", "HUP"] {
        let outcome = desk.interrupts(&command, signal);
        assert_eq!(outcome.status, Some(2));
        assert_says(&outcome.stderr, "was interrupted");
    }
}

#[test]
fn the_base_has_its_own_submodule_and_links_lead_into_the_copy() {
    let desk = desk();
    desk.succeeds(
        "git init -q ../lib; (cd ../lib; echo 1 > n; git add n; git commit -qm one)
         git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib; git tag old
         echo 2 > lib/n; ln -s $PWD/lib/n number; echo 7 > ../data; ln -s ../data",
    );
    let command = "perf-advisor compare --base old --build make --format json";
    let advice = desk.advice(&format!("{command} --time-limit 60 -- sh -c 'cat number data ../data; [ `cat number` = 1 ] || export QUICK=1; ./app'"));
    assert_says(
        &advice["warnings"].to_string(),
        "the base prints `1`, it is now `2`",
    );
}

#[test]
fn one_program_never_stands_for_both_sides() {
    let desk = desk();
    desk.succeeds("mkdir -p ../opt/bin; cp app ../opt/bin; ln -s ../opt");
    let compare = "perf-advisor compare --base main";
    for (script, message) in [
        (
            format!("PATH=$PWD/../opt/bin:$PATH; {COMPARE} -- env app"),
            "an existing app",
        ),
        (
            format!("PATH=$PWD:$PATH; {compare} -- app"),
            "an existing app",
        ),
        (
            format!("{compare} --build 'make; : >opt/bin/app' -- opt/bin/app"),
            "behind a link",
        ),
        (
            format!(
                "export HOME=`dirname $PWD`; {compare} --build 'make PREFIX=~/opt; : >~/opt/bin/app' -- ~/opt/bin/app"
            ),
            "the build and the command share",
        ),
    ] {
        desk.refuses(&script, &[message]);
        desk.succeeds("cmp app ../opt/bin/app");
    }
}

#[test]
fn a_script_cannot_start_one_program_for_both_sides() {
    let desk = desk();
    desk.succeeds(
        "mkdir ../opt; cp app ../opt; strip app -o ../opt/solver; cp app ../opt/old; echo '/* edit */' >> mix.c
         for name in app solver; do echo \"exec `realpath ../opt`/$name\" > ../$name.sh; done
         echo \"./app; `realpath ../opt`/old\" > ../both.sh",
    );
    let script = |name: &str| format!("-- sh {}", desk.0.path(name).display());
    let (same_name, other_name) = (script("app.sh"), script("solver.sh"));
    for (command, message) in [
        (format!("{COMPARE} {same_name}"), "ran an existing app"),
        (
            format!("{COMPARE} {}", script("both.sh")),
            "ran an existing old",
        ),
        (
            format!("{COMPARE} {other_name}"),
            "ran nothing that was built",
        ),
        (
            format!("perf-advisor compare --base main {other_name}"),
            "ran nothing that was built",
        ),
        (
            format!("perf-advisor try --build make {same_name}"),
            "ran an existing app",
        ),
    ] {
        desk.refuses(&command, &[message]);
    }
}

#[test]
fn a_launcher_or_an_interpreter_may_start_what_was_built() {
    let desk = desk();
    desk.succeeds("sed -i 's/= 3,/= 0,/' main.c");
    for (build, command) in [
        (
            "make",
            "mpirun --allow-run-as-root --oversubscribe -n 2 ./app",
        ),
        (
            "cc -g -shared -fPIC *.c -o libapp.so",
            r#"python3 -c "import ctypes; ctypes.CDLL('./libapp.so').main()""#,
        ),
    ] {
        let compare = format!("perf-advisor compare --base main --build '{build}' --time-limit 8");
        let advice = desk.advice(&format!("{compare} --format json -- {command}"));
        assert!(advice["comparison"].is_object(), "{command}");
    }
}

#[test]
fn python_must_import_an_edited_module_from_the_copy() {
    let desk = desk();
    desk.succeeds(
        "mkdir -p src/sim ../site; touch src/sim/__init__.py; echo 'n = 1' | tee src/sim/core.py > src/single.py
         git add src; git commit -qm python; git branch -f main; cp -r src/* ../site; echo 'n = 0' > ../site/sim/core.py
         echo 'n = 2' | tee src/sim/core.py src/single.py > src/random.py; mkdir dom; touch dom/__init__.py",
    );
    let compare = |path: &str, modules: &str| {
        let python = format!("env PYTHONPATH={path} python3 -c 'import {modules}'");
        format!("perf-advisor compare --base main --time-limit 5 --format json -- {python}")
    };
    let site = desk.0.path("site").display().to_string();
    desk.refuses(&compare(&site, "sim.core"), &["installed src/sim/core.py"]);
    desk.refuses(&compare(&site, "single"), &["installed src/single.py"]);
    let advice = desk.advice(&compare(".", "random, xml.dom, src.sim.core"));
    assert!(advice["comparison"].is_object());
}

#[test]
fn quoted_output_names_no_host_and_no_user() {
    let desk = desk();
    desk.succeeds("echo 'echo answer $(./app | tail -c 3) $USER@$(uname -n) node042' > run.sh; sed -i 's/= 42/= 43/; s/= 3,/= 0,/' main.c");
    let advice = desk.advice(&format!("USER=alice {COMPARE} --format json -- sh run.sh"));
    assert_says(
        &advice["warnings"].to_string(),
        "`answer 42 … …`, it is now `answer 43 … …`",
    );
}

#[test]
fn a_build_reaches_neither_a_linked_build_folder_nor_the_repository() {
    let desk = desk();
    desk.succeeds(
        "mkdir -p ../far/obj ../cmake/CMakeFiles; cp mix.o ../far/obj; ln -s ../far; ln -s ../cmake; cp -r .git ../git
         cd ../cmake; echo CMAKE_CACHEFILE_DIR:INTERNAL=$PWD > CMakeCache.txt
         printf 'all:\\n\\ttouch %s\\n' $PWD/mark > Makefile",
    );
    let build = "touch far/obj/mark; make -C cmake; git tag mark; echo $HOME/in; exit 1";
    desk.refuses(
        &format!(
            "export HOME=`dirname $PWD`; GIT_DIR=$HOME/git perf-advisor try --build '{build}' -- ./app"
        ),
        &["CMake configured ./cmake under another path", "~/in"],
    );
    assert_eq!(desk.succeeds("find .. -name mark"), "");
}

/// The program prints a number from `lib/number.c`, which is 1 in the commit and 2 in the working tree.
/// `setup` runs before the commit, and `edit` after that change.
fn with_number(setup: &str, edit: &str) -> Desk {
    let desk = Desk::new();
    desk.succeeds(&format!(
        r#"rm app *.o main.c; mkdir lib; echo 'int number(void) {{ return 1; }}' > lib/number.c
        echo 'int number(void), mix(void), printf(const char *, ...); int main() {{ mix(); printf("%d\n", number()); }}' > main.c
        {setup}
        git init -qb main; git add .; git commit -qm one; sed -i s/1/2/ lib/number.c; {edit}"#
    ));
    desk
}

fn assert_sides_differ(desk: &Desk, build: &str, program: &str) {
    let options = format!("--base main --build '{build}' --time-limit 3 --format json");
    let advice = desk.advice(&format!("perf-advisor compare {options} -- {program}"));
    let warnings = advice["warnings"].to_string();
    assert_says(&warnings, "the base prints `1`, it is now `2`");
}

#[test]
fn a_library_of_an_earlier_build_serves_neither_side() {
    let link = "printf 'app: main.o mix.o lib/n.a\\n\\tcc $^ -o $@\\n' > Makefile";
    let archive = "cd lib; cc -c *.c; ar rc n.a *.o";
    let made = format!("{link}; printf 'lib/n.a:\\n\\t{archive}\\n' >> Makefile");
    assert_sides_differ(&with_number(&made, "make"), "make", "./app");

    let by_hand = with_number(link, archive);
    by_hand.refuses(
        &format!("{COMPARE} -- ./app"),
        &["did not make lib/n.a, which holds your edited number.c"],
    );
    by_hand.succeeds("git checkout -q .; mkdir other; echo 'int other;' > other/number.c");
    by_hand.advice(&format!("{COMPARE} --time-limit 1 --format json -- ./app"));

    let below = format!("{link}; mkdir lib/fast; echo 'int fast;' > lib/fast/number.c");
    let edit = format!("git checkout -q .; echo 'int more;' >> lib/fast/number.c; {archive}");
    with_number(&below, &edit).refuses(&format!("{COMPARE} -- ./app"), &["did not make lib/n.a"]);

    let other = "printf 'app: main.o n.a lib/n.a\\n\\tcc $^ -o $@\\nn.a: mix.o\\n\\tar rc $@ $^\\n' > Makefile";
    with_number(other, archive).refuses(&format!("{COMPARE} -- ./app"), &["did not make lib/n.a"]);
}

#[test]
fn a_library_that_the_build_does_not_make_is_named_if_it_holds_an_edit() {
    let link = "printf 'app: main.o mix.o\\n\\tcc $^ -o $@\\n' > Makefile";
    let loaded = with_number(link, "cc -shared -fPIC lib/number.c -o lib/n.so");
    loaded.succeeds(
        "echo 'int mix(void); int main() { mix(); }' > main.c; git commit -qm two main.c",
    );
    let news = "did not make lib/n.so, which holds your edited number.c";
    loaded.refuses(
        &format!("{COMPARE} -- env LD_PRELOAD=lib/n.so ./app"),
        &[news],
    );
    let unused = loaded.advice(&format!("{COMPARE} --time-limit 1 --format json -- ./app"));
    assert_says(&unused["warnings"].to_string(), "`lib/n.so`");
}

const CMAKE: &str = "printf 'cmake_minimum_required(VERSION 3.16)\\nproject(a C)\\nadd_executable(app main.c mix.c lib/number.c)\\n' > CMakeLists.txt";

#[test]
fn a_cached_setting_does_not_hide_a_changed_default() {
    let setup = format!(
        "{CMAKE}; printf 'option(TWO \"Give two\" OFF)\\nif(TWO)\\nadd_compile_definitions(TWO)\\nendif()\\n' >> CMakeLists.txt
        printf 'int number(void) {{\\n#ifdef TWO\\nreturn 2;\\n#endif\\nreturn 1; }}\\n' > lib/number.c"
    );
    let edit = "git checkout -q .; sed -i s/OFF/ON/ CMakeLists.txt; cmake -B build";
    let desk = with_number(&setup, edit);
    assert_sides_differ(&desk, "cmake --build build", "build/app");
}

#[test]
fn a_configured_folder_keeps_what_it_fetched() {
    let setup = format!(
        "git init -qb main ../dep; git -C ../dep commit -qm one --allow-empty; {CMAKE}
        printf \"include(FetchContent)\\nFetchContent_Declare(dep GIT_REPOSITORY `dirname $PWD`/dep GIT_TAG main)\\nFetchContent_MakeAvailable(dep)\\n\" >> CMakeLists.txt"
    );
    let desk = with_number(&setup, "cmake -B build");
    assert_sides_differ(&desk, "cmake -B build; cmake --build build", "build/app");
}

#[test]
fn a_build_that_reaches_the_users_sources_is_refused() {
    let desk = with_number("ln -s work ../other", "");
    let other = desk.0.path("other").display().to_string();
    // A compiler writes the real folder into the program.
    let build = format!("top=$PWD; cd -P {other}; cc -g main.c mix.c -o $top/app lib/*.c");
    desk.succeeds("echo >> mix.c");
    desk.refuses(
        &format!("perf-advisor compare --base main --build '{build}' -- ./app"),
        &["made app from your own files"],
    );
}

#[test]
fn a_build_folder_beside_the_sources_needs_a_root_that_holds_both() {
    let desk = with_number(CMAKE, "cmake -B ../build");
    let command = "cd ../build; perf-advisor try --build make --time-limit 1 --format json";
    desk.refuses(
        &format!("{command} -- ./app"),
        &["builds sources that are outside the project"],
    );
    desk.advice(&format!("{command} --source-root .. -- ./app"));
}
