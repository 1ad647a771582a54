//! The checks that concern one resource type, and the state that applying them needs.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use armrepro_arm::name::{fold, same};
use armrepro_arm::{DEFAULT_SCOPE, DefectSet, Time, id, resource_type};

use crate::builtin::BuiltinProvider;
use crate::cloud::Cloud;
use crate::cloud::inline::InlineArray;
use crate::cloud::script::holds;
use crate::format::Mocks;
use crate::rules::{Check, Rulebook};

#[derive(Debug, Default)]
pub(in crate::cloud) struct Enforcement {
    pub(in crate::cloud) book: Rulebook,
    /// By folded type.
    by_type: RefCell<HashMap<String, Arc<TypeRules>>>,
    /// By the address of their check.
    pub(super) indexes: RefCell<HashMap<usize, KeyIndex>>,
    /// When each resource is free again, by the name of the rule and the folded id.
    pub(super) held: HashMap<(String, String), Time>,
    /// The group that is deployed to, if the mocks say that it exists and nothing of what it holds.
    undescribed_group: Option<String>,
    /// The folded types that preflight has been shown.
    previewed: HashSet<String>,
}

#[derive(Debug, Default)]
pub(in crate::cloud) struct TypeRules {
    /// In the order in which they apply. One with a number is for the elements of that array.
    pub(super) checks: Vec<(Arc<Check>, Option<usize>)>,
    pub(in crate::cloud) inline: Vec<InlineArray>,
}

/// The resources that have, or once had, each key of one check. A hit is confirmed when it is used.
#[derive(Debug, Default)]
pub(super) struct KeyIndex {
    /// How many of the store's changes it has taken in.
    pub(super) seen: usize,
    pub(super) ids_by_key: BTreeSet<(String, String)>,
}

impl Enforcement {
    pub(in crate::cloud) fn new(defects: &DefectSet) -> Enforcement {
        Enforcement { book: Rulebook::new(defects), ..Enforcement::default() }
    }

    pub(in crate::cloud) fn add(&mut self, mocks: &Mocks) {
        self.book.add(mocks);
        self.by_type.get_mut().clear();
        self.indexes.get_mut().clear();
    }

    pub(in crate::cloud) fn note_preview(&mut self, resource_type: &str) {
        if self.undescribed_group.is_some() {
            self.previewed.insert(fold(resource_type));
        }
    }
}

impl Cloud {
    /// Notes whether `files` name the group that is deployed to, and leave open what is in it.
    ///
    /// The default group is known to be empty. Any other is one that was there before.
    pub(in crate::cloud) fn note_undescribed_group(&mut self, files: &[&Mocks]) {
        let group = self.scope.to_string();
        let is_own = self.scope.resource_group().is_some() && !same(&group, DEFAULT_SCOPE);
        let mut ids = files.iter().flat_map(|mocks| mocks.resources.keys());
        if is_own
            && self.store.under(&group).next().is_none()
            && ids.any(|id| same(&id::expand(id, &self.scope), &group))
        {
            self.enforcement.undescribed_group = Some(group);
        }
    }

    /// Whether the missing resource `id` may be in that group: no template has one of its type.
    pub(super) fn may_hold(&self, id: &str) -> bool {
        let Enforcement { undescribed_group, previewed, .. } = &self.enforcement;
        let own_type = id::resource_type(id::ancestors(id).last().unwrap_or(id));
        undescribed_group.as_ref().is_some_and(|group| id::is_within(id, group))
            && !previewed.contains(&fold(&own_type))
            && !self.store.has_had(&own_type)
    }

    /// The rules for the type of the resource `id`.
    pub(in crate::cloud) fn rules_for(&self, id: &str) -> Arc<TypeRules> {
        let mut by_type = self.enforcement.by_type.borrow_mut();
        let own_type = id::resource_type(id);
        let rules = by_type.entry(fold(&own_type));
        rules.or_insert_with(|| self.gather_rules(id, &own_type).into()).clone()
    }

    fn gather_rules(&self, id: &str, own_type: &str) -> TypeRules {
        let namespace = resource_type::namespace(own_type);
        // A namespace whose stand-in `use` leaves out has a plain provider.
        let is_plain =
            BuiltinProvider::named(namespace).is_some_and(|it| !self.stand_ins.uses(it.name));
        let all =
            self.enforcement.book.checks(namespace, self.has_rules, self.has_rules && !is_plain);
        let mut rules = TypeRules::default();
        for check in all.into_iter().filter(|it| holds(&self.defects, &it.rule.defect)) {
            if Check::fits(&check.rule.types.0, own_type) {
                rules.checks.push((check.clone(), None));
            }
            // A child in its parent's body is no write of its own, so nothing is too busy for it.
            let child_types = if check.rule.busy.is_some() { &[][..] } else { &check.rule.types.0 };
            for array in self.inline_arrays(id, own_type, child_types) {
                let known =
                    rules.inline.iter().position(|it| same(&it.collection, &array.collection));
                rules.checks.push((check.clone(), Some(known.unwrap_or(rules.inline.len()))));
                rules.inline.extend(known.is_none().then_some(array));
            }
        }
        rules
    }

    /// The arrays in which the resource `id` holds children of any of `types`.
    pub(super) fn inline_arrays(
        &self,
        id: &str,
        own_type: &str,
        types: &[String],
    ) -> Vec<InlineArray> {
        let arrays = types.iter().filter_map(|child_type| {
            let (_, collection) = child_type.rsplit_once('/').filter(|it| same(it.0, own_type))?;
            let path = self.inline_path(&format!("{id}/{collection}/any"))?.clone();
            Some(InlineArray { collection: collection.into(), path })
        });
        arrays.collect()
    }
}
