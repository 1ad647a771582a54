//! Replaces a reporter's subscription and tenant ids by ours.

use std::collections::{HashMap, HashSet};

use armrepro_arm::{SUBSCRIPTION, TENANT};
use regex_lite::Captures;

use crate::regex::regex;

const GUID: &str = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

/// Each id that was found, in lower case, with its replacement.
#[derive(Debug, Default)]
pub(super) struct ForeignIds(HashMap<String, String>);

impl ForeignIds {
    /// Finds the ids by the words before them. The first of each kind becomes the default one, and
    /// the others stay distinct from it, since a bug may need two subscriptions.
    pub(super) fn find<'a>(texts: impl IntoIterator<Item = &'a str>) -> ForeignIds {
        let labelled = regex!(&format!(
            r#"(?i)(?:(subscription\w*|sub_?id\b|resourceGroup\(|resourceId\()|tenant\w*|directory\w*|microsoftonline\.com|sts\.windows\.net)(?:\W|\b(?:id|is|string|securestring|type|value|defaultValue)\b){{1,80}}?({GUID})"#
        ));
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for captures in texts.into_iter().flat_map(|text| labelled.captures_iter(text)) {
            let id = captures[2].to_lowercase();
            let blank = id.chars().all(|char| matches!(char, '0' | '-'));
            if !blank && seen.insert(id.clone()) {
                found.push((id, if captures.get(1).is_some() { SUBSCRIPTION } else { TENANT }));
            }
        }
        let mut ids = ForeignIds::default();
        for ours in [SUBSCRIPTION, TENANT] {
            let others = (2..).map(|number| format!("{}{number:012}", &ours[..24]));
            let free =
                std::iter::once(ours.to_string()).chain(others).filter(|new| !seen.contains(new));
            let theirs =
                found.iter().filter(|(id, kind)| *kind == ours && !id.starts_with(&ours[..24]));
            ids.0.extend(theirs.map(|(id, _)| id.clone()).zip(free));
        }
        ids
    }

    /// How many ids are replaced.
    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// `text` with ours in place of theirs, also where no word says what the id is.
    pub(super) fn replace(&self, text: &str) -> String {
        let ours = |found: &Captures<'_>| {
            self.0.get(&found[0].to_lowercase()).map_or(&found[0], String::as_str).to_string()
        };
        regex!(&format!("(?i){GUID}")).replace_all(text, ours).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        let fill = |text: &str| {
            text.replace("$A", "aaaaaaaa-0000-4000-8000-00000000000a")
                .replace("$UPPER_A", "AAAAAAAA-0000-4000-8000-00000000000A")
                .replace("$B", "bbbbbbbb-0000-4000-8000-00000000000b")
                .replace("$SUB", SUBSCRIPTION)
                .replace("$SECOND", "11111111-1111-1111-1111-000000000002")
                .replace("$TENANT", TENANT)
        };
        let text = fill(text);
        assert_eq!(ForeignIds::find([text.as_str()]).replace(&text), fill(expected));
    }

    #[test]
    fn an_id_is_replaced_wherever_it_stands() {
        check("var x = '$UPPER_A' /subscriptions/$A/", "var x = '$SUB' /subscriptions/$SUB/");
        check("param tenantId string = '$A'", "param tenantId string = '$TENANT'");
        check(r#""hubSubscription": {"value": "$A"}"#, r#""hubSubscription": {"value": "$SUB"}"#);
    }

    #[test]
    fn two_subscriptions_stay_two() {
        check(
            "subscription('$A') resourceGroup('$B', 'x')",
            "subscription('$SUB') resourceGroup('$SECOND', 'x')",
        );
        check(
            "/subscriptions/$A /subscriptions/$SUB",
            "/subscriptions/$SECOND /subscriptions/$SUB",
        );
    }

    #[test]
    fn other_ids_stay() {
        let role = "subscriptionResourceId('Microsoft.Authorization/roleDefinitions', '$A')";
        check(role, role);
    }
}
