//! The fields that come from reading the source of a row's loop.

use super::table::Table;
use super::value::{Known, Missing, Row, Value};
use crate::expr::BodyField;
use crate::profile::Kind;
use crate::source::{Body, Focus, Safety};

impl Table<'_> {
    /// For several rows, the hottest one's.
    pub fn body_field(&self, rows: &[Row], field: BodyField) -> Known {
        let of_row = |row: &Row| {
            let (place, focus) = match row {
                Row::Call(_) => (self.place(row), Focus::Statement),
                _ if self.node(row).kind == Kind::Loop => (self.place(row), Focus::Loop),
                Row::Node(id) => {
                    let inwards =
                        std::iter::successors(Some(*id), |&id| self.children(id).first().copied());
                    let loops = inwards
                        .map(Row::Node)
                        .filter(|row| self.lines(row).is_some());
                    // The deepest loop that is written in the function, and not inlined into it.
                    let whole = self.place(row);
                    let function = whole
                        .span()
                        .map(|s| s.enclosing_function().unwrap_or(s.clone()));
                    let places = loops.map(|row| self.hot_place(&row));
                    let inside = places.filter(|place| {
                        (function.as_ref().zip(place.span()))
                            .is_some_and(|(all, part)| all.holds(part))
                    });
                    (
                        inside.last().unwrap_or_else(|| self.hot_place(row)),
                        Focus::Threads,
                    )
                }
            };
            let span = place.span()?;
            value(
                &*self.sources.body(span, focus)?,
                field,
                self.sources.distrusts(span),
            )
        };
        rows.first().and_then(of_row).ok_or(Missing(field.name()))
    }
}

fn value(body: &Body, field: BodyField, is_edited: bool) -> Option<Value> {
    use BodyField as F;
    let text = |text: &str| (!text.is_empty()).then(|| Value::Text(text.into()));
    let quoted = |code: &Option<String>| text(code.as_ref()?);
    let line = |line: u32| Some(Value::Number(line.into()));
    let (arithmetic, facts) = (&body.arithmetic, body.around.as_ref());
    // Loops that were swapped since the build still fit its columns, and a second swap would undo the fix.
    // What speaks against a swap holds in either order.
    let swap = facts.and_then(|facts| facts.swap.as_ref());
    let swap = swap.filter(|it| !is_edited || it.safety == Safety::Unsafe || it.is_transpose);
    match field {
        F::LoopLine => line(facts?.line),
        F::LoopCounter => text(&facts?.counter),
        F::LoopBound => quoted(&facts?.bound),
        F::FilledArray => quoted(&facts?.filled_array),
        F::Dependence => text(facts?.dependence.into()),
        F::Cause => text(facts?.cause?.into()),
        F::Write => text(&facts?.write.as_ref()?.0),
        F::WriteLine => line(facts?.write.as_ref()?.1),
        F::Read => text(&facts?.read.as_ref()?.0),
        F::ReadLine => line(facts?.read.as_ref()?.1),
        F::Distance => Some(Value::Number(facts?.distance? as f64)),
        F::HasOtherTies => Some(Value::Bool(facts?.has_other_ties)),
        F::IndependentCounter => quoted(&facts?.independent_counter),
        F::ReductionClauses => text(&facts?.reduction_clauses),
        F::PrivateClauses => text(&facts?.private_clauses),
        F::LoopClauses => {
            text(format!("{} {}", facts?.private_clauses, facts?.reduction_clauses).trim())
        }
        F::WrittenArrays => text(&facts?.overlapping_arrays[0]),
        F::AliasedArrays => text(&facts?.overlapping_arrays[1]),
        F::InvariantLoads => text(&facts?.invariant_loads),
        F::InvariantTest => quoted(&facts?.invariant_test),
        F::CounterTest => quoted(&facts?.counter_test),
        F::DataTest => quoted(&facts?.data_test),
        F::ExitTest => quoted(&facts?.exit_test),
        F::OtherCall => quoted(&facts?.other_call),
        F::MathCall => quoted(&arithmetic.math_call),
        F::InvariantCall => quoted(&arithmetic.invariant_call),
        F::RepeatedCall => quoted(&arithmetic.repeated_call),
        F::ReducingCall => quoted(&arithmetic.reducing_call),
        F::Power => text(&arithmetic.power.as_ref()?.0),
        F::PowerProduct => text(&arithmetic.power.as_ref()?.1),
        F::FloatFunctions => text(&arithmetic.float_functions),
        F::DoubleConstant => quoted(&arithmetic.double_constant),
        F::Divisions => Some(Value::Number(arithmetic.divisions as f64)),
        F::InvariantDivisor => quoted(&arithmetic.invariant_divisor),
        F::SharedDivisor => quoted(&arithmetic.shared_divisor),
        F::IndirectAccess => quoted(&facts?.indirect_access),
        F::UnevenBound => quoted(&facts?.uneven_bound),
        F::IsSimd => Some(Value::Bool(facts?.is_simd)),
        F::InnerSimdBound => quoted(&facts?.inner_simd_bound),
        F::StridedArrays => Some(Value::Number(facts?.walks?.strided as f64)),
        F::ContiguousArrays => Some(Value::Number(facts?.walks?.contiguous as f64)),
        F::StridedAccess => text(&swap?.access),
        F::SwapCounter => text(&swap?.counter),
        F::SwapSafety => text(swap?.safety.into()),
        F::SwapScalars => text(&swap?.scalars),
        F::SwapBound => quoted(&swap?.bound),
        F::IsPerfectNest => Some(Value::Bool(swap?.is_perfect)),
        F::IsTranspose => Some(Value::Bool(swap?.is_transpose)),
        F::NeedlessBarrier => line(body.needless_barrier?),
    }
}
