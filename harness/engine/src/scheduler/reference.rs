//! What `reference()`, `references()`, `target()` and `list*()` give while a deployment runs.

use armrepro_arm::ResourceId;

use super::running::Running;
use crate::expression::{Error, Object, Result, Value};
use crate::frame::ReadResolver;
use crate::plan::{Read, ReadKind, Resource, Source, unknown_reference};
use crate::plans::Validated;

/// The members of an answer that `'Full'` keeps, in ARM's order. It has no `name` and no `type`.
const KEPT: [&str; 13] = [
    "location",
    "extendedLocation",
    "zones",
    "placement",
    "sku",
    "tags",
    "scale",
    "identity",
    "plan",
    "kind",
    "managedBy",
    "managedByExtended",
    "properties",
];

/// The answers that the jobs of one deployment have had so far.
pub(super) struct Answers<'a> {
    pub(super) running: &'a Running,
    /// The resource that reads; none for an output.
    pub(super) user: Option<usize>,
}

impl ReadResolver for Answers<'_> {
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        let Validated { plan, graph, .. } = &*self.running.validated;
        let read = Read::new(function, arguments)?;
        let unknown = || {
            Error::invalid(unknown_reference(
                arguments.first().and_then(Value::as_str).unwrap_or_default(),
            ))
        };
        let answer = |node: usize| self.running.answers[node].as_ref();
        let of_resource = |index: usize| {
            Ok(AnswerView::of(&plan.resources[index])
                .show(answer(index).ok_or_else(unknown)?, read.is_full))
        };
        match (&read.kind, self.user) {
            (ReadKind::Target, None) => Ok(Value::Null),
            (ReadKind::Target, Some(user)) => Ok(AnswerView::of(&plan.resources[user])
                .show(self.running.targets.get(&user).unwrap_or(&Value::Null), read.is_full)),
            (ReadKind::References, _) => {
                plan.elements(&read).map_err(Error::invalid)?.into_iter().map(of_resource).collect()
            }
            (kind, _) => match plan.source(&read).map_err(Error::invalid)? {
                Source::Resource(index) => of_resource(index),
                Source::Unversioned(_) => Err(unknown()),
                Source::Job(job) => {
                    let answer = graph.node_of(&job).and_then(answer).ok_or_else(unknown)?;
                    let resource = job.resource.map(|index| &plan.resources[index]);
                    let view = AnswerView {
                        id: &job.id,
                        api_version: &job.api_version,
                        resource,
                        is_own_job: false,
                    };
                    Ok(if *kind == ReadKind::Reference {
                        view.show(answer, read.is_full)
                    } else {
                        answer.clone()
                    })
                }
            },
        }
    }
}

/// How an answer is shown to an expression.
struct AnswerView<'a> {
    id: &'a ResourceId,
    api_version: &'a str,
    resource: Option<&'a Resource>,
    /// Whether the answer is that of the resource's own job, and not of a read job.
    is_own_job: bool,
}

impl AnswerView<'_> {
    fn of(resource: &Resource) -> AnswerView<'_> {
        AnswerView {
            id: &resource.id,
            api_version: &resource.api_version,
            resource: Some(resource),
            is_own_job: true,
        }
    }

    fn show(&self, answer: &Value, is_full: bool) -> Value {
        match (self.resource.is_some_and(Resource::is_extension), is_full) {
            _ if answer.is_null() => Value::Null,
            (true, false) => answer.clone(),
            (true, true) => Object::of([("Properties", answer.clone())]),
            (false, false) if !self.is_own_job => {
                answer.member("properties").cloned().unwrap_or_default()
            }
            (false, false) => {
                answer.member("properties").cloned().unwrap_or_else(|| Object::default().into())
            }
            (false, true) => self.full(answer),
        }
    }

    /// The answer's own members, then the bookkeeping that ARM lets through.
    fn full(&self, answer: &Value) -> Value {
        let mut full = Object::default();
        full.insert("apiVersion", self.api_version);
        for name in KEPT {
            answer
                .member(name)
                .into_iter()
                .for_each(|value| drop(full.insert(name, value.clone())));
        }
        let (extended, own) = self.id.split();
        let is_written = self.is_own_job && self.resource.is_some_and(Resource::is_written);
        let options =
            self.resource.filter(|_| self.is_own_job).map(|resource| &resource.declaration.options);
        let bookkeeping: [(&str, Option<Value>); 17] = [
            ("condition", Some(true.into())),
            ("method", Some("PUT".into())),
            ("id", Some(self.id.to_string().into())),
            ("isConditionTrue", Some(true.into())),
            ("subscriptionId", self.id.scope.subscription().map(Value::from)),
            ("resourceGroupName", self.id.scope.resource_group().map(Value::from)),
            ("scope", Some(extended.into())),
            ("resourceId", Some(own.into())),
            (
                "symbolicName",
                self.resource.and_then(|resource| resource.symbol.as_deref()).map(Value::from),
            ),
            ("referenceApiVersion", (!self.is_own_job).then(|| self.api_version.into())),
            ("existing", Some((self.is_own_job && !is_written).into())),
            (
                "nullableExisting",
                Some(options.is_some_and(|options| options.null_if_not_found).into()),
            ),
            (
                "onlyIfNotExists",
                Some(options.is_some_and(|options| options.only_if_not_exists).into()),
            ),
            ("isTemplateResource", Some(self.is_own_job.into())),
            ("isAction", Some(false.into())),
            ("isExtensibleResourceReference", Some(false.into())),
            ("provisioningOperation", Some(if is_written { "Create" } else { "Read" }.into())),
        ];
        for (key, value) in bookkeeping {
            value.into_iter().for_each(|value| drop(full.insert(key, value)));
        }
        full.into()
    }
}
