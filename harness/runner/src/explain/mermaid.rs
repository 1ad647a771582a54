//! The job graph as a Mermaid flowchart.

use armrepro_arm::DefectSet;
use armrepro_engine::{Job, JobKind, JobState, Operation};

use crate::case::{Scenario, Transport};
use crate::error::{Error, Result};
use crate::mask::Mask;
use crate::terminal::{Console, Terminal};

/// Prints the jobs of the judged step in a fenced block.
///
/// A run that starts no job has no graph, so that of a deployment with no defect stands in for it.
pub(crate) fn job_graph(
    console: &mut Console<'_>,
    scenario: &Scenario,
    active: &DefectSet,
    show_secrets: bool,
) -> Result<()> {
    let run = |scenario: &Scenario, defects| {
        scenario
            .run(defects, Transport::InProcess)
            .map_err(|error| scenario.fault(&error, show_secrets))
    };
    let (mut judged, none) = (run(scenario, active)?, DefectSet::new());
    if judged.outcome.jobs.is_empty() {
        let status = judged.outcome.status;
        let mut deployed = scenario.clone();
        deployed.steps.truncate(judged.step);
        deployed.steps[judged.step - 1].operation = Operation::Deploy;
        judged = run(&deployed, &none)?;
        let cause = format!("the case ends as {status:?} and starts no job");
        if judged.outcome.jobs.is_empty() {
            return Err(Error::new(format!(
                "there is no job graph: {cause}, with or without defects"
            )));
        }
        console
            .err
            .line(format_args!("note: {cause}; this is the graph of a deployment under ideal"));
    }
    flowchart(
        &mut console.out,
        &judged.outcome.jobs,
        &Mask::unless(show_secrets, &judged.outcome.secrets),
    );
    Ok(())
}

fn flowchart(out: &mut Terminal<'_>, jobs: &[Job], mask: &Mask) {
    out.line("```mermaid");
    out.line("flowchart TD");
    let mut members = vec![Vec::new(); jobs.len()];
    let mut top = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        job.module.map_or(&mut top, |module| &mut members[module]).push(index);
    }
    nodes(out, &Flowchart { jobs, members, mask }, &top, 2);
    for (index, job) in jobs.iter().enumerate() {
        job.waits_for
            .iter()
            .for_each(|earlier| out.line(format_args!("  j{earlier} --> j{index}")));
    }
    for (index, job) in jobs.iter().enumerate() {
        match job.state {
            JobState::Failed => {
                out.line(format_args!("  style j{index} stroke:#d00,stroke-width:3px"))
            }
            JobState::Succeeded => {}
            _ => out.line(format_args!("  style j{index} stroke-dasharray:4")),
        }
    }
    out.line("```");
}

struct Flowchart<'a> {
    jobs: &'a [Job],
    /// For each module that started, its jobs.
    members: Vec<Vec<usize>>,
    mask: &'a Mask,
}

fn nodes(out: &mut Terminal<'_>, graph: &Flowchart<'_>, indexes: &[usize], indent: usize) {
    for &index in indexes {
        let (job, members) = (&graph.jobs[index], &graph.members[index]);
        let kind = match job.kind {
            JobKind::Write => "write",
            JobKind::Read => "read",
            JobKind::Module => "module",
            JobKind::Delete => "delete",
        };
        let state = match job.state {
            JobState::Succeeded => "",
            JobState::Failed => " (failed)",
            _ => " (never started)",
        };
        let node = format!("j{index}[\"{kind} {}{state}\"]", text(&graph.mask.text(&job.label)));
        if members.is_empty() {
            out.block(indent, &node);
        } else {
            out.block(indent, &format!("subgraph {node}"));
            nodes(out, graph, members, indent + 2);
            out.block(indent, "end");
        }
    }
}

/// A label in which nothing is Mermaid, Markdown or HTML: all but the plainest characters become entity codes.
fn text(label: &str) -> String {
    let escape = |letter: char| match letter {
        _ if letter.is_alphanumeric() || " -./".contains(letter) => letter.to_string(),
        _ => format!("#{};", u32::from(letter)),
    };
    label.chars().map(escape).collect()
}
