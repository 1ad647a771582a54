//! Fills `corpus/` from the recordings on standard input, so that fuzzing starts from valid inputs.

use std::{fs, io};

fn main() -> io::Result<()> {
    for (index, line) in io::stdin().lines().enumerate() {
        let scenario: serde_json::Value = serde_json::from_str(&line?)?;
        let (targets, input) = match scenario["expression"].as_str() {
            Some(text) => (&["expression"][..], text[1..text.len() - 1].to_owned()),
            None => (&["document", "engine"][..], scenario["template"].to_string()),
        };
        for target in targets {
            let folder = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
            fs::create_dir_all(&folder)?;
            fs::write(format!("{folder}/seed-{index}"), &input)?;
        }
    }
    Ok(())
}
