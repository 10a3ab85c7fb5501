//! Filling a field, and reading it back.

use serde::Deserialize;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::Page;
use super::act::Secrets;
use super::choose::unless_gone;
use super::pointer::{Click, top_of};
use super::settle::Watch;
use super::target::{PATIENCE, Target, persist};
use crate::error::{Error, Result};
use crate::text::clip;

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Line,
    Lines,
    Editor,
    /// A native date, time, colour or range.
    Direct,
    /// An ARIA slider.
    Slider,
}

#[derive(Deserialize)]
struct Field {
    kind: Kind,
    r#ref: String,
    origin: String,
}

#[derive(Deserialize)]
struct Focused {
    empty: bool,
    /// How many one-character boxes share the value.
    boxes: usize,
}

#[derive(Deserialize)]
struct Held {
    value: String,
    concealed: bool,
}

/// The numbers of a date or a time, which a mask may pad with zeros.
fn date_or_time(text: &str) -> Option<Vec<u16>> {
    let parts: Vec<u16> =
        text.trim().split(['/', '-', '.', ':']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let fits = parts.iter().filter(|part| **part > 99).count() <= 1;
    (fits && (parts.len() == 3 || parts.len() == 2 && text.contains([':', '/']))).then_some(parts)
}

/// Whether a field that was given `wanted` and shows `shown` has only reformatted it.
fn holds(wanted: &str, shown: &str) -> bool {
    let letters =
        |text: &str| text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let bare = |text: &str| {
        text.nfkc().filter(|c| !c.is_whitespace() && *c != '\u{200b}').flat_map(char::to_lowercase).collect::<String>()
    };
    let (wanted_letters, shown_letters) = (letters(wanted), letters(shown));
    if bare(wanted) == bare(shown) {
        return true;
    }
    if wanted_letters.is_empty() {
        // An emptied mask still shows its skeleton.
        return wanted.trim().is_empty() && shown_letters.is_empty();
    }
    if let (Some(given), Some(kept)) = (date_or_time(wanted), date_or_time(shown)) {
        // A date that begins with its year is unambiguous, so the field may put it in its own order.
        let reordered = matches!((&given[..], &kept[..]), (&[year, month, day], &[one, other, last])
            if year > 99 && last == year && [[month, day], [day, month]].contains(&[one, other]));
        return given == kept || reordered;
    }
    let is_number =
        |text: &str| text.trim().parse::<f64>().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit()));
    let cents = wanted.rsplit_once(['.', ',']).is_some_and(|(_, end)| end.matches(char::is_numeric).count() <= 2);
    if let [only] = &crate::numbers::readings(wanted)[..]
        && cents
        && !wanted.contains(char::is_alphabetic)
    {
        return crate::numbers::readings(shown).iter().any(|reading| reading.value == only.value);
    }
    if let Some(number) = is_number(wanted) {
        if crate::numbers::readings(shown)
            .iter()
            .any(|reading| reading.value == number && reading.digits == shown_letters.matches(char::is_numeric).count())
        {
            // A code's leading zeros are part of it.
            return !wanted_letters.starts_with("0") || wanted.contains('.') || shown_letters.contains(&wanted_letters);
        }
        let is_amount =
            crate::numbers::readings(shown).len() <= 2 && shown.contains(['.', ',']) && wanted_letters.len() < 7;
        if wanted.contains(['.', '-']) || is_amount {
            return false;
        }
    }
    // Masks add and drop punctuation among digits, and may put a country code in front.
    let mostly_digits = wanted_letters.matches(char::is_numeric).count() * 2 >= wanted_letters.len();
    let prefix = shown_letters.strip_suffix(&wanted_letters);
    let adds_only_punctuation = || {
        let shown = bare(shown);
        let mut rest = shown.chars();
        bare(wanted).chars().all(|character| rest.any(|other| other == character))
    };
    prefix.is_some_and(|prefix| {
        if prefix.is_empty() {
            mostly_digits || adds_only_punctuation()
        } else {
            mostly_digits && shown.starts_with('+') && prefix.len() <= 3
        }
    })
}

impl Page {
    /// Returns what the field holds afterwards, unless that is a secret.
    pub(super) async fn fill(
        &self,
        target: &Target,
        written: &str,
        secrets: &dyn Secrets,
        watch: &mut Watch,
    ) -> Result<Option<Value>> {
        let field: Field = persist(PATIENCE, |_| self.ask(target, "inspectField", json!({}))).await?;
        let target = &Target { r#ref: field.r#ref.clone(), ..target.clone() };
        let revealed = secrets.reveal(written, &field.origin).await?;
        let mut text = revealed.clone().unwrap_or_else(|| written.replace("\r\n", "\n"));
        if field.kind == Kind::Slider {
            return self.slide(target, &text).await.map(|value| Some(value.into()));
        }
        if field.kind == Kind::Line {
            text = text.trim_end_matches('\n').replace('\n', " ");
        }
        let focused = self.enter_field(target, text.chars().count()).await?;
        if field.kind == Kind::Direct {
            text = self.call(&target.frame, "setValue", json!({"value": text})).await?;
        } else if revealed.is_some() {
            self.call::<()>(&target.frame, "typeSecret", json!({"text": text, "origin": field.origin})).await?;
        } else {
            self.type_into(target, &field, &focused, &text).await?;
        }
        let mut held = self.read_back(target, watch).await?;
        let is_date =
            field.kind == Kind::Line && revealed.is_none() && date_or_time(&text).is_some_and(|parts| parts.len() == 3);
        let mut is_lost = held.as_ref().is_some_and(|held| !holds(&text, &held.value));
        if is_date && is_lost {
            // A date field that moves on to its next part by itself is thrown by the separators.
            let digits = text.replace(|character: char| !character.is_ascii_digit(), "");
            self.call::<()>(&target.frame, "focusBox", json!({"index": 0})).await?;
            self.type_into(target, &field, &Focused { empty: false, ..focused }, &digits).await?;
            let retried = self.read_back(target, watch).await?;
            // Bare digits are not the date that was asked for.
            is_lost = retried.as_ref().is_some_and(|held| held.value == digits || !holds(&text, &held.value));
            held = retried;
        }
        match held {
            Some(held) if is_lost => {
                let shown =
                    if held.concealed { "something else".into() } else { format!("{:?}", clip(&held.value, 200)) };
                Err(Error::conflict("value_not_set", format!("the field did not keep the value; it now holds {shown}")))
            }
            held => Ok(held.filter(|held| !held.concealed).map(|held| clip(&held.value, 2000).into())),
        }
    }

    async fn read_back(&self, target: &Target, watch: &mut Watch) -> Result<Option<Held>> {
        self.lift_guard(&target.frame).await?;
        self.settle(watch, true).await?;
        // A field that sends itself when it is complete, as code boxes do, leaves nothing to read.
        unless_gone(self.call(&target.frame, "filledValue", ()).await)
    }

    /// Focuses a field that a person could reach. One that takes the focus only by a click is clicked.
    async fn enter_field(&self, target: &Target, length: usize) -> Result<Focused> {
        persist(PATIENCE, |attempt| async move {
            match self.aim(target, true, attempt).await {
                // The suggestions of the field before this one close when the focus moves.
                Err(error) if error.code == "covered" && attempt == 0 => {
                    self.call::<()>(&target.frame, "blurFocused", ()).await?;
                    return Err(error);
                }
                aimed => aimed?,
            };
            match self.ask(target, "beginFill", json!({"length": length})).await {
                Err(error) if error.code == "not_focusable" && attempt == 0 => {
                    self.click(target, Click::PLAIN).await.and(Err(error))
                }
                begun => begun,
            }
        })
        .await
    }

    async fn type_into(&self, target: &Target, field: &Field, focused: &Focused, text: &str) -> Result<()> {
        let tab = top_of(&target.frame);
        if focused.boxes > 1 {
            for index in (0..focused.boxes).filter(|_| text.is_empty()) {
                self.call::<()>(&target.frame, "focusBox", json!({"index": index})).await?;
                self.press_named(tab, "Backspace").await?;
            }
            for (index, character) in text.chars().filter(|c| !matches!(c, ' ' | '-')).take(focused.boxes).enumerate() {
                self.call::<()>(&target.frame, "focusBox", json!({"index": index})).await?;
                self.type_text(tab, &character.to_string()).await?;
            }
            return Ok(());
        }
        if field.kind == Kind::Editor {
            // An editor keeps its own idea of the selection, which it takes from keys.
            self.press_named(tab, "Control+a").await?;
        }
        if !focused.empty {
            self.press_named(tab, "Backspace").await?;
        }
        match field.kind {
            // Typed key by key, "1. " or "*" would set off an editor's shortcuts, and Enter might send a message.
            Kind::Editor if !text.is_empty() => self.insert_text(tab, text).await,
            _ => self.type_text(tab, text).await,
        }
    }

    /// Moves an ARIA slider with the arrow keys until it shows the number.
    async fn slide(&self, target: &Target, text: &str) -> Result<String> {
        let wanted: f64 =
            text.trim().parse().map_err(|_| Error::conflict("invalid_value", "a slider takes a number"))?;
        persist(PATIENCE, |attempt| self.aim(target, true, attempt)).await?;
        self.ask::<()>(target, "takeFocus", json!({})).await?;
        let mut visited = Vec::new();
        while let Some(now) = self.ask::<Option<f64>>(target, "sliderValue", json!({})).await? {
            if now == wanted {
                return Ok(now.to_string());
            }
            if visited.iter().filter(|earlier| **earlier == now).count() > 2 {
                break;
            }
            if visited.last() == Some(&now) {
                self.call::<()>(&target.frame, "drawn", ()).await?;
            } else {
                self.press_named(top_of(&target.frame), if now < wanted { "ArrowRight" } else { "ArrowLeft" }).await?;
            }
            visited.push(now);
        }
        let reached = visited.last().map_or_else(|| "it shows no value".into(), |value| format!("it is at {value}"));
        Err(Error::conflict("value_not_set", format!("the slider does not stop at {wanted}; {reached}")))
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn reformatting_is_fine_and_losing_is_not() {
        for (wanted, shown) in [
            ("5551234567", "(555) 123-4567"),
            ("555-123-4567", "+1 (555) 123 4567"),
            ("4242424242424242", "4242 4242 4242 4242"),
            ("1249.5", "$1,249.50"),
            ("12", "12.00"),
            ("ab12cd", "AB12 CD"),
            ("1231", "12/31"),
            ("9:30", "09:30"),
            ("2027-03-04", "04.03.2027"),
            ("4/3/2027", "04/03/2027"),
            ("one\ntwo", "one\n\ntwo"),
            ("", "(___) ___-____"),
        ] {
            assert!(holds(wanted, shown), "{wanted:?} as {shown:?}");
        }
        for (wanted, shown) in [
            ("東京都1-2-3", "1-2-3"),
            ("abcdef", "abcd"),
            ("1249.5", "12495"),
            ("1250", "12.50"),
            ("12,50", "1250"),
            ("$12.50", "1250"),
            ("-5", "5"),
            ("2027-03-04", "20/27/0304"),
            ("1.05", "1.5"),
            ("31/02/2027", "28/02/2027"),
            ("ada@example.com", "adaexamplecom"),
            ("01234", "1234"),
            ("new", "oldnew"),
            ("hi 😀", "hi"),
            ("", "old"),
            ("x", ""),
        ] {
            assert!(!holds(wanted, shown), "{wanted:?} as {shown:?}");
        }
    }
}
