//! The engine's defects: wrong behaviours that ARM once had, each a switch on one mechanism.
//!
//! To add one, give it a row here, then ask `DefectSwitches::fires` at the one place where it would
//! change what happens.

use std::cell::RefCell;

use armrepro_arm::{DefectInfo, DefectSet, Evidence};

/// The defects that are on in one run, and those of the engine's that have changed what happened.
pub(crate) struct DefectSwitches {
    active: DefectSet,
    fired: RefCell<DefectSet>,
}

impl DefectSwitches {
    pub(crate) fn new(active: DefectSet) -> DefectSwitches {
        DefectSwitches { active, fired: RefCell::default() }
    }

    /// Whether `defect` is on. Use [`DefectSwitches::fires`] where that alone changes what happens.
    pub(crate) fn has(&self, defect: Defect) -> bool {
        self.active.contains(defect.name())
    }

    /// Whether `defect` is on. If so it is listed as fired, so ask only where it then takes effect.
    pub(crate) fn fires(&self, defect: Defect) -> bool {
        let is_on = self.has(defect);
        if is_on {
            self.fired.borrow_mut().insert(defect.name().into());
        }
        is_on
    }

    pub(crate) fn fired(&self) -> DefectSet {
        self.fired.borrow().clone()
    }
}

macro_rules! defects {
    ($($variant:ident $name:literal, $since:expr, $until:expr, $evidence:ident, $issue:literal, $summary:literal, $note:expr;)*) => {
        /// A switch in the engine.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Defect { $($variant),* }

        impl Defect {
            pub(crate) fn name(self) -> &'static str {
                match self { $(Defect::$variant => $name),* }
            }
        }

        /// Every defect that is a switch in the engine.
        pub fn engine_defects() -> Vec<DefectInfo> {
            let text = |text: Option<&str>| text.map(String::from);
            vec![$(DefectInfo {
                name: $name.into(),
                summary: $summary.into(),
                issue: Some($issue.into()),
                since: text($since),
                until: text($until),
                evidence: Evidence::$evidence,
                note: text($note),
            }),*]
        }
    };
}

// Variant, name, since, until, evidence, report, summary, note.
defects! {
    ExtensionLoopDependency "extension-loop-dependency", None, Some("2024-09-18"), Recorded,
        "https://github.com/microsoftgraph/msgraph-bicep-types/issues/126",
        "A `dependsOn` entry cannot find a non-empty loop of extension resources by its symbol.",
        None;
    PreflightIgnoresCondition "preflight-ignores-condition", None, Some("2024-07-01"), Stated,
        "https://github.com/microsoftgraph/msgraph-bicep-types/issues/131",
        "Preflight reads an `existing` extension resource whose condition is false.",
        None;
    ModuleExtensionPreflightEarly "module-extension-preflight-early", Some("2025-04-01"), None, Recorded,
        "https://github.com/Azure/bicep/issues/16811",
        "A module's extension resources are preflighted with the root, before what they read can \
         exist.",
        Some("The first day is a guess.");
    WhatIfSkipsModule "what-if-skips-module", None, Some("2026-03-16"), Recorded,
        "https://github.com/Azure/arm-template-whatif/issues/157",
        "What-if expands a template as preflight does, so one runtime parameter hides a whole \
         module.",
        None;
    ExtensionFullReference "extension-full-reference", None, Some("2024-12-01"), Recorded,
        "https://github.com/microsoftgraph/msgraph-bicep-types/issues/178",
        "An extension resource cannot make a `full` or versioned read of an Azure resource.",
        Some("The day of the fix is a guess.");
    FalseResourceEvaluated "false-resource-evaluated", None, Some("2024-10-31"), Recorded,
        "https://github.com/Azure/bicep/issues/12204",
        "The name and scope of a resource whose condition is false must still be valid.",
        None;
    FalseResourceReads "false-resource-reads", None, Some("2024-10-31"), Recorded,
        "https://github.com/Azure/bicep/issues/3990",
        "Without symbolic names, a false resource's `reference()` and `list*()` are still \
         checked and called.",
        None;
    FalseResourceDropped "false-resource-dropped", Some("2024-10-31"), Some("2025-02-10"), Stated,
        "https://github.com/Azure/bicep/issues/15448",
        "A false resource with an invalid name is dropped, so references to it dangle.",
        None;
    UnreadExistingDuplicate "unread-existing-duplicate", None, Some("2025-04-07"), Recorded,
        "https://github.com/Azure/bicep/issues/16801",
        "Two `existing` declarations of one id collide though neither is read.",
        None;
    TypeRequired "type-required", None, Some("2025-08-18"), Recorded,
        "https://github.com/Azure/bicep/issues/13399",
        "Every parameter, output and type definition must name a `type`, so none can take any value.",
        Some("The fix came with ARM's release of week 34 of 2025. The day is a guess.");
    EmptyLoopEvaluated "empty-loop-evaluated", None, Some("2021-10-01"), Stated,
        "https://github.com/Azure/bicep/issues/1754",
        "The name of a resource loop with no elements is evaluated once, for index 0.",
        Some("The day of the fix is a guess.");
    BatchSizeLimited "batch-size-limited", None, Some("2021-10-01"), Inferred,
        "https://github.com/Azure/bicep/issues/4319",
        "A serial loop's batch size cannot exceed its count.",
        Some("The error states the check. A fix was in review on 2021-09-09, and the day is a guess.");
    FalseTwinCounted "false-twin-counted", None, Some("2023-07-01"), Stated,
        "https://github.com/Azure/bicep/issues/7561",
        "Two resources with one id are duplicates even if the condition of one is false.",
        Some("It was fixed by July 2023, perhaps earlier.");
    FalseTwinWins "false-twin-wins", Some("2023-07-01"), Some("2023-08-15"), Inferred,
        "https://github.com/Azure/bicep/issues/11290",
        "Of two resources with one id a deployment keeps the first, even if its condition is false.",
        Some("The fix was rolling out on 2023-08-01. Both days are guesses.");
    NullNotAllowed "null-not-allowed", None, Some("2024-01-01"), Inferred,
        "https://github.com/Azure/bicep/issues/12350",
        "The null of a nullable parameter that is left out must be among its allowed values.",
        Some("It was reported on 2023-11-03, and the July 2024 engine passes. The day is a guess.");
    ParentNameUnchecked "parent-name-unchecked", None, Some("2026-08-14"), Inferred,
        "https://github.com/Azure/bicep/issues/10816",
        "Validation accepts a module with the id of its parent or of the root, which is still \
         active when the module starts.",
        Some("It was fixed by that day, and not before 2024-10-16.");
}
