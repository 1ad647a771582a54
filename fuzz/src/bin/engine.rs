//! The whole engine, with none of its defects and with all of them.
#![no_main]

use armrepro_arm::DefectSet;
use armrepro_engine::Document;
use armrepro_engine::engine_defects;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(template) = Document::parse("fuzz.json", text) else { return };
    armrepro_fuzz::exercise(template.clone(), &DefectSet::default());
    armrepro_fuzz::exercise(
        template,
        &engine_defects().into_iter().map(|defect| defect.name).collect(),
    );
});
