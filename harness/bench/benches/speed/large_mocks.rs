//! Growth with the size of a mocks file: its dated defects, and its replies.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value as Json, json};

use crate::measure::{Job, in_turns};
use crate::{Bench, Row, ratio, work};

impl Bench {
    pub(crate) fn large_mocks(&self) -> [Row; 5] {
        let [few, many, most] = in_turns([30, 300, 600].map(|count| self.dated_defects(count)), 9);
        let replies = |work: &str, path: fn(usize) -> String| {
            let [small, large] = in_turns([80, 800].map(|count| self.replies(count, path)), 9);
            ratio(&format!("2,000 {work} by 80 resources, to 20,000 by 800"), 12.0, large, small)
        };
        [
            ratio("30 to 300 dated defects in one case", 12.0, many, few),
            ratio("30 to 600 dated defects in one case", 24.0, most, few),
            replies("replies with a star", |index| format!("*/widgets/widget-{index}-*")),
            replies("replies by id", |index| format!("Microsoft.Example/widgets/w{index}")),
            replies("replies of one path", |_| "*/widgets/*".into()),
        ]
    }

    /// A case in which each defect refuses the write for a month, and has its `known` entry.
    fn dated_defects(&self, count: usize) -> Job {
        let month = |index: usize| format!("{}-{:02}", 1960 + index / 12, index % 12 + 1);
        let (mut defects, mut replies, mut known) = (Map::new(), Vec::new(), Vec::new());
        for index in 0..count {
            let name = format!("defect-{index}");
            let error = json!({"code": name, "message": "No."});
            replies.push(json!({
                "defect": name, "method": "PUT", "path": "*/widgets/*", "status": 400,
                "body": {"error": error},
            }));
            known.push(
                json!({"defects": [name], "status": "Failed", "error": {"details": [error]}}),
            );
            let (since, until) = (month(index), month(index + 1));
            let defect = json!({"summary": "Refuses.", "since": since, "until": until, "evidence": "inferred"});
            defects.insert(name, defect);
        }
        let case = self.folder.join(format!("defects-{count}"));
        fs::create_dir_all(&case).expect("a folder");
        work::write(&case, "case.json", &json!({"title": "Many defects"}));
        work::write(&case, "template.json", &work::resources(1, false));
        work::write(&case, "mocks.json", &json!({"defects": defects, "replies": replies}));
        let expected = json!({"correct": {"status": "Succeeded"}, "known": known});
        work::write(&case, "expected.json", &expected);
        Job::new(&self.binary, [Path::new("test"), &case])
    }

    /// A deployment of `count` resources, with 25 replies for each.
    fn replies(&self, count: usize, path: fn(usize) -> String) -> Job {
        let reply = |index| json!({"method": "DELETE", "path": path(index), "status": 409});
        let mocks = json!({"replies": Json::from_iter((0..count * 25).map(reply))});
        self.deploy(&format!("replied-{count}.json"), &work::resources(count, false))
            .with("--mocks", work::write(&self.folder, &format!("replies-{count}.json"), &mocks))
    }
}
