//! The built-in stand-ins. Each is a file in `providers/`, parsed once, when it is first needed.
//!
//! | File | Holds | Applies |
//! |---|---|---|
//! | `<namespace>.json` | Preflight defects, and the stand-ins that version 1 cases know, which must not change | Always |
//! | `<namespace>/<type>.json` | A family: the stand-ins of a top-level type and its children | Over the first, with the catalogue |
//! | `what-if-noise.json` | What Azure's what-if gets wrong | With the catalogue |

use std::sync::{LazyLock, OnceLock};

use armrepro_arm::{DefectInfo, Segment, resource_type};
use indexmap::IndexMap;

use crate::format::{Defect, Invalid, Mocks};
use crate::merge::Object;

/// One file.
#[derive(Debug)]
pub(crate) struct BuiltinProvider {
    pub(crate) name: &'static str,
    text: &'static str,
    /// Boxed, because every start of the program pays for the size of these tables.
    parsed: OnceLock<Box<Mocks>>,
}

macro_rules! files {
    ($table:ident: $($name:literal,)*) => {
        static $table: [BuiltinProvider; [$($name),*].len()] = [$(BuiltinProvider {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/providers/", $name, ".json")),
            parsed: OnceLock::new(),
        }),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/families.rs"));

files! { NOISE: "what-if-noise", }

files! {
    BUILTINS:
    "Microsoft.App",
    "Microsoft.Authorization",
    "Microsoft.CognitiveServices",
    "Microsoft.ContainerRegistry",
    "Microsoft.DocumentDB",
    "Microsoft.EventHub",
    "Microsoft.Graph",
    "Microsoft.Insights",
    "Microsoft.KeyVault",
    "Microsoft.LoadTestService",
    "Microsoft.ManagedIdentity",
    "Microsoft.Network",
    "Microsoft.OperationalInsights",
    "Microsoft.ServiceBus",
    "Microsoft.Sql",
    "Microsoft.Storage",
    "Microsoft.Web",
}

/// The stand-in whose rules are code. Its file holds only its defects.
pub(crate) const GRAPH: &str = "Microsoft.Graph";

impl BuiltinProvider {
    pub(crate) fn named(name: &str) -> Option<&'static BuiltinProvider> {
        BUILTINS.iter().find(|builtin| builtin.name.eq_ignore_ascii_case(name))
    }

    /// The file of the top-level type that `wanted` is, or lies under.
    pub(crate) fn family(wanted: &str) -> Option<&'static BuiltinProvider> {
        let top = wanted.match_indices('/').nth(1).map_or(wanted, |(end, _)| &wanted[..end]);
        FAMILIES.iter().find(|family| family.name.eq_ignore_ascii_case(top))
    }

    pub(crate) fn noise() -> &'static BuiltinProvider {
        &NOISE[0]
    }

    pub(crate) fn mocks(&self) -> &Mocks {
        self.parsed.get_or_init(|| {
            serde_json::from_str(self.text).expect("the tests parse every built-in file")
        })
    }
}

/// The names that `use` knows, in alphabetical order.
pub fn builtin_names() -> Vec<&'static str> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut names: Vec<_> =
            FAMILIES.iter().map(|file| resource_type::namespace(file.name)).collect();
        names.dedup();
        names.extend(BUILTINS.iter().map(|file| file.name));
        names.sort();
        names.dedup();
        names
    });
    NAMES.clone()
}

/// The defects of every built-in stand-in.
pub fn builtin_defects() -> Vec<DefectInfo> {
    // Every run asks for these, so the build script has gathered them from the files.
    let gathered = include_str!(concat!(env!("OUT_DIR"), "/defects.json"));
    let defects: IndexMap<&str, Defect> =
        serde_json::from_str(gathered).expect("the tests parse every built-in file");
    defects.iter().map(|(name, defect)| defect.info(name)).collect()
}

/// Checks the `text` of the file `providers/<name>.json`.
pub fn check_provider(name: &str, text: &str) -> Result<(), Invalid> {
    let whole = |message: String| Invalid { path: Vec::new(), message };
    let unreadable = |error: serde_json::Error| whole(error.to_string());
    let mocks: Mocks = serde_json::from_str(text).map_err(unreadable)?;
    let sections: Object = serde_json::from_str(text).map_err(unreadable)?;
    let is_read =
        |key: &str| ["$schema", "version", "types", "preflight", "defects"].contains(&key);
    if let Some((key, _)) = sections.iter().find(|(key, _)| !is_read(key)) {
        let message =
            format!("a built-in file has `types`, `preflight` and `defects`, not `{key}`");
        return Err(Invalid { path: vec![Segment::Key(key.clone())], message });
    }
    if BuiltinProvider::named(name).is_none() {
        return Err(whole(format!("{name} is missing from the list in mocks/src/builtin.rs")));
    }
    if name == GRAPH { mocks.check(&Default::default()) } else { mocks.check_builtin(name) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue;

    #[test]
    fn each_family_holds_real_types_of_its_own_and_nothing_else() {
        for family in &FAMILIES {
            let (name, mocks) = (family.name, family.mocks());
            assert_eq!(mocks.check_builtin(resource_type::namespace(name)), Ok(()), "{name}");
            let sections: Object = serde_json::from_str(family.text).unwrap();
            assert!(sections.keys().eq(["types"]), "{name}");
            for kind in mocks.types.keys() {
                assert_eq!(BuiltinProvider::family(kind).map(|it| it.name), Some(name));
                assert!(catalogue::find(kind).is_some(), "{kind}");
            }
        }
    }

    #[test]
    fn the_short_way_to_the_defects_finds_them_all() {
        let declared = BUILTINS.iter().chain(&NOISE).flat_map(|file| file.mocks().defects());
        assert_eq!(builtin_defects(), Vec::from_iter(declared));
    }

    #[test]
    fn each_noise_has_a_dated_report() {
        let noise = BuiltinProvider::noise().mocks();
        assert_eq!(noise.check(&Default::default()), Ok(()));
        let used = noise.types.values().flat_map(|stand_in| &stand_in.what_if);
        let used: Vec<_> = used.map(|noise| &noise.defect).collect();
        for defect in noise.defects() {
            assert!(defect.issue.is_some() && defect.since.is_some(), "{}", defect.name);
            assert!(used.contains(&&defect.name), "{}", defect.name);
        }
    }
}
