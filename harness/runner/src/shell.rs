//! Command lines that a person can paste into the shell of this system.

/// The rules by which a shell splits a line into words.
#[derive(Clone, Copy)]
enum Shell {
    Posix,
    /// PowerShell, and also `cmd` as long as no word has a character that either expands.
    Windows,
}

const NATIVE: Shell = if cfg!(windows) { Shell::Windows } else { Shell::Posix };

/// A command line in which each word stays one word.
pub(crate) fn shell<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    NATIVE.join(words)
}

/// `command`, run with an environment variable set.
pub(crate) fn with_variable(name: &str, value: &str, command: &str) -> String {
    NATIVE.with_variable(name, value, command)
}

impl Shell {
    fn join<'a>(self, words: impl IntoIterator<Item = &'a str>) -> String {
        match self {
            Shell::Posix => shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default(),
            Shell::Windows => Vec::from_iter(words.into_iter().map(windows_word)).join(" "),
        }
    }

    fn with_variable(self, name: &str, value: &str, command: &str) -> String {
        match self {
            Shell::Posix => format!("{name}={} {command}", self.join([value])),
            Shell::Windows => format!("$env:{name}={}; {command}", powershell_literal(value)),
        }
    }
}

fn windows_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"-_./\:".contains(letter);
    // PowerShell cuts a word such as `-a.b` in two.
    let is_cut = word.starts_with('-') && word.contains(['.', ':']);
    if !word.is_empty() && word.chars().all(is_plain) && !is_cut {
        word.into()
    } else if word.contains(['$', '`', '"', '“', '”', '„']) || word.ends_with('\\') {
        powershell_literal(word)
    } else {
        format!("\"{word}\"")
    }
}

/// PowerShell takes typographic quotes for plain ones, and a doubled quote for itself.
fn powershell_literal(text: &str) -> String {
    let times = |letter| if "'‘’‚‛".contains(letter) { 2 } else { 1 };
    let letters = text.chars().flat_map(|letter| std::iter::repeat_n(letter, times(letter)));
    format!("'{}'", String::from_iter(letters))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_quotes() {
        let rows = [
            ("--profile", "--profile", "--profile"),
            (r"C:\cases\a", r#""C:\\cases\\a""#, r"C:\cases\a"),
            ("my cases", "'my cases'", r#""my cases""#),
            ("a&b,c;d", "'a&b,c;d'", r#""a&b,c;d""#),
            ("it's", r#""it's""#, r#""it's""#),
            ("$HOME", "'$HOME'", "'$HOME'"),
            ("-a.b", "-a.b", r#""-a.b""#),
            ("", "''", r#""""#),
        ];
        for (word, posix, windows) in rows {
            assert_eq!([Shell::Posix.join([word]), Shell::Windows.join([word])], [posix, windows]);
        }
        assert_eq!(Shell::Windows.join(["$it's’"]), "'$it''s’’'");
    }

    #[test]
    fn each_shell_sets_a_variable_in_its_own_way() {
        assert_eq!(Shell::Posix.with_variable("A", "ideal", "run"), "A=ideal run");
        assert_eq!(Shell::Windows.with_variable("A", "ideal", "run"), "$env:A='ideal'; run");
    }
}
