//! The calls, powers and divisions of some statements that have a cheaper form.

use indexmap::IndexSet;

use super::calls::{Effect, plain_name};
use super::routine::Routine;
use super::syntax::{Expr, Form};
use super::trace::Trace;

/// A longer product is hard to read, and rounds often.
const MAX_EXPONENT: f64 = 8.0;

#[derive(Debug, Default)]
pub struct Arithmetic {
    pub math_call: Option<String>,
    pub invariant_call: Option<String>,
    pub repeated_call: Option<String>,
    pub reducing_call: Option<String>,
    /// A power, and the same as a product.
    pub power: Option<(String, String)>,
    pub float_functions: String,
    pub double_constant: Option<String>,
    pub divisions: usize,
    pub invariant_divisor: Option<String>,
    pub shared_divisor: Option<String>,
}

pub struct Code<'t, 's, 'a> {
    pub routine: &'s Routine<'a>,
    pub expressions: Vec<&'s Expr<'a>>,
    /// Of the loop around the expressions, and of the loop around that.
    pub traces: [Option<&'t Trace<'s, 'a>>; 2],
}

impl Code<'_, '_, '_> {
    pub fn arithmetic(&self) -> Arithmetic {
        let all = || self.expressions.iter().copied();
        let calls = |effect| all().filter(move |e| called(e).map(Effect::of) == Some(effect));
        let math = || calls(Effect::Math).chain(all().filter(|e| is_real_power(e)));
        let [own, outer] = self.traces;
        let is_invariant = |expr: &&Expr| own.is_some_and(|own| own.is_invariant(expr));
        let repeats = |expr: &&Expr| {
            let traces = own.zip(outer);
            traces.is_some_and(|(own, outer)| {
                own.has_fixed_start(outer)
                    && !outer.may_change_unseen(expr, own.counter())
                    && !outer.varies_apart_from(expr, own.counter())
            })
        };
        let divisors = Vec::from_iter(all().filter_map(|expr| match &expr.form {
            Form::Operation("/", sides) => sides.get(1),
            Form::Assignment(_, Some("/"), divisor) => Some(&**divisor),
            _ => None,
        }));
        let is_shared = |d: &&Expr| divisors.iter().filter(|other| other.is_same(d)).count() > 1;
        let is_costly = |divisor: &&Expr| {
            // Compilers multiply by the reciprocal of a power of two.
            divisor
                .number()
                .is_none_or(|n| n.abs().log2().fract() != 0.0)
        };
        let costly = || divisors.iter().copied().filter(is_costly);
        let has_variable = |expr: &&Expr| expr.with_parts().iter().any(|p| p.place().is_some());
        Arithmetic {
            math_call: math().next().map(Expr::quoted),
            invariant_call: math()
                .filter(has_variable)
                .find(is_invariant)
                .map(Expr::quoted),
            repeated_call: math()
                .filter(|e| !is_invariant(e))
                .find(repeats)
                .map(Expr::quoted),
            reducing_call: calls(Effect::Reduces).next().map(Expr::quoted),
            power: all().find_map(|expr| Some((expr.quoted(), self.as_product(expr)?))),
            float_functions: self.float_functions(),
            double_constant: all()
                .find_map(|e| self.double_constant(e))
                .map(Expr::quoted),
            divisions: costly().count(),
            invariant_divisor: costly().find(is_invariant).map(Expr::quoted),
            shared_divisor: costly().find(is_shared).map(Expr::quoted),
        }
    }

    /// For whole and half exponents. Compilers do the simplest of them unasked.
    fn as_product(&self, power: &Expr) -> Option<String> {
        let is_pow = called(power).is_some_and(|name| ["pow", "powf"].contains(&name));
        let [base, exponent] = power.parts()[..] else {
            return None;
        };
        let named = || {
            self.routine
                .declaration(exponent.name()?, power.line)?
                .constant
        };
        let exponent = exponent.number().or_else(named)?;
        let is_worth_it = (2.0 * exponent).fract() == 0.0
            && exponent.abs() <= MAX_EXPONENT
            && ![-1.0, 0.0, 1.0, 2.0].contains(&exponent);
        (is_worth_it && (is_pow || is_real_power(power))).then_some(())?;
        let (plain, whole) = (base.quoted(), exponent.abs() as usize);
        let factor = match base.form {
            Form::Operation(..) | Form::Cast(..) => format!("({plain})"),
            _ => plain.clone(),
        };
        let mut factors = if self.routine.is_fortran && whole > 1 {
            vec![format!("{factor}**{whole}")]
        } else {
            vec![factor; whole]
        };
        let root = if called(power) == Some("powf") {
            "sqrtf"
        } else {
            "sqrt"
        };
        factors.extend((exponent.fract() != 0.0).then(|| format!("{root}({plain})")));
        let product = factors.join(" * ");
        Some(if exponent < 0.0 {
            format!("1.0 / ({product})")
        } else {
            product
        })
    }

    /// The `float` versions of the functions that get only `float` values.
    fn float_functions(&self) -> String {
        let names = self.expressions.iter().filter_map(|call| {
            let name = called(call).filter(|_| self.routine.is_c && self.is_float(call))?;
            let is_single = name != "erf" && name.ends_with('f');
            let has_version = Effect::of(name) == Effect::Math || ["sqrt", "fabs"].contains(&name);
            (has_version && !is_single).then(|| format!("{name}f"))
        });
        Vec::from_iter(IndexSet::<_>::from_iter(names)).join(", ")
    }

    /// A constant without `f` that draws a `float` into double precision.
    fn double_constant<'e, 'a>(&self, expr: &'e Expr<'a>) -> Option<&'e Expr<'a>> {
        let Form::Operation("+" | "-" | "*" | "/", sides) = &expr.form else {
            return None;
        };
        let is_double = |side: &&Expr| {
            let is_number = matches!(side.form, Form::Number(_));
            is_number && side.text.contains('.') && !side.text.ends_with(['f', 'F'])
        };
        let constant = sides.iter().find(is_double)?;
        (!self.routine.is_fortran && self.is_float(expr)).then_some(constant)
    }

    /// Whether it has variables, and all are `float`.
    fn is_float(&self, expr: &Expr) -> bool {
        let (mut pending, mut has_any) = (vec![expr], false);
        while let Some(part) = pending.pop() {
            match part.place() {
                Some(place) => {
                    let declared = self.routine.declaration(&place.path[0], part.line);
                    if declared.is_none_or(|declared| declared.element != "float") {
                        return false;
                    }
                    has_any = true;
                }
                None => pending.extend(part.parts()),
            }
        }
        has_any
    }
}

impl Trace<'_, '_> {
    /// Whether it runs over the same values in each iteration of `outer`.
    fn has_fixed_start(&self, outer: &Self) -> bool {
        let counter = self.subject.counter.as_ref();
        counter.is_some_and(|own| !outer.varies(&own.start) && !outer.varies(&own.bound))
    }
}

fn called<'e>(expr: &'e Expr) -> Option<&'e str> {
    match &expr.form {
        Form::Call(name, _) => Some(plain_name(name)),
        _ => None,
    }
}

/// Fortran multiplies where the exponent is written as an integer.
fn is_real_power(expr: &Expr) -> bool {
    matches!(&expr.form, Form::Operation("**", sides)
        if sides.last().is_some_and(|exponent| exponent.text.parse::<i64>().is_err()))
}
