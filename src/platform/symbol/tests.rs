use super::{bare_name, is_outlined, short_name};
use proptest::prelude::*;

#[test]
fn short_names() {
    for (name, short) in [
        ("ns::Cls::f(int) [clone ._omp_fn.0]", "ns::Cls::f"),
        ("__mixing_MOD_relax", "mixing::relax"),
        ("__rod_MOD_advance._omp_fn.1", "rod::advance"),
        ("m_mp_k_.DIR.OMP.PARALLEL.2", "m::k"),
        ("_QMgridPfill..omp_par", "grid::fill"),
        ("helper.0.isra.0", "helper"),
        ("memcpy@plt", "memcpy"),
        ("cfree@@GLIBC_2.2.5", "cfree"),
        ("gmp_mp_add", "gmp_mp_add"),
        (".omp_outlined.#0x44e700", ".omp_outlined.#0x44e700"),
        ("main.omp_outlined_debug__", "main"),
        ("move.extracted", "move"),
        ("L_main_34__par_loop0_2_0", "main"),
        ("__nv_resid__PARALLEL_F1L594_2", "resid_"),
        ("kernel(int, clover::Buffer2D<doubl...", "kernel"),
        ("std::vector<int, std::alloc...", "std::vector"),
        (
            "unsigned long a::f<std::pair<int, int> >(int) const",
            "a::f",
        ),
        ("decltype (g()) (anonymous namespace)::f<int>(int)", "f"),
        ("Vec::operator()(int) const", "Vec::operator()"),
        ("bool operator< <int>(A<int>, A<int>)", "operator<"),
        ("operator new[](unsigned long)", "operator new[]"),
        ("name[abi:cxx11](int)", "name"),
        (
            "A::f(int) const::{lambda(int)#1}::operator()(int) const",
            "A::f::{lambda}::operator()",
        ),
        ("unknown kernel region", "unknown kernel region"),
        ("[unknown]", "[unknown]"),
        ("app/store.(*Table).Get", "app/store.(*Table).Get"),
        (
            "app.(*Heap[go.shape.[]int]).Push.func1",
            "app.(*Heap).Push.func1",
        ),
        ("slices.Sort[go.shape.struct { a int }]", "slices.Sort"),
        ("main.coldStart", "main.coldStart"),
        ("<app::Grid as app::Step>::run", "app::Grid::run"),
        (
            "<&mut app::Grid<fn() -> u8> as app::Step<u8>>::run",
            "app::Grid::run",
        ),
        (
            "<app::Grid>::fill::<f32>::{closure#0}",
            "app::Grid::fill::{{closure}}",
        ),
        (
            "app::main::{{closure}}::h0123456789abcdef",
            "app::main::{{closure}}",
        ),
        ("core::slice::<impl [T]>::sort", "core::slice::sort"),
        ("<(A, B) as app::Step>::run", "(A, B)::run"),
        ("JS:*render page.js:10", "JS:*render page.js:10"),
    ] {
        assert_eq!(short_name(name), short, "{name}");
    }
}

#[test]
fn go_and_rust_are_not_taken_for_cpp() {
    assert_eq!(
        super::language_of("Grid::run(int)"),
        Some(super::Language::Cpp)
    );
    for name in ["app.(*Table).Get", "<app::Grid as app::Step>::run"] {
        assert_eq!(super::language_of(name), None, "{name}");
    }
}

#[test]
fn bare_names() {
    for (name, bare) in [
        ("GOMP_barrier@plt", "GOMP_barrier"),
        ("f.part.0.cold", "f"),
        ("f._omp_fn.0.constprop.1", "f._omp_fn.0"),
        (
            "kmp_flag_native<long, (flag_type)1>::check() [clone .cold]",
            "kmp_flag_native<long, (flag_type)1>::check",
        ),
        ("operator delete(void*)@plt", "operator delete"),
        ("__mixing_MOD_relax", "__mixing_MOD_relax"),
    ] {
        assert_eq!(bare_name(name), bare);
    }
}

#[test]
fn the_runtime_is_not_an_outlined_region() {
    for name in [
        "f._omp_fn.0",
        ".omp_outlined..3",
        "f() [clone .extracted]",
        "__nv_MAIN__F1L10_1_",
    ] {
        assert!(is_outlined(name), "{name}");
    }
    for name in [
        "omp_get_num_procs",
        "GOMP_parallel",
        "compute",
        "__nv_fast_exp",
    ] {
        assert!(!is_outlined(name), "{name}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_name_keeps_a_name(name in r"f(operator|\{lambda|::| const|_MOD_|\.cold|\._omp_fn\.|[()<>\[\]{} ,.@éa]){0,12}") {
        prop_assert!(name.starts_with(bare_name(&name)));
        prop_assert!(!short_name(&name).is_empty());
    }
}
