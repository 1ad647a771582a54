//! Finds the jobs whose order ARM leaves open, and on which the ending depends.
//!
//! The modules read in order. `touches` says what each job of a run wrote and used, `order` which
//! jobs wait for which, and `pairs` puts the two together. `search` runs each pair the other way
//! round as a `trial`, and compares its `ending` with the `reference`'s. For a race, `pin` writes the mocks that give it
//! again, `advice` finds the change that prevents it, and `describe` makes the report.

mod advice;
mod describe;
mod ending;
mod order;
mod pairs;
mod pin;
mod reference;
mod search;
mod touches;
mod trial;

use armrepro_engine::{Call, Job, Operation, Outcome, Position, Secrets};

use self::order::Waits;
use self::search::RaceSearch;
use self::touches::Touches;
use self::trial::Lab;
use crate::case::{Scenario, ScenarioRun};
use crate::mask::Mask;
use crate::race_report::{RaceReport, Untried};

/// Which races to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    All,
    /// Those that the judged step loses in the usual order, and so explain its result.
    Lost,
}

/// What a search found. Nothing in it is masked.
#[derive(Debug, Default)]
pub(crate) struct Races {
    pub(crate) found: Vec<RaceReport>,
    /// The pairs of which the search cannot say whether they race.
    pub(crate) untried: Option<Untried>,
    /// How many times it ran the scenario.
    pub(crate) runs: usize,
    /// If the judged step loses races in the usual order: how it ends once it wins them.
    pub(crate) mended: Option<Outcome>,
    /// Where the two jobs of each race are declared.
    pub(crate) positions: Vec<[Option<Position>; 2]>,
    /// Whether a job names a new principal, and the mocks give no replication delay to search with.
    pub(crate) has_instant_replication: bool,
    /// The secrets of all its runs. Another order may read others.
    secrets: Secrets,
}

/// Searches each deployment of `scenario` that `usual`, its run in the usual order, came to.
pub(crate) fn search(scenario: &Scenario, usual: &ScenarioRun, aim: Aim) -> Races {
    let defects = &usual.defects;
    let mut races = Races::default();
    let mut has_pairs = |jobs: &[Job], calls: &[Call]| {
        let touches = Touches::new(jobs, calls, &usual.cloud);
        races.has_instant_replication |=
            touches.replication_delay == 0.0 && touches.has_new_principal();
        !pairs::find((jobs, calls), &touches, &Waits::default(), aim).is_empty()
    };
    let mut steps = Vec::new();
    if aim == Aim::All && usual.step > 1 {
        // A run keeps only its judged step's calls. One that has ended once does so again.
        let _ = scenario.run_steered(defects, &mut |step, run| {
            while let Some((job, _)) = { run.pending().next() } {
                run.step(job)?;
            }
            steps
                .extend((step < usual.step && has_pairs(run.jobs(), &run.calls())).then_some(step));
            Ok(())
        });
    }
    steps.extend(has_pairs(&usual.outcome.jobs, &usual.outcome.calls).then_some(usual.step));
    steps.retain(|step| scenario.steps[step - 1].operation == Operation::Deploy);

    let mut lab = Lab::new(defects);
    for step in steps {
        let mut up_to = scenario.clone();
        up_to.steps.truncate(step);
        let of_step = RaceSearch::run(&mut lab, &up_to, aim);
        let number = Some(step).filter(|_| scenario.steps.len() > 1);
        for (report, positions) in of_step.races {
            races.found.push(RaceReport { step: number, ..report });
            races.positions.push(positions);
        }
        if let Some(more) = of_step.untried {
            races.untried.get_or_insert_default().add(more);
        }
        races.mended = of_step.mended.filter(|_| step == usual.step);
    }
    (races.runs, races.secrets) = lab.into_totals();
    races
}

impl Races {
    /// Takes the secrets of `usual` and of the search's own runs out of the reports, and gives their mask.
    pub(crate) fn mask(&mut self, usual: &ScenarioRun, show_secrets: bool) -> Mask {
        self.secrets.append(usual.outcome.secrets.clone());
        let mask = Mask::unless(show_secrets, &self.secrets);
        self.found.iter_mut().for_each(|race| describe::mask(race, &mask));
        if let Some(Untried { reason, examples, .. }) = &mut self.untried {
            examples.iter_mut().flatten().chain([reason]).for_each(|text| mask.string(text));
        }
        mask
    }
}
