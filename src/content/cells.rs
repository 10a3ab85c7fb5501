//! A spreadsheet's cell as text.

use std::sync::LazyLock;

use calamine::Data;
use itertools::Itertools;
use regex::Regex;

use crate::numbers::readings;

/// A spreadsheet keeps 15 digits, beyond which sums of fractions have noise.
fn digits_of(number: f64) -> String {
    format!("{number:.14e}").parse::<f64>().unwrap_or(number).to_string()
}

/// Whether a text has a number that a decimal point does not explain for certain, as "1.500" and "1,5" have.
pub fn needs_its_notation(text: &str) -> bool {
    text.contains(['.', ',']) && readings(text).iter().any(|reading| reading.decimal == Some(','))
}

/// The digits of a number that is not negative, and what its format puts before and after them. Rounding and grouping
/// are left out, since they only hide digits or make them ambiguous.
fn as_formatted(number: f64, format: &str) -> Option<[String; 3]> {
    static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9][0-9,]*(?:\.[0-9]+)?").unwrap());
    let shown = ssfmt::format_default(number, format).ok()?;
    let Ok(digits) = DIGITS.find_iter(&shown).exactly_one() else {
        // A telephone's or an account's number is written in groups.
        let is_code = shown.replace(|sign: char| !sign.is_ascii_digit(), "").parse() == Ok(number);
        return is_code.then(|| [shown.trim().into(), String::new(), String::new()]);
    };
    let (written, number) =
        (digits.as_str().replace(',', ""), if shown.contains('%') { number * 100.0 } else { number });
    // A format may count in thousands.
    let error = Some((written.parse::<f64>().ok()? - number).abs()).filter(|error| *error <= 0.5)?;
    let exact = if error <= number * 1e-15 { written } else { digits_of(number) };
    Some([shown[..digits.start()].trim_start().into(), exact, shown[digits.end()..].trim_end().into()])
}

/// If it `must_be_unambiguous`, 1.125 becomes 1.1250, which nobody takes for over a thousand.
pub fn text_of(cell: &Data, format: Option<&str>, must_be_unambiguous: bool) -> String {
    match cell {
        Data::DateTime(days) if let Some(moment) = days.as_datetime().filter(|_| !days.is_duration()) => {
            let text = if days.as_f64() < 1.0 { moment.time().to_string() } else { moment.to_string() };
            text.trim_end_matches(" 00:00:00").to_owned()
        }
        Data::DateTime(length) if let Some(length) = length.as_duration() => {
            let (sign, seconds) = (if length.num_seconds() < 0 { "-" } else { "" }, length.num_seconds().abs());
            format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::Float(number) => {
            let formatted =
                format.filter(|format| *format != "General").and_then(|format| as_formatted(number.abs(), format));
            let [before, digits, after] =
                formatted.unwrap_or_else(|| [String::new(), digits_of(number.abs()), String::new()]);
            let zero = if must_be_unambiguous && needs_its_notation(&digits) { "0" } else { "" };
            format!("{}{before}{digits}{zero}{after}", if *number < 0.0 { "-" } else { "" })
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_adds_its_zeros_and_signs_and_hides_no_digit() {
        let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
        for (number, format, text) in [
            (1067.0, "00000", "01067"),
            (0.19, "0%", "19%"),
            (0.0755, "0.0%", "7.55%"),
            (1234.5, "#,##0.00\\ [$€-407]", "1234.50 €"),
            (-1234.567, accounting, "-$1234.567"),
            (0.0, accounting, "0"),
            (5551234567.0, r"\(000\)\ 000\-0000", "(555) 123-4567"),
            (1250400.0, r#"#,##0,"k""#, "1250400"),
            (1250400.0, "0.00E+00", "1250400"),
            (1.25, "# ?/?", "1.25"),
            (101.101, "General", "101.101"),
        ] {
            assert_eq!(text_of(&Data::Float(number), Some(format), false), text, "{format}");
        }
    }
}
