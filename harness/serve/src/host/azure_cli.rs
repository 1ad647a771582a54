//! A private folder for the Azure CLI, as `az cloud register` and `az login` would leave it.
//!
//! Writing the files takes no time, where those two commands take seconds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use armrepro_arm::SUBSCRIPTION;
use serde_json::{Value as Json, json};

use crate::sign_in::Account;

const CLOUD: &str = "armrepro";

/// The section, key and value of each setting. Most keep `az` from contacting anything else.
const SETTINGS: [(&str, &str, &str); 12] = [
    ("cloud", "name", CLOUD),
    ("core", "first_run", "yes"),
    ("core", "collect_telemetry", "false"),
    ("core", "instance_discovery", "false"),
    ("core", "survey_message", "false"),
    ("core", "error_recommendation", "off"),
    ("core", "encrypt_token_cache", "false"),
    ("core", "enable_broker_on_windows", "false"),
    ("auto-upgrade", "enable", "false"),
    ("bicep", "use_binary_from_path", "true"),
    ("bicep", "check_version", "false"),
    ("extension", "use_dynamic_install", "no"),
];

/// The Bicep CLI that `az` is to use.
#[derive(Clone, Copy, Debug)]
pub struct AzBicep<'a> {
    /// Its path.
    pub program: &'a Path,
    /// Whether it may download modules and extensions.
    pub may_restore: bool,
}

/// Fills a new folder inside `private`, and adds to `environment` what makes `az` use it.
pub(super) fn prepare(
    private: &Path,
    account: &Account,
    bicep: Option<AzBicep<'_>>,
    environment: &mut Vec<(String, Option<OsString>)>,
) -> io::Result<()> {
    let folder = private.join("azure");
    fs::create_dir(&folder)?;
    let Account { tenant, client, secret, .. } = account;
    let subscription = json!({
        "id": SUBSCRIPTION, "name": "Example subscription", "state": "Enabled", "isDefault": true,
        "tenantId": tenant, "homeTenantId": tenant, "managedByTenants": [], "environmentName": CLOUD,
        "user": {"name": client, "type": "servicePrincipal"},
    });
    let principal = json!({"client_id": client, "tenant": tenant, "client_secret": secret});
    for (name, content) in [
        ("config", config()),
        ("clouds.config", clouds(&account.endpoint())),
        ("azureProfile.json", json!({"subscriptions": [subscription]}).to_string()),
        ("service_principal_entries.json", json!([principal]).to_string()),
    ] {
        fs::write(folder.join(name), content)?;
    }
    environment.insert(0, ("AZURE_CONFIG_DIR".into(), Some(folder.clone().into())));
    // A variable would win over the file.
    environment.extend(
        SETTINGS.map(|(section, key, _)| (format!("AZURE_{section}_{key}").to_uppercase(), None)),
    );
    if let Some(bicep) = bicep {
        environment.push(("PATH".into(), Some(path_with(private, bicep)?)));
    }

    // Unless this file has the installed version, `az` empties it, and next time asks the internet for a newer one.
    let note = |version: &str| {
        let versions = json!({"core": {"local": version}, "azure-cli": {"local": version}});
        let check = json!({"versions": versions, "update_time": "2200-01-01 00:00:00.000000"});
        fs::write(folder.join("versionCheck.json"), check.to_string())
    };
    note("0")?;
    let az = which::which("az").ok();
    let version = az.and_then(|az| version_beside(&az).or_else(|| version_told(&az, environment)));
    version.map_or(Ok(()), |version| note(&version))
}

fn config() -> String {
    let sections = SETTINGS.chunk_by(|one, next| one.0 == next.0).map(|section| {
        let lines = section.iter().map(|(_, key, value)| format!("{key} = {value}\n"));
        format!("[{}]\n{}", section[0].0, String::from_iter(lines))
    });
    sections.collect()
}

/// The cloud has no suffixes, so `az` cannot make the address of a vault or a storage account in the real Azure.
fn clouds(endpoint: &str) -> String {
    let names = [
        "resource_manager",
        "management",
        "active_directory_resource_id",
        "microsoft_graph_resource_id",
    ];
    let lines = String::from_iter(names.map(|name| format!("endpoint_{name} = {endpoint}/\n")));
    format!(
        "[{CLOUD}]\nprofile = latest\nsubscription = {SUBSCRIPTION}\nendpoint_active_directory = {endpoint}\n{lines}"
    )
}

/// `PATH` with a folder in front in which `bicep` has the name that `az` looks for.
fn path_with(private: &Path, bicep: AzBicep<'_>) -> io::Result<OsString> {
    #[cfg(unix)]
    let folder = {
        let (folder, program) = (private.join("bin"), std::path::absolute(bicep.program)?);
        let program = program.to_string_lossy();
        let program = shlex::try_quote(&program).map_err(io::Error::other)?;
        // Without this option Bicep asks for the index of public modules, even if it needs none.
        let offline = r#"case $1 in build | build-params) set -- "$@" --no-restore ;; esac"#;
        let offline = if bicep.may_restore { "" } else { offline };
        fs::create_dir(&folder)?;
        fs::write(folder.join("bicep"), format!("#!/bin/sh\n{offline}\nexec {program} \"$@\"\n"))?;
        fs::set_permissions(
            folder.join("bicep"),
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        )?;
        folder
    };
    // On Windows the program has that name anyway.
    #[cfg(not(unix))]
    let folder = bicep.program.parent().unwrap_or(private).to_owned();
    let rest = env::var_os("PATH").unwrap_or_default();
    env::join_paths([folder].into_iter().chain(env::split_paths(&rest))).map_err(io::Error::other)
}

/// The version in the Python environment that `az` is a program of. This spares the second that asking takes.
fn version_beside(az: &Path) -> Option<String> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let az = az.canonicalize().ok()?;
    let prefix = az.ancestors().nth(2).filter(|prefix| prefix.join("pyvenv.cfg").is_file())?;
    entries(prefix.join("lib"))
        .flat_map(|python| entries(python.path().join("site-packages")))
        .find_map(|package| {
            Some(
                package
                    .file_name()
                    .to_str()?
                    .strip_prefix("azure_cli_core-")?
                    .strip_suffix(".dist-info")?
                    .into(),
            )
        })
}

fn version_told(az: &Path, environment: &[(String, Option<OsString>)]) -> Option<String> {
    let mut command = Command::new(az);
    super::command::apply(environment, &mut command);
    let output =
        command.args(["version", "--output", "json"]).stdin(Stdio::null()).output().ok()?;
    serde_json::from_slice::<Json>(&output.stdout).ok()?["azure-cli-core"]
        .as_str()
        .map(String::from)
}
