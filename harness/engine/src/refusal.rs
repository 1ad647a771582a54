//! How a stage of the pipeline ends early, and the sentences that ARM puts around its messages.

use std::fmt;
use std::rc::Rc;

use armrepro_arm::{ArmError, Fault, status_name};

use crate::cause::{Missing, Part, Stage};
use crate::expression::{self, ErrorKind, Expr, Offset, Value};
use crate::message::{Message, Problem, see};

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

/// The modules that lead to a deployment, outermost first, each with the offset of its declaration.
pub(crate) type ModuleChain = Rc<[(Part, Offset)]>;

#[derive(Debug)]
pub(crate) enum Stop {
    /// ARM refuses the deployment, or one of its jobs fails.
    Refused(Box<Refusal>),
    /// armrepro itself cannot go on.
    Halted(Halt),
}

/// A fault, and where in the template it was met. Nothing may swallow one.
#[derive(Debug)]
pub(crate) struct Halt {
    pub(crate) fault: Fault,
    pub(crate) offset: Offset,
}

/// An ARM error, with the origin of each of its leaves.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) error: ArmError,
    pub(crate) origins: Vec<Origin>,
}

/// What is known of one error while it travels up. `trace` makes a `Cause` of it at the end.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    pub(crate) stage: Stage,
    pub(crate) error: ArmError,
    pub(crate) wording: &'static str,
    pub(crate) problem: Problem,
    pub(crate) modules: ModuleChain,
    pub(crate) part: Option<Part>,
    pub(crate) offset: Offset,
    pub(crate) expression: Option<Expr>,
    pub(crate) operands: Vec<(Expr, Value)>,
    pub(crate) call: Option<usize>,
    pub(crate) missing: Option<Missing>,
    /// The value that lacks a member, and the keys that the expression follows from it.
    pub(crate) lacking: Option<(Value, Vec<Value>)>,
    /// If what-if met a loop that it cannot count: ARM's sentence about that loop.
    pub(crate) unknown_count: Option<String>,
}

impl Refusal {
    /// Puts `details` beneath `error`.
    pub(crate) fn gather(mut error: ArmError, details: Vec<Refusal>) -> Refusal {
        let mut origins = Vec::new();
        for detail in details {
            error.details.push(detail.error);
            origins.extend(detail.origins);
        }
        Refusal { error, origins }
    }

    /// What ARM gives for checks that it made side by side: the one refusal, or all beneath one error.
    ///
    /// `status` gives the HTTP status of each, which the message lists.
    pub(crate) fn together(
        mut refusals: Vec<Refusal>,
        status: impl Fn(&Refusal) -> u16,
    ) -> Option<Refusal> {
        if refusals.len() <= 1 {
            return refusals.pop();
        }
        let statuses = Vec::from_iter(refusals.iter().map(|it| status_name(status(it))));
        let text = format!("Multiple error occurred: {}. Please see details.", statuses.join(","));
        Some(Refusal::gather(ArmError::new("MultipleErrorsOccurred", text), refusals))
    }
}

impl Stop {
    pub(crate) fn new(code: &str, message: impl Into<Message>) -> Stop {
        let Message { text, wording, problem } = message.into();
        let error = ArmError::new(code, text);
        let problem = problem.map_or(Problem::Other, |problem| *problem);
        let origin = Origin { error: error.clone(), wording, problem, ..Origin::default() };
        Refusal { error, origins: vec![origin] }.into()
    }

    /// The refusal that most checks of a template give.
    pub(crate) fn invalid(message: impl Into<Message>) -> Stop {
        let around = |text: &str| format!("Deployment template validation failed: '{text}'.");
        Stop::new("InvalidTemplate", message.into().wrap(around))
    }

    /// The refusal for a value that ARM cannot read into its own types.
    pub(crate) fn unparsed(message: impl Into<Message>) -> Stop {
        let around = |text: &str| format!("Deployment template parse failed: '{text}'.");
        Stop::new("InvalidTemplate", message.into().wrap(around))
    }

    /// The refusal for a failed expression, where ARM does not say which declaration holds it.
    pub(crate) fn evaluation(error: expression::Error) -> Stop {
        if matches!(error.kind, ErrorKind::Declaration | ErrorKind::UnknownCount) {
            return Stop::because(error, Stop::invalid);
        }
        Stop::because(error, |message| {
            let message = message.wrap(|text| {
                format!("Deployment template language expression evaluation failed: '{text}'.")
            });
            Stop::new("InvalidTemplate", see(message, "arm-functions"))
        })
    }

    /// The refusal for a failed expression in `part`, which is declared at `line`.
    pub(crate) fn expression(
        part: &Part,
        line: impl fmt::Display,
        error: expression::Error,
    ) -> Stop {
        if !matches!(error.kind, ErrorKind::Syntax | ErrorKind::Invalid) {
            return Stop::evaluation(error);
        }
        Stop::because(error, |message| {
            let around =
                |text: &str| format!("The template {part} at {line} is not valid: {text}.");
            Stop::invalid(see(message.wrap(around), "arm-functions"))
        })
    }

    /// The refusal that `refuse` makes of an expression's message, with the expression attached.
    pub(crate) fn because(
        mut error: expression::Error,
        refuse: impl FnOnce(Message) -> Stop,
    ) -> Stop {
        if let Some(halt) = Halt::of(&error) {
            return Stop::Halted(halt);
        }
        refuse(error.message.clone()).amend(|origin| {
            origin.unknown_count =
                (error.kind == ErrorKind::UnknownCount).then(|| error.message.text.clone());
            origin.lacking = error.lacking.take();
            origin.expression = error.expression.take();
            origin.operands = std::mem::take(&mut error.operands);
            origin.offset = error.offset;
        })
    }

    /// Names the declaration at fault. A part or an offset that is already known is more exact, and stays.
    pub(crate) fn at(self, part: Part, offset: Offset) -> Stop {
        self.at_offset(offset).amend(|origin| {
            origin.part.get_or_insert_with(|| part.clone());
        })
    }

    /// Says where the value at fault stands, unless that is known already.
    pub(crate) fn at_offset(mut self, offset: Offset) -> Stop {
        let fill = |known: &mut Offset| *known = if *known == 0 { offset } else { *known };
        if let Stop::Halted(halt) = &mut self {
            fill(&mut halt.offset);
        }
        self.amend(|origin| fill(&mut origin.offset))
    }

    /// Says through which modules the place is reached, unless that is known already.
    pub(crate) fn within(self, modules: &ModuleChain) -> Stop {
        self.amend(|origin| {
            if origin.modules.is_empty() {
                origin.modules = modules.clone();
            }
        })
    }

    pub(crate) fn during(self, stage: Stage) -> Stop {
        self.amend(|origin| origin.stage = stage)
    }

    pub(crate) fn on_call(self, call: Option<usize>) -> Stop {
        self.amend(|origin| origin.call = call)
    }

    /// The call whose answer is the first error.
    pub(crate) fn call(&self) -> Option<usize> {
        let Stop::Refused(refusal) = self else { return None };
        refusal.origins.first()?.call
    }

    pub(crate) fn missing(self, missing: Missing) -> Stop {
        self.amend(|origin| origin.missing = Some(missing.clone()))
    }

    pub(crate) fn targeting(mut self, target: impl Into<String>) -> Stop {
        if let Stop::Refused(refusal) = &mut self {
            refusal.error.target = Some(target.into());
        }
        self
    }

    pub(crate) fn amend(mut self, amend: impl FnMut(&mut Origin)) -> Stop {
        if let Stop::Refused(refusal) = &mut self {
            refusal.origins.iter_mut().for_each(amend);
        }
        self
    }

    /// ARM's refusal, for a caller that collects them. A fault still ends the run.
    pub(crate) fn refusal(self) -> Result<Refusal, Halt> {
        match self {
            Stop::Refused(refusal) => Ok(*refusal),
            Stop::Halted(halt) => Err(halt),
        }
    }
}

/// An error that a provider or an extension sent.
impl From<ArmError> for Stop {
    fn from(error: ArmError) -> Stop {
        Refusal { origins: vec![Origin { error: error.clone(), ..Origin::default() }], error }
            .into()
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(Box::new(refusal))
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Stop {
        Stop::Halted(halt)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Halted(fault.into())
    }
}

impl Halt {
    fn of(error: &expression::Error) -> Option<Halt> {
        let ErrorKind::Fault(fault) = &error.kind else { return None };
        Some(Halt { fault: fault.clone(), offset: error.offset })
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Halt {
        Halt { fault, offset: 0 }
    }
}

impl From<Halt> for expression::Error {
    fn from(halt: Halt) -> expression::Error {
        expression::Error::from(halt.fault).at_offset(halt.offset)
    }
}

/// Drops an expression's error, as ARM does where it only tries to evaluate. A fault is kept.
pub(crate) fn tried<T>(result: expression::Result<T>) -> Result<Option<T>, Halt> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => Halt::of(&error).map_or(Ok(None), Err),
    }
}
