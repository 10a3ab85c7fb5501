//! Writing to the terminal.

/// Standard output may be a pipe that its reader has closed, which is no reason to panic.
pub fn print(text: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{text:#}");
}

/// What pages and models write must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n' && character != '\t', " ")
}

pub fn tell(text: &str) {
    eprintln!("{}", printable(text));
}
