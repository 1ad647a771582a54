//! The checks of a rule that look at more than one of its keys.

use armrepro_arm::Segment;
use serde_json::Value as Json;

use super::error_text::ErrorText;
use super::provider_rule::{Rule, Side};

/// The key at fault, and the cause.
type KeyCheck = Result<(), (&'static str, String)>;

impl Rule {
    /// Gives the way from the rule to what is wrong with it, and the cause.
    pub(crate) fn check(&self) -> Result<(), (Vec<Segment>, String)> {
        if let Some(at) = self.checks.iter().position(|check| !check.checks.is_empty()) {
            let way = vec!["checks".into(), at.into(), "checks".into()];
            return Err((way, "a check has no checks of its own".into()));
        }
        for (at, check) in self.clone().flattened().iter().enumerate() {
            check.check_whole().map_err(|(key, cause)| {
                let inner = ["checks".into(), Segment::Index(at)];
                let inner = inner.into_iter().filter(|_| !self.checks.is_empty());
                (inner.chain((!key.is_empty()).then(|| key.into())).collect(), cause)
            })?;
        }
        Ok(())
    }

    /// The keys of the mechanisms that it names.
    pub(crate) fn mechanisms(&self) -> Vec<&'static str> {
        let named = [
            ("pattern", self.pattern.is_some()),
            ("expect", self.expect.is_some()),
            ("required", self.required == Some(true)),
            ("immutable", self.is_immutable()),
            ("reference", self.reference.is_some()),
            ("inUse", self.in_use.is_some()),
            ("unique", self.unique.is_some()),
            ("disjoint", self.disjoint.is_some()),
            ("busy", self.busy.is_some()),
            ("softDelete", self.soft_delete.is_some()),
            ("registry", self.registry.is_some()),
        ];
        named.into_iter().filter(|(_, is_given)| *is_given).map(|(key, _)| key).collect()
    }

    fn check_whole(&self) -> KeyCheck {
        self.check_mechanism()?;
        let others = self.among.iter().chain(&self.in_use).flat_map(|among| &among.types.0);
        let is_type = |name: &&String| name.contains(['/', '*']) && !name.contains('@');
        if let Some(name) = self.types.0.iter().chain(others).find(|name| !is_type(name)) {
            return Err(("type", format!("'{name}' is not a resource type: write Namespace/type")));
        }
        let at = |key| move |cause| (key, cause);
        self.condition.iter().try_for_each(|it| it.check()).map_err(at("if"))?;
        self.pattern.iter().try_for_each(|it| it.check()).map_err(at("pattern"))?;
        let theirs = self.among.iter().flat_map(|among| &among.key);
        let parts = self.unique.iter().chain(&self.disjoint).chain(theirs).flatten();
        let mut parts = parts.chain(self.soft_delete.iter().map(|it| &it.days));
        parts.try_for_each(|part| part.check()).map_err(at(""))?;
        let texts = [
            ("error", self.error.clone().map(|it| Json::Object(it.0))),
            ("wrapper", self.wrapper.clone().map(|it| Json::Object(it.0))),
            ("warning", self.warning.clone().map(Json::String)),
            ("softDelete", self.soft_delete.as_ref().map(|it| it.id.as_str().into())),
        ];
        for (key, json) in texts {
            let text = ErrorText::parse(json.unwrap_or_default()).map_err(at(key))?;
            text.parts.iter().try_for_each(|part| part.check()).map_err(at(key))?;
        }
        Ok(())
    }

    fn check_mechanism(&self) -> KeyCheck {
        const OF_VALUES: [&str; 3] = ["pattern", "expect", "required"];
        let named = self.mechanisms();
        let fault = |key, cause: &str| Err((key, cause.to_owned()));
        let needs_path =
            |key: &&&str| OF_VALUES.contains(key) || ["immutable", "disjoint"].contains(key);
        let is_silent = self.soft_delete.is_some() || self.only == Some(Side::Holds);
        let go_together = named.len() < 2
            || named == ["immutable", "inUse"]
            || named.iter().all(|key| OF_VALUES.contains(key));
        if self.types.0.is_empty() {
            fault("", "a rule needs a `type`")
        } else if named.is_empty() && self.condition.is_none() {
            fault("", "a rule needs an `if`, or a mechanism such as `pattern` or `unique`")
        } else if !go_together {
            Err((named[1], format!("`{}` and `{}` belong in two `checks`", named[0], named[1])))
        } else if let Some(key) = named.iter().find(needs_path).filter(|_| self.path.0.is_empty()) {
            Err((key, format!("`{key}` needs a `path`")))
        } else if self.error.is_none() && self.warning.is_none() && !is_silent {
            fault("", "a rule needs an `error` or a `warning`")
        } else if self.status.is_some_and(|status| status.0 < 400) {
            fault("status", "the status of a refusal is 400 or more")
        } else if self.only.is_some() && self.busy.is_none() {
            fault("only", "`only` goes with `busy`")
        } else if self.among.is_some() && self.unique.is_none() && self.disjoint.is_none() {
            fault("among", "`among` goes with `unique` or `disjoint`")
        } else if self.in_use.as_ref().is_some_and(|users| users.path.0.is_empty()) {
            fault("inUse", "`inUse` needs the `path` at which other resources hold this one's id")
        } else {
            Ok(())
        }
    }
}
