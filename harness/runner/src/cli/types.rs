//! `armrepro types`.

use armrepro_arm::resource_type::date_of;
use armrepro_mocks::{PropertySummary, TypeSummary, UnknownType, summarise_type, type_names};
use serde_json::json;

use super::{Exit, OutputFormat};
use crate::error::{Error, Result};
use crate::terminal::{BOLD, CYAN, Console, DIM, Terminal, counted};

/// The most values of an enum that the text shows.
const VALUES: usize = 8;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A type to describe, such as Microsoft.Web/sites or Microsoft.Web/sites@2024-04-01, or a
    /// namespace to list. Without one, every type is listed
    #[arg(value_name = "TYPE[@VERSION]")]
    name: Option<String>,
    /// The form of the answer
    #[arg(long, value_enum, default_value_t)]
    output: OutputFormat,
}

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    let Some(wanted) = args.name.as_deref().filter(|name| name.contains(['/', '@'])) else {
        return list(&mut console.out, args.name.as_deref(), args.output);
    };
    let (name, version) = wanted.split_once('@').map_or((wanted, None), |(n, v)| (n, Some(v)));
    if let Some(version) = version.filter(|version| date_of(version).is_none()) {
        return Err(Error::new(format!("'{version}' is not an API version, such as 2024-04-01")));
    }
    let summary = summarise_type(name, version).map_err(|lack| unknown("type", name, lack))?;
    if let Some(version) = version.filter(|it| !it.eq_ignore_ascii_case(summary.api_version)) {
        let nearest = summary.api_version;
        console.err.line(format_args!(
            "The catalogue has no API version {version}. This is the nearest, {nearest}."
        ));
    }
    match args.output {
        OutputFormat::Json => console.out.json(&summary),
        OutputFormat::Text => describe(&mut console.out, &summary),
    }
    Ok(Exit::Success)
}

fn list(out: &mut Terminal<'_>, namespace: Option<&str>, output: OutputFormat) -> Result<Exit> {
    let types = type_names(namespace)
        .map_err(|lack| unknown("namespace", namespace.unwrap_or_default(), lack))?;
    match output {
        OutputFormat::Json => {
            let listed =
                types.iter().map(|(name, version)| json!({"type": name, "apiVersion": version}));
            out.json(&json!({"types": listed.collect::<Vec<_>>()}));
        }
        OutputFormat::Text => {
            for (name, version) in &types {
                out.text(name).paint(DIM, format_args!("@{version}")).end();
            }
            out.line(counted(types.len(), "type"));
        }
    }
    Ok(Exit::Success)
}

fn unknown(noun: &str, name: &str, lack: UnknownType) -> Error {
    let advice = match lack.nearest {
        Some(nearest) => format!("did you mean '{nearest}'?"),
        None => "`armrepro types` lists those that it has".into(),
    };
    Error::new(format!("the catalogue has no {noun} '{name}': {advice}"))
}

fn describe(out: &mut Terminal<'_>, summary: &TypeSummary) {
    out.paint(BOLD, format_args!("{}@{}", summary.name, summary.api_version)).end();
    let scopes = if summary.scopes.is_empty() {
        "none: it can only be read".into()
    } else {
        summary.scopes.join(", ")
    };
    out.line(format_args!("Scopes: {scopes}"));
    out.line(format_args!("API versions: {}", summary.api_versions.join(", ")));
    for (title, rows) in [("Properties:", &summary.properties), ("Actions:", &summary.actions)] {
        if !rows.is_empty() {
            out.end();
            out.paint(BOLD, title).end();
        }
        for row in rows {
            out.text("  ").paint(CYAN, &row.path).line(format_args!(": {}", facts(row).join(", ")));
        }
    }
}

fn facts(property: &PropertySummary) -> Vec<String> {
    let mut facts = vec![property.kind.to_owned()];
    facts.extend(property.flags.iter().filter_map(|flag| match *flag {
        "readOnly" => Some("read-only".into()),
        "writeOnly" => Some("write-only".into()),
        "open" => None,
        other => Some(other.into()),
    }));
    let unit = if property.kind == "number" { "" } else { " long" };
    facts.extend(property.min.map(|min| format!("at least {min}{unit}")));
    facts.extend(property.max.map(|max| format!("at most {max}{unit}")));
    facts.extend(property.pattern.map(|pattern| format!("matches {pattern}")));
    let mut values: Vec<_> =
        property.values.iter().take(VALUES).map(|it| format!("'{it}'")).collect();
    if property.values.len() > VALUES {
        values.push(format!("{} more", property.values.len() - VALUES));
    }
    if property.flags.contains(&"open") {
        values.push("any other".into());
    }
    facts.extend((!values.is_empty()).then(|| values.join(" | ")));
    facts
}
