//! The secrets that a source's text shows, for where there is no compiled template to tell them.

use std::collections::BTreeSet;

use armrepro_engine::Secrets;
use serde_json::{Map, Value as Json};

use super::environment::Environment;
use super::source_file::{SourceFile, SourcePlace, has_extension};
use super::sources::Sources;
use super::syntax::{self, Declaration, Kind, Shape, Token};

/// Every text that goes into a secure parameter: literals, variables' values and `overrides`.
pub(super) fn of_sources(
    sources: &Sources,
    environment: &Environment,
    overrides: &Map<String, Json>,
) -> Secrets {
    let mut secrets = Secrets::default();
    let secure = sources.template().map(secure_parameters).unwrap_or_default();
    let overrides = overrides.iter().filter(|(name, _)| secure.contains(name.as_str()));
    overrides.for_each(|(_, value)| secrets.insert_json(value));
    for token in sources.files().flat_map(|file| secure_strings(sources, file)) {
        let Kind::Text { pieces, .. } = &token.kind else { continue };
        match token.literal().filter(|name| sources.variables.contains(*name)) {
            Some(name) => environment.get(name).iter().for_each(|value| secrets.insert(value)),
            None => pieces.iter().for_each(|piece| secrets.insert(piece)),
        }
    }
    secrets
}

/// How the file of `place` spells each string that is secure, or in which `is_secret` finds one.
pub(super) fn spellings(
    sources: &Sources,
    place: &SourcePlace<'_>,
    is_secret: impl Fn(&str) -> bool,
) -> Secrets {
    let mut strings = secure_strings(sources, place.file);
    strings.retain(|token| token.literal().is_none_or(|name| !sources.variables.contains(name)));
    syntax::walk(place.file.tokens(), &mut |tokens| {
        // What is spelt as it is meant, the run's own mask finds.
        if let Kind::Text { pieces, .. } = &tokens[0].kind
            && place.text()[tokens[0].span.clone()].contains(['\\', '\n'])
            && pieces
                .iter()
                .any(|piece| is_secret(piece) || is_secret(&piece.replace('\n', "\r\n")))
        {
            strings.push(&tokens[0]);
        }
    });
    let mut spellings = Secrets::default();
    for token in strings {
        let typed = place.text()[token.span.clone()].trim_start_matches('$').trim_matches('\'');
        // Line by line, so that the lines around it keep their numbers.
        typed.lines().for_each(|line| spellings.insert(line.trim()));
    }
    spellings
}

/// The strings in `file` that go into a secure parameter, directly or through variables.
fn secure_strings<'a>(sources: &'a Sources, file: &'a SourceFile) -> Vec<&'a Token> {
    let is_parameters = has_extension(&file.path, "bicepparam");
    let declaring = if is_parameters { sources.template() } else { Some(file) };
    let secure = declaring.map(secure_parameters).unwrap_or_default();
    let own = file.all("param").filter(|it| secure.contains(it.name()));
    let mut waiting: Vec<&[Token]> = own.map(|it| it.value()).collect();
    for module in file.all("module") {
        let secure = sources.target(file, module).map(secure_parameters).unwrap_or_default();
        let given = syntax::member(&module.body().members(), "params");
        if let Some(Shape::Object(members)) = given.map(|it| syntax::shape(it.value)) {
            let members =
                members.iter().filter(|it| it.key.is_some_and(|key| secure.contains(key)));
            waiting.extend(members.map(|member| member.value));
        }
    }
    let variables: Vec<Declaration<'_>> = file.all("var").collect();
    let (mut strings, mut followed) = (Vec::new(), BTreeSet::new());
    while let Some(value) = waiting.pop() {
        syntax::walk(value, &mut |tokens| match &tokens[0].kind {
            Kind::Text { .. } => strings.push(&tokens[0]),
            Kind::Word(name) if followed.insert(name) => {
                waiting
                    .extend(variables.iter().find(|it| it.name() == name).map(Declaration::value));
            }
            _ => {}
        });
    }
    strings
}

fn secure_parameters(file: &SourceFile) -> BTreeSet<&str> {
    file.all("param").filter(|it| it.has_decorator("secure")).map(|it| it.name()).collect()
}
