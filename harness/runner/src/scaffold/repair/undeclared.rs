//! Declares the names that an excerpt uses: as existing resources, modules, types or parameters.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use armrepro_arm::SUBSCRIPTION;
use armrepro_arm::name::same;
use armrepro_mocks::{TypeSummary, summarise_type, type_names};
use regex_lite::Regex;

use super::{Complaint, Workshop, empty_value, stubs, target_scope, type_by_use};
use crate::bicep::syntax::{self, Declaration};
use crate::case::BICEP;
use crate::placeholder;
use crate::regex::regex;

const GROUP: &str = "Microsoft.Resources/resourceGroups@2022-09-01";

/// The types that the words of a symbol suggest. The first that fits counts.
const TYPES: [(&str, &str); 16] = [
    ("rg|resource-group", GROUP),
    ("subnet|snet", "Microsoft.Network/virtualNetworks/subnets@2023-11-01"),
    ("nsg|network-security-group", "Microsoft.Network/networkSecurityGroups@2023-11-01"),
    ("vnet|network", "Microsoft.Network/virtualNetworks@2023-11-01"),
    ("storage|stg|sa", "Microsoft.Storage/storageAccounts@2023-01-01"),
    ("vault|keyvault|kv", "Microsoft.KeyVault/vaults@2023-07-01"),
    ("workspace|log-analytics|law", "Microsoft.OperationalInsights/workspaces@2022-10-01"),
    ("insights", "Microsoft.Insights/components@2020-02-02"),
    ("identity|uami|msi", "Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31"),
    ("registry|acr", "Microsoft.ContainerRegistry/registries@2023-07-01"),
    ("sql", "Microsoft.Sql/servers@2021-11-01"),
    ("cosmos", "Microsoft.DocumentDB/databaseAccounts@2023-11-15"),
    ("service-bus", "Microsoft.ServiceBus/namespaces@2021-11-01"),
    ("plan|farm", "Microsoft.Web/serverfarms@2023-01-01"),
    ("environment", "Microsoft.App/managedEnvironments@2023-05-01"),
    ("site|web-app|function-app|app-service", "Microsoft.Web/sites@2023-01-01"),
];

impl Workshop<'_> {
    /// Gives a child that was cut out of its parent, and so has only the last part of a type, a whole one.
    ///
    /// Of the types that end so, it is the one that has most of the source's members, if one does.
    pub(super) fn adopt_children(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let source = self.source(file);
        let head = regex!(r"^(\s*resource\s+(\w+)\s+')(\w+)(?:@([\w-]+))?('.*\{)\s*$");
        let mut lines: Vec<String> = source.split('\n').map(String::from).collect();
        for complaint in complaints.iter().filter(|it| it.code == "BCP029") {
            let Some(line) = complaint.line.checked_sub(1).and_then(|at| lines.get_mut(at)) else {
                continue;
            };
            let Some(found) = head.captures(line) else { continue };
            let Some(whole) = whole_type(&found[3], found.get(4).map(|it| it.as_str()), &source)
            else {
                continue;
            };
            let (opening, symbol, rest) = (&found[1], &found[2], &found[5]);
            self.repairs.notes.push(format!("{symbol} has no parent; it is taken for {whole}"));
            *line = format!("{opening}{whole}{rest} parent: {symbol}Parent");
        }
        self.bundle.texts.insert(file.into(), lines.join("\n"));
    }

    pub(super) fn declare(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let names = |codes: &[&str]| -> BTreeSet<&str> {
            let about = complaints.iter().filter(|it| codes.contains(&it.code));
            about
                .filter_map(|it| it.message.split('"').nth(1))
                .filter(|it| regex!(r"^\w+$").is_match(it))
                .collect()
        };
        let source = self.source(file);
        let tokens = syntax::tokens(&source).unwrap_or_default();
        let all = syntax::declarations(&tokens);
        let (mut parameters, mut existing) = (Vec::new(), Vec::new());
        for name in names(&["BCP302"]) {
            self.append(file, &format!("type {name} = object\n"));
            self.repairs
                .notes
                .push(format!("the type {name} is not declared; it is now any object"));
        }
        for name in names(&["BCP057", "BCP063", "BCP082"]) {
            let is_used = |usage: &str| {
                Regex::new(&usage.replace("NAME", name)).is_ok_and(|it| it.is_match(&source))
            };
            let declaration = if is_used(r"\bNAME!?\.\??outputs\b") {
                let stub = self.add_stub(name, name, stubs::of_outputs(&source, name));
                format!("module {name} '{stub}' = {{\n  name: '{name}'\n}}\n")
            } else if let Some(resource_type) = resource_type(name, &source, &all) {
                existing.push(name);
                self.repairs.existing.push(name.into());
                // A parent is in its child's scope. Anything else is taken to be in a group.
                let is_elsewhere = !source.contains(&format!("parent: {name}"))
                    && target_scope(&self.source(file)).is_some_and(|it| it != "resourceGroup");
                existing_resource(name, &resource_type, is_elsewhere, copies(name, &source))
            } else if is_used(r"[^.\w]NAME\(") {
                continue;
            } else {
                parameters.push(name);
                let kind = type_by_use(&source, name);
                // Nothing gives a module a value for it.
                let default = match kind {
                    _ if file == BICEP => String::new(),
                    "string" => format!(" = '{}'", placeholder::text("", name)),
                    kind => format!(" = {}", empty_value(kind)),
                };
                format!("param {name} {kind}{default}\n")
            };
            self.append(file, &declaration);
        }
        for (what, names) in [("parameters", parameters), ("existing resources", existing)] {
            if !names.is_empty() {
                self.repairs.notes.push(format!(
                    "{file} is an excerpt; declared as {what}: {}",
                    names.join(", ")
                ));
            }
        }
    }
}

/// The type of `name`, if it is used as only a resource can be.
fn resource_type(name: &str, source: &str, all: &[Declaration<'_>]) -> Option<String> {
    let user = |key: &str| {
        all.iter().filter(|it| ["resource", "module"].contains(&it.keyword())).find(|it| {
            let value = syntax::member(&it.body().members(), key).map(|member| member.value);
            let is_element = matches!(value, Some([all, index]) if all.is(name) && index.inside('[').is_some());
            is_element || matches!(value, Some([only]) if only.is(name) || only.inside('[').is_some_and(|all| all.iter().any(|it| it.is(name))))
        })
    };
    if let Some((child, version)) = user("parent").and_then(|child| child.target()?.split_once('@'))
    {
        return Some(format!("{}@{version}", child.rsplit_once('/')?.0));
    }
    if user("scope").is_some_and(|it| it.keyword() == "module") {
        return Some(GROUP.into());
    }
    let access = Regex::new(&format!(r"(?:^|[^.\w]){name}\.(\w+)")).ok()?;
    let members: Vec<_> = access.captures_iter(source).map(|found| found[1].to_string()).collect();
    let of_resources = regex!(r"^(id|properties|identity|apiVersion|getSecret|list[A-Z]\w+)$");
    let is_read = members.iter().any(|it| of_resources.is_match(it))
        && members.iter().all(|it| {
            of_resources.is_match(it) || ["name", "location", "type"].contains(&it.as_str())
        });
    if !is_read && user("scope").is_none() && user("dependsOn").is_none() {
        return None;
    }
    let words = format!("-{}-", placeholder::words(name));
    let hinted = TYPES
        .iter()
        .find(|(hints, _)| hints.split('|').any(|hint| words.contains(&format!("-{hint}-"))));
    Some(hinted.map_or("Example.Provider/things@2024-01-01", |(_, it)| it).into())
}

/// The child type that ends in `last`, with `version` or else its newest.
fn whole_type(last: &str, version: Option<&str>, source: &str) -> Option<String> {
    let is_child = |name: &&str| {
        name.rsplit_once('/').is_some_and(|(parent, own)| parent.contains('/') && same(own, last))
    };
    let names = type_names(None).ok()?.into_iter().map(|(name, _)| name).filter(is_child);
    let summaries = names.filter_map(|name| summarise_type(name, version).ok());
    let keys = Vec::from_iter(regex!(r"(\w+):").captures_iter(source));
    let fit = |summary: &TypeSummary| {
        let has =
            |key: &str| summary.properties.iter().any(|it| it.path.rsplit('.').next() == Some(key));
        // A child of a child is the rarer.
        (keys.iter().filter(|key| has(&key[1])).count(), Reverse(summary.name.matches('/').count()))
    };
    let mut ranked = Vec::from_iter(summaries.map(|summary| (fit(&summary), summary)));
    ranked.sort_by_key(|(fit, _)| *fit);
    let (best, summary) = ranked.pop()?;
    let version = version.unwrap_or(summary.api_version);
    ranked
        .last()
        .is_none_or(|(next, _)| *next < best)
        .then(|| format!("{}@{version}", summary.name))
}

/// If `symbol` is indexed, an expression for how many there are: enough for the loop that indexes it.
fn copies(symbol: &str, source: &str) -> Option<String> {
    let indexed = Regex::new(&format!(r"[^.\w]{symbol}\[")).ok()?.find(source)?;
    let head = regex!(r"(?m)^(?:resource|module|output|var) .*=\s*\[\s*for .*? in ([^:\n]+):");
    let looped = head.captures_iter(&source[..indexed.start()]).last();
    Some(match looped.filter(|it| !it[1].contains(symbol)) {
        Some(found) => format!("max(2, length({}))", found[1].trim()),
        None => "2".into(),
    })
}

fn existing_resource(
    symbol: &str,
    resource_type: &str,
    is_elsewhere: bool,
    copies: Option<String>,
) -> String {
    let name = vec![placeholder::compact(symbol); resource_type.matches('/').count()].join("/");
    let scope = match resource_type {
        GROUP => "  scope: subscription()\n".into(),
        _ if is_elsewhere => format!("  scope: resourceGroup('{SUBSCRIPTION}', 'elsewhere')\n"),
        _ => String::new(),
    };
    let head = format!("resource {symbol} '{resource_type}' existing =");
    match copies {
        Some(count) => {
            format!("{head} [for i in range(0, {count}): {{\n  name: '{name}${{i}}'\n{scope}}}]\n")
        }
        None => format!("{head} {{\n  name: '{name}'\n{scope}}}\n"),
    }
}
