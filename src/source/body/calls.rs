//! What the functions of the standard libraries do besides giving a value.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and it takes a few instructions.
    Cheap,
    /// Nothing, but it is a call of the math library.
    Math,
    /// It reduces an array or a range to one value.
    Reduces,
    Random,
    InputOutput,
    Stops,
    Unknown,
}

const NAMES: [(Effect, &str); 6] = [
    (
        Effect::Cheap,
        "abs fabs labs sqrt min max fmin fmax floor ceil ceiling round trunc rint lround fma copysign isnan isfinite clamp \
         size assert real dble int nint float cmplx dcmplx conjg conj aimag imag norm mod modulo sign merge iand ior ieor ishft \
         btest amax1 amin1 dmax1 dmin1 max0 min0 iabs huge tiny epsilon kind __builtin_expect",
    ),
    (
        Effect::Math,
        "exp exp2 expm1 log log2 log10 log1p alog pow sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc cbrt hypot fmod \
         tgamma lgamma",
    ),
    (
        Effect::Reduces,
        "sum product dot_product maxval minval maxloc minloc norm2 accumulate inner_product max_element min_element",
    ),
    (
        Effect::Random,
        "rand ran ranf irand random drand48 lrand48 random_number",
    ),
    (
        Effect::InputOutput,
        "printf fprintf puts fputs putc fputc putchar fwrite write scanf fscanf getc fgetc fgets fread read",
    ),
    (Effect::Stops, "exit abort"),
];

/// The pure functions above whose names a program in that language is free to use.
const NOT_IN_C: &str = "real dble int nint float cmplx dcmplx conjg aimag imag norm mod modulo sign merge iand ior ieor ishft btest \
    huge tiny epsilon kind clamp sum product dot_product maxval minval maxloc minloc norm2 accumulate";
const NOT_IN_FORTRAN: &str = "norm clamp round trunc ceil conj pow accumulate";

/// The entry of `NAMES` for a function.
fn entry(function: &str) -> Option<(Effect, &'static str)> {
    let find = |name: &str| {
        NAMES.iter().find_map(|(effect, names)| {
            Some((
                *effect,
                names.split_whitespace().find(|known| *known == name)?,
            ))
        })
    };
    let name = plain_name(function);
    // `sinf` in C, `dsin` in Fortran, and `MAX` as a macro.
    let typed = [name.strip_suffix(['f', 'l']), name.strip_prefix('d')];
    let is_math = |(effect, _): &(Effect, _)| matches!(effect, Effect::Cheap | Effect::Math);
    let lower = name.to_lowercase();
    let mut variants = typed.into_iter().flatten().chain([&*lower]);
    find(name).or_else(|| variants.find_map(|name| find(name).filter(is_math)))
}

/// Whether a function that passes for pure can as well be a method, a function object or a library's own.
pub fn may_be_namesake(function: &str, is_fortran: bool) -> bool {
    let mut free = if is_fortran { NOT_IN_FORTRAN } else { NOT_IN_C }.split_whitespace();
    !function.starts_with("std::")
        && entry(function).is_some_and(|(_, name)| free.any(|known| known == name))
}

impl Effect {
    pub fn of(function: &str) -> Self {
        entry(function).map_or(Self::Unknown, |(effect, _)| effect)
    }

    pub fn is_pure(self) -> bool {
        matches!(self, Self::Cheap | Self::Math | Self::Reduces)
    }
}

pub fn plain_name(function: &str) -> &str {
    function.trim_start_matches("std").trim_start_matches("::")
}
