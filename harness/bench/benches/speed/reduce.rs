//! Growth of `reduce` with the length of a chain of reads.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::measure::{Job, fastest};
use crate::{Bench, Row, ratio, work};

impl Bench {
    pub(crate) fn reduced_chains(&self) -> [Row; 2] {
        [("an error", "missing"), ("a wrong output", "before")].map(|(ending, member)| {
            let [short, long] = [79, 790].map(|count| self.reduced_chain(count, member));
            let work = format!("`reduce` on a chain of 79 to 790 reads that ends in {ending}");
            ratio(&work, 12.0, long, short)
        })
    }

    /// The seconds for a chain whose output reads `member` of the last link.
    fn reduced_chain(&self, count: usize, member: &str) -> f64 {
        let (case, out) = (self.folder.join("chain"), self.folder.join("reduced"));
        let mut template = work::resources(count, true);
        let read = format!("[reference('r{}').{member}]", count - 1);
        template["outputs"] = json!({"last": {"type": "string", "value": read}});
        let expected = json!({"correct": {"status": "Succeeded", "outputs": {"last": "other"}}});
        fs::create_dir_all(&case).expect("a folder");
        work::write(&case, "case.json", &json!({"title": "A chain"}));
        work::write(&case, "template.json", &template);
        work::write(&case, "expected.json", &expected);
        let job = Job::new(&self.binary, [Path::new("reduce"), &case]).with("--out", &out);
        fastest(5, || {
            assert!(job.succeeds());
            fs::remove_dir_all(&out).expect("the reduced case");
        })
    }
}
