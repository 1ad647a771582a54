//! The causes that no template has, and that the emulator therefore leaves alone.

use std::sync::LazyLock;

use armrepro_arm::ArmError;
use regex_lite::Regex;

/// A cause that lies in the reporter's tenant or in Azure's own state.
#[derive(Debug)]
pub(crate) struct OutsideCause {
    pub(crate) name: &'static str,
    /// What the error is about, in words that can follow "the error is about".
    pub(crate) subject: &'static str,
    pub(crate) advice: &'static str,
    /// Matches the whole of a code.
    codes: &'static str,
    /// Matches a part of a message, for providers whose codes say nothing.
    words: &'static str,
}

static CAUSES: [OutsideCause; 9] = [
    OutsideCause {
        name: "policy",
        subject: "an Azure Policy in the reporter's tenant",
        advice: "ask for the policy assignment that the error names; with it in mocks.json, armrepro evaluates it",
        codes: r"RequestDisallowedBy(Policy|Azure)|PolicyViolation",
        words: r"disallowed by policy|because of policy violation",
    },
    OutsideCause {
        name: "quota",
        subject: "a quota of the reporter's subscription",
        advice: "have the reporter raise the quota that the error names, or choose a smaller size or another region",
        codes: r"\w*Quota\w*|\w+CountLimitReached|RoleAssignmentLimitExceeded|MaxNumberOf\w+Exceeded",
        words: r"\bquotas?\b|maximum number of \w+( \w+){0,3} (allowed )?(in|for|per) (a|the|this) subscription",
    },
    OutsideCause {
        name: "capacity",
        subject: "what a region has on offer for that subscription",
        advice: "have the reporter try another region, zone or size, or try again later",
        codes: r"SkuNotAvailable|\w*AllocationFailed|Overconstrained\w+|\w*Capacity(Heavy\w+|Error|NotAvailable|Exceeded)|Insufficient\w*Capacity|ProvisioningDisabled|RegionDoesNotAllowProvisioning|LocationIsOfferRestricted|SpecialFeatureOr\w+",
        words: r"capacity restrictions|(insufficient|not have sufficient|not enough|out of) capacity|experiencing (high demand|heavy usage)|not accepting (creation of )?new|restricted from provisioning",
    },
    OutsideCause {
        name: "permission",
        subject: "what the deploying identity may do",
        advice: "have the reporter check the roles or Graph permissions of the identity that deploys, at the scope that the error names",
        codes: r"(Linked)?AuthorizationFailed|Authorization_\w+|AuthorizationPermissionMismatch|(Invalid|Expired)AuthenticationToken\w*|AuthenticationFailed|ForbiddenBy\w+|AccessDenied|Insufficient(Permissions|Privileges)|DenyAssignment\w+|AADSTS\d+",
        words: r"does not have (the )?(authorization|permission|\w+ \w+ permission)|insufficient (privileges|permissions)|is not authorized to|authorization failed|access (is )?denied|AADSTS\d+",
    },
    OutsideCause {
        name: "subscription",
        subject: "the state of the reporter's subscription",
        advice: "have the reporter register the provider or the feature, or accept the terms, that the error names",
        codes: r"MissingSubscriptionRegistration|MissingRegistration\w+|\w*NotRegistered\w*|(ReadOnly)?DisabledSubscription|MarketplacePurchase\w+|ResourcePurchase\w+",
        words: r"subscription (\S+ )?is not registered|not accepted the legal terms|feature is not enabled for this subscription",
    },
    OutsideCause {
        name: "name",
        subject: "a name that someone else holds",
        advice: "have the reporter choose another name, for example with uniqueString()",
        codes: r"StorageAccountAlreadyTaken|DnsRecordInUse|AlreadyInUse",
        words: r"name \S+ is already taken|website with given name \S+ already exists|globally unique",
    },
    OutsideCause {
        name: "script",
        subject: "code that ran inside a resource",
        advice: "ask for the log of the script or the container: armrepro runs neither",
        codes: r"DeploymentScript(Error|Exceeded\w+)|VMExtension\w+(Error|Timeout)|OSProvisioningTimedOut",
        words: r"The provided script failed",
    },
    OutsideCause {
        name: "client",
        subject: "the tool that sends the deployment",
        advice: "have the reporter run `bicep build`, and deploy the JSON with the newest Azure CLI or Azure PowerShell",
        codes: r"ParameterBindingException|CommandNotFoundException",
        words: r"cannot retrieve the dynamic parameters|cannot find bicep|a parameter cannot be found that matches parameter name|unrecognized arguments:|fix following issues in the parameter file",
    },
    OutsideCause {
        name: "outage",
        subject: "a failure or a throttle in Azure itself",
        advice: "have the reporter try again; if it stays, only Azure support can look up its correlation id",
        codes: r"Internal(Server|Execution|Operation|Service)?Error|ServiceUnavailable|(Gateway|Server|Request)Timeout|BadGateway|TooManyRequests|\w*Throttl\w+|429|50[0234]",
        words: r"internal server error|(temporarily|currently) unavailable|too many requests",
    },
];

/// The cause that one of `error`'s innermost errors names.
pub(super) fn cause(error: &ArmError) -> Option<&'static OutsideCause> {
    static ALL: LazyLock<Vec<[Regex; 2]>> = LazyLock::new(|| {
        let compile = |pattern: String| Regex::new(&pattern).expect("a valid constant");
        let both = |it: &OutsideCause| {
            [format!("^({})$", it.codes), format!("(?i){}", it.words)].map(compile)
        };
        CAUSES.iter().map(both).collect()
    });
    crate::error_pattern::leaves(error).into_iter().find_map(|leaf| {
        let code = leaf.code.as_deref().unwrap_or_default();
        // ARM's own complaints about a template may quote any word.
        let words =
            if code == "InvalidTemplate" { String::new() } else { leaf.message.replace('\n', " ") };
        let by_code = ALL.iter().position(|[codes, _]| codes.is_match(code));
        by_code
            .or_else(|| ALL.iter().position(|[_, it]| it.is_match(&words)))
            .map(|index| &CAUSES[index])
    })
}
