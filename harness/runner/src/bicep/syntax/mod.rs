//! The outline of a Bicep file: its declarations, and the objects, arrays and loops in them.
//!
//! Expressions and types are left as tokens. So syntax that a later Bicep adds does no harm, as
//! long as its brackets and strings are closed as today's are.

#[cfg(test)]
mod tests;
mod tokens;

use std::ops::Range;

pub(crate) use tokens::{Kind, Token, tokens, walk};

/// A statement, such as `param size int = 1`, or a resource inside another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration<'a> {
    /// From its keyword to its end. There is at least one.
    pub(crate) tokens: &'a [Token],
    /// The tokens of all its decorators.
    pub(crate) decorators: &'a [Token],
}

/// The declarations among `tokens`, which are a file or the inside of a resource's body.
pub(crate) fn declarations(tokens: &[Token]) -> Vec<Declaration<'_>> {
    let (mut found, mut decorated) = (Vec::new(), None);
    for item in item_ranges(tokens) {
        let start = *decorated.get_or_insert(item.start);
        if !tokens[item.start].is("@") {
            let decorators = &tokens[start..item.start];
            found.push(Declaration { tokens: &tokens[item], decorators });
            decorated = None;
        }
    }
    found
}

impl<'a> Declaration<'a> {
    pub(crate) fn keyword(&self) -> &'a str {
        self.tokens[0].word().unwrap_or_default()
    }

    pub(crate) fn name(&self) -> &'a str {
        self.tokens.get(1).and_then(Token::word).unwrap_or_default()
    }

    /// Its keyword and its name, which stand for the whole.
    pub(crate) fn head(&self) -> &'a [Token] {
        &self.tokens[..self.tokens.len().min(2)]
    }

    /// What stands before its `=`.
    fn signature(&self) -> &'a [Token] {
        self.tokens.split(|token| token.is("=")).next().unwrap_or_default()
    }

    /// What stands after its `=`.
    pub(crate) fn value(&self) -> &'a [Token] {
        self.tokens.get(self.signature().len() + 1..).unwrap_or_default()
    }

    /// The string that names a resource's type, or the file of a module, an import or a `using`.
    pub(crate) fn target(&self) -> Option<&'a str> {
        self.signature().iter().find_map(Token::literal)
    }

    pub(crate) fn is_existing(&self) -> bool {
        self.signature().iter().skip(3).any(|token| token.is("existing"))
    }

    pub(crate) fn has_decorator(&self, name: &str) -> bool {
        self.decorators.iter().any(|token| token.is(name))
    }

    /// The parts of a resource or a module.
    pub(crate) fn body(&self) -> Body<'a> {
        let (repeat, rest) = match shape(self.value()) {
            Shape::Loop { head, body } => (Some(head), body),
            _ => (None, self.value()),
        };
        let condition = rest.get(..2).filter(|start| start[0].is("if"));
        let inside = rest.last().and_then(|last| last.inside('{')).unwrap_or_default();
        Body { repeat, condition, inside }
    }
}

/// What follows the `=` of a resource or a module.
pub(crate) struct Body<'a> {
    /// Its `for … in …`.
    pub(crate) repeat: Option<&'a [Token]>,
    /// Its `if (…)`.
    pub(crate) condition: Option<&'a [Token]>,
    /// What stands between its braces.
    inside: &'a [Token],
}

impl<'a> Body<'a> {
    pub(crate) fn members(&self) -> Vec<Member<'a>> {
        members(self.inside)
    }

    /// The resources that are declared inside it.
    pub(crate) fn children(&self) -> Vec<Declaration<'a>> {
        let mut found = declarations(self.inside);
        found.retain(|it| it.keyword() == "resource" && !it.name().is_empty());
        found
    }
}

/// A value, as far as the compiled JSON keeps its form.
pub(crate) enum Shape<'a> {
    Object(Vec<Member<'a>>),
    Array(Vec<&'a [Token]>),
    Loop {
        head: &'a [Token],
        body: &'a [Token],
    },
    /// Any other expression.
    Other(&'a [Token]),
}

/// `key: value` in an object, or a spread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member<'a> {
    /// Absent if it is computed.
    pub(crate) key: Option<&'a str>,
    pub(crate) tokens: &'a [Token],
    pub(crate) value: &'a [Token],
}

/// The shape of a value, without the parentheses and the `any()` around it.
pub(crate) fn shape(value: &[Token]) -> Shape<'_> {
    let Some((last, before)) = value.split_last() else { return Shape::Other(value) };
    let is_any = |name: &[&str]| {
        before.iter().map(|it| it.word().or(it.mark())).eq(name.iter().copied().map(Some))
    };
    match &last.kind {
        Kind::Group('(', inner)
            if is_any(&[]) || is_any(&["any"]) || is_any(&["sys", ".", "any"]) =>
        {
            shape(inner)
        }
        Kind::Group('{', inner) if before.is_empty() => Shape::Object(members(inner)),
        Kind::Group('[', inner) if before.is_empty() => match loop_colon(inner) {
            Some(colon) => Shape::Loop { head: &inner[..colon], body: &inner[colon + 1..] },
            None => Shape::Array(items(inner)),
        },
        _ => Shape::Other(value),
    }
}

/// The member with this key.
pub(crate) fn member<'a>(members: &[Member<'a>], key: &str) -> Option<Member<'a>> {
    members.iter().find(|member| member.key == Some(key)).copied()
}

/// The parts of `tokens` between commas and line ends. None is empty.
pub(crate) fn items(tokens: &[Token]) -> Vec<&[Token]> {
    item_ranges(tokens).into_iter().map(|item| &tokens[item]).collect()
}

/// The bytes from the first of `tokens` to the last.
pub(crate) fn span(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.span.start..tokens.last()?.span.end)
}

fn members(inside: &[Token]) -> Vec<Member<'_>> {
    let members = items(inside).into_iter().filter_map(|tokens| match tokens {
        [key, colon, value @ ..] if colon.is(":") => {
            Some(Member { key: key.word().or(key.literal()), tokens, value })
        }
        [spread, value @ ..] if spread.is("...") => Some(Member { key: None, tokens, value }),
        _ => None,
    });
    members.collect()
}

/// The index of the colon in `for … in …: …`, which is the first that no `?` has claimed.
fn loop_colon(inside: &[Token]) -> Option<usize> {
    inside.get(..3).filter(|start| start[0].is("for") && start[2].is("in"))?;
    let mut open = 0;
    (3..inside.len()).find(|&index| {
        open += i32::from(inside[index].is("?") && !inside[index - 1].is("."));
        open -= i32::from(inside[index].is(":"));
        open < 0
    })
}

fn item_ranges(tokens: &[Token]) -> Vec<Range<usize>> {
    let (mut items, mut start) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        if token.is(",") {
            items.push(start..index);
            start = index + 1;
        } else if token.starts_line && !continues(&tokens[start..index], &tokens[index..]) {
            items.push(start..index);
            start = index;
        }
    }
    items.push(start..tokens.len());
    items.retain(|item| !item.is_empty());
    items
}

/// Whether the line that `after` starts belongs to the item that `before` has begun.
fn continues(before: &[Token], after: &[Token]) -> bool {
    if let Some(mark) = after[0].mark()
        && !["!", "-", "..."].contains(&mark)
    {
        return mark != "@";
    }
    match before {
        [.., keyword, condition] if keyword.is("if") && condition.inside('(').is_some() => true,
        // A type may end in `?`, and then a declaration follows.
        [keyword, name, rest @ .., last] if last.is("?") && name.word().is_some() => {
            !keyword.is("type") && rest.iter().any(|token| token.is("=") || token.is("=>"))
        }
        [.., last] => last.mark().is_some_and(|mark| !["!", ">"].contains(&mark)),
        [] => false,
    }
}
