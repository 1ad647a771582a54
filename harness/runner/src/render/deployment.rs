//! The text of `deploy`, `validate` and `what-if`.

use armrepro_arm::{Method, Scope, id};
use armrepro_engine::{Diagnostic, Outcome};

use crate::profile::Defects;
use crate::terminal::{GREEN, RED, Terminal};

/// The status or the predicted changes, then the error, writes, outputs, warnings and fired defects.
pub(crate) fn outcome(out: &mut Terminal<'_>, outcome: &Outcome, scope: &Scope, defects: &Defects) {
    if let Some(changes) = outcome.changes.as_ref().filter(|_| outcome.status.is_success()) {
        super::what_if::changes(out, changes, &outcome.potential_changes);
    } else {
        let style = if outcome.status.is_success() { GREEN } else { RED };
        out.paint(style.bold(), format_args!("{:?}", outcome.status)).end();
    }
    if let Some(error) = &outcome.error {
        super::error_tree(out, 2, error);
    }

    let writes =
        outcome.calls.iter().filter(|c| matches!(c.method, Some(Method::Put | Method::Delete)));
    section(out, "Writes:", writes, |out, call| {
        let method = call.method.map_or("", Method::as_str);
        let path = id::shorten(&call.path, scope);
        out.line(format_args!("  {method} {path} ({})", call.status));
    });
    section(out, "Outputs:", outcome.outputs.iter().flatten(), |out, (name, output)| {
        let secure = output["type"].as_str().is_some_and(|kind| kind.starts_with("Secure"));
        match output.get("value") {
            None if secure => out.line(format_args!("  {name}: (secure)")),
            _ => out.block(2, &format!("{name}: {:#}", output["value"])),
        }
    });
    section(out, "Diagnostics:", &outcome.diagnostics, |out, diagnostic| {
        let Diagnostic { level, code, target, message } = diagnostic;
        out.line(
            format!("  {level:?} {code} {}", target.as_deref().unwrap_or_default()).trim_end(),
        );
        out.block(4, message);
    });
    let fired = outcome.fired.iter().filter_map(|name| defects.get(name));
    section(out, "Defects that fired:", fired, |out, defect| super::defect(out, 2, &defect.into()));
}

/// A heading and its items, or nothing if there are none.
fn section<T>(
    out: &mut Terminal<'_>,
    heading: &str,
    items: impl IntoIterator<Item = T>,
    print: impl Fn(&mut Terminal<'_>, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            out.end();
            out.line(heading);
        }
        print(out, item);
    }
}
