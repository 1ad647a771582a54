//! The body of a request as a client sends it, which is not always JSON.
//!
//! The Azure CLI puts the text of the template, comments and all, under a key that has no quotes.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::Value as Json;

use crate::document::{Document, SyntaxError};

/// A request's body, with its inline template taken out.
#[derive(Clone, Debug)]
pub struct RequestBody {
    /// All but `properties.template`, which is null.
    pub json: Json,
    /// The template as it was written, so that an error has the line that it has in the user's file.
    pub template: Option<Document>,
}

impl RequestBody {
    /// Reads the `text` of a body.
    pub fn parse(text: &str) -> Result<RequestBody, SyntaxError> {
        let Some((key, value)) = find_template(text) else {
            return Ok(RequestBody { json: Document::parse("", text)?.to_json(), template: None });
        };
        let rest = [&text[..key], r#""template":null"#, &text[value.end..]].concat();
        Ok(RequestBody {
            json: Document::parse("", rest)?.to_json(),
            template: Some(Document::parse("template.json", &text[value])?),
        })
    }
}

/// Where the key `properties.template` starts, and all between its colon and the end of its object.
fn find_template(text: &str) -> Option<(usize, Range<usize>)> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut depth, mut is_in_properties) = (0_usize, false);
    let (mut word, mut found) = (None, None);
    loop {
        let token = scanner.scan().ok()??;
        match &token {
            Token::CommentLine(_) | Token::CommentBlock(_) => continue,
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.checked_sub(1)?,
            Token::Colon if depth == 1 => {
                is_in_properties = matches!(word, Some(("properties", _)))
            }
            Token::Colon if depth == 2 && is_in_properties => {
                let key = word.filter(|(word, _)| *word == "template");
                found = key.map(|(_, start)| (start, scanner.token_end()));
            }
            _ => {}
        }
        if let (Token::CloseBrace, 2, Some((key, start))) = (&token, depth, found) {
            return Some((key, start..scanner.token_end()));
        }
        let written = text[scanner.token_start()..scanner.token_end()].trim_matches('"');
        let known =
            ["properties", "template"].into_iter().find(|it| it.eq_ignore_ascii_case(written));
        word = known.map(|known| (known, scanner.token_start()));
        found = found.filter(|_| depth >= 2);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_template_keeps_its_text_with_or_without_quotes_around_its_key() {
        let template = "// top\n{\n\"a\": {\"template\": {}}, /* } */ \"b\": \"two\nlines\",}";
        for key in ["template", "\"Template\""] {
            let text = format!(
                r#"{{"tags": {{"template": {{}}}}, "properties": {{"parameters": {{"template": {{}}}}, {key}:{template}}}}}"#
            );
            let body = RequestBody::parse(&text).unwrap();
            assert_eq!(body.template.unwrap().text(), template);
            assert_eq!(
                body.json["properties"],
                json!({"parameters": {"template": {}}, "template": null})
            );
        }
    }

    #[test]
    fn a_template_that_is_no_object_stays_in_the_body() {
        let body = RequestBody::parse(r#"{"properties": {"template": 1, "a": {}}}"#).unwrap();
        assert!(body.template.is_none() && body.json["properties"]["template"] == 1);
    }
}
