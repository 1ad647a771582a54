//! The variables that a parameters file can read.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use armrepro_engine::Parameters;
use serde_json::{Map, Value as Json, json};

use super::sources::Sources;
use crate::error::{Error, Result};
use crate::regex::regex;

/// The variable in which the Azure CLI gives Bicep the values that replace a `.bicepparam`'s own.
pub(super) const OVERRIDES: &str = "BICEP_PARAMETERS_OVERRIDES";

/// What `readEnvironmentVariable()`, external inputs and azd's `${NAME}` see.
#[derive(Clone, Debug, Default)]
pub(crate) enum Environment {
    /// This process's variables: for files that the user named on the command line.
    #[default]
    Process,
    /// These alone: for a case, which must end the same on every machine.
    Only(BTreeMap<String, String>),
}

/// The variables to set for the compiler, or with no value, to remove.
pub(super) type VariableChanges = BTreeMap<OsString, Option<OsString>>;

impl Environment {
    pub(super) fn get(&self, name: &str) -> Option<String> {
        match self {
            Environment::Process => env::var_os(name).map(|it| it.to_string_lossy().into_owned()),
            Environment::Only(variables) => variables.get(name).cloned(),
        }
    }

    /// The variables that compiling `sources` can read, each with its value if it has one.
    pub(super) fn read_by(&self, sources: &Sources) -> BTreeMap<String, Option<String>> {
        let mut names = sources.variables.clone();
        match self {
            _ if !sources.reads_any_variable => {}
            Environment::Process => {
                names.extend(env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
            }
            Environment::Only(variables) => names.extend(variables.keys().cloned()),
        }
        names.into_iter().map(|name| (name.clone(), self.get(&name))).collect()
    }

    /// How the compiler's variables must differ from ours for `sources` to see these.
    ///
    /// The others stay as far as they can, since a script that starts Bicep may need them.
    pub(super) fn changes(&self, sources: &Sources) -> Result<VariableChanges> {
        let mut changes = VariableChanges::new();
        if matches!(self, Environment::Process) {
            return Ok(changes);
        }
        if sources.reads_any_variable {
            let names = env::vars_os().map(|(name, _)| name);
            let hidden = names.filter(|name| !steers_programs(&name.to_string_lossy()));
            changes.extend(hidden.map(|name| (name, None)));
        }
        for (name, value) in self.read_by(sources) {
            if value.is_some() && steers_programs(&name) {
                let cause = "would change how the compiler itself runs, so a case may not set it";
                return Err(Error::new(format!("the variable {name} {cause}")));
            }
            if is_variable_name(&name) {
                changes.insert(name.into(), value.map(OsString::from));
            }
        }
        Ok(changes)
    }

    /// Gives each external input that is a variable its value, and names the first that has none.
    pub(super) fn supply(&self, parameters: &mut Parameters) -> Option<String> {
        let definitions = parameters.settings.get("externalInputDefinitions")?.as_object()?.clone();
        let mut unset = None;
        for (key, definition) in definitions.iter().filter(|(_, it)| it["kind"] == "sys.envVar") {
            let Some(name) = definition["config"].as_str() else { continue };
            let given = parameters.settings.get("externalInputs").and_then(|all| all.get(key));
            match (given, self.get(name)) {
                (Some(_), _) => {}
                (None, None) => unset = unset.or(Some(name.into())),
                (None, Some(value)) => {
                    let inputs =
                        parameters.settings.entry("externalInputs").or_insert(Map::new().into());
                    if let Json::Object(inputs) = inputs {
                        inputs.insert(key.clone(), json!({"value": value}));
                    }
                }
            }
        }
        unset
    }

    /// How to set a variable, for a message.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Environment::Process => "Set it in the environment",
            Environment::Only(_) => "A case sees only the variables in the 'env' of its case.json",
        }
    }
}

/// Whether a variable can have this name.
pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}

/// Whether the system, a shell or .NET reads this variable to decide what code to run, or where.
fn steers_programs(name: &str) -> bool {
    let steering = regex!(concat!(
        r"(?i)^((LD|DYLD|DOTNET|COMPLUS|CORECLR|COREHOST|BASH|CONDA|OPENSSL|ASDF|MISE|XDG)_.*",
        r"|PYTHON(PATH|HOME|STARTUP)|NODE_OPTIONS|GCONV_PATH|SHELLOPTS|PS4|IFS|PATH|PATHEXT|COMSPEC",
        r"|HOME|USERPROFILE|SYSTEMROOT|WINDIR|(LOCAL)?APPDATA|TMPDIR|TMP|TEMP)$"
    ));
    // Such as DOTNET_VERSION, which chooses the runtime of a web app.
    steering.is_match(name) && !name.to_ascii_uppercase().ends_with("_VERSION")
}
