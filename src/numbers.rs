//! The numbers that a text can be read to hold, in any of the usual notations.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub value: f64,
    /// How many digits it was written with.
    pub digits: usize,
    /// Where it is, in the text with ASCII digits.
    pub bytes: Range<usize>,
    /// The decimal mark that it needs, and whether the other one gives another number.
    pub decimal: Option<char>,
    pub is_ambiguous: bool,
}

/// Reads `written` with `decimal` as its decimal mark, if its other marks then group digits properly.
fn read_with(written: &str, decimal: char) -> Option<f64> {
    let (whole, fraction) = written.split_once(decimal).unwrap_or((written, "0"));
    let groups: Vec<&str> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    let grouped = match &groups[..] {
        [_] => true,
        // Groups of two before the last are the Indian way.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
        }
        [] => false,
    };
    (grouped && fraction.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| format!("{}.{fraction}", groups.concat()).parse().ok())?
}

/// The text with other scripts' digits and marks, and a dash that is a minus sign, written in ASCII.
pub fn in_ascii_digits(text: &str) -> String {
    const ZEROS: [char; 6] = ['０', '٠', '۰', '०', '০', '๐'];
    let digit = |c: char| ZEROS.iter().find_map(|zero| char::from_digit((c as u32).checked_sub(*zero as u32)?, 10));
    let mut previous = ' ';
    let plain = |c: char| match (std::mem::replace(&mut previous, c), c) {
        _ if c.is_ascii() => c,
        (before, '，' | '٬') if digit(before).is_some() => ',',
        (before, '．' | '٫') if digit(before).is_some() => '.',
        (before, '–') if before.is_whitespace() => '-',
        _ => digit(c).unwrap_or(c),
    };
    text.chars().map(plain).collect()
}

/// Every reading of every number in the text. "1,249" gives both 1249 and 1.249, and never 249.
pub fn readings(text: &str) -> Vec<Reading> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let digits =
            r"[0-9]{1,3}(?:[ \u{a0}\u{202f}\u{2009}][0-9]{3})+\b(?:[.,][0-9]+)?|[0-9]+(?:[.,'’][0-9]+)*|\B\.[0-9]+";
        Regex::new(&format!(r"(?<minus>\B[-−]\p{{Sc}}?)?(?<open>\(\p{{Sc}}?)?(?<digits>{digits})(?<close>\))?(?:万(?<units>[0-9]{{1,4}})|(?<scale>[kKM]\b|[万億亿])|\^(?<cents>[0-9]{{2}})\b)?"))
            .unwrap()
    });
    let mut found = Vec::new();
    let text = in_ascii_digits(text);
    for number in NUMBER.captures_iter(&text) {
        let (written, whole) = (&number["digits"], number.get_match());
        let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
        let is_bare = |rest: &str| rest.len() < 9 && !rest.contains(char::is_alphanumeric);
        let stands_alone = is_bare(before) && is_bare(after);
        let has_mark = written.contains(['.', ',']);
        let read = |mark: char| Some((read_with(written, mark)?, written, has_mark.then_some(mark)));
        let mut values: Vec<(f64, &str, Option<char>)> = ['.', ','].into_iter().filter_map(read).collect();
        let is_ambiguous = has_mark && values.len() == 2;
        let ends = number.name("minus").or(number.name("digits")).zip(number.name("digits"));
        let bytes = ends.map_or(0..0, |(first, last)| first.start()..last.end());
        // Plain spaces may also separate two numbers, and marks that fit no notation do: "1,2,3", "31.12.2026".
        let separators: &[char] = if values.is_empty() { &[' ', '.', ',', '\'', '’'] } else { &[' '] };
        if written.contains(separators) && (values.is_empty() || !stands_alone && !written.contains(',')) {
            let parts = written.split(separators);
            values.extend(parts.flat_map(|part| {
                ['.', ','].into_iter().filter_map(move |mark| Some((read_with(part, mark)?, part, None)))
            }));
        }
        values.dedup();
        let accounting = number.name("open").is_some() && number.name("close").is_some();
        // Ledgers write a negative amount in brackets, or with its sign behind it.
        let is_negative = stands_alone && has_mark && (accounting || after.starts_with(['-', '−']));
        // A dash that stands apart may be a sign, a bullet, or the cents of "30,-".
        let dashes = ['-', '−', '–'];
        let has_dash = stands_alone && (before.contains(dashes) || after.starts_with(dashes));
        let may_be_negative = (accounting || has_dash) && !is_negative && number.name("minus").is_none();
        let units = number.name("units").and_then(|units| units.as_str().parse::<f64>().ok());
        for (value, written, decimal) in values {
            let value = units.map_or(value, |units| value * 10_000.0 + units);
            let digits = written.bytes().filter(u8::is_ascii_digit).count();
            let sign = if number.name("minus").is_some() || is_negative { "-" } else { "" };
            let exponent = number.name("scale").map(|scale| match scale.as_str() {
                "k" | "K" => 3,
                "万" => 4,
                "M" => 6,
                _ => 8,
            });
            let cents = number.name("cents").map(|cents| format!(".{}", cents.as_str())).unwrap_or_default();
            let spellings = [Some(cents), exponent.map(|exponent| format!("e{exponent}"))].into_iter().flatten();
            let values = spellings.filter_map(|ending| format!("{sign}{value}{ending}").parse().ok());
            let reading = |value| Reading { value, digits, bytes: bytes.clone(), decimal, is_ambiguous };
            found.extend(values.chain(may_be_negative.then_some(-value)).map(reading));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    fn holds(text: &str, value: f64) -> bool {
        super::readings(text).iter().any(|reading| reading.value == value)
    }

    #[test]
    fn notations() {
        for (text, value) in [
            ("£1,249.50", 1249.5),
            ("1.249,50 €", 1249.5),
            ("1 249,50", 1249.5),
            ("CHF 1'249.50", 1249.5),
            ("₹1,24,950", 124_950.0),
            ("-$5", -5.0),
            ("- $30.00", -30.0),
            ("$–30", -30.0),
            ("30-", -30.0),
            ("($5.00)", -5.0),
            ("3-5 days", 5.0),
            ("sizes 1,2,3", 2.0),
            ("$.99", 0.99),
            ("$49^99", 49.99),
            ("１，２００円", 1200.0),
            ("١٢٥", 125.0),
            ("3万円", 30_000.0),
            ("1万2000円", 12_000.0),
            ("120,00-", -120.0),
            ("Post ($5.00)", 5.0),
            ("1.2k stars", 1200.0),
            ("low –7°C", -7.0),
        ] {
            assert!(holds(text, value), "{value} in {text}");
        }
        for (text, value) in [
            ("£1,249.50", 249.0),
            ("£1,249.50", 1249.0),
            ("1.249,50 €", 50.0),
            ("4417", 441.0),
            ("1万2000円", 2000.0),
            ("120,00-", 120.0),
            ("(120.00)", 120.0),
            ("1 299,90 €", 299.9),
            ("-5", 5.0),
            ("3-5", -5.0),
            ("0.125", 125.0),
            ("$49^99", 4999.0),
            ("3–5", -5.0),
        ] {
            assert!(!holds(text, value), "{value} in {text}");
        }
    }

    #[test]
    fn the_cases_shared_with_the_in_page_code() {
        let cases: Vec<(String, Vec<f64>)> =
            serde_json::from_str(include_str!("../tests/injected/numbers.json")).unwrap();
        for (text, expected) in cases {
            let mut values: Vec<f64> = super::readings(&text).iter().map(|reading| reading.value).collect();
            values.sort_by(f64::total_cmp);
            assert_eq!(values, expected, "{text}");
        }
    }

    #[test]
    fn any_amount_is_found_in_any_notation_and_its_neighbour_is_not() {
        let mut random = StdRng::seed_from_u64(6);
        for _ in 0..3000 {
            let cents: u64 = random.random_range(1..10_000_000_000);
            let whole = (cents / 100).to_string().into_bytes();
            let groups: Vec<&str> = whole.rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()).collect();
            for (group, decimal) in [(",", "."), (".", ","), ("\u{a0}", ","), ("", ".")] {
                let text = format!("Total: {}{decimal}{:02} €.", groups.join(group), cents % 100);
                assert!(holds(&text, cents as f64 / 100.0) && !holds(&text, (cents + 1) as f64 / 100.0), "{text}");
            }
        }
    }
}
