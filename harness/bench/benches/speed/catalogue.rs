//! What the catalogue of types and its stand-ins cost.

use serde_json::{Value as Json, json};

use crate::measure::in_turns;
use crate::{Bench, Row, Target, ratio, work};

impl Bench {
    pub(crate) fn catalogue(&self) -> [Row; 3] {
        let job = |count: usize, catalogue: bool| {
            let mocks = json!({"catalogue": catalogue, "rules": false});
            let mocks = work::write(&self.folder, &format!("catalogue-{catalogue}.json"), &mocks);
            self.deploy(&format!("types-{count}.json"), &accounts(count)).with("--mocks", mocks)
        };
        let [on, off] = [true, false].map(|catalogue| job(1, catalogue));
        let work = "A network and a storage account, with the catalogue against without";
        let (more, less) = (on.megabytes(), off.megabytes());
        let [with, without] = in_turns([on, off], 200);
        let time = ratio(work, 1.2, with, without);
        let memory = Row {
            work: format!("{work}: more memory"),
            measured: more - less,
            unit: " MB",
            target: Target::AtMost(10.0),
            basis: format!("{more:.1} MB and {less:.1} MB"),
        };
        let [few, many] = in_turns([79, 799].map(|count| job(count, true)), 9);
        [time, memory, ratio("80 to 800 resources that the catalogue knows", 12.0, many, few)]
    }
}

/// A network with one subnet, and `count` storage accounts, of which the first is read.
fn accounts(count: usize) -> Json {
    let mut template = work::resources(0, false);
    template["resources"]["network"] = json!({
        "type": "Microsoft.Network/virtualNetworks",
        "apiVersion": "2023-11-01",
        "name": "network",
        "location": "westeurope",
        "properties": {
            "addressSpace": {"addressPrefixes": ["10.0.0.0/16"]},
            "subnets": [{"name": "front", "properties": {"addressPrefix": "10.0.0.0/24"}}],
        },
    });
    for index in 0..count {
        template["resources"][format!("account{index}")] = json!({
            "type": "Microsoft.Storage/storageAccounts",
            "apiVersion": "2023-01-01",
            "name": format!("account{index}"),
            "location": "westeurope",
            "kind": "StorageV2",
            "sku": {"name": "Standard_LRS"},
        });
    }
    let blob = "[reference('account0').primaryEndpoints.blob]";
    template["outputs"] = json!({"blob": {"type": "string", "value": blob}});
    template
}
