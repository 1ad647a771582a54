//! Modules use only those below them: at no level of any crate do sibling modules form a cycle.
//!
//! A module uses another if it, or a module inside it, names an item that the other defines.
//! Re-exports are followed. Test code does not count, and a method call names no module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each crate's sources, from the top of the repository.
const CRATES: [(&str, &str); 5] = [
    ("arm", "harness/arm/src"),
    ("engine", "harness/engine/src"),
    ("mocks", "mocks/src"),
    ("serve", "harness/serve/src"),
    ("runner", "harness/runner/src"),
];

/// The modules inside these may use each other, because the template language is recursive.
const RECURSIVE: [&str; 2] = ["engine::expression", "engine::frame"];

/// A path such as `crate::case::Test`, or a module's path from its crate's root.
type ItemPath = Vec<String>;
type Modules = BTreeMap<ItemPath, Module>;

#[derive(Default)]
struct Module {
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, ItemPath>,
    /// Every path that it names.
    mentions: Vec<ItemPath>,
}

#[test]
fn sibling_modules_form_no_cycle() {
    let mut found = Vec::new();
    for (name, folder) in CRATES {
        let mut modules = Modules::new();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
        read_folder(&folder, &[], &mut modules);
        assert!(!uses(&modules).is_empty(), "no module of {name} was seen to use another");
        found.extend(cycles(name, &modules));
    }
    found.retain(|cycle| !RECURSIVE.iter().any(|module| cycle.starts_with(module)));
    assert!(found.is_empty(), "these uses form cycles:\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_through_re_exports_at_any_level() {
    let cycles_with = |last: &str| {
        let files = [
            ("", "pub use a::Far;"),
            ("a", "pub use self::{x::Near as Far, y::Other};"),
            ("a/x", "use super::Other; pub struct Near;"),
            ("a/y", last),
            ("b", "fn f() { m!(crate::Far::new()) }"),
        ];
        let split = |path: &str| path.split_terminator('/').map(String::from).collect();
        cycles("demo", &files.into_iter().map(|(path, text)| (split(path), parse(text))).collect())
    };
    assert!(cycles_with("#[cfg(test)] mod tests { use crate::b::f; }").is_empty());
    assert_eq!(cycles_with("use crate::b;"), ["demo: a uses b", "demo: b uses a"]);
    assert_eq!(cycles_with("use crate::Far;"), ["demo::a: x uses y", "demo::a: y uses x"]);
}

fn read_folder(folder: &Path, module: &[String], modules: &mut Modules) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let own = match path.file_stem().unwrap().to_str().unwrap() {
            "tests" | "main" => continue,
            "lib" | "mod" => module.to_vec(),
            name => [module, &[name.into()]].concat(),
        };
        if path.is_dir() {
            read_folder(&path, &own, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.insert(own, parse(&fs::read_to_string(&path).unwrap()));
        }
    }
}

/// Reads tokens and not a syntax tree, so that the paths inside macros are seen too.
fn parse(text: &str) -> Module {
    let mut module = Module::default();
    scan(text.parse().unwrap(), &[], false, &mut module);
    module
}

/// Notes the paths in `tokens`. Inside the braces of a `use`, each continues `prefix`.
fn scan(tokens: TokenStream, prefix: &[String], in_use: bool, module: &mut Module) {
    let is_mark =
        |token: &TokenTree, mark| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
    let is_block = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    let (mut tokens, mut is_import) = (tokens.into_iter().peekable(), in_use);
    'tokens: while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) if group.to_string().replace(' ', "") == "[cfg(test)]" => {
                tokens.find(|token| is_mark(token, ';') || is_block(token));
            }
            TokenTree::Group(group) => scan(group.stream(), &[], false, module),
            TokenTree::Ident(word) if word == "use" => is_import = true,
            TokenTree::Ident(word) => {
                let mut path = [prefix, &[word.to_string()]].concat();
                // Only the first colon of `::` is joined to what follows it.
                let is_joint = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ':' && it.spacing() == proc_macro2::Spacing::Joint);
                while tokens.next_if(is_joint).is_some() {
                    match tokens.nth(1) {
                        Some(TokenTree::Ident(word)) => path.push(word.to_string()),
                        Some(TokenTree::Group(group)) => {
                            scan(group.stream(), &path, is_import, module);
                            continue 'tokens;
                        }
                        _ => break,
                    }
                }
                if is_import {
                    path.pop_if(|last| last == "self");
                    let is_renamed = tokens.next_if(|token| token.to_string() == "as").is_some();
                    let alias = tokens.next_if(|_| is_renamed).map(|alias| alias.to_string());
                    module
                        .imports
                        .extend(alias.or(path.last().cloned()).map(|it| (it, path.clone())));
                }
                module.mentions.extend((path.len() > 1).then_some(path));
            }
            token if is_mark(&token, ';') => is_import = false,
            _ => {}
        }
    }
}

/// The module that defines what `path` names in the module `from`. For another crate's item, `from`.
fn resolve(modules: &Modules, from: &[String], path: &[String], hops: usize) -> ItemPath {
    let mut here = from.to_vec();
    for (index, name) in path.iter().enumerate() {
        let child = [&here[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => here.clear(),
            "super" => drop(here.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => here = child,
            // A macro is exported by `use name;`, which leads to itself, so the hops are counted.
            _ => match modules[&here].imports.get(name).filter(|_| hops < 8) {
                Some(import) => {
                    return resolve(
                        modules,
                        &here,
                        &[import, &path[index + 1..]].concat(),
                        hops + 1,
                    );
                }
                None => break,
            },
        }
    }
    here
}

/// Each pair of sibling modules of which the first uses the second.
fn uses(modules: &Modules) -> BTreeSet<(ItemPath, ItemPath)> {
    let mut pairs = BTreeSet::new();
    for (from, module) in modules {
        for to in module.mentions.iter().map(|path| resolve(modules, from, path, 0)) {
            let level = from.iter().zip(&to).position(|(one, other)| one != other);
            pairs.extend(level.map(|level| (from[..=level].to_vec(), to[..=level].to_vec())));
        }
    }
    pairs
}

/// Each use that lies on a cycle, as `crate::parent: a uses b`.
fn cycles(name: &str, modules: &Modules) -> Vec<String> {
    let uses = uses(modules);
    let leads_to = |start: &ItemPath, goal: &ItemPath| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
        while let Some(module) = open.pop() {
            let used = uses.iter().filter(|(from, _)| from == module).map(|(_, to)| to);
            open.extend(used.filter(|to| seen.insert(*to)));
        }
        seen.contains(goal)
    };
    let describe = |(from, to): &(ItemPath, ItemPath)| {
        let level = from.len() - 1;
        let parent = [&[name.to_owned()], &from[..level]].concat().join("::");
        format!("{parent}: {} uses {}", from[level], to[level])
    };
    uses.iter().filter(|(from, to)| leads_to(to, from)).map(describe).collect()
}
