//! How a stage of the pipeline ends early, and the frames that ARM puts around its messages.

use crate::expression::{self, ErrorKind};
use crate::value::{Offset, Value};
use crate::{ArmError, Cause, Fault, Missing, Place, Stage};

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Stop {
    /// ARM says no.
    Refused(Box<Refusal>),
    /// The harness cannot go on.
    Fault(Fault),
}

/// An ARM error, with the origin of each of its leaves.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) error: ArmError,
    pub(crate) origins: Vec<Origin>,
}

/// A [`Cause`] whose missing member has yet to be traced to a call.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) cause: Cause,
    pub(crate) lacking: Option<(Value, Vec<Value>)>,
    /// Whether what-if met a loop that it cannot count.
    pub(crate) is_unknown_count: bool,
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
}

impl Stop {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Stop {
        ArmError::new(code, message).into()
    }

    /// The refusal that most checks of a template give.
    pub(crate) fn invalid(text: impl AsRef<str>) -> Stop {
        let text = text.as_ref();
        Stop::new("InvalidTemplate", format!("Deployment template validation failed: '{text}'."))
    }

    /// The refusal for a value that ARM cannot read into its own types.
    pub(crate) fn unparsed(text: &str) -> Stop {
        Stop::new("InvalidTemplate", format!("Deployment template parse failed: '{text}'."))
    }

    /// The refusal for an expression that no declaration takes the blame for.
    pub(crate) fn evaluation(error: expression::Error) -> Stop {
        if matches!(error.kind, ErrorKind::Declaration | ErrorKind::UnknownCount) {
            return Stop::because(error, |message| Stop::invalid(message));
        }
        Stop::because(error, |message| {
            let text =
                format!("Deployment template language expression evaluation failed: '{message}'.");
            Stop::new("InvalidTemplate", see(text, "arm-functions"))
        })
    }

    /// The refusal for an expression in the declaration that `subject` names.
    pub(crate) fn expression(subject: &str, error: expression::Error) -> Stop {
        if !matches!(error.kind, ErrorKind::Syntax | ErrorKind::Invalid) {
            return Stop::evaluation(error);
        }
        Stop::because(error, |message| {
            Stop::invalid(see(
                format!("The template {subject} is not valid: {message}."),
                "arm-functions",
            ))
        })
    }

    /// The refusal that `frame` makes of an expression's message, with the evidence attached.
    pub(crate) fn because(mut error: expression::Error, frame: impl FnOnce(&str) -> Stop) -> Stop {
        if let ErrorKind::Fault(fault) = &error.kind {
            return Stop::Fault(fault.clone());
        }
        frame(&error.message).amend(|origin| {
            origin.is_unknown_count = error.kind == ErrorKind::UnknownCount;
            origin.lacking = error.lacking.take();
            origin.cause.expression = error.expression.as_ref().map(|failed| failed.to_string());
            let parts = error.parts.iter().map(|(part, value)| (part.to_string(), value.to_json()));
            origin.cause.parts = parts.collect();
            if error.offset != 0 {
                origin.cause.place = Some(place(String::new(), error.offset));
            }
        })
    }

    /// Names the declaration at fault. A more exact offset that is already known stays.
    pub(crate) fn at(self, label: impl AsRef<str>, offset: Offset) -> Stop {
        self.amend(|origin| {
            let known = origin.cause.place.get_or_insert_with(|| place(String::new(), offset));
            if known.label.is_empty() {
                known.label = label.as_ref().into();
            }
        })
    }

    /// Says through which modules the place is reached, unless that is known already.
    pub(crate) fn within(self, modules: &[Place]) -> Stop {
        self.amend(|origin| {
            if origin.cause.modules.is_empty() {
                origin.cause.modules = modules.to_vec();
            }
        })
    }

    pub(crate) fn during(self, stage: Stage) -> Stop {
        self.amend(|origin| origin.cause.stage = stage)
    }

    pub(crate) fn on_call(self, call: Option<usize>) -> Stop {
        self.amend(|origin| origin.cause.call = call)
    }

    pub(crate) fn missing(self, missing: Missing) -> Stop {
        self.amend(|origin| origin.cause.missing = Some(missing.clone()))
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

    /// ARM's refusal, for a caller that collects them; a fault still ends the run.
    pub(crate) fn refusal(self) -> Result<Refusal, Fault> {
        match self {
            Stop::Refused(refusal) => Ok(*refusal),
            Stop::Fault(fault) => Err(fault),
        }
    }
}

impl From<ArmError> for Stop {
    fn from(error: ArmError) -> Stop {
        let cause = Cause {
            stage: Stage::Validation,
            error: error.clone(),
            modules: Vec::new(),
            place: None,
            expression: None,
            parts: Vec::new(),
            call: None,
            missing: None,
        };
        Refusal { error, origins: vec![Origin { cause, lacking: None, is_unknown_count: false }] }
            .into()
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(Box::new(refusal))
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

pub(crate) fn place(label: String, offset: Offset) -> Place {
    Place { label, offset: (offset != 0).then_some(offset as usize) }
}

/// `text`, and the help link with which ARM ends most messages.
pub(crate) fn see(text: impl AsRef<str>, topic: &str) -> String {
    format!("{} Please see https://aka.ms/{topic} for usage details.", text.as_ref())
}

/// Drops an expression's error, as ARM does where it only tries to evaluate. A fault is kept.
pub(crate) fn tried<T>(result: expression::Result<T>) -> Result<Option<T>, Fault> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => match &error.kind {
            ErrorKind::Fault(fault) => Err(fault.clone()),
            _ => Ok(None),
        },
    }
}

/// The name that .NET gives to an HTTP status, as ARM quotes it.
pub(crate) fn status_name(status: u16) -> String {
    let name = match status {
        201 => "Created",
        202 => "Accepted",
        204 => "NoContent",
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        405 => "MethodNotAllowed",
        408 => "RequestTimeout",
        409 => "Conflict",
        412 => "PreconditionFailed",
        429 => "TooManyRequests",
        500 => "InternalServerError",
        501 => "NotImplemented",
        502 => "BadGateway",
        503 => "ServiceUnavailable",
        504 => "GatewayTimeout",
        _ => return status.to_string(),
    };
    name.into()
}
