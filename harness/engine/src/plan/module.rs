//! The checks of a module that depend on its API version or on where it is sent.

use armrepro_arm::name::same;
use armrepro_arm::resource_type::date_of;
use armrepro_arm::{Fault, Scope};

use super::resource::Resource;
use crate::deployment::Occasion;
use crate::expression::Object;
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};
use crate::sources::Sources;
use crate::template::Declaration;
use crate::template::members::Unreadable;

/// The API versions that a module may have, newest first. ARM may have added later ones since.
const VERSIONS: &str = "\
    2025-04-01,2025-03-01,2024-11-01,2024-07-01,2024-03-01,2023-07-01,2022-09-01,2022-06-01,\
    2022-01-01,2021-04-01,2021-01-01,2020-10-01,2020-09-01,2020-08-01,2020-07-01,2020-06-01,\
    2020-05-01,2020-01-01,2019-11-01,2019-10-01,2019-09-01,2019-08-01,2019-07-01,2019-06-01,\
    2019-05-10,2019-05-01,2019-03-01,2018-11-01,2018-09-01,2018-08-01,2018-07-01,2018-06-01,\
    2018-05-01,2018-02-01,2018-01-01,2017-12-01,2017-08-01,2017-06-01,2017-05-10,2017-05-01,\
    2017-03-01,2016-09-01,2016-07-01,2016-06-01,2016-02-01,2015-11-01,2015-01-01,2014-04-01-preview";
/// The first API version with which a module can name another resource group.
const OTHER_GROUP_SINCE: &str = "2017-05-10";
/// The first API version with which a module can name a subscription alone.
const SUBSCRIPTION_SINCE: &str = "2018-05-01";
const TAGS_SINCE: &str = "2019-08-01";

/// All the members that the request of a deployment may have.
const REQUEST_MEMBERS: [&str; 3] = ["location", "tags", "properties"];
const LONGEST_GROUP_NAME: usize = 90;

/// Checks that `version` allows a module that is declared so and goes to `scope`.
pub(super) fn check_api_version(
    declaration: &Declaration,
    version: &str,
    scope: &Scope,
) -> Result<(), Message> {
    let is_later = VERSIONS.split(',').next().is_some_and(|newest| version > newest)
        && date_of(version).is_some();
    if !is_later && !VERSIONS.split(',').any(|known| same(known, version)) {
        let text =
            message!("'ApiVersion' property is invalid. The supported versions are '{VERSIONS}'.");
        return Err(see(text, "arm-syntax-resources"));
    }
    let named = ["SubscriptionId", "ResourceGroup"]
        .into_iter()
        .find(|member| declaration.entry(member).is_some());
    match (named, scope) {
        (Some(member), _) if version < OTHER_GROUP_SINCE => {
            let text = message!(
                "'{member}' property is not supported for nested deployments with api-version \
                 older than '{OTHER_GROUP_SINCE}'."
            );
            Err(see(text, "arm-syntax-resources"))
        }
        (Some("SubscriptionId"), Scope::Subscription(_)) if version < SUBSCRIPTION_SINCE => {
            let text = message!(
                "The api-version '{version}' is not supported for nested subscription level \
                 deployments; please use api-version '{SUBSCRIPTION_SINCE}' or later."
            );
            Err(see(text, "arm-deploy-resources"))
        }
        _ => Ok(()),
    }
}

/// Checks the address of the request of `module`, and the members of `body` beside `properties`.
pub(super) fn check_request(
    sources: &Sources,
    module: &Resource,
    body: &Object,
    occasion: Occasion,
) -> Result<()> {
    module.id.scope.resource_group().map_or(Ok(()), check_group_name)?;
    let version = module.api_version.as_str();
    if body.get("tags").is_some() && version < TAGS_SINCE {
        let text = message!(
            "The api-version '{version}' is not supported for a deployment with tags; please use \
             api-version '{TAGS_SINCE}' or later."
        );
        return Err(Stop::new("BadRequest", see(text, "arm-deploy-resources")));
    }
    if occasion == Occasion::Expansion {
        return Ok(());
    }
    if let Some(entry) = body.entries().iter().find(|it| !REQUEST_MEMBERS.contains(&&*it.key)) {
        let key = &entry.key;
        let text = message!("Could not find member '{key}' on object of type 'DeploymentContent'.");
        let message = Unreadable::new(sources, text, key, entry.offset).message.wrap(|text| {
            format!("The request content was invalid and could not be deserialized: '{text}'.")
        });
        return Err(Stop::new("InvalidRequestContent", message).at_offset(entry.offset));
    }
    check_destination(module)
}

/// ARM validates a module whose `scope` it cannot reach at the parent's scope. It then sends the
/// request to an address with that `scope` in it, which is not a resource group's.
fn check_destination(module: &Resource) -> Result<()> {
    match module.id.split().0 {
        "" => Ok(()),
        _ if module.id.scope.resource_group().is_some() => {
            let text = message!("The 'location' property must be specified for '{}'.", module.name);
            Err(Stop::new("InvalidDeployment", see(text, "arm-deployment-subscription")))
        }
        scope => Err(Fault::Unsupported(format!("a module with the scope '{scope}'")).into()),
    }
}

fn check_group_name(name: &str) -> Result<()> {
    let length = name.encode_utf16().count();
    let mut invalid = String::new();
    for letter in name.chars().filter(|letter| !letter.is_alphanumeric()) {
        if !"-_.()".contains(letter) && !invalid.contains(letter) {
            invalid.push(letter);
        }
    }
    let complaint = if length > LONGEST_GROUP_NAME {
        message!(
            "has a length of '{length}' which exceeds the maximum length of '{LONGEST_GROUP_NAME}'."
        )
    } else if !invalid.is_empty() {
        message!(
            "has these invalid characters: '{invalid}'. The name can only be a letter, digit, \
             '-', '.', '(', ')' or '_'."
        )
    } else if name.ends_with('.') {
        "has these invalid trailing characters: '.'. The name can not end with characters: '.'."
            .into()
    } else {
        return Ok(());
    };
    let text = complaint.wrap(|text| format!("The provided resource group name '{name}' {text}"));
    Err(Stop::new("InvalidResourceGroup", text))
}
