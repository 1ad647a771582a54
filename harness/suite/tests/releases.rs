//! What an earlier release stored still opens, and means the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};

use armrepro_suite::armrepro;
use flate2::read::GzDecoder;
use serde_json::Value as Json;
use tempfile::TempDir;

/// The files of version 1, in a scratch folder.
struct Release(TempDir);

impl Release {
    fn unpack() -> Release {
        let archive = GzDecoder::new(File::open("releases/version-1.json.gz").unwrap());
        let files: BTreeMap<String, String> =
            serde_json::from_reader(std::io::BufReader::new(archive)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Release(folder)
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// Runs the cases into the folder `now`, and checks each verdict against the stored results.
    ///
    /// A later defect can change which profiles are the default ones, so each is named.
    #[track_caller]
    fn check_verdicts(&self) {
        let verdicts = |folder: &str| -> BTreeMap<[String; 2], Json> {
            let text = fs::read_to_string(self.path(&format!("{folder}/results.json"))).unwrap();
            let report: Json = serde_json::from_str(&text).unwrap();
            let name =
                |result: &Json| ["case", "profile"].map(|key| result[key].as_str().unwrap().into());
            report["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| (name(it), it["verdict"].clone()))
                .collect()
        };
        let then = verdicts("report");
        assert_eq!(then.len(), 303);
        let profiles: BTreeSet<&str> = then.keys().map(|[_, profile]| profile.as_str()).collect();
        let profiles = Vec::from_iter(profiles).join(",");
        armrepro(&[
            "test",
            &self.path("cases"),
            "--profile",
            &profiles,
            "--report",
            &self.path("now"),
        ]);
        let now = verdicts("now");
        let changed: Vec<_> =
            then.iter().filter(|(name, then)| now.get(*name) != Some(then)).collect();
        assert!(changed.is_empty(), "these had another verdict: {changed:?}");
    }
}

#[test]
fn version_1_keeps_its_verdicts_and_serves_as_a_baseline() {
    let release = Release::unpack();
    release.check_verdicts();
    let [now, baseline, out] = ["now", "report", "out"].map(|name| release.path(name));
    let ended = armrepro(&["report", &now, "--baseline", &baseline, "--out", &out]);
    assert_eq!(ended.status, 0, "{}{}", ended.stdout, ended.stderr);
    let report: Json =
        serde_json::from_str(&fs::read_to_string(release.path("out/results.json")).unwrap())
            .unwrap();
    let changes = report["baseline"]["changes"].as_array().expect("a comparison with the baseline");
    assert_eq!(report["baseline"]["found"], true);
    assert!(changes.iter().all(|change| change["before"].is_null()), "{changes:?}");
}

#[test]
fn version_1_does_not_know_the_defects_that_came_later() {
    // `false-twin-counted` held on that day, and would block each test of this case.
    let release = Release::unpack();
    let case = release.path("cases/exclusive-twins-second-skipped");
    let ended = armrepro(&["test", &case, "--profile", "2022-12-01"]);
    assert!(ended.stdout.contains("3 tests: 2 passed, 1 unmodelled"), "{}", ended.stdout);
}

#[test]
fn version_1_migrates_with_its_verdicts() {
    let release = Release::unpack();
    let ended = armrepro(&["migrate", &release.path("cases")]);
    assert!(ended.stdout.contains("43 cases migrated"), "{}{}", ended.stdout, ended.stderr);
    release.check_verdicts();
}
