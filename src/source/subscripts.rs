//! How a loop walks through its arrays, by the place of its counter in their subscripts.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

/// A smaller constant factor or bound is that of the coordinates of a point, not of a grid's rows.
const LEAST_ROW: u32 = 8;
/// Far more than the innermost loop of any program has.
const MAX_TOKENS: usize = 20_000;
const MAX_SUBSCRIPT_TOKENS: usize = 200;
/// Fortran's words that take a bare counter in brackets and are no arrays.
const NOT_ARRAYS: [&str; 14] = [
    "abs", "cmplx", "dble", "float", "iand", "if", "int", "max", "merge", "min", "mod", "modulo",
    "real", "sign",
];

/// The arrays whose subscripts follow the counter. One that is walked in both ways counts in both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Walks {
    /// Those in which the counter picks the row, and another variable the element: `a[i][j]` in a loop over `i`.
    pub strided: usize,
    pub contiguous: usize,
}

/// What a variable does to an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Element,
    Row,
}

impl Walks {
    /// `None` unless `code` has a loop that counts by one, and its subscripts tell.
    pub fn of(code: &str, is_fortran: bool) -> Option<Self> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)\w+|\+\+|--|[-+=<>!]=|&\s*\n|[!-~\n]").expect("valid")
        });
        let code = if is_fortran {
            code.to_lowercase()
        } else {
            code.to_owned()
        };
        let tokens: Vec<_> = TOKEN
            .find_iter(&code)
            .map(|token| token.as_str())
            .filter(|token| !token.ends_with('\n') || is_fortran && !token.starts_with('&'))
            .take(MAX_TOKENS)
            .collect();
        let (counter, body) = innermost_loop(&tokens, is_fortran)?;
        let mut indices = FxHashMap::default();
        let (mut arrays, mut has_hidden) = (FxHashSet::default(), false);
        for (at, &name) in body.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let rest = &body[at + 1..body.len().min(at + MAX_SUBSCRIPT_TOKENS)];
            if let ["=", value @ ..] = rest {
                let end = if is_fortran { "\n" } else { ";" };
                indices.extend(
                    value
                        .split(|&token| token == end)
                        .next()
                        .map(|value| (name, value)),
                );
            } else if !(is_fortran && NOT_ARRAYS.contains(&name)) {
                has_hidden |= hides_its_walk(rest, counter, is_fortran);
                let role = role_in(&subscripts(rest, is_fortran), counter, &indices);
                arrays.extend(role.map(|role| (name, role == Role::Row)));
            }
        }
        let strided = arrays.iter().filter(|(_, is_strided)| *is_strided).count();
        (strided > 0 || !arrays.is_empty() && !has_hidden).then_some(Self {
            strided,
            contiguous: arrays.len() - strided,
        })
    }
}

/// The counter of the last loop that is not so short that compilers unroll it, and all after its head.
fn innermost_loop<'a, 't>(
    tokens: &'t [&'a str],
    is_fortran: bool,
) -> Option<(&'a str, &'t [&'a str])> {
    let keyword = if is_fortran { "do" } else { "for" };
    for at in (0..tokens.len()).rev().filter(|&at| tokens[at] == keyword) {
        let rest = &tokens[at + 1..];
        let head = if is_fortran {
            rest.split(|&token| token == "\n").next()?
        } else {
            bracketed(rest, "(")?
        };
        let parts = split(head, if is_fortran { "," } else { ";" });
        let (counter, bound) = match (is_fortran, &parts[..]) {
            // The `do` of an `end do`.
            (true, _) if at > 0 && tokens[at - 1] == "end" => continue,
            (true, [start, bound] | [start, bound, ["1"] | ["-", "1"]]) => (
                *start.iter().find(|token| is_name(token))?,
                [*start, *bound].concat(),
            ),
            (
                false,
                [
                    start,
                    bound,
                    [name, "++" | "--"] | ["++" | "--", name] | [name, "+=" | "-=", "1"],
                ],
            ) => {
                let value = start.rsplit(|&token| token == "=").next()?;
                (*name, [value, *bound].concat())
            }
            _ => return None,
        };
        if bound
            .iter()
            .any(|&token| token != counter && is_long(token))
        {
            return Some((counter, &rest[head.len()..]));
        }
    }
    None
}

/// An accessor such as `m(i, j)` can have either layout, and a section `a(i, :)` is a loop of its own.
fn hides_its_walk(tokens: &[&str], counter: &str, is_fortran: bool) -> bool {
    let inside = bracketed(tokens, "(").unwrap_or_default();
    inside.contains(&if is_fortran { ":" } else { counter }) && split(inside, ",").len() > 1
}

/// The subscripts at the start of `tokens`, the one that picks the element first.
fn subscripts<'a, 't>(mut tokens: &'t [&'a str], is_fortran: bool) -> Vec<&'t [&'a str]> {
    if is_fortran {
        return bracketed(tokens, "(").map_or(Vec::new(), |all| split(all, ","));
    }
    let mut all = Vec::new();
    while let Some(subscript) = bracketed(tokens, "[") {
        all.insert(0, subscript);
        tokens = &tokens[subscript.len() + 2..];
    }
    all
}

/// `indices` are the variables that the loop has set so far, as in `cell = i * n + j`.
fn role_in(
    subscripts: &[&[&str]],
    counter: &str,
    indices: &FxHashMap<&str, &[&str]>,
) -> Option<Role> {
    let mut variables = Vec::new();
    for (position, subscript) in subscripts.iter().enumerate() {
        let role = if position == 0 {
            Role::Element
        } else {
            Role::Row
        };
        for (name, role) in variables_in(subscript, role) {
            match indices.get(name) {
                Some(value) => variables.extend(variables_in(value, role)),
                None => variables.push((name, role)),
            }
        }
    }
    let picks_element = |&(name, role): &(&str, Role)| role == Role::Element && !is_constant(name);
    if variables.contains(&(counter, Role::Row)) {
        variables.iter().any(picks_element).then_some(Role::Row)
    } else {
        variables
            .contains(&(counter, Role::Element))
            .then_some(Role::Element)
    }
}

/// The variables that a sum of products depends on in a straight line.
fn variables_in<'a>(sum: &[&'a str], role: Role) -> Vec<(&'a str, Role)> {
    let mut variables = Vec::new();
    for term in split(sum, "+")
        .into_iter()
        .flat_map(|terms| split(terms, "-"))
    {
        let factors = split(term, "*");
        let is_scaled = factors
            .iter()
            .filter(|factor| factor.iter().any(|token| is_long(token)))
            .count()
            > 1;
        let role = if is_scaled { Role::Row } else { role };
        for factor in factors {
            // What follows a bracket makes it a cast.
            match (bracketed(factor, "("), factor) {
                (Some(inner), _) if inner.len() + 2 == factor.len() => {
                    variables.extend(variables_in(inner, role))
                }
                (Some(inner), _) => {
                    variables.extend(variables_in(&factor[inner.len() + 2..], role))
                }
                (None, [name]) if is_name(name) => variables.push((*name, role)),
                (None, _) => {}
            }
        }
    }
    variables
}

/// What is inside the bracket `open` that `tokens` start with.
fn bracketed<'a, 't>(tokens: &'t [&'a str], open: &'a str) -> Option<&'t [&'a str]> {
    let inside = tokens.strip_prefix(&[open])?;
    let mut depth = 1;
    let end = inside.iter().position(|token| {
        depth += nesting(token);
        depth == 0
    });
    Some(&inside[..end?])
}

/// Splits at each `separator` that is outside brackets.
fn split<'a, 't>(tokens: &'t [&'a str], separator: &str) -> Vec<&'t [&'a str]> {
    let mut depth = 0;
    let parts = tokens.split(|&token| {
        depth += nesting(token);
        depth == 0 && token == separator
    });
    parts.collect()
}

fn nesting(token: &str) -> i32 {
    match token {
        "(" | "[" => 1,
        ")" | "]" => -1,
        _ => 0,
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

fn is_constant(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

/// Whether the token can be the length of a row.
fn is_long(token: &str) -> bool {
    is_name(token) || token.parse().is_ok_and(|length: u32| length >= LEAST_ROW)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn walks(code: &str, is_fortran: bool) -> Option<(usize, usize)> {
        Walks::of(code, is_fortran).map(|walks| (walks.strided, walks.contiguous))
    }

    #[test]
    fn the_last_subscript_is_contiguous_in_c() {
        for (body, expected) in [
            ("s += p.x[j] * p->y[j] - p.x[i];", Some((0, 2))),
            ("a[j][i] = b[i][j];", Some((1, 1))),
            ("c[i*n+k] += a[i*n+j] * b[j*n+k];", Some((1, 1))),
            ("u[(k * ny + j + 1) * nx + i] = 0;", Some((1, 0))),
            ("u[(size_t)j * 1024 + i] = 0;", Some((1, 0))),
            (
                "{ int cell = i + g.w * j;\n u[cell] = v[cell - 1]; }",
                Some((2, 0)),
            ),
            ("s += rgb[3 * j + c] + rgb[(i * w + j) * 3];", Some((0, 1))),
            ("s += pos[j][0] + pos[j][Y] + pos[j * DIM + 2];", None),
            ("s += x[column[j] * n + i];", Some((0, 1))),
            ("s += m(j, i) * w[j];", None),
            (
                "for (int d = 0; d < 3; d++) a[j][i] += b[d][j];",
                Some((1, 1)),
            ),
            ("for (int k = 0; k < m; ++k) a[j][k] = 0;", Some((0, 1))),
            ("for (int k = 0; k < m; k += 8) a[j][k] = 0;", None),
        ] {
            let code = format!("for (int j = 0; j < n; j++)\n  {body}");
            assert_eq!(walks(&code, false), expected, "{body}");
        }
    }

    #[test]
    fn the_first_subscript_is_contiguous_in_fortran() {
        for (body, expected) in [
            ("A(I, J) = sqrt(b(i, &\n j+1)) + c(j, i)", Some((2, 1))),
            ("if (mod(j, k) == 0) a(j) = max(k, j)", Some((0, 1))),
            ("s = x(1, j)", None),
            ("a(j, i) = sum(f(j, i, :))", None),
        ] {
            let code = format!("do i = 1, n\n  DO j = 1, size(a, 2)\n  {body}\n  end do\nend do");
            assert_eq!(walks(&code, true), expected, "{body}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_body_is_read(body in r"(for|do |[\]\[()*+;,=\n]|[aij3é] ){0,40}", is_fortran: bool) {
            Walks::of(&format!("for (;j<n;j++) do j = 1, n\n{body}"), is_fortran);
        }
    }
}
