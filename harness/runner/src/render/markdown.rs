//! Users' text as plain text in Markdown.

use crate::terminal::plain;

/// Text for one line or one table cell, in which nothing is markup.
pub(crate) fn text(text: &str) -> String {
    let mut escaped = String::new();
    for letter in plain(text).chars() {
        if r"\`*_[]<>|&~$#@!".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// `label` as a link if `address` is an `http` or `https` one, and else as text.
pub(crate) fn link(label: &str, address: Option<&str>) -> String {
    let is_web = |address: &&str| {
        (address.starts_with("https://") || address.starts_with("http://"))
            && address
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !br#"<>()|\`""#.contains(&byte))
    };
    match address.filter(is_web) {
        Some(address) => format!("[{}]({address})", text(label)),
        None => text(label),
    }
}
