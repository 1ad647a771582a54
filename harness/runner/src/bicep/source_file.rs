//! One file of a user's Bicep, and a place in it.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use super::syntax::{self, Declaration, Kind, Shape, Token};
use crate::location::Location;

/// The most variables that are followed from one to the next.
pub(super) const HOPS: usize = 16;

/// A `.bicep` or `.bicepparam` file, or a JSON template that one of them uses.
#[derive(Debug)]
pub(super) struct SourceFile {
    /// As [`full_path`] gives it.
    pub(super) path: PathBuf,
    /// With every line ending in `\n`.
    pub(super) text: String,
    /// Absent for JSON, and for Bicep whose brackets or strings are not closed.
    pub(super) tokens: Option<Vec<Token>>,
}

/// Some text in a source.
#[derive(Clone, Debug)]
pub(crate) struct SourcePlace<'a> {
    pub(super) file: &'a SourceFile,
    pub(crate) span: Range<usize>,
}

impl SourceFile {
    /// Bicep reads any bytes, so a comment in another encoding is no error here either.
    pub(super) fn new(path: PathBuf, bytes: &[u8]) -> SourceFile {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let tokens = if is_bicep(&path) { syntax::tokens(&text) } else { None };
        SourceFile { path, text, tokens }
    }

    pub(super) fn tokens(&self) -> &[Token] {
        self.tokens.as_deref().unwrap_or_default()
    }

    pub(super) fn declarations(&self) -> Vec<Declaration<'_>> {
        syntax::declarations(self.tokens())
    }

    /// Its declarations with this keyword.
    pub(super) fn all<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = Declaration<'a>> {
        self.declarations().into_iter().filter(move |it| it.keyword() == keyword)
    }

    pub(super) fn find(&self, keyword: &str, name: &str) -> Option<Declaration<'_>> {
        self.declarations().into_iter().find(|it| it.keyword() == keyword && it.name() == name)
    }

    /// The file that a path in this one means.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        full_path(&self.path.with_file_name(path))
    }

    pub(super) fn place(&self, tokens: &[Token]) -> Option<SourcePlace<'_>> {
        Some(SourcePlace { file: self, span: syntax::span(tokens)? })
    }

    /// The string that `value` is, if it is made of strings and this file's variables alone.
    pub(super) fn constant(&self, value: &[Token]) -> Option<String> {
        self.constant_within(value, &mut (HOPS * HOPS))
    }

    fn constant_within(&self, value: &[Token], budget: &mut usize) -> Option<String> {
        let Shape::Other([only]) = syntax::shape(self.followed(value, budget)?) else {
            return None;
        };
        let Kind::Text { pieces, holes } = &only.kind else { return None };
        let mut text = pieces.first()?.clone();
        for (hole, piece) in holes.iter().zip(&pieces[1..]) {
            text.extend([&self.constant_within(hole, budget)?, piece].map(String::as_str));
        }
        Some(text)
    }

    /// The value that `a` or `a.b` stands for. Variables may form a circle, so steps are counted.
    fn followed<'a>(&'a self, value: &'a [Token], budget: &mut usize) -> Option<&'a [Token]> {
        *budget = budget.checked_sub(1)?;
        match value {
            [name] if name.word().is_some() => {
                self.followed(self.find("var", name.word()?)?.value(), budget)
            }
            [base @ .., dot, key] if dot.is(".") => {
                let Shape::Object(members) = syntax::shape(self.followed(base, budget)?) else {
                    return None;
                };
                let is_plain = members.iter().all(|member| member.key.is_some());
                let member = syntax::member(&members, key.word()?).filter(|_| is_plain)?;
                self.followed(member.value, budget)
            }
            _ => Some(value),
        }
    }
}

impl SourcePlace<'_> {
    /// The text of its whole file.
    pub(crate) fn text(&self) -> &str {
        &self.file.text
    }

    pub(crate) fn location(&self) -> Location {
        let before = &self.file.text[..self.span.start];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let file = shown(&self.file.path).to_string_lossy().into_owned();
        Location { file, position: Some((before.split('\n').count(), column)) }
    }
}

/// Whether a file's name ends in `.extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Whether a file is a `.bicep` or a `.bicepparam`.
pub(crate) fn is_bicep(path: &Path) -> bool {
    has_extension(path, "bicep") || has_extension(path, "bicepparam")
}

/// The absolute path as Bicep works it out: `..` drops a part, whether or not that is a link.
pub(crate) fn full_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut full = PathBuf::new();
    // Bicep refuses Windows' `\\?\` paths.
    for part in dunce::simplified(&absolute).components() {
        match part {
            Component::ParentDir => drop(full.pop()),
            part => full.push(part),
        }
    }
    full
}

/// A path as messages give it: from the current folder, if it is below that.
pub(crate) fn shown(path: &Path) -> PathBuf {
    let full = full_path(path);
    full.strip_prefix(full_path(Path::new("."))).unwrap_or(&full).into()
}
