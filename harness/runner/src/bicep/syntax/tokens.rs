//! Bicep's text as a tree of tokens: brackets and strings hold the tokens inside them.

use std::ops::Range;

/// The most brackets and strings inside one another.
const DEPTH: usize = 200;

/// The marks of more than one character, each before those that it starts with.
const LONG_MARKS: [&str; 12] =
    ["...", "=>", "==", "!=", "<=", ">=", "=~", "!~", "&&", "||", "??", "::"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    /// Its bytes in the file.
    pub(crate) span: Range<usize>,
    /// Whether a line ends between the token before and this one.
    pub(crate) starts_line: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A name, a keyword or a number.
    Word(String),
    /// An operator or punctuation.
    Mark(String),
    /// A string: its pieces with their escapes undone, and the `${…}` between each two.
    Text { pieces: Vec<String>, holes: Vec<Vec<Token>> },
    /// An opening bracket, and all up to the one that closes it.
    Group(char, Vec<Token>),
}

impl Token {
    pub(crate) fn word(&self) -> Option<&str> {
        if let Kind::Word(word) = &self.kind { Some(word) } else { None }
    }

    pub(crate) fn mark(&self) -> Option<&str> {
        if let Kind::Mark(mark) = &self.kind { Some(mark) } else { None }
    }

    /// Whether it is this word or this mark.
    pub(crate) fn is(&self, text: &str) -> bool {
        self.word().or(self.mark()) == Some(text)
    }

    /// The value of a string that has no `${…}`.
    pub(crate) fn literal(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text { pieces, holes } if holes.is_empty() => pieces.first().map(String::as_str),
            _ => None,
        }
    }

    /// What stands inside, if it is a group that opens with `bracket`.
    pub(crate) fn inside(&self, bracket: char) -> Option<&[Token]> {
        match &self.kind {
            Kind::Group(opening, tokens) if *opening == bracket => Some(tokens),
            _ => None,
        }
    }
}

/// The tokens of a file, unless a bracket, a string or a comment is not closed.
pub(crate) fn tokens(text: &str) -> Option<Vec<Token>> {
    Scanner { text, at: 0 }.until(None, 0)
}

/// Calls `visit` with the tokens from each one to the end of its brackets, at every depth.
pub(crate) fn walk<'a>(tokens: &'a [Token], visit: &mut impl FnMut(&'a [Token])) {
    for (index, token) in tokens.iter().enumerate() {
        visit(&tokens[index..]);
        match &token.kind {
            Kind::Group(_, inner) => walk(inner, visit),
            Kind::Text { holes, .. } => holes.iter().for_each(|hole| walk(hole, visit)),
            Kind::Word(_) | Kind::Mark(_) => {}
        }
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    /// The tokens up to the bracket `end`, which is passed, or up to the end of the text.
    fn until(&mut self, end: Option<char>, depth: usize) -> Option<Vec<Token>> {
        if depth > DEPTH {
            return None;
        }
        let mut tokens = Vec::new();
        loop {
            let starts_line = self.skip_blanks()?;
            let (start, next) = (self.at, self.rest().chars().next());
            if next.is_none_or(|next| matches!(next, ')' | ']' | '}')) {
                self.next();
                return (next == end).then_some(tokens);
            }
            let kind = self.token(depth)?;
            tokens.push(Token { kind, span: start..self.at, starts_line });
        }
    }

    fn token(&mut self, depth: usize) -> Option<Kind> {
        let rest = self.rest();
        let dollars = rest.len() - rest.trim_start_matches('$').len();
        if rest[dollars..].starts_with("'''") {
            self.at += dollars + 3;
            return self.long_text(dollars, depth);
        }
        let word = rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let word = &rest[..word.unwrap_or(rest.len())];
        if !word.is_empty() {
            self.at += word.len();
            return Some(Kind::Word(word.into()));
        }
        // Dollars that open no string are taken at once, or each would count the others again.
        let mark = LONG_MARKS.into_iter().find(|mark| rest.starts_with(mark));
        if let Some(mark) = mark.or((dollars > 0).then(|| &rest[..dollars])) {
            self.at += mark.len();
            return Some(Kind::Mark(mark.into()));
        }
        Some(match self.next()? {
            '\'' => self.text(depth)?,
            '(' => Kind::Group('(', self.until(Some(')'), depth + 1)?),
            '[' => Kind::Group('[', self.until(Some(']'), depth + 1)?),
            '{' => Kind::Group('{', self.until(Some('}'), depth + 1)?),
            mark => Kind::Mark(mark.into()),
        })
    }

    /// Passes spaces, comments and `#` directives, and says whether a line ended outside a comment.
    fn skip_blanks(&mut self) -> Option<bool> {
        let mut ends_line = false;
        loop {
            let rest = self.rest();
            self.at += match rest.chars().next() {
                Some(blank) if blank.is_whitespace() => {
                    ends_line |= blank == '\n';
                    blank.len_utf8()
                }
                _ if rest.starts_with("//") || rest.starts_with('#') => {
                    rest.find('\n').unwrap_or(rest.len())
                }
                _ if rest.starts_with("/*") => rest[2..].find("*/")? + 4,
                _ => return Some(ends_line),
            };
        }
    }

    /// The rest of a string on one line.
    fn text(&mut self, depth: usize) -> Option<Kind> {
        let (mut pieces, mut holes) = (vec![String::new()], Vec::new());
        loop {
            let letter = match self.next()? {
                '\'' => return Some(Kind::Text { pieces, holes }),
                '\n' => return None,
                '$' if self.take("{") => {
                    holes.push(self.until(Some('}'), depth + 1)?);
                    pieces.push(String::new());
                    continue;
                }
                '\\' => self.escape()?,
                letter => letter,
            };
            pieces.last_mut()?.push(letter);
        }
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'u' if self.take("{") => {
                let (digits, _) = self.rest().split_once('}')?;
                self.at += digits.len() + 1;
                let code = u32::from_str_radix(digits, 16).ok()?;
                char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            letter => letter,
        })
    }

    /// The rest of a string in triple quotes. So many `dollars` before a brace open a hole in it.
    fn long_text(&mut self, dollars: usize, depth: usize) -> Option<Kind> {
        let (mut pieces, mut holes) = (vec![String::new()], Vec::new());
        let opening = "$".repeat(dollars) + "{";
        self.take("\n");
        loop {
            // Of more than three quotes, the last three close it.
            if !self.rest().starts_with("''''") && self.take("'''") {
                return Some(Kind::Text { pieces, holes });
            }
            if dollars > 0 && self.take(&opening) {
                holes.push(self.until(Some('}'), depth + 1)?);
                pieces.push(String::new());
            } else {
                pieces.last_mut()?.push(self.next()?);
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|letter| self.at += letter.len_utf8())
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest().starts_with(text).then(|| self.at += text.len()).is_some()
    }
}
