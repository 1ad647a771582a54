//! A suite that names Bicep sources: its first run against a run with nothing changed.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::measure::fastest;
use crate::{Bench, Row, Target, times};

impl Bench {
    /// The suite that `init` writes for the example of `docs/templates.md`.
    pub(crate) fn compile_cache(&self, bicep: &Path) -> Row {
        let project = self.folder.join("project");
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/templates"), &project);
        let run = |arguments: &[&str], cache: &OsStr| {
            let mut command = Command::new(&self.binary);
            command.args(arguments).current_dir(&project).stdout(Stdio::null());
            let status = command.env("ARMREPRO_BICEP", bicep).env("ARMREPRO_CACHE", cache).status();
            assert!(status.expect("a process").success(), "{arguments:?}");
        };
        run(&["init", "infra/main.bicep"], "off".as_ref());
        let cache = self.folder.join("cache");
        let [first, unchanged] =
            [1, 15].map(|runs| fastest(runs, || run(&["test", "tests"], cache.as_ref())));
        Row {
            work: "An unchanged suite of Bicep sources, against its first run".into(),
            measured: first / unchanged,
            unit: "×",
            target: Target::AtLeast(20.0),
            basis: times(first, unchanged),
        }
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).expect("a copy");
        return;
    }
    fs::create_dir_all(to).expect("a folder");
    let entries = fs::read_dir(from).expect("the example").flatten();
    entries.for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())));
}
