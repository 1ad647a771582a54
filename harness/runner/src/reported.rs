//! What a case's reporters saw, as a result holds it.

use serde_json::json;

use crate::case::Case;
use crate::mask::Mask;
use crate::result::Reported;

/// The most entries that do not apply. Every profile's result repeats them.
const KEPT: usize = 10;

/// The case's `known` entries, the one of index `applying` first.
///
/// Only a run tells which values are derived from secrets, so without one no entry shows its values.
pub(crate) fn reported(
    case: &Case,
    applying: Option<usize>,
    has_run: bool,
    mask: &Mask,
) -> Vec<Reported> {
    let known = &case.expected.known;
    let others = (0..known.len()).filter(|index| Some(*index) != applying).take(KEPT);
    let reported = |index: usize| {
        let (entry, applies) = (&known[index], Some(index) == applying);
        let mut outcome = match applies && has_run {
            true => json!(entry),
            false => json!({"status": entry.status, "error": entry.error}),
        };
        outcome.as_object_mut().into_iter().for_each(|it| it.retain(|_, part| !part.is_null()));
        mask.json(&mut outcome);
        Reported { defects: entry.defects.clone(), applies, outcome }
    };
    applying.into_iter().chain(others).map(reported).collect()
}
