//! From the lines that a report gives to the lines that a reader wants to see.

use super::directive::{LineRange, identifiers};
use super::file::SourceFile;
use super::outline::{Function, Loop};
use super::wanted::Wanted;

/// How many lines of code may lie between a loop's head and a range that still means the loop.
const NEAR: usize = 2;

pub(super) fn of_loop(file: &SourceFile, reported: LineRange, wanted: &Wanted) -> LineRange {
    narrowed(file, reported, wanted).unwrap_or_else(|| widened(file, reported))
}

/// A binary loop also holds instructions from elsewhere, such as the top of its parallel region
/// or an inlined function, and the report gives one range around them all.
fn narrowed(file: &SourceFile, reported: LineRange, wanted: &Wanted) -> Option<LineRange> {
    let outline = file.outline();
    let [start, end] = [reported.first, reported.last].map(|line| LineRange::new(line, line));
    let [above, below] = [reported.first, reported.last].map(|line| outline.function_at(line));
    if let (Some(above), Some(below)) = (above, below)
        && above.lines != below.lines
    {
        let is_own = |function: &Function| wanted.name_fit(file, function).is_some();
        let own_end = [(below, end), (above, start)]
            .into_iter()
            .find(|(function, _)| is_own(function));
        return Some(widened(
            file,
            outline.loops_around(own_end?.1).next_back()?.lines,
        ));
    }
    let is_at_parallel = outline
        .directives_in(start)
        .any(|directive| directive.is_parallel());
    let is_at_head = |l: &Loop| l.head >= reported.first;
    let is_whole = if is_at_parallel {
        outline.loops_around(reported).any(is_at_head)
    } else {
        outline.loops_around(reported).next().is_some()
            || outline
                .lambdas
                .iter()
                .any(|lambda| lambda.has(reported.first))
    };
    let ends_here = |l: &&Loop| {
        l.lines.first > reported.first && code_between(file, reported.last, l.lines.last) <= NEAR
    };
    let ending = outline
        .loops_around(end)
        .find(ends_here)
        .filter(|_| !is_whole)?;
    Some(LineRange::new(ending.lines.first, reported.last))
}

fn widened(file: &SourceFile, reported: LineRange) -> LineRange {
    let around: Vec<_> = file.outline().loops_around(reported).collect();
    let Some(innermost) = around
        .last()
        .filter(|l| code_between(file, l.head, reported.first) <= NEAR)
    else {
        return reported;
    };
    // The pragma of a collapsed nest stands above its outermost loop.
    let mut levels = around.iter().enumerate();
    let collapsed = levels.find(|(level, l)| level + l.depth >= around.len());
    LineRange::new(
        collapsed.map_or(innermost, |(_, l)| l).lines.first,
        reported.last,
    )
}

/// The lines strictly between two others that do more than open or close a block, up to `NEAR + 1`.
fn code_between(file: &SourceFile, above: u32, below: u32) -> usize {
    let is_end = |word: &str| {
        ["end", "enddo", "endif", "continue"]
            .iter()
            .any(|end| word.eq_ignore_ascii_case(end))
    };
    let does_work = |line: &LineRange| {
        let mut words =
            identifiers(file.code(*line)).skip_while(|word| word.parse::<u32>().is_ok());
        words.next().is_some_and(|word| !is_end(word))
            && file.outline().directives_in(*line).next().is_none()
    };
    (above + 1..below)
        .map(|line| LineRange::new(line, line))
        .filter(does_work)
        .take(NEAR + 1)
        .count()
}

/// The parallel region that an outlined function stands for if that is certain, else the function.
pub(super) fn of_function(
    file: &SourceFile,
    function: &Function,
    line: Option<u32>,
    wanted: &Wanted,
) -> LineRange {
    let outline = file.outline();
    let outlined: Vec<_> = outline
        .directives_in(function.lines)
        .filter(|d| d.is_outlined())
        .collect();
    if !wanted.is_outlined || !outlined.iter().all(|directive| directive.is_parallel()) {
        return function.lines;
    }
    let regions = outlined
        .iter()
        .map(|start| outline.parallel_region(start, file.syntax.is_fortran()));
    let regions: Vec<LineRange> = regions.collect::<Option<_>>().unwrap_or_default();
    let by_line = || {
        regions
            .iter()
            .rfind(|region| line.is_some_and(|line| region.has(line)))
    };
    let by_number = || {
        let number = wanted.gcc_region_number()?;
        // Before version 9, GCC counted through the file instead of the function.
        let is_alone = outline
            .directives
            .iter()
            .filter(|d| d.is_outlined())
            .count()
            == regions.len();
        let has_conditionals = outline.directives_in(function.lines).any(|d| !d.is_pragma);
        let has_lambdas = outline
            .lambdas
            .iter()
            .any(|lambda| function.lines.covers(*lambda));
        regions
            .get(number)
            .filter(|_| (number == 0 || is_alone) && !has_conditionals && !has_lambdas)
    };
    let only = || {
        regions
            .first()
            .filter(|_| regions.len() == 1 && wanted.gcc_region_number().is_some())
    };
    by_line()
        .or_else(only)
        .or_else(by_number)
        .copied()
        .unwrap_or(function.lines)
}
