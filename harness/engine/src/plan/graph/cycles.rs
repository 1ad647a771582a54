//! Refuses jobs that wait for one another, naming the one that ARM names.

use super::Graph;
use crate::message::{message, see};
use crate::plan::Plan;
use crate::refusal::{Result, Stop};

impl Graph {
    pub(super) fn check_cycles(&self, plan: &Plan) -> Result<()> {
        let mut dependants = vec![Vec::new(); self.waits.len()];
        for (node, waits) in self.waits.iter().enumerate() {
            waits.iter().for_each(|&earlier| dependants[earlier].push(node));
        }
        let Some(node) = node_on_cycle(self.waits.iter().flatten().copied(), &dependants) else {
            return Ok(());
        };

        let needs_itself = |node: &usize| self.waits[*node].contains(node);
        let describe = |node: usize| {
            plan.resources.get(node).unwrap_or_else(|| &plan.resources[self.waits[node][0]])
        };
        let (resource, text) = match (0..plan.resources.len()).find(needs_itself).map(describe) {
            Some(resource) => {
                let text = message!(
                    "The template resource '{}' cannot reference itself.",
                    resource.short_id()
                );
                (resource, see(text, "arm-function-reference"))
            }
            None => {
                let resource = describe(node);
                let name = node
                    .checked_sub(plan.resources.len())
                    .map_or(&resource.full_id, |job| &self.jobs[job].full_id);
                let name = if name.is_empty() { resource.label() } else { name };
                (
                    resource,
                    see(
                        message!("Circular dependency detected on resource: '{name}'."),
                        "arm-syntax-resources",
                    ),
                )
            }
        };
        Err(resource.blame(Stop::invalid(text)))
    }
}

/// The first node that a walk along `edges`, from each of `starts` in turn, meets again on its own path.
fn node_on_cycle(starts: impl Iterator<Item = usize>, edges: &[Vec<usize>]) -> Option<usize> {
    let (mut seen, mut on_path) = (vec![false; edges.len()], vec![false; edges.len()]);
    for start in starts {
        let mut path = Vec::from_iter((!seen[start]).then(|| (start, edges[start].iter())));
        while let Some((node, onward)) = path.last_mut() {
            (seen[*node], on_path[*node]) = (true, true);
            match onward.next() {
                Some(&next) if on_path[next] => return Some(next),
                Some(&next) if !seen[next] => path.push((next, edges[next].iter())),
                Some(_) => {}
                None => {
                    on_path[*node] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
