//! The one case and the one profile that `explain` and `reduce` work on.

use std::path::{Path, PathBuf};

use crate::bicep::BicepOptions;
use crate::case::{Case, EXPECTED, Test, Transport, discover_for};
use crate::error::{Error, Result};
use crate::judge::judge;
use crate::profile::{Era, Profile, Switches};
use crate::result::Verdict;

#[derive(clap::Args)]
pub(super) struct CaseChoice {
    /// The folder of a case or a variant, or a test's name as `armrepro test` prints it
    #[arg(value_name = "CASE")]
    path: PathBuf,
    /// current, ideal, YYYY-MM or YYYY-MM-DD [default: the latest that shows the case's bug]
    #[arg(long, value_name = "P")]
    profile: Option<Era>,
    #[command(flatten)]
    switches: Switches,
    #[command(flatten)]
    bicep: BicepOptions,
}

impl CaseChoice {
    pub(super) fn load(self) -> Result<(Test, Case, Profile)> {
        let (test, case, named) = load_one(&self.bicep, self.path)?;
        self.switches.check(case.scenario.defects().switch_names())?;
        let era = self.profile.or(named).unwrap_or_else(|| telling_era(&case, &self.switches));
        Ok((test, case, Profile { era, switches: self.switches }))
    }
}

/// The one test that a path or a name means, and the name's profile.
pub(super) fn load_one(bicep: &BicepOptions, path: PathBuf) -> Result<(Test, Case, Option<Era>)> {
    let (path, named) = locate(path)?;
    let test = only_test(bicep, &path)?;
    let case = test.load()?;
    Ok((test, case, named))
}

/// The folder that a path or a name such as `loop/empty::current` means, and the name's profile.
fn locate(path: PathBuf) -> Result<(PathBuf, Option<Era>)> {
    let Some(name) = path.to_str().filter(|_| !path.exists()) else { return Ok((path, None)) };
    // A misplaced parameter value is left whole, so that no error quotes a piece of it.
    let parts = name
        .rsplit_once("::")
        .filter(|(name, _)| !name.contains(['=', '{', '[']) || Path::new(name).exists());
    let (name, era) = parts.map_or((name, None), |(name, era)| (name, Some(era)));
    let folder = [PathBuf::from(name), Path::new("cases").join(name)]
        .into_iter()
        .find(|folder| folder.exists());
    Ok((
        folder.unwrap_or_else(|| name.into()),
        era.map(str::parse).transpose().map_err(Error::new)?,
    ))
}

/// The test in the folder itself, or else the only one below it.
fn only_test(bicep: &BicepOptions, path: &Path) -> Result<Test> {
    let mut tests = discover_for(bicep, &[path.into()])?;
    let folder = if path.is_file() { path.with_file_name(".") } else { path.into() };
    if tests.len() == 1 || folder.join(EXPECTED).exists() {
        // A folder comes before those below it.
        return Ok(tests.swap_remove(0));
    }
    let cause = format!(
        "this holds {} cases; give one, such as {}",
        tests.len(),
        tests[0].folder().display()
    );
    Err(Error::in_file(path, cause))
}

/// Of the case's default profiles, the latest in which it is reproduced, or else in which its test fails.
fn telling_era(case: &Case, switches: &Switches) -> Era {
    let eras = case.default_eras();
    let rank = |era: &Era| {
        let profile = Profile { era: era.clone(), switches: switches.clone() };
        let interest = match judge(case, &profile, Transport::InProcess).verdict {
            Verdict::Reproduced => 2,
            verdict => u8::from(verdict.fails()),
        };
        (interest, *era != Era::Ideal)
    };
    if eras.len() == 1 {
        Era::Current
    } else {
        eras.into_iter().max_by_key(rank).unwrap_or(Era::Current)
    }
}
