//! The built-in stand-ins. Each is a file in `providers/`, parsed once, when it is first needed.
//!
//! To add one, write the file and name its namespace in the list below.

use std::sync::OnceLock;

use armrepro_arm::{DefectInfo, Segment};

use crate::format::{Invalid, Mocks};
use crate::merge::Object;

/// One namespace's file.
#[derive(Debug)]
pub(crate) struct BuiltinProvider {
    pub(crate) name: &'static str,
    text: &'static str,
    parsed: OnceLock<Mocks>,
}

macro_rules! builtins {
    ($($name:literal,)*) => {
        static BUILTINS: [BuiltinProvider; [$($name),*].len()] = [$(BuiltinProvider {
            name: $name,
            text: include_str!(concat!("../providers/", $name, ".json")),
            parsed: OnceLock::new(),
        }),*];
    };
}

builtins! {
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

    pub(crate) fn mocks(&self) -> &Mocks {
        self.parsed.get_or_init(|| {
            serde_json::from_str(self.text).expect("the tests parse every built-in file")
        })
    }
}

/// The names that `use` knows, in alphabetical order.
pub fn builtin_names() -> Vec<&'static str> {
    BUILTINS.iter().map(|builtin| builtin.name).collect()
}

/// The defects of every built-in stand-in.
pub fn builtin_defects() -> Vec<DefectInfo> {
    // Every run asks for these, so files without any stay unparsed.
    let with_defects = BUILTINS.iter().filter(|builtin| builtin.text.contains("\"defects\""));
    with_defects.flat_map(|builtin| builtin.mocks().defects()).collect()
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
    if !builtin_names().contains(&name) {
        return Err(whole(format!("{name} is missing from the list in mocks/src/builtin.rs")));
    }
    if name == GRAPH { mocks.check(&Default::default()) } else { mocks.check_builtin(name) }
}
