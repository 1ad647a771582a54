//! Everything that is decided before a deployment starts: its resources, its reads and their order.

mod body;
mod extension;
mod graph;
mod identity;
mod index;
mod module;
mod outputs;
mod reads;
mod remainder;
mod resource;

use std::rc::Rc;

use armrepro_arm::Mode;
pub(crate) use body::written_zones;
pub(crate) use graph::{Demand, Graph, Node, ReadJob, Source};
use index::Index;
pub(crate) use index::{Target, unknown_reference};
pub(crate) use outputs::{Output, camel_case};
pub(crate) use reads::{Read, ReadKind};
pub(crate) use resource::{Presence, Resource};

use crate::cause::Part;
use crate::defects::Defect;
use crate::deployment::{Deployment, Occasion};
use crate::expression::{Object, Value};
use crate::frame::{Frame, Site};
use crate::message::message;
use crate::refusal::{Result, Stop};
use crate::request::DeploymentRequest;
use crate::services::Services;
use crate::template::{check_count, section};

pub(crate) struct Plan {
    pub(crate) frame: Frame,
    /// Plain resources in order, then the elements of all loops.
    pub(crate) resources: Vec<Resource>,
    pub(crate) outputs: Vec<Output>,
    index: Index,
}

impl Plan {
    /// Makes every check of one template but those of its [`Graph`].
    pub(crate) fn new(
        services: &Rc<Services>,
        deployment: Deployment,
        is_partial: bool,
    ) -> Result<Plan> {
        let template = services.templates.load(services.loader(), &deployment.template)?;
        if let Some(untyped) = template.first_untyped.get()
            && services.defects.fires(Defect::TypeRequired)
        {
            return Err(untyped.refusal());
        }
        let frame = Frame::new(services, deployment, is_partial)?;
        let mut resources = resource::expand(&frame)?;
        identity::settle(&frame, &mut resources)?;
        if frame.template.language.is_symbolic() {
            frame
                .resource_info
                .get_or_init(|| resources.iter().filter_map(Resource::info).collect());
        }
        resources.iter_mut().try_for_each(|resource| remainder::settle(&frame, resource))?;
        let outputs = outputs::plan(&frame)?;
        let counts =
            |resource: &&Resource| resource.is_identified() && !resource.declaration.is_existing;
        check_count(
            "resources",
            resources.iter().filter(counts).count(),
            800,
            Some("arm-syntax-resources"),
        )?;
        check_asserts(&frame)?;
        if frame.deployment.mode == Mode::Complete && resources.iter().any(Resource::is_extension) {
            let text = "Complete mode cannot be used with extensible resources. Please see \
                 https://aka.ms/deployment-modes.";
            return Err(Stop::new("InvalidDeployment", text));
        }
        let index = Index::new(&frame, &resources);
        Ok(Plan { frame, resources, outputs, index })
    }

    /// The place where the members of `resource` are evaluated.
    pub(crate) fn site<'a>(&'a self, resource: &'a Resource) -> Site<'a> {
        self.frame.site().in_element(resource.element.as_ref())
    }

    /// Sends ARM the request of `module`, whose evaluated members are `body`.
    pub(crate) fn accept_module(
        &self,
        module: &Resource,
        body: Object,
        occasion: Occasion,
    ) -> Result<Deployment> {
        let Resource { name, id, api_version, declaration, template, .. } = module;
        module::check_request(&self.frame.services.sources, module, &body, occasion)
            .map_err(|stop| module.blame(stop))?;
        let offset = declaration.entry("properties").map_or(0, |entry| entry.offset);
        let mut request = DeploymentRequest::of_module(name, &id.scope, api_version, body, offset);
        if let Some(template) = template {
            request.set_template(template.clone());
        }
        self.frame.deployment.module(
            &self.frame.services,
            request,
            module.part_and_offset(),
            occasion,
        )
    }
}

fn check_asserts(frame: &Frame) -> Result<()> {
    let asserts: Object = section(&frame.template.value, "asserts");
    let mut failed = Vec::new();
    for assert in asserts.entries() {
        let holds = frame.site().evaluate_as(assert, "Boolean");
        let holds = holds.map_err(|error| {
            Stop::evaluation(error).at(Part::Assert(assert.key.to_string()), assert.offset)
        })?;
        if matches!(holds, Value::Bool(false)) {
            failed.push(assert);
        }
    }
    let Some(first) = failed.first() else { return Ok(()) };
    let names = failed.iter().map(|assert| &*assert.key).collect::<Vec<_>>().join(", ");
    let text = message!(
        "Cannot proceed with deployment because the following assert(s) evaluated to false: \
         '{names}'."
    );
    Err(Stop::invalid(text).at(Part::Assert(first.key.to_string()), first.offset))
}
