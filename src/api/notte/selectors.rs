//! Playwright's selectors and Notte's form fields, as our selectors.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A string from JavaScript, or Python's object of alternatives.
pub fn translate(selector: &Value) -> Option<String> {
    let field = |name: &str| selector[name].as_str().filter(|text| !text.is_empty());
    let written = selector.as_str().or(field("playwright_selector")).or(field("css_selector")).map(str::to_owned);
    let written =
        written.or(field("xpath_selector").map(|path| format!("xpath={path}"))).filter(|text| !text.is_empty())?;
    Some(written.split(" >> ").map(translate_part).collect::<Vec<_>>().join(" >> "))
}

fn translate_part(part: &str) -> String {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r"(?:internal:)?role=(?<role>\w+)\[name=|internal:(?<kind>text|label)=|internal:(?:attr|testid)=\[(?<attribute>[\w-]+)=";
        Regex::new(&format!(r#"^(?:{forms})(?<name>"(?:[^"\\]|\\.)*"|'[^']*')(?<flag>[is]?)\]?$"#)).unwrap()
    });
    let ours = |found: Captures| {
        let name = serde_json::from_str(&found["name"]).unwrap_or_else(|_| found["name"].trim_matches('\'').to_owned());
        match (found.name("role").or(found.name("kind")), found.name("attribute")) {
            (Some(form), _) if &found["flag"] == "s" => format!("{}=\"{name}\"", form.as_str()),
            (Some(form), _) => format!("{}={name}", form.as_str()),
            (None, attribute) => format!(
                "[{}={}{}]",
                attribute.map_or("", |name| name.as_str()),
                &found["name"],
                &found["flag"].replace('s', "").replace('i', " i")
            ),
        }
    };
    match (NAMED.captures(part), part.strip_prefix('~'), part.trim_start_matches("internal:").strip_prefix("role=")) {
        (Some(found), ..) => ours(found),
        (None, Some(text), _) => format!("text={text}"),
        (None, None, Some(role)) => format!("{role}="),
        _ => part.into(),
    }
}

/// The field for one of `form_fill`'s keys, by its autocomplete token or by the names that forms use.
pub fn form_field(key: &str) -> String {
    let (token, others) = match key {
        "title" => ("honorific-prefix", ""),
        "first_name" => ("given-name", "firstname fname"),
        "middle_name" => ("additional-name", "middlename"),
        "last_name" => ("family-name", "lastname lname surname"),
        "full_name" => ("name", "fullname name"),
        "phone" => ("tel", "telephone mobile"),
        "company" => ("organization", "organization"),
        "address1" => ("address-line1", "address street"),
        "address2" => ("address-line2", ""),
        "address3" => ("address-line3", ""),
        "city" => ("address-level2", "town"),
        "state" => ("address-level1", "region province"),
        "postal_code" => ("postal-code", "zip zipcode postcode"),
        "cc_name" => ("cc-name", "cardname cardholder"),
        "cc_number" => ("cc-number", "cardnumber card_number"),
        "cc_exp" => ("cc-exp", "expiry expiration"),
        "cc_cvv" => ("cc-csc", "cvv cvc"),
        "current_password" | "password" => ("current-password", "password"),
        "totp" => ("one-time-code", "otp code"),
        "username" => ("username", "user login"),
        other => (other, ""),
    };
    let dashed = key.replace('_', "-");
    let names = others
        .split_whitespace()
        .chain([key, &dashed])
        .map(Value::from)
        .map(|name| format!("[name={name} i], [id={name} i]"));
    let by_type = matches!(token, "email" | "tel" | "current-password")
        .then(|| format!("[type={}]", token.trim_start_matches("current-")));
    let ways: Vec<String> = [format!("[autocomplete~={}]", Value::from(token.replace('_', "-")))]
        .into_iter()
        .chain(names)
        .chain(by_type)
        .collect();
    format!(":is(input, select, textarea):is({})", ways.join(", "))
}
