//! Numbers as MAQAO prints them and as spreadsheets save them again.

/// Settles `1,234` and `1.234`, the only spellings that do not speak for themselves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq)]
pub struct NotANumber;

const MISSING: [&str; 12] = [
    "",
    "NA",
    "N/A",
    "#N/A",
    "nan",
    "-nan",
    "inf",
    "null",
    "-",
    "–",
    "Not Available",
    "Not Implemented Yet",
];

impl DecimalMark {
    /// The mark of the first cell that shows which one the table uses.
    pub fn used_in<'a>(mut cells: impl Iterator<Item = &'a str>) -> Self {
        cells.find_map(Self::shown_by).unwrap_or(Self::Point)
    }

    fn shown_by(cell: &str) -> Option<Self> {
        let at = cell.rfind(['.', ','])?;
        let (whole, mark, fraction) = (&cell[..at], &cell[at..=at], &cell[at + 1..]);
        let fraction = fraction.trim_end_matches(['%', 's', ' ']);
        let is_comma = mark == ",";
        let could_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0";
        let is_decimal = !could_group && !whole.contains(mark);
        is_decimal.then_some(if is_comma { Self::Comma } else { Self::Point })
    }

    /// Reads a cell. `NA` and its like are `None`; a range, `3.5 - 2.1`, is its smaller end.
    pub fn read(self, cell: &str) -> Result<Option<f64>, NotANumber> {
        let cell = cell.trim();
        if MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
            return Ok(None);
        }
        let value = match cell.split_once(" - ") {
            Some((first, second)) => self.value(first)?.min(self.value(second)?),
            None => self.value(cell)?,
        };
        Ok(Some(value))
    }

    fn value(self, cell: &str) -> Result<f64, NotANumber> {
        let parse = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
        if let (Self::Point, Some(value)) = (self, parse(cell)) {
            return Ok(value);
        }
        let cell = cell.trim_end_matches(['%', 's']).trim_end();
        let (decimal, group) = match Self::shown_by(cell).unwrap_or(self) {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
        let mut groups = whole.split(|c: char| c == group || c == '\'' || c.is_whitespace());
        let mut plain = groups.next().unwrap_or_default().to_owned();
        for digits in groups {
            if digits.len() != 3 {
                return Err(NotANumber);
            }
            plain.push_str(digits);
        }
        if !fraction.is_empty() {
            plain.extend([".", fraction]);
        }
        parse(&plain).ok_or(NotANumber)
    }
}

/// A number in a file that only MAQAO writes.
pub fn number(text: &str) -> Option<f64> {
    DecimalMark::Point.read(text).ok().flatten()
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_value() {
        for cell in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,50 %"] {
            assert_eq!(Point.read(cell), Ok(Some(1234.5)), "{cell}");
            assert_eq!(Comma.read(cell), Ok(Some(1234.5)), "{cell}");
        }
        assert_eq!(Comma.read("4,5E-06"), Ok(Some(4.5e-6)));
        assert_eq!(Point.read("43.00 - 34.06"), Ok(Some(34.06)));
    }

    #[test]
    fn the_table_settles_three_digits_after_a_mark() {
        let read = |others: [&str; 2]| DecimalMark::used_in(others.into_iter()).read("1,024");
        assert_eq!(read(["64", "2.5"]), Ok(Some(1024.0)));
        assert_eq!(read(["1.024", "2,5"]), Ok(Some(1.024)));
    }

    #[test]
    fn missing_is_not_zero_and_text_is_not_missing() {
        assert_eq!(Point.read(" na "), Ok(None));
        for cell in ["exec", "1.2.3", "01.Mai", "infinity", "s"] {
            assert_eq!(Point.read(cell), Err(NotANumber), "{cell}");
        }
    }
}
