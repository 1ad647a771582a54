//! Which expressions a template evaluates, and which of its declarations nothing uses.

use armrepro_arm::name::{fold, same};
use armrepro_arm::{JsonPath, Segment};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{TemplateView, parts};
use crate::expression::{Value, source};
use crate::term::Term;

/// The sections whose members count only if something names them.
const DECLARING: [&str; 3] = ["parameters", "variables", "definitions"];

/// A section, and a folded name in it. A name that is computed is absent: it could be any.
type Mention = (&'static str, Option<String>);

impl TemplateView {
    /// The paths of the expressions that it evaluates, in the order of the file.
    ///
    /// Those of its `outer` modules' templates are among them.
    pub fn expressions(&self) -> Vec<JsonPath> {
        let mut found = Vec::new();
        walk(&mut self.path.clone(), &self.value, &self.other_scopes(), &mut |path, value| {
            found.extend(value.as_str().and_then(source).map(|_| path.clone()));
        });
        found
    }

    /// The paths of the parameters, variables and definitions that no resource, output or the like
    /// needs, directly or through other declarations. Each section's are in the order of the file.
    pub fn unused(&self) -> Vec<JsonPath> {
        let parameters = self.parameters().into_iter().map(|it| ("parameters", it.name, it.path));
        let variables = self.variables().into_iter().map(|it| ("variables", it.name, it.path));
        let definitions = self.definitions().into_iter().map(|it| ("definitions", it.0, it.1));
        let declared: Vec<_> = parameters.chain(variables).chain(definitions).collect();
        let mut unnamed: FxHashMap<Mention, Vec<&JsonPath>> = FxHashMap::default();
        for (section, name, path) in &declared {
            unnamed.entry((section, None)).or_default().push(path);
            unnamed.entry((section, Some(fold(name)))).or_default().push(path);
        }

        let other_scopes = self.other_scopes();
        let is_section = |path: &JsonPath, name: &str| {
            path[self.path.len()..]
                .first()
                .and_then(Segment::as_key)
                .is_some_and(|it| same(it, name))
        };
        let mut pending = parts(&self.path, &self.value);
        pending.retain(|(path, _)| !DECLARING.iter().any(|name| is_section(path, name)));
        let mut used = FxHashSet::default();
        while let Some((mut path, value)) = pending.pop() {
            let is_function = is_section(&path, "functions");
            let mut found = Vec::new();
            walk(&mut path, value, &other_scopes, &mut |path, it| mentions(path, it, &mut found));
            // A user function sees only its own parameters.
            found.retain(|(section, _)| !is_function || *section != "parameters");
            for path in found.iter().filter_map(|mention| unnamed.remove(mention)).flatten() {
                if used.insert(path) {
                    pending.extend(self.value_at(path).map(|value| (path.clone(), value)));
                }
            }
        }
        let paths = declared.iter().map(|(.., path)| path);
        paths.filter(|path| !used.contains(path)).cloned().collect()
    }

    /// The addresses of the nested templates that evaluate their own expressions.
    fn other_scopes(&self) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        for nested in self.resources().into_iter().filter_map(|resource| resource.template) {
            if nested.has_own_scope() {
                found.insert(nested.value.address());
            } else {
                found.extend(nested.other_scopes());
            }
        }
        found
    }

    fn value_at(&self, path: &JsonPath) -> Option<&Value> {
        path[self.path.len()..].iter().try_fold(&self.value, |value, segment| match segment {
            Segment::Key(key) => value.member(key),
            Segment::Index(index) => value.as_array()?.get(*index),
        })
    }
}

/// Visits `value` and all inside it, but for the objects whose addresses are `skipped`.
fn walk(
    path: &mut JsonPath,
    value: &Value,
    skipped: &FxHashSet<usize>,
    visit: &mut impl FnMut(&JsonPath, &Value),
) {
    visit(path, value);
    let mut enter = |segment: Segment, inner: &Value| {
        path.push(segment);
        walk(path, inner, skipped, visit);
        path.pop();
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(at, it)| enter(at.into(), it)),
        Value::Object(members) if !skipped.contains(&value.address()) => {
            members.iter().for_each(|(key, member)| enter((&**key).into(), member));
        }
        _ => {}
    }
}

/// Adds the declarations that `value` names, and those that its key does: a key may be an expression.
fn mentions(path: &JsonPath, value: &Value, found: &mut Vec<Mention>) {
    let key = path.last().and_then(Segment::as_key);
    if let (Some("$ref"), Some(pointer)) = (key, value.as_str()) {
        let name = pointer.split('/').nth(2).unwrap_or_default();
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        found.push(("definitions", Some(fold(&name.replace("~1", "/").replace("~0", "~")))));
    }
    for whole in key.into_iter().chain(value.as_str()).filter_map(Term::parse) {
        let mut pending = vec![&whole];
        while let Some(term) = pending.pop() {
            for section in ["parameters", "variables"] {
                if let Some([name]) = term.arguments_of(section) {
                    found.push((section, name.as_str().map(fold)));
                }
            }
            pending.extend(term.operands());
        }
    }
}
