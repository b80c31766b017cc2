//! The fields that come from reading a loop's source. docs/dependence.md says which loop a row stands for.

use strum::VariantNames;

use super::Type;
use super::field::fields;
use crate::source::{Cause, Dependence, Safety};

fields! {
    /// What the source of a row's loop shows. A field that quotes code is unknown where there is no such code.
    BodyField {
        /// The line of the loop's head.
        LoopLine "loop_line" Number,
        /// The loop's counter.
        LoopCounter "loop_counter" Text,
        /// The bound of its counter.
        LoopBound "loop_bound" Text,
        /// Whether an iteration uses what another writes. Reductions and private variables do not count.
        Dependence "dependence" Text,
        /// The kind of a dependence that is `carried`, or why it is `unknown`.
        Cause "dependence_cause" Text,
        /// What is written in that dependence, such as `b[i]`; or the call or jump in question.
        Write "dependence_write" Text,
        /// Its line.
        WriteLine "dependence_write_line" Number,
        /// What another iteration reads or writes, such as `b[i - 1]`.
        Read "dependence_read" Text,
        /// Its line.
        ReadLine "dependence_read_line" Number,
        /// The iterations between the two.
        Distance "dependence_distance" Number,
        /// Whether there is a further dependence, or a further doubt, besides that one.
        HasOtherTies "has_other_dependence" Condition,
        /// The counter of the loop around it, if that loop has no dependence other than an overlap.
        IndependentCounter "independent_counter" Text,
        /// The OpenMP clauses for its reductions, such as `reduction(+:sum)`.
        ReductionClauses "reduction_clauses" Text,
        /// The OpenMP clauses for the variables that each iteration sets for itself, such as `private(j, t)`.
        PrivateClauses "private_clauses" Text,
        /// `private_clauses` and `reduction_clauses` together.
        LoopClauses "loop_clauses" Text,
        /// The arrays that it writes and that may overlap others.
        WrittenArrays "written_arrays" Text,
        /// The arrays that the `written_arrays` may overlap.
        AliasedArrays "aliased_arrays" Text,
        /// An array that it fills element by element, and never reads.
        FilledArray "filled_array" Text,
        /// What it loads from the same place in each iteration, such as `s->gain`.
        InvariantLoads "invariant_loads" Text,
        /// A test that gives the same answer in each iteration.
        InvariantTest "invariant_test" Text,
        /// A test that holds for a range of the counter, such as `i == 0`.
        CounterTest "counter_test" Text,
        /// Any other test of an `if`.
        DataTest "data_test" Text,
        /// A test on which the loop is left.
        ExitTest "exit_test" Text,
        /// The name of a function that it calls, other than a math function.
        OtherCall "other_call" Text,
        /// A call of the math library, or a power with a real exponent.
        MathCall "math_call" Text,
        /// A `math_call` whose arguments do not change in the loop.
        InvariantCall "invariant_call" Text,
        /// A `math_call` that gives the same values in each iteration of the loop around it.
        RepeatedCall "repeated_call" Text,
        /// A call that reduces an array, such as Fortran's `sum` or `std::accumulate`.
        ReducingCall "reducing_call" Text,
        /// A power with a small whole or half exponent.
        Power "fixed_power" Text,
        /// The `fixed_power` written as a product, such as `r * sqrt(r)`.
        PowerProduct "power_product" Text,
        /// In C, the `float` versions of the functions that it calls on `float` values, such as `sqrtf`.
        FloatFunctions "float_functions" Text,
        /// A constant such as `0.5` that draws a `float` into double precision.
        DoubleConstant "double_constant" Text,
        /// The divisions that are written in it, but not those by a power of two.
        Divisions "source_divisions" Number,
        /// A divisor that does not change in the loop.
        InvariantDivisor "invariant_divisor" Text,
        /// A divisor of several divisions.
        SharedDivisor "shared_divisor" Text,
        /// An access whose subscript follows no counter, such as `x[col[j]]`.
        IndirectAccess "indirect_access" Text,
        /// The bound or test of an inner loop that runs longer in some iterations than in others.
        UnevenBound "uneven_bound" Text,
        /// Whether it is marked `omp simd`.
        IsSimd "is_simd" Condition,
        /// The bound of a loop inside it that is marked `omp simd`.
        InnerSimdBound "inner_simd_bound" Text,
        /// Arrays in a loop's source whose row its counter picks, as in `a[i][j]` or `a[i*n + j]` in a loop over `i`.
        StridedArrays "strided_arrays" Number,
        /// Arrays in a loop's source that its counter walks element by element.
        ContiguousArrays "contiguous_arrays" Number,
        /// An access that jumps by a row, and that a loop further out walks element by element.
        StridedAccess "strided_access" Text,
        /// The counter of that outer loop.
        SwapCounter "swap_counter" Text,
        /// Whether the outer loop can be made the innermost.
        SwapSafety "swap_safety" Text,
        /// The variables that would then need an element for each value of its counter.
        SwapScalars "swap_scalars" Text,
        /// An end of the inner loop's range that changes with the loops around it, as in a triangular nest.
        SwapBound "swap_bound" Text,
        /// Whether no statement stands between the two loops.
        IsPerfectNest "is_perfect_nest" Condition,
        /// Whether as many arrays would jump after the swap as before.
        IsTranspose "is_transpose" Condition,
        /// In a function, the line of an `omp for` or `omp do` loop that shares no written array with the next.
        NeedlessBarrier "needless_barrier_line" Number,
    }
}

impl BodyField {
    pub fn choices(self) -> Option<Vec<&'static str>> {
        match self {
            Self::Dependence => Some(Dependence::VARIANTS.to_vec()),
            Self::Cause => Some(Cause::VARIANTS.to_vec()),
            Self::SwapSafety => Some(Safety::VARIANTS.to_vec()),
            _ => None,
        }
    }
}
