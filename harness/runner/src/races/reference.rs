//! The run that the search compares other orders with.

use std::rc::Rc;

use armrepro_engine::{JobKey, RunError};

use super::pairs::Pair;
use super::touches::Touches;
use super::trial::{Firmness, GAP, Hold, Lab, Point, Schedule, Trial};
use crate::case::Scenario;
use crate::race_report::Conflict;

/// The usual order, with the races that it lost prevented.
pub(super) struct Reference {
    pub(super) trial: Trial,
    pub(super) touches: Touches,
    pub(super) schedule: Schedule,
}

impl Reference {
    pub(super) fn new(
        lab: &mut Lab<'_>,
        scenario: &Scenario,
        schedule: Schedule,
    ) -> Result<Rc<Reference>, RunError> {
        let trial = lab.run(scenario, &schedule)?;
        let touches = Touches::new(trial.jobs(), &trial.run.outcome.calls, &trial.run.cloud);
        Ok(Rc::new(Reference { trial, touches, schedule }))
    }

    pub(super) fn key(&self, pair: &Pair) -> (Conflict, JobKey, JobKey) {
        (pair.conflict, self.trial.jobs()[pair.first].key, self.trial.jobs()[pair.second].key)
    }

    /// Whether the pair avoids its conflict in `trial`. Nothing if one of the two does not run there.
    pub(super) fn avoids_in(&self, pair: &Pair, trial: &Trial) -> Option<bool> {
        let [first, second] =
            [pair.first, pair.second].map(|it| trial.twin(&self.trial.jobs()[it]));
        pair.conflict.is_avoided(first?, second?, self.touches.replication_delay)
    }

    pub(super) fn avoids(&self, pair: &Pair) -> bool {
        self.avoids_in(pair, &self.trial) == Some(true)
    }

    pub(super) fn is_turned(&self, pair: &Pair, trial: &Trial) -> bool {
        self.avoids_in(pair, trial) == Some(!self.avoids(pair))
    }

    /// The hold with which the pair avoids its conflict.
    pub(super) fn keep_apart(&self, pair: &Pair) -> Hold {
        let (conflict, first, second) = self.key(pair);
        let wait =
            if conflict == Conflict::Replicates { self.touches.replication_delay } else { 0.0 };
        Hold {
            job: second,
            until: (first, Point::Ended),
            gap: wait + GAP,
            firmness: Firmness::Settled,
        }
    }
}
