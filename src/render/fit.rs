//! Shortens a page to a limit, by dropping what matters least.

use super::page::Page;
use super::templates::Templates;
use crate::advice::Advice;
use crate::error::Result;

/// GitHub allows this many characters in a comment, and none takes less than a byte.
pub const COMMENT_BYTES: usize = 65_536;
/// Room for the verdict, the note and the marker.
pub const LEAST_BYTES: usize = 1000;
/// No finding's section is shorter.
const LEAST_FINDING_BYTES: usize = 50;

/// `marker` ends the page, and no more than `max_bytes` are written in all.
pub fn fit(
    templates: &Templates,
    advice: &Advice,
    marker: Option<&str>,
    max_bytes: usize,
) -> Result<String> {
    let total = advice.findings.len();
    let finish = |mut page: String, note: &str| {
        page += note;
        // A template may have placed the marker itself, to save a line.
        if let Some(marker) = marker.filter(|marker| !page.trim_end().ends_with(marker)) {
            page += &format!("\n{marker}\n");
        }
        page
    };
    // A comparison gives only a line to what is unchanged.
    let sections = if advice.comparison.is_some() {
        advice.actionable().count()
    } else {
        total
    };
    if sections <= max_bytes / LEAST_FINDING_BYTES {
        let whole = finish(templates.page(&Page::new(advice, marker))?, "");
        if whole.len() <= max_bytes {
            return Ok(whole);
        }
    }

    let shortened = |detailed| templates.page(&Page::new(advice, None).shortened(detailed));
    let note = |detailed: usize| {
        let dropped = match sections - detailed {
            0 => "some details are".to_owned(),
            count => format!("the details of {count} of {sections} findings are"),
        };
        format!(
            "\n*Shortened to fit {max_bytes} bytes: {dropped} left out. `--format json` has everything.*\n"
        )
    };
    // Doubling first keeps every trial near the size of the result, however many findings there are.
    let (mut best, mut low, mut high) = (None, 0, sections + 1);
    while low < high {
        let detailed = ((low + high) / 2).min(2 * low + 8);
        let page = finish(shortened(detailed)?, &note(detailed));
        if page.len() <= max_bytes {
            (best, low) = (Some(page), detailed + 1);
        } else {
            high = detailed;
        }
    }
    best.map_or_else(
        || {
            let room = max_bytes.saturating_sub(finish(String::new(), &note(0)).len());
            Ok(finish(
                whole_blocks(&shortened(0)?, room).to_owned(),
                &note(0),
            ))
        },
        Ok,
    )
}

/// The longest start of `page` within `room` that ends between blocks, outside fences and folds.
fn whole_blocks(page: &str, room: usize) -> &str {
    let (mut end, mut offset, mut fence, mut folds) = (0, 0, 0, 0_usize);
    let mut is_heading = false;
    for line in page.split_inclusive('\n').chain(["\n"]) {
        if offset > room {
            break;
        }
        let text = line.trim();
        let rest = text.trim_start_matches('`');
        let ticks = text.len() - rest.len();
        if fence > 0 {
            fence = if ticks >= fence && rest.is_empty() {
                0
            } else {
                fence
            };
        } else if ticks >= 3 && !rest.contains('`') {
            fence = ticks;
        } else if text.starts_with("<details") {
            folds += 1;
        } else if text.starts_with("</details") {
            folds = folds.saturating_sub(1);
        } else if text.is_empty() && folds == 0 && !is_heading {
            end = offset;
        }
        is_heading = text.starts_with('#');
        offset += line.len();
    }
    &page[..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_leaves_no_fence_fold_or_heading_open() {
        let page = "a\n\n## h\n\n```c\n\nx\n```\n\n<details>\n\nb\n\n</details>\n\nc\n";
        let mut cuts: Vec<_> = (0..=page.len())
            .map(|room| whole_blocks(page, room))
            .collect();
        cuts.dedup();
        let last_lines: Vec<_> = cuts.iter().filter_map(|cut| cut.lines().last()).collect();
        assert_eq!(last_lines, ["a", "```", "</details>", "c"]);
    }
}
