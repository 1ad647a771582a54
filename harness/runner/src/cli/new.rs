//! `armrepro new`.

use super::Exit;
use crate::error::Result;
use crate::scaffold;
pub(super) use crate::scaffold::NewOptions as Args;
use crate::terminal::Console;

pub(super) fn run(console: &mut Console<'_>, args: Args) -> Result<Exit> {
    scaffold::create(console, &args).map(|()| Exit::Success)
}
