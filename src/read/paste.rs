//! Undoes what mail, web pages and terminals do to the text of any profiler.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// A heading can hold a prompt or a path, so only these words of it become a run's label.
const CAPTIONS: [&[&str]; 2] = [&EARLIER, &["after", "new", "patched", "without"]];
const EARLIER: [&str; 4] = ["before", "old", "baseline", "unpatched"];
/// A run without one of these is the earlier one. A run without a lock may well be the later.
const CHANGES: [&str; 6] = ["patch", "patches", "fix", "change", "changes", "commit"];

/// Without a saved mail's encoding or a terminal's colours, and with plain spaces for a web page's.
pub fn plain(text: &str) -> Cow<'_, str> {
    match decoded_mail(text) {
        Some(mail) => without_styles(&mail).into_owned().into(),
        None => without_styles(text),
    }
}

/// Quoted-printable mail breaks long lines with `=`, and writes bytes as a URL does, with `=` for `%`.
fn decoded_mail(text: &str) -> Option<String> {
    const HEADER: &str = "\nContent-Transfer-Encoding: quoted-printable";
    let start = memchr::memmem::find(text.as_bytes(), HEADER.as_bytes())? + HEADER.len();
    let unbroken = text[start..].replace("=\r\n", "").replace("=\n", "");
    let as_url = unbroken.replace('%', "%25").replace('=', "%");
    let decoded = percent_decode_str(&as_url).decode_utf8_lossy();
    Some(text[..start].to_owned() + &decoded)
}

fn without_styles(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') && !text.contains('\u{a0}') {
        return text.into();
    }
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let after_codes = pieces.map(|piece| {
        piece
            .split_once(|c: char| c.is_ascii_alphabetic())
            .map_or("", |(_, rest)| rest)
    });
    let text: String = first.into_iter().chain(after_codes).collect();
    text.replace('\u{a0}', " ").into()
}

/// The same lines without quote marks or line numbers. A report's own lines can start with a
/// number, so only a count from 1 is taken for numbering.
pub fn unquoted(text: &str) -> Cow<'_, str> {
    let numbers = text.lines().take(3).map(|line| split_number(line).0);
    let is_numbered = numbers.eq(["1", "2", "3"]);
    if !is_numbered && !text.lines().any(|line| split_quotes(line).0 > 0) {
        return text.into();
    }
    let bare = text.split('\n').map(|line| {
        let line = if is_numbered {
            split_number(line).1
        } else {
            line
        };
        match split_quotes(line) {
            (0, line) => line,
            (_, line) => line.strip_prefix(' ').unwrap_or(line),
        }
    });
    bare.collect::<Vec<_>>().join("\n").into()
}

fn split_number(line: &str) -> (&str, &str) {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &line[..line.len() - rest.len()];
    (number, rest.strip_prefix([' ', '\t', ':']).unwrap_or(rest))
}

/// How many times mail has quoted a line, and the line.
pub fn split_quotes(mut line: &str) -> (usize, &str) {
    let mut quotes = 0;
    while let Some(rest) = line.trim_start_matches(' ').strip_prefix('>') {
        (quotes, line) = (quotes + 1, rest);
    }
    (quotes, line)
}

/// What a short heading such as `After the patch:` calls the run below it.
pub fn caption(heading: &str) -> Option<&'static str> {
    const MAX_WORDS: usize = 3;
    let mut words = heading
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let first = words.next()?;
    let rest = Vec::from_iter(words.take(MAX_WORDS));
    let is_first = |word: &&str| first.eq_ignore_ascii_case(word);
    let is_change = |word: &&str| CHANGES.iter().any(|it| word.eq_ignore_ascii_case(it));
    match rest.iter().any(is_change) {
        _ if rest.len() == MAX_WORDS => None,
        true if is_first(&"with") => Some("patched"),
        true if is_first(&"without") => Some("unpatched"),
        _ => CAPTIONS.into_iter().flatten().copied().find(is_first),
    }
}

/// Whether a caption says that its run came before a change.
pub fn is_earlier(caption: &str) -> bool {
    EARLIER.contains(&caption)
}

/// The last run is the one that is judged, so it must not be one from before a change.
pub fn put_earlier_first<R>(runs: &mut [R], caption: impl Fn(&R) -> Option<&str>) {
    let is_before = |run: &R| caption(run).is_some_and(is_earlier);
    if runs.last().is_some_and(is_before) {
        runs.sort_by_key(|run| !is_before(run));
    }
}
