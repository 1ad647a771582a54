//! The whole engine, with none of its defects and with all of them.
#![no_main]

use armrepro_engine::{DefectSet, Document, engine_defects};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(template) = Document::parse(text) else { return };
    armrepro_fuzz::exercise(template.clone(), &DefectSet::default());
    armrepro_fuzz::exercise(
        template,
        &engine_defects().into_iter().map(|defect| defect.name).collect(),
    );
});
