//! Finds the template's resources by symbol, name, loop name or id.

use armrepro_arm::id::segments;
use armrepro_arm::name::{fold, same};
use armrepro_arm::{ResourceId, Scope};
use rustc_hash::FxHashMap;

use super::Plan;
use super::reads::{Address, Read};
use super::resource::{Presence, Resource};
use crate::defects::Defect;
use crate::frame::{Frame, unknown_resource};
use crate::message::{Message, message, see};

#[derive(Default)]
pub(crate) struct Index {
    /// Exact: `symbol[0]` to one element, and `symbol` to them all.
    symbols: FxHashMap<String, Vec<usize>>,
    /// The folded names of loops, which only `dependsOn` knows.
    loops: FxHashMap<String, Vec<usize>>,
    /// In version 1, the folded last segments of names.
    names: FxHashMap<String, Vec<usize>>,
    /// Folded short ids.
    ids: FxHashMap<String, Vec<usize>>,
}

/// What a read names.
pub(crate) enum Target {
    Resource(usize),
    Outside(ResourceId),
}

impl Index {
    pub(super) fn new(frame: &Frame, resources: &[Resource]) -> Index {
        let mut index = Index::default();
        let add = |map: &mut FxHashMap<String, Vec<usize>>, key: &str, position| {
            let known: &mut Vec<usize> = map.entry(key.into()).or_default();
            if known.last() != Some(&position) {
                known.push(position);
            }
        };
        for (position, resource) in resources.iter().enumerate() {
            for symbol in [resource.symbol.as_deref(), resource.declaration.symbol.as_deref()]
                .into_iter()
                .flatten()
            {
                add(&mut index.symbols, symbol, position);
            }
            // The children that are declared inside a loop's resource belong to the loop too.
            if let Some(element) = &resource.element {
                add(&mut index.loops, &fold(&element.name), position);
            }
            if resource.is_identified() && !resource.is_extension() {
                add(&mut index.ids, &fold(&resource.id.short), position);
                if !frame.template.language.is_symbolic() {
                    add(
                        &mut index.names,
                        &fold(segments(&resource.name).next_back().unwrap_or_default()),
                        position,
                    );
                }
            }
        }
        index
    }
}

impl Plan {
    /// All the resources that a `dependsOn` entry names.
    pub(crate) fn find(&self, address: &Address) -> Vec<usize> {
        let mut found = self.find_resources(address);
        if let Address::Word(word) = address
            && !self.index.symbols.contains_key(word)
        {
            found.extend(self.index.loops.get(&fold(word)).into_iter().flatten());
        }
        found
    }

    fn find_resources(&self, address: &Address) -> Vec<usize> {
        match address {
            Address::Word(word) => self
                .index
                .symbols
                .get(word)
                .or_else(|| self.index.names.get(&fold(word)))
                .cloned()
                .unwrap_or_default(),
            Address::Short(short) => self.with_short_id(short).to_vec(),
            Address::Full(id) => self.with_id(id),
        }
    }

    pub(super) fn with_short_id(&self, short: &str) -> &[usize] {
        self.index.ids.get(&fold(short)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn with_id(&self, id: &ResourceId) -> Vec<usize> {
        let agrees = |own: &Scope| {
            let same_part = |own: Option<&str>, wanted: Option<&str>| {
                same(own.unwrap_or_default(), wanted.unwrap_or_default())
            };
            id.scope == Scope::Tenant
                || same_part(own.subscription(), id.scope.subscription())
                    && same_part(own.resource_group(), id.scope.resource_group())
        };
        let mut found: Vec<usize> = self.with_short_id(&id.short).to_vec();
        found.retain(|&index| agrees(&self.resources[index].id.scope));
        // The id of a management group's resource reads as that of an extension of the group.
        if let (Scope::Tenant, Some((_, own))) = (&id.scope, id.short.split_once("/providers/")) {
            let full = id.to_string();
            found.extend(
                self.with_short_id(own)
                    .iter()
                    .filter(|&&index| same(&self.resources[index].full_id, &full)),
            );
        }
        found
    }

    /// The id that `address` gives, if it is not a single word.
    pub(super) fn outside(&self, address: &Address) -> Option<ResourceId> {
        match address {
            Address::Word(_) => None,
            Address::Short(short) => Some(ResourceId {
                scope: self.frame.deployment.scope.clone(),
                short: short.clone(),
            }),
            Address::Full(id) => Some(id.clone()),
        }
    }

    /// The one resource that `read` names, or ARM's reason why there is none.
    pub(crate) fn target(&self, read: &Read) -> Result<Target, Message> {
        let mut found = self.find_resources(&read.address);
        let word = match &read.address {
            Address::Word(word) | Address::Short(word) => word,
            Address::Full(id) => &id.short,
        };
        found.retain(|&index| !matches!(self.resources[index].presence, Presence::EmptyLoop));
        if found.iter().any(|&index| self.resources[index].is_true()) {
            found.retain(|&index| self.resources[index].is_true());
        }
        found.dedup_by(|a, b| {
            !self.resources[*a].is_extension()
                && same(&self.resources[*a].full_id, &self.resources[*b].full_id)
        });
        match found[..] {
            [] => self
                .outside(&read.address)
                .map(Target::Outside)
                .ok_or_else(|| unknown_reference(word)),
            [only] if self.resources[only].is_identified() => Ok(Target::Resource(only)),
            [_] if self.frame.services.defects.fires(Defect::FalseResourceDropped) => {
                Err(unknown_reference(word))
            }
            [_] => Err(unknown_resource(word)),
            _ => {
                let ids: Vec<&str> =
                    found.iter().map(|&index| self.resources[index].full_id.as_str()).collect();
                let text = message!(
                    "The template reference '{word}' is ambiguous: there are multiple template \
                     resources '{}' defined with this name. Please use fully qualified resource \
                     identity instead.",
                    ids.join(",")
                );
                Err(see(text, "arm-function-reference"))
            }
        }
    }

    /// The true elements of the loop that `references()` names, or ARM's reason why it names none.
    pub(crate) fn elements(&self, read: &Read) -> Result<Vec<usize>, Message> {
        if !self.frame.template.language.is_symbolic() {
            return Err(see("The template function 'references' is not valid.", "arm-functions"));
        }
        let word = if let Address::Word(word) = &read.address { word.as_str() } else { "" };
        let mut found = self.index.symbols.get(word).cloned().unwrap_or_default();
        if !found
            .first()
            .is_some_and(|&index| self.resources[index].element.is_some() && !word.ends_with(']'))
        {
            let line = self.frame.services.sources.line(read.offset);
            return Err(message!(
                "The resource copy symbolic name '{word}' at {line} is not valid."
            ));
        }
        found.retain(|&index| self.resources[index].is_true());
        Ok(found)
    }
}

pub(crate) fn unknown_reference(word: &str) -> Message {
    let text = message!(
        "The template reference '{word}' is not valid: could not find template resource or \
         resource copy with this name."
    );
    see(text, "arm-function-reference")
}
