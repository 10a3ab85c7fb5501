//! Comparing texts by their words.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// The words of a text between single spaces, without case or punctuation. A number is one word with its sign.
pub fn canonical(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
        // An address is one word, and the signs of "C++", "A-" and "< 5" change what is said.
        let signed = r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|\b[a-z](?:\+\+?|[#-])\B|[≤≥]";
        Regex::new(&format!(r"{signed}|(?:\B-\p{{Sc}}?)?[0-9]+(?:[.,][0-9]+)*|[{unspaced}\p{{Sc}}\p{{So}}%]|[\p{{L}}\p{{M}}\p{{N}}--[0-9{unspaced}]]+")).unwrap()
    });
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:(<)|>) ?([0-9\p{Sc}])").unwrap());
    let text = crate::numbers::in_ascii_digits(text);
    let plain: String = text.nfkc().flat_map(char::to_lowercase).map(|c| if c == '−' { '-' } else { c }).collect();
    let plain = COMPARISON.replace_all(&plain, |found: &regex::Captures| {
        format!("{}{}", if found.get(1).is_some() { '≤' } else { '≥' }, &found[2])
    });
    WORD.find_iter(&plain).fold(" ".to_owned(), |words, word| words + word.as_str() + " ")
}
