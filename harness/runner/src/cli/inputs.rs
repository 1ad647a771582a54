//! The options that say what to deploy, where, and under which conditions.

use std::path::{Path, PathBuf};

use armrepro_arm::{DefectSet, Mode, SUBSCRIPTION, Scope};
use armrepro_engine::{DEFAULT_NAME, Operation, Parameters, TemplateView};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::parameters::{self, ParameterWords, Source};
use crate::bicep::{BicepOptions, InputFiles, has_extension};
use crate::case::{MockFiles, Scenario, ScenarioStep, Version};
use crate::error::{Error, Result};
use crate::files::Root;
use crate::profile::{Era, Profile, Switches};
use crate::regex::regex;
use crate::result::Warning;

// The template of a command that runs one, with all its `Inputs`.
#[derive(clap::Args)]
pub(super) struct TemplateInputs {
    /// The template: JSON, .bicep, or .bicepparam for the template that it is using
    pub(super) template: Option<PathBuf>,
    /// The template, as the Azure CLI takes it
    #[arg(long, short = 'f', value_name = "FILE", conflicts_with = "template")]
    template_file: Option<PathBuf>,
    #[command(flatten)]
    pub(super) inputs: Inputs,
}

// All that a deployment needs but its template.
#[derive(clap::Args)]
pub(super) struct Inputs {
    #[command(flatten)]
    pub(super) parameters: ParameterWords,
    /// What exists in Azure beforehand, and how its providers answer
    #[arg(long, value_name = "FILE")]
    mocks: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// The deployment's name
    #[arg(long, short, default_value = DEFAULT_NAME)]
    name: String,
    /// The location of a deployment outside any resource group [default: westeurope]
    #[arg(long, short)]
    location: Option<String>,
    /// Complete also deletes the group's resources that the template lacks
    #[arg(long, default_value = "Incremental", ignore_case = true, value_parser = mode())]
    mode: Mode,
    /// The defects that hold: current, ideal, YYYY-MM or YYYY-MM-DD
    #[arg(long, value_name = "P", default_value = "current")]
    pub(super) profile: Era,
    #[command(flatten)]
    pub(super) switches: Switches,
    /// Print secure parameters, secrets and the answers of list*() in clear
    #[arg(long)]
    pub(super) show_secrets: bool,
    #[command(flatten)]
    pub(super) bicep: BicepOptions,
}

// Where to deploy.
#[derive(clap::Args)]
struct Target {
    /// The id of a resource group, subscription or management group, or / [default: as the template's targetScope]
    #[arg(long, value_name = "ID", conflicts_with_all = ["resource_group", "management_group_id", "subscription"])]
    scope: Option<Scope>,
    /// The resource group to deploy to [default: rg]
    #[arg(long, short = 'g', value_name = "NAME", value_parser = segment)]
    resource_group: Option<String>,
    /// The management group to deploy to [default: mg]
    #[arg(long, short = 'm', value_name = "NAME", value_parser = segment, conflicts_with = "resource_group")]
    management_group_id: Option<String>,
    /// The id of the subscription. A name stands for the default one
    #[arg(long, value_name = "ID")]
    subscription: Option<String>,
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["Incremental", "Complete"]).map(|name| {
        if name.eq_ignore_ascii_case("Complete") { Mode::Complete } else { Mode::Incremental }
    })
}

fn segment(name: &str) -> Result<String, &'static str> {
    let is_name = !name.trim().is_empty() && !name.contains('/');
    is_name.then(|| name.into()).ok_or("give a name here, or an id after --scope")
}

impl Target {
    fn scope(&self, template: &TemplateView) -> Scope {
        let is_id = |text: &&String| regex!(r"^[[:xdigit:]-]{36}$").is_match(text);
        let subscription =
            self.subscription.iter().find(is_id).map_or(SUBSCRIPTION, |id| id).into();
        match (&self.scope, &self.management_group_id, &self.resource_group) {
            (Some(scope), ..) => scope.clone(),
            (_, Some(name), _) => Scope::ManagementGroup(name.clone()),
            (.., Some(name)) => Scope::ResourceGroup(subscription, name.clone()),
            _ => match template.target_scope() {
                Scope::ResourceGroup(_, name) => Scope::ResourceGroup(subscription, name),
                Scope::Subscription(_) => Scope::Subscription(subscription),
                wider => wider,
            },
        }
    }
}

impl TemplateInputs {
    /// Reads the template and its parameters. The scenario has `mocks` in place of those of `--mocks`.
    pub(super) fn scenario(&self, operation: Operation, mocks: MockFiles) -> Result<Scenario> {
        let mut words = self.inputs.parameters.clone();
        let template = self.template_file.clone().or_else(|| self.template.clone());
        let template = template.or_else(|| words.take_template());
        let mut sources = words.sources(self.template_file.is_none())?;
        let template = template.or_else(|| {
            let index = sources.iter().position(|source| source.as_bicep().is_some())?;
            sources.remove(index).as_bicep().map(PathBuf::from)
        });
        let cause = "no template is given: name one, by itself or after -f";
        let step = self.inputs.step(&template.ok_or_else(|| Error::new(cause))?, &sources)?;
        self.inputs.scenario(ScenarioStep { operation, ..step }, mocks)
    }
}

impl Inputs {
    /// Whether any is given that a case has in its own files.
    pub(super) fn describes_deployment(&self) -> bool {
        let Target { scope, resource_group, management_group_id, subscription } = &self.target;
        let names = [resource_group, management_group_id, subscription, &self.location];
        names.into_iter().any(Option::is_some)
            || scope.is_some()
            || self.name != DEFAULT_NAME
            || self.mode != Mode::default()
            || !self.parameters.sources(true).is_ok_and(|sources| sources.is_empty())
    }

    /// The file of `--mocks`, if one is given.
    pub(super) fn mocks(&self) -> Result<Option<MockFiles>> {
        self.mocks.as_deref().map(|path| MockFiles::read(path, &Root::Anywhere)).transpose()
    }

    /// A deployment of `template`, with the parameters of each of `sources` over those before.
    pub(super) fn step(&self, template: &Path, sources: &[Source]) -> Result<ScenarioStep> {
        let mut compiled = sources.iter().filter_map(Source::as_bicep);
        let (bicep_parameters, None) = (compiled.next(), compiled.next()) else {
            return Err(Error::new("only one .bicepparam file can be given"));
        };
        let mut files = InputFiles::new(template, bicep_parameters);
        let mut input = self.bicep.read(&files)?;
        let view = TemplateView::new(&input.template.document);
        // As with `az`, the file is compiled again, so that what it derives from these values follows.
        if bicep_parameters.is_some() || has_extension(template, "bicepparam") {
            for source in sources {
                let Source::Assignment(name, text) = source else { continue };
                let given = parameters::assignment(&view, name, text)?.entries.into_iter();
                files.overrides.extend(given.filter_map(|(name, entry)| {
                    Some((view.parameter(&name)?.name, entry.get("value")?.clone()))
                }));
            }
            if !files.overrides.is_empty() {
                input = self.bicep.read(&files)?;
            }
        }
        for source in sources {
            match source {
                Source::File(_) if source.as_bicep().is_some() => {}
                Source::File(path) => input.add_parameters(path, &files.environment)?,
                Source::Inline(text) => input.lay_over(parameters::inline(text)?),
                Source::Assignment(name, text) => {
                    let given = parameters::assignment(&view, name, text)?;
                    input.warnings.extend(taken_for_false(&given, text));
                    input.lay_over(given);
                }
            }
        }
        let step = ScenarioStep::from(input);
        Ok(ScenarioStep { name: self.name.clone(), location: self.location.clone(), ..step })
    }

    /// The scenario whose only step is `step`.
    pub(super) fn scenario(&self, step: ScenarioStep, mocks: MockFiles) -> Result<Scenario> {
        let scope = self.target.scope(&TemplateView::new(&step.template.document));
        let (version, mode) = (Version::NEWEST, self.mode);
        let scenario = Scenario { version, scope, mode, mocks, steps: vec![step] };
        scenario.check()?;
        self.switches.check(scenario.defects().switch_names())?;
        Ok(scenario)
    }

    /// The defects that are on for `scenario`.
    pub(super) fn active(&self, scenario: &Scenario) -> DefectSet {
        let profile = Profile { era: self.profile.clone(), switches: self.switches.clone() };
        scenario.defects().active(&profile)
    }
}

/// `az` takes every word but `true` for false, `yes` and `1` too.
fn taken_for_false(given: &Parameters, text: &str) -> Option<Warning> {
    let (name, entry) = given.entries.iter().next()?;
    let message = format!("-p {name}: any value but 'true' is false, as in the Azure CLI");
    (entry["value"] == false && !text.eq_ignore_ascii_case("false"))
        .then(|| Warning::new("not-a-boolean", &message, None))
}
