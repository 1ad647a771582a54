//! Which declaration each resource of a compiled template came from.

use armrepro_arm::Segment;
use serde_json::Value as Json;

use super::source_file::SourceFile;
use super::syntax::{self, Declaration, Token};

/// A `resource` or a `module` in a source.
pub(super) struct SourceResource<'a> {
    pub(super) declaration: Declaration<'a>,
    /// Its key in language version 2, such as `network::subnet`.
    symbol: String,
    /// Its type with those of the resources around it, and no version.
    resource_type: String,
    /// Its own API version, or else that of the resource around it.
    pub(super) version: Option<&'a str>,
}

/// The resources and modules of `file` that `resources` must hold, each with its key or index there.
///
/// Language version 1 has no symbols. Bicep writes each resource after those declared inside it,
/// leaves out the existing ones, and puts the modules last.
pub(super) fn expected<'a>(
    file: &'a SourceFile,
    resources: &Json,
) -> Vec<(Segment, SourceResource<'a>)> {
    let mut all = Vec::new();
    file.all("resource").for_each(|resource| add(resource, None, &mut all));
    all.extend(file.all("module").map(|declaration| SourceResource {
        declaration,
        symbol: declaration.name().into(),
        resource_type: "Microsoft.Resources/deployments".into(),
        version: None,
    }));
    if resources.is_object() {
        return all.into_iter().map(|it| (Segment::Key(it.symbol.clone()), it)).collect();
    }
    all.retain(|it| !it.declaration.is_existing());
    (0..).map(Segment::Index).zip(all).collect()
}

/// The declaration of the resource at `place` in `resources`, if there is no doubt about it.
pub(super) fn declaration<'a>(
    file: &'a SourceFile,
    resources: &Json,
    place: &Segment,
) -> Option<Declaration<'a>> {
    let all = expected(file, resources);
    let fits = |(at, it): &(Segment, SourceResource<'_>)| {
        at.get(resources).is_some_and(|json| it.fits(json))
    };
    if resources.as_array().is_none_or(|items| items.len() == all.len() && all.iter().all(fits)) {
        return all.iter().find(|it| it.0 == *place && fits(it)).map(|(_, it)| it.declaration);
    }
    // This compiler has another order, so only a type and a name that nothing else has can tell.
    let json = place.get(resources)?;
    let mut fitting = all.iter().filter(|(_, it)| it.fits(json));
    fitting.next().filter(|_| fitting.next().is_none()).map(|(_, it)| it.declaration)
}

impl SourceResource<'_> {
    /// Whether `json` has its type, and its name as far as that is a literal.
    pub(super) fn fits(&self, json: &Json) -> bool {
        let compiled_type = json["type"].as_str().and_then(|it| it.split('@').next());
        let name = syntax::member(&self.declaration.body().members(), "name");
        let name = name.filter(|it| it.value.len() == 1).and_then(|it| it.value.first());
        let has_name = match (name.and_then(Token::literal), json["name"].as_str()) {
            (Some(own), Some(compiled)) if compiled.starts_with('[') => {
                compiled[1..] == *own
                    || compiled.contains(&format!("'{}'", own.replace('\'', "''")))
            }
            (Some(own), Some(compiled)) => {
                compiled == own || compiled.ends_with(&format!("/{own}"))
            }
            _ => true,
        };
        has_name && compiled_type.is_some_and(|it| it.eq_ignore_ascii_case(&self.resource_type))
    }
}

/// Whether the body of a resource is compiled into its `properties`, as an extension's is.
pub(super) fn is_of_extension(json: &Json) -> bool {
    json["type"].as_str().is_some_and(|it| it.contains('@'))
        || json.get("apiVersion").is_none()
            && json.get("import").or(json.get("extension")).is_some()
}

fn add<'a>(
    declaration: Declaration<'a>,
    parent: Option<&SourceResource<'a>>,
    all: &mut Vec<SourceResource<'a>>,
) {
    let written = declaration.target().unwrap_or_default();
    let (own_type, version) =
        written.split_once('@').map_or((written, None), |(it, at)| (it, Some(at)));
    // A type may start with its extension's alias, as `az:` does.
    let own_type = own_type.rsplit(':').next().unwrap_or(own_type);
    let declared = SourceResource {
        declaration,
        symbol: match parent {
            Some(parent) => format!("{}::{}", parent.symbol, declaration.name()),
            None => declaration.name().into(),
        },
        resource_type: match parent.filter(|_| !own_type.contains('/')) {
            Some(parent) => format!("{}/{own_type}", parent.resource_type),
            None => own_type.into(),
        },
        version: version.or(parent.and_then(|parent| parent.version)),
    };
    declaration.body().children().into_iter().for_each(|child| add(child, Some(&declared), all));
    all.push(declared);
}
