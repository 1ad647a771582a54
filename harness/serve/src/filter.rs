//! The `$filter` of a list: comparisons joined by `and` and `or`, with no brackets around them.

use armrepro_arm::id;
use armrepro_arm::name::{fold, member, same};
use serde_json::Value as Json;

/// An item fits if it passes all tests of one of the alternatives.
#[derive(Debug)]
pub(crate) struct Filter(Vec<Vec<FilterTest>>);

#[derive(Debug)]
enum FilterTest {
    /// The item lies at the list's own scope, and not beneath it.
    AtScope,
    /// A field in lower case, and a folded text.
    Compare(String, FilterOperator, String),
}

#[derive(Clone, Copy, Debug)]
enum FilterOperator {
    Equal,
    NotEqual,
    StartsWith,
    Contains,
}

#[derive(Debug)]
enum FilterToken {
    Word(String),
    Text(String),
}

impl Filter {
    /// Nothing if `text` uses more of OData than this.
    pub(crate) fn parse(text: &str) -> Option<Filter> {
        let tokens = tokens(text)?;
        let is = |wanted| move |token: &FilterToken| matches!(token, FilterToken::Word(word) if word == wanted);
        let all_of = |part: &[FilterToken]| part.split(is("and")).map(test).collect();
        if tokens.is_empty() {
            return Some(Filter(vec![Vec::new()]));
        }
        tokens.split(is("or")).map(all_of).collect::<Option<_>>().map(Filter)
    }

    /// Whether `item` belongs in the list of the scope or resource `owner`.
    pub(crate) fn fits(&self, item: &Json, owner: &str) -> bool {
        let id = item["id"].as_str().unwrap_or_default();
        let passes = |test: &FilterTest, tag: Option<(&String, &Json)>| match test {
            FilterTest::AtScope => id::split(id).is_some_and(|(own, _)| id::is_within(owner, own)),
            FilterTest::Compare(field, comparison, wanted) => {
                let found = match &**field {
                    "resourcegroup" => id::resource_group(id),
                    "resourcetype" => item["type"].as_str(),
                    "tagname" => tag.map(|(name, _)| name.as_str()),
                    "tagvalue" => tag.and_then(|(_, value)| value.as_str()),
                    _ => (member(&item["properties"], field)
                        .filter(|_| !matches!(&**field, "name" | "location")))
                    .or_else(|| member(item, field))
                    .and_then(Json::as_str),
                };
                let is_location = same(field, "location");
                let plain =
                    |text: &str| if is_location { fold(text).replace(' ', "") } else { fold(text) };
                comparison.holds(&plain(found.unwrap_or_default()), &plain(wanted))
            }
        };
        // A tag's name and value must be those of one tag.
        let mut tags = item["tags"].as_object().into_iter().flatten().map(Some).chain([None]);
        tags.any(|tag| self.0.iter().any(|all| all.iter().all(|test| passes(test, tag))))
    }
}

impl FilterOperator {
    fn holds(self, found: &str, wanted: &str) -> bool {
        match self {
            FilterOperator::Equal => found == wanted,
            FilterOperator::NotEqual => found != wanted,
            FilterOperator::StartsWith => found.starts_with(wanted),
            FilterOperator::Contains => found.contains(wanted),
        }
    }
}

fn test(tokens: &[FilterToken]) -> Option<FilterTest> {
    use FilterToken::{Text, Word};
    let (field, comparison, text) = match tokens {
        [Word(function)] if function == "atscope()" => return Some(FilterTest::AtScope),
        [Word(field), Word(operator), Text(text)] if operator == "eq" => {
            (&**field, FilterOperator::Equal, text)
        }
        [Word(field), Word(operator), Text(text)] if operator == "ne" => {
            (&**field, FilterOperator::NotEqual, text)
        }
        [Word(call), Text(text), Word(end)] if end == ")" => {
            (call.strip_prefix("startswith(")?, FilterOperator::StartsWith, text)
        }
        [Word(call), Text(text), Word(end)] if call == "substringof(" => {
            (end.strip_suffix(')')?, FilterOperator::Contains, text)
        }
        _ => return None,
    };
    field
        .chars()
        .all(char::is_alphabetic)
        .then(|| FilterTest::Compare(field.into(), comparison, text.clone()))
}

/// Words in lower case, and the texts between quotes, in which two quotes stand for one.
fn tokens(filter: &str) -> Option<Vec<FilterToken>> {
    let (mut tokens, mut pieces) = (Vec::new(), filter.split('\'').peekable());
    while let Some(outside) = pieces.next() {
        let words = outside.split([' ', ',']).filter(|word| !word.is_empty());
        tokens.extend(words.map(|word| FilterToken::Word(word.to_lowercase())));
        let Some(inside) = pieces.next() else { break };
        pieces.peek()?;
        match tokens.last_mut() {
            Some(FilterToken::Text(text)) if outside.is_empty() => text.extend(["'", inside]),
            _ => tokens.push(FilterToken::Text(inside.into())),
        }
    }
    Some(tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fits(filter: &str) -> Option<bool> {
        let item = json!({
            "id": "/subscriptions/s/resourceGroups/g/providers/A.B/c/it's", "name": "it's", "type": "A.B/c",
            "location": "westeurope", "tags": {"a": "1", "b": "2"}, "properties": {"provisioningState": "Failed"},
        });
        Some(Filter::parse(filter)?.fits(&item, "/subscriptions/s"))
    }

    #[test]
    fn the_filters_of_the_azure_cli_are_understood() {
        for filter in [
            "",
            "resourceGroup eq 'G' and name eq 'it''s' and location eq 'West Europe'",
            "resourceType eq 'x' or provisioningState eq 'Failed'",
            "tagname eq 'b' and tagvalue eq '2'",
            "startswith(tagname, 'a') and substringof('t', name)",
        ] {
            assert_eq!(fits(filter), Some(true), "{filter}");
        }
        for filter in [
            "tagname eq 'a' and tagvalue eq '2'",
            "name ne 'it''s'",
            "atScope()",
            "name eq 'a or b'",
        ] {
            assert_eq!(fits(filter), Some(false), "{filter}");
        }
    }

    #[test]
    fn any_other_is_not_guessed_at() {
        for filter in
            ["name gt 'a'", "name eq 'a", "(name eq 'a')", "assignedTo('a')", "name eq 'a' and"]
        {
            assert_eq!(fits(filter), None, "{filter}");
        }
    }
}
