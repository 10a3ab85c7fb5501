//! Numbers and dates that can be read in two ways, and choosing between those.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;

use crate::types::Locale;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Notation {
    DecimalPoint,
    DecimalComma,
    DayFirst,
    MonthFirst,
}

impl Notation {
    pub fn of_decimal_mark(mark: char) -> Self {
        if mark == ',' { Self::DecimalComma } else { Self::DecimalPoint }
    }

    fn opposite(self) -> Self {
        match self {
            Self::DecimalPoint => Self::DecimalComma,
            Self::DecimalComma => Self::DecimalPoint,
            Self::DayFirst => Self::MonthFirst,
            Self::MonthFirst => Self::DayFirst,
        }
    }

    fn is_usual_in(self, locale: &Locale) -> Option<bool> {
        match self {
            Self::DecimalPoint | Self::DecimalComma => Some(locale.decimal_comma? == (self == Self::DecimalComma)),
            Self::DayFirst | Self::MonthFirst => Some(locale.day_first? == (self == Self::DayFirst)),
        }
    }
}

/// Where a value stands: a column, by its label, and a page.
#[derive(Clone, Copy)]
pub struct Scope {
    pub column: Option<u64>,
    pub sheet: usize,
}

/// How often each notation was seen in a value that allows no other.
#[derive(Default)]
pub struct Usage {
    in_column: HashMap<(u64, Notation), u32>,
    in_sheet: HashMap<(usize, Notation), u32>,
}

impl Usage {
    pub fn count(&mut self, scope: Scope, notation: Notation) {
        scope.column.into_iter().for_each(|column| *self.in_column.entry((column, notation)).or_default() += 1);
        *self.in_sheet.entry((scope.sheet, notation)).or_default() += 1;
    }

    /// The column decides, then the locale unless the page only ever does otherwise, then the page.
    pub fn follows(&self, scope: Scope, notation: Notation, locale: &Locale) -> Option<bool> {
        let both = [notation, notation.opposite()];
        let in_column = both.map(|one| scope.column.and_then(|at| self.in_column.get(&(at, one))).map_or(0, |n| *n));
        let [pro, contra] = both.map(|one| self.in_sheet.get(&(scope.sheet, one)).map_or(0, |count| *count));
        let by_locale = notation.is_usual_in(locale).filter(|usual| if *usual { pro > 0 } else { contra > 0 });
        (in_column[0] != in_column[1])
            .then_some(in_column[0] > in_column[1])
            .or(by_locale)
            .or((pro != contra).then_some(pro > contra))
            .or(notation.is_usual_in(locale))
    }
}

pub struct DateReading {
    pub date: NaiveDate,
    /// Where it is in the text.
    pub bytes: std::ops::Range<usize>,
    /// The order that this reading takes its numbers in, if it names no month.
    pub notation: Option<Notation>,
    pub is_ambiguous: bool,
}

/// Every reading of every date in a text whose digits are ASCII.
pub fn dates_in(text: &str, locale: &Locale) -> Vec<DateReading> {
    static ITEM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+(?::[0-9]+)*|[\p{L}\p{M}]+").unwrap());
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return Vec::new();
    }
    // Short words join the parts, as in "3rd of May" and "2027年3月".
    let items: Vec<(regex::Match, Option<u32>, Option<u32>)> = ITEM
        .find_iter(text)
        .map(|item| (item, item.as_str().parse().ok(), locale.months.get(&item.as_str().to_lowercase()).copied()))
        .filter(|(item, number, month)| number.or(*month).is_some() || item.as_str().chars().count() > 3)
        .collect();
    let mut found = Vec::new();
    for window in items.windows(3) {
        let [(first, ..), (second, ..), (third, ..)] = window else { continue };
        let marks = (&text[first.end()..second.start()], &text[second.end()..third.start()]);
        let is_joined = marks.0 == marks.1 && matches!(marks.0.trim_end(), "/" | "." | "-");
        let is_year_first = first.len() == 4 && window[0].1.is_some();
        let mut readings = match (window[0], window[1], window[2]) {
            ((_, Some(year), _), (_, month, named), (_, Some(day), _)) if is_year_first && third.len() < 3 => {
                month.or(named).map(|month| (year, month, day, None)).into_iter().collect()
            }
            ((_, Some(day), _), (_, _, Some(month)), (_, Some(year), _))
            | ((_, _, Some(month)), (_, Some(day), _), (_, Some(year), _))
                if third.len() == 4 || is_joined && third.len() == 2 =>
            {
                vec![(year, month, day, None)]
            }
            ((_, Some(one), _), (_, Some(other), _), (_, Some(year), _)) if is_joined && third.len() % 2 == 0 => {
                vec![(year, other, one, Some(Notation::DayFirst)), (year, one, other, Some(Notation::MonthFirst))]
            }
            _ => Vec::new(),
        };
        // Nobody puts the month first between dots.
        readings.retain(|(.., notation)| !marks.0.starts_with('.') || *notation != Some(Notation::MonthFirst));
        let dated = readings.into_iter().filter_map(|(year, month, day, notation)| {
            let year = if year < 100 { year + if year < 69 { 2000 } else { 1900 } } else { year };
            Some((NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?, notation))
        });
        let dated: Vec<_> = dated.collect();
        let (bytes, count) = (first.start()..third.end(), dated.len());
        let is_ambiguous = count > 1 && dated[0].0 != dated[1].0;
        found.extend(dated.into_iter().map(|(date, notation)| DateReading {
            date,
            bytes: bytes.clone(),
            notation: notation.filter(|_| is_ambiguous || count == 1),
            is_ambiguous,
        }));
    }
    found
}

/// Whether the text shows this time of day, by either clock.
pub fn shows_time(text: &str, locale: &Locale, (hour, minute, second): (u32, u32, u32)) -> bool {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)([0-9]{1,2})[:h]([0-9]{2})(?::([0-9]{2}))?(?:\s?([ap])\.?\s?m\b)?").unwrap());
    let mut times = TIME.captures_iter(text).peekable();
    if times.peek().is_none() {
        return (hour, minute, second) == (0, 0, 0);
    }
    times.any(|time| {
        let part = |index| time.get(index).and_then(|part| part.as_str().parse::<u32>().ok()).unwrap_or(0);
        let half = time.get(4).map(|half| if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 });
        let (before, after) =
            (text[..time.get_match().start()].trim_end(), text[time.get_match().end()..].trim_start());
        // A Latin "am" beside a time may be the German word.
        let mut words = locale.halves.iter().filter(|(word, _)| !matches!(word.as_str(), "am" | "pm"));
        let half = half
            .or(words.find(|(word, _)| before.ends_with(*word) || after.starts_with(*word)).map(|(_, hours)| *hours));
        (half.map_or(part(1), |half| part(1) % 12 + half), part(2), part(3)) == (hour, minute, second)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_in_their_usual_notations() {
        let months = [("march", 3), ("märz", 3), ("marzo", 3), ("mar", 3)].map(|(name, month)| (name.into(), month));
        let locale = Locale { months: months.into(), ..Locale::default() };
        let read = |text| dates_in(text, &locale).iter().map(|found| found.date.to_string()).collect::<Vec<_>>();
        for text in [
            "March 26th, 2027",
            "Fr., 26. März 2027",
            "26 de marzo de 2027",
            "2027年3月26日",
            "26.03.2027 10:15",
            "3/26/27",
            "26-Mar-27",
            "2027-03-26T10:15",
        ] {
            assert_eq!(read(text), ["2027-03-26"], "{text}");
        }
        assert_eq!(read("03/04/2027"), ["2027-04-03", "2027-03-04"]);
        assert!(read("26 items in 3 boxes, 2027").is_empty());
    }

    #[test]
    fn a_column_outweighs_the_locale() {
        let (mut usage, german) = (Usage::default(), Locale { decimal_comma: Some(true), ..Locale::default() });
        let [versions, prices] = [1, 2].map(|column| Scope { column: Some(column), sheet: 0 });
        assert_eq!(usage.follows(prices, Notation::DecimalPoint, &Locale::default()), None);
        usage.count(versions, Notation::DecimalPoint);
        usage.count(Scope { column: None, sheet: 0 }, Notation::DecimalComma);
        assert_eq!(usage.follows(versions, Notation::DecimalPoint, &german), Some(true));
        assert_eq!(usage.follows(prices, Notation::DecimalPoint, &german), Some(false));
    }

    #[test]
    fn times_by_either_clock() {
        let locale = Locale { halves: [("午後".into(), 12)].into(), ..Locale::default() };
        for text in ["March 26, 2027, 3:05 p.m.", "26.03.2027 15:05", "3:05 PM", "2027/3/26 午後3:05"] {
            assert!(shows_time(text, &locale, (15, 5, 0)) && !shows_time(text, &locale, (3, 5, 0)), "{text}");
        }
        assert!(!shows_time("26.03.2027", &locale, (15, 5, 0)));
    }
}
