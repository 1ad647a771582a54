//! armrepro's own limits, which keep any input from hanging a run or filling the memory.
//!
//! ARM's limits stand beside the checks that give ARM's errors. `docs/limits.md` lists both.

use std::cell::Cell;

use armrepro_arm::Fault;

/// Arrays and objects inside one another, in a file or in a value.
pub(crate) const VALUE_DEPTH: usize = 120;
/// Calls and accesses inside one another, in one expression.
pub(crate) const EXPRESSION_DEPTH: usize = 500;
/// Evaluations inside one another, through variables, parameters and user functions.
const EVALUATION_DEPTH: usize = 5_000;
/// The size of one value, in about the bytes of its JSON text.
pub(crate) const VALUE_SIZE: usize = 32 << 20;
/// The work of one run. Evaluating one node costs [`STEP`], and building one byte costs 1.
const WORK: u64 = 400_000_000;
/// The cost of evaluating one node of an expression.
pub(crate) const STEP: usize = 32;

/// The cost of parsing one byte of an expression.
pub(crate) const PARSED_BYTE: usize = 4;
/// The cost of one byte that goes to the world or comes from it, and so is kept in several copies.
pub(crate) const EXPORTED_BYTE: usize = 8;
/// The cost of one byte of a secret that is joined from short ones. Each step of joining adds one to search for.
pub(crate) const JOINED_SECRET_BYTE: usize = 64;
/// The cost of one call.
pub(crate) const CALL: usize = 1_000;
/// The cost of planning one resource.
pub(crate) const RESOURCE: usize = 2_000;
/// The cost of one job waiting for another.
pub(crate) const EDGE: usize = 16;
/// Calls in one run.
pub(crate) const CALLS: usize = 50_000;
/// Modules inside one another.
pub(crate) const MODULE_DEPTH: usize = 50;

/// What is left of a run's work, and how deep it is now.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    spent: Cell<u64>,
    depth: Cell<usize>,
}

impl Budget {
    /// Charges `work`, before it is done where that is possible.
    pub(crate) fn spend(&self, work: usize) -> Result<(), Fault> {
        self.spent.set(self.spent.get().saturating_add(work as u64));
        if self.spent.get() > WORK {
            return Err(Fault::Limit(format!("the run needs more than {WORK} units of work")));
        }
        Ok(())
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Runs `inner` one level deeper, on a larger stack if this one is nearly full.
    pub(crate) fn descend<T, E: From<Fault>>(
        &self,
        inner: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if self.depth.get() >= EVALUATION_DEPTH {
            let limit = format!("evaluation is nested more than {EVALUATION_DEPTH} deep");
            return Err(Fault::Limit(limit).into());
        }
        self.spend(STEP)?;
        self.depth.set(self.depth.get() + 1);
        let result = stacker::maybe_grow(512 << 10, 4 << 20, inner);
        self.depth.set(self.depth.get() - 1);
        result
    }
}

/// Refuses a value of `size` bytes if that is too large.
pub(crate) fn check_size(size: usize) -> Result<(), Fault> {
    if size > VALUE_SIZE {
        return Err(Fault::Limit(format!("a value is larger than {} MiB", VALUE_SIZE >> 20)));
    }
    Ok(())
}
