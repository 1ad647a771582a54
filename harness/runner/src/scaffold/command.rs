//! The command line that a report quotes, the Azure CLI's or Azure PowerShell's.

use armrepro_arm::{Mode, SUBSCRIPTION, Scope};
use armrepro_engine::{Document, Operation};
use serde_json::{Value as Json, json};

use crate::regex::regex;

/// What a deployment command says. A value that is a shell variable or a blank is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct QuotedCommand {
    pub(super) operation: Operation,
    /// The scope, with our own name for a group that the command does not name.
    pub(super) scope: Option<Scope>,
    pub(super) names_scope: bool,
    pub(super) mode: Mode,
    pub(super) name: Option<String>,
    pub(super) location: Option<String>,
    /// The `stack` of `case.json`.
    pub(super) stack: Option<Json>,
    /// Parameter names, each with its value as text.
    pub(super) assignments: Vec<(String, String)>,
}

/// Options by name, each with the words after it. A name is in lower case, with no hyphens.
struct CommandWords(Vec<(String, Vec<String>)>);

impl QuotedCommand {
    /// The first command in `text` that has options, or else the first that is mentioned.
    pub(super) fn find(text: &str) -> QuotedCommand {
        let line = regex!(concat!(
            r"(?i)\b(az(?: +group)? +(?:deployment|stack)(?: +(?:group|sub|mg|tenant))? +(?:create|validate|what-if)|",
            r"(?:New|Set|Test|Get)-Az(?:ureRm)?(?:ResourceGroup|Subscription|ManagementGroup|Tenant)?",
            r"Deployment(?:Stack|WhatIfResult)?)\b((?:[ \t][\\`^][ \t]*\r?\n|[^`\n])*)"
        ));
        let mut found: Vec<_> = line
            .captures_iter(text)
            .map(|found| (found[1].to_lowercase(), CommandWords::read(&found[2])))
            .filter(|(head, _)| !head.starts_with("get-") || head.ends_with("whatifresult"))
            .collect();
        found.sort_by_key(|(_, options)| options.0.is_empty());
        found.first().map(|(head, options)| QuotedCommand::read(head, options)).unwrap_or_default()
    }

    fn read(head: &str, options: &CommandWords) -> QuotedCommand {
        let has = |parts: &[&str]| parts.iter().any(|part| head.contains(part));
        let operation = if has(&["what-if", "whatif"]) || options.has(&["whatif", "w"]) {
            Operation::WhatIf
        } else if has(&["validate", "test-"]) {
            Operation::Validate
        } else {
            Operation::Deploy
        };
        let group = options.value(&["g", "resourcegroup", "resourcegroupname"]);
        let management_group = options.value(&["m", "managementgroupid"]);
        // A stack may be kept above the scope that it deploys to.
        let target =
            options.value(&["dr", "deploymentresourcegroup", "deploymentresourcegroupname"]);
        let names_scope = group.is_some() || management_group.is_some() || target.is_some();
        let scope = if has(&[" mg ", "managementgroup"]) {
            Scope::ManagementGroup(management_group.unwrap_or("mg".into()))
        } else if has(&["tenant"]) {
            Scope::Tenant
        } else if has(&["group"]) || target.is_some() {
            let name = target.or(group);
            name.map(|name| Scope::ResourceGroup(SUBSCRIPTION.into(), name)).unwrap_or_default()
        } else {
            Scope::Subscription(SUBSCRIPTION.into())
        };
        let is_complete =
            options.value(&["mode"]).is_some_and(|it| it.eq_ignore_ascii_case("complete"));
        let name = options.value(&["n", "name", "deploymentname"]);
        let stack = has(&["stack"]).then(|| stack(name.as_deref(), options));
        let location =
            options.words(&["l", "location"]).next().map(|it| it.to_lowercase().replace(' ', ""));
        QuotedCommand {
            operation,
            scope: Some(scope),
            names_scope,
            mode: if is_complete && stack.is_none() { Mode::Complete } else { Mode::Incremental },
            name: name.filter(|_| stack.is_none()),
            location: location.filter(|it| is_name(it)),
            stack,
            assignments: assignments(options, !head.starts_with("az")),
        }
    }
}

fn stack(name: Option<&str>, options: &CommandWords) -> Json {
    let one_of = |names: &[&str], words: [&'static str; 3]| {
        let given = options.value(names).unwrap_or_default();
        let is_given =
            |word: &&str| word.eq_ignore_ascii_case(&given) || options.has(&[&word.to_lowercase()]);
        words.into_iter().rfind(is_given).unwrap_or(words[0])
    };
    json!({
        "name": name.unwrap_or("stack"),
        "actionOnUnmanage": one_of(&["aou", "actiononunmanage"], ["detachAll", "deleteResources", "deleteAll"]),
        "denySettings": {"mode": one_of(&["dm", "denysettingsmode"], ["none", "denyDelete", "denyWriteAndDelete"])},
    })
}

/// The Azure CLI takes `NAME=VALUE` and inline JSON. PowerShell makes an option of each parameter.
fn assignments(options: &CommandWords, is_powershell: bool) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for word in options.words(&["p", "parameters"]) {
        let Ok(inline) = Document::parse("", word.as_str()).map(|it| it.to_json()) else {
            pairs.extend(word.split_once('=').map(|(name, value)| (name.into(), value.into())));
            continue;
        };
        for (name, entry) in
            inline.get("parameters").unwrap_or(&inline).as_object().into_iter().flatten()
        {
            let text =
                |value: &Json| value.as_str().map_or_else(|| value.to_string(), String::from);
            pairs.extend(entry.get("value").map(|value| (name.clone(), text(value))));
        }
    }
    for (name, words) in options.0.iter().filter(|_| is_powershell) {
        let is_cmdlets = ["name", "mode", "resourcegroupname"].contains(&name.as_str());
        let value =
            words.first().filter(|_| !is_cmdlets).map(|word| match word.to_lowercase().as_str() {
                truth @ ("$true" | "$false") => truth[1..].to_string(),
                _ => word.clone(),
            });
        pairs.extend(value.map(|value| (name.clone(), value)));
    }
    pairs.retain(|(_, value): &(String, String)| !regex!(r"^[@<(%]|\$[\w({]").is_match(value));
    pairs
}

impl CommandWords {
    fn read(line: &str) -> CommandWords {
        // After a colon comes the cmdlet's error.
        let line = if line.trim_start().starts_with(':') { "" } else { line };
        let mut options: Vec<(String, Vec<String>)> = Vec::new();
        for word in regex!(r#"(?:"[^"]*"|'[^']*'|[^\s"'])+"#).find_iter(line).map(|it| it.as_str())
        {
            if let Some(option) = regex!(r"^[-–]{1,2}([A-Za-z][\w-]*)(?:[=:](.*))?$").captures(word)
            {
                let value = option.get(2).map(|value| unquoted(value.as_str()));
                options.push((option[1].to_lowercase().replace('-', ""), Vec::from_iter(value)));
            } else if ["|", "&&", "#", ";"].contains(&word) {
                break;
            } else if let Some((_, words)) =
                options.last_mut().filter(|_| !["\\", "`", "^"].contains(&word))
            {
                words.push(unquoted(word));
            }
        }
        CommandWords(options)
    }

    fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    fn words<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a String> {
        self.0
            .iter()
            .filter(|(name, _)| names.contains(&name.as_str()))
            .flat_map(|(_, words)| words)
    }

    fn value(&self, names: &[&str]) -> Option<String> {
        self.words(names).next().filter(|word| is_name(word)).cloned()
    }
}

fn is_name(word: &str) -> bool {
    regex!(r"^\w([\w.-]{0,62}\w)?$").is_match(word)
}

fn unquoted(word: &str) -> String {
    regex!(r#""([^"]*)"|'([^']*)'"#).replace_all(word, "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(command: &QuotedCommand) -> Vec<String> {
        command.assignments.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    #[test]
    fn the_azure_cli() {
        let command = QuotedCommand::find(
            "I use `az deployment group create`:\n```\naz deployment group what-if -g shop --mode=Complete \\\n  \
             -n first -p a='x y' b=$B '{\"c\": {\"value\": 1}}' | tee -n log\n```",
        );
        assert_eq!((command.operation, command.mode), (Operation::WhatIf, Mode::Complete));
        assert_eq!(command.scope.as_ref().and_then(Scope::resource_group), Some("shop"));
        assert_eq!(command.name.as_deref(), Some("first"));
        assert_eq!(pairs(&command), ["a=x y", "c=1"]);
    }

    #[test]
    fn powershell() {
        let command = QuotedCommand::find(
            "New-AzDeployment : 10:00 - Error: x -y\nTest-AzManagementGroupDeployment -ManagementGroupId top `\n \
             -Location 'East US' -Name $name -isOpen $true",
        );
        assert_eq!(command.operation, Operation::Validate);
        assert_eq!(command.scope, Some(Scope::ManagementGroup("top".into())));
        assert_eq!((command.name.as_deref(), command.location.as_deref()), (None, Some("eastus")));
        assert!(pairs(&command).contains(&"isopen=true".into()));
    }

    #[test]
    fn a_stack() {
        let stack = json!({"name": "s", "actionOnUnmanage": "deleteAll", "denySettings": {"mode": "denyDelete"}});
        for line in [
            "az stack sub create --name s --aou deleteAll --deny-settings-mode denyDelete",
            "Set-AzSubscriptionDeploymentStack -Name s -DeleteAll -DenySettingsMode DenyDelete",
        ] {
            let command = QuotedCommand::find(line);
            assert_eq!(command.stack.as_ref(), Some(&stack));
            assert_eq!(command.scope, Some(Scope::Subscription(SUBSCRIPTION.into())));
        }
    }
}
