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

impl Effect {
    pub fn of(function: &str) -> Self {
        let find = |name: &str| {
            let has = |names: &str| names.split_whitespace().any(|known| known == name);
            let found = NAMES.iter().find(|(_, names)| has(names));
            found.map(|(effect, _)| *effect)
        };
        let name = plain_name(function);
        // `sinf` in C, `dsin` in Fortran, and `MAX` as a macro.
        let typed = [name.strip_suffix(['f', 'l']), name.strip_prefix('d')];
        let is_math = |effect: &Self| matches!(effect, Self::Cheap | Self::Math);
        let lower = name.to_lowercase();
        let mut variants = typed.into_iter().flatten().chain([&*lower]);
        (find(name).or_else(|| variants.find_map(|name| find(name).filter(is_math))))
            .unwrap_or(Self::Unknown)
    }

    pub fn is_pure(self) -> bool {
        matches!(self, Self::Cheap | Self::Math | Self::Reduces)
    }
}

pub fn plain_name(function: &str) -> &str {
    function.trim_start_matches("std").trim_start_matches("::")
}
