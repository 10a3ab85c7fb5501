//! Where a name's owner begins, by the Public Suffix List.
//!
//! The list is a very large inline function, which the compiler would copy into every caller.

/// `example.co.uk` for `www.example.co.uk`.
#[inline(never)]
pub fn registrable_domain(name: &str) -> Option<&str> {
    psl::domain_str(name)
}

/// Whether anyone can register a name under this one, as under `co.uk` or `github.io`.
#[inline(never)]
pub fn is_public_suffix(name: &str) -> bool {
    psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known() && suffix == name)
}
