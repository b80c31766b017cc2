//! The forms in which a statement adds to a sum, a product, a minimum or the like.

use super::calls::plain_name;
use super::syntax::{Expr, Form, Statement};

/// The operator as OpenMP's `reduction` spells it in C, and what is added to the target.
pub type Accumulation<'s, 'a> = (&'a str, Vec<&'s Expr<'a>>);

pub fn of_assignment<'s, 'a>(
    target: &Expr<'a>,
    operator: Option<&'a str>,
    value: &'s Expr<'a>,
) -> Option<Accumulation<'s, 'a>> {
    let (operator, mut operands) = match (operator, &value.form) {
        (Some("+" | "-"), _) => return Some(("+", vec![value])),
        (Some(operator @ ("*" | "&" | "|" | "^")), _) => return Some((operator, vec![value])),
        (Some(_), _) => return None,
        (None, Form::Operation("?", parts)) => {
            let [test, chosen, other] = &parts[..] else {
                return None;
            };
            return match (chosen.is_same(target), other.is_same(target)) {
                (false, true) => Some((extreme(test, target, chosen)?, vec![chosen])),
                (true, false) => Some((extreme(test, other, target)?, vec![other])),
                _ => None,
            };
        }
        (None, Form::Operation("+" | "-", _)) => ("+", chain(value, "+")),
        (None, Form::Operation(operator @ ("*" | "&" | "|" | "^" | "&&" | "||"), _)) => {
            (*operator, chain(value, operator))
        }
        (None, Form::Call(name, arguments)) => {
            let name = plain_name(name).to_lowercase();
            let name = name.trim_start_matches(['f', 'a', 'd']);
            let name = name.trim_end_matches(['f', '0', '1']);
            let operator = ["max", "min"].into_iter().find(|known| *known == name)?;
            (operator, arguments.iter().map(|a| (a, true)).collect())
        }
        _ => return None,
    };
    let is_target = |&(operand, is_added): &(&Expr<'a>, bool)| is_added && operand.is_same(target);
    operands.remove(operands.iter().position(is_target)?);
    Some((operator, operands.into_iter().map(|(e, _)| e).collect()))
}

/// For `if (x > top) top = x`: the position of that assignment in the arm, its target and its value.
pub fn of_branch<'s, 'a>(
    test: &Expr<'a>,
    arms: &'s [Vec<Statement<'a>>],
) -> Option<(usize, &'s Expr<'a>, Accumulation<'s, 'a>)> {
    let [arm, otherwise] = arms else { return None };
    otherwise.is_empty().then_some(())?;
    arm.iter().enumerate().find_map(|(at, statement)| {
        let Statement::Do(Expr {
            form: Form::Assignment(target, None, value),
            ..
        }) = statement
        else {
            return None;
        };
        Some((
            at,
            &**target,
            (extreme(test, target, value)?, vec![&**value]),
        ))
    })
}

/// What taking `new` in place of `old` keeps, if it is done where `test` holds.
fn extreme(test: &Expr, old: &Expr, new: &Expr) -> Option<&'static str> {
    let (larger, smaller) = match &test.form {
        Form::Operation(">" | ">=", sides) => (sides.first()?, sides.get(1)?),
        Form::Operation("<" | "<=", sides) => (sides.get(1)?, sides.first()?),
        _ => return None,
    };
    let is_max = larger.is_same(new) && smaller.is_same(old);
    let is_min = larger.is_same(old) && smaller.is_same(new);
    is_max.then_some("max").or(is_min.then_some("min"))
}

/// The operands of a run of one operator, each with whether it is not subtracted.
fn chain<'s, 'a>(expr: &'s Expr<'a>, operator: &str) -> Vec<(&'s Expr<'a>, bool)> {
    match &expr.form {
        Form::Operation(own, sides) if sides.len() == 2 && *own == operator => {
            [chain(&sides[0], operator), chain(&sides[1], operator)].concat()
        }
        Form::Operation("-", sides) if sides.len() == 2 && operator == "+" => {
            [chain(&sides[0], operator), vec![(&sides[1], false)]].concat()
        }
        _ => vec![(expr, true)],
    }
}
